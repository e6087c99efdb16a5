#!/usr/bin/env bats
# @stats, against NumPy.

load helpers

@test "@stats equals NumPy for every type, and counts fill values when they are decoded" {
    enter summaries/summaries.h5
    check looks statistics "$SOURCE" "$MNT"
    assert_lines filled@decoded@stats.csv name,count,missing,min,max,mean,std filled,2,1,1,3,2,1
}

@test "@stats decodes each chunk once" {
    enter summaries/summaries.h5
    assert_equal "$(cut -d, -f2,5 '<trace>@stats.csv' | xargs)" "count,max 1000000,9"
    chunk=$(xattr '<trace>.csv' h5.chunks)
    assert_equal "$(counter chunks_decoded)" $(((1000000 + chunk - 1) / chunk))
}
