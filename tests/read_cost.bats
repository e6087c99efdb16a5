#!/usr/bin/env bats
# A read costs what it needs, whatever the size of the dataset, group or table.

load helpers
load resources

@test "a run of large strings among small ones is read in parts, within the memory bound" {
    enter crowd/crowd.h5 cache_size=16M
    assert_cat_gives words.csv "${SOURCE%/*}/words.csv"
    # A sanitizer's own memory would count as ours.
    grep -q '__[at]san_init' "$H5MOUNT" ||
        assert_at_most "$(status_kib VmHWM "$FRONT_PID")" $((112 * 1024))
    enter crowd/crowd.h5 cache_size=16M
    assert_same_output tail -c +20000000 words.csv -- tail -c +20000000 "${SOURCE%/*}/words.csv"
    cmp words.csv "${SOURCE%/*}/words.csv"
}

@test "a series through many chunks streams: head decodes a few, and cat each once" {
    enter costly_reads/costly_reads.h5 cache_size=16M
    assert_equal "$(head -n 1 series@:,100,200.csv)" 1
    assert_at_most "$(counter chunks_decoded)" 100
    enter costly_reads/costly_reads.h5 cache_size=16M
    assert_cat_gives series@:,100,200.csv <(yes 1 | head -n 400)
    assert_at_most "$(counter chunks_decoded)" 410
}

@test "opening names in turn from two large groups lists neither" {
    enter costly_reads/costly_reads.h5 readers=1
    assert_equal "$(cat {images,labels}/19999.csv | xargs)" "0 1 2 0 1 2"
    local before number
    before=$(counter bytes_read)
    for number in {100..119}; do
        cat {images,labels}/"$number".csv >/dev/null
    done
    assert_at_most $(($(counter bytes_read) - before)) 500000
}

@test "a wide table is put together once" {
    enter costly_reads/costly_reads.h5
    assert_equal "$(tail -n 1 wide/.table.csv)" "$(seq -s , 0 2999)"
    local before
    before=$(counter bytes_read)
    sleep 1.1 # The kernel then looks the name up again.
    stat wide/.table.csv
    assert_equal "$(counter bytes_read)" "$before"
}
