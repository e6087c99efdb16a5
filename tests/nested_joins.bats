#!/usr/bin/env bats
# Joins within joins, and groups of many members, take work in proportion to their members.
# shellcheck disable=SC2002 # It has to be cat that reads, because cat streams.

load helpers

nested() { # DEPTH
    printf '%s/' "$1"
    printf '@all/%.0s' $(seq "$1")
    printf x.csv
}

@test "thirty nested joins ask for each group only a few times" {
    enter nested_joins/deep.h5
    assert_lines "$(nested 30)" 1 2
    assert_at_most "$(counter requests)" 100
    assert_at_most "$(counter hits)" 1000000
}

@test "joins nest 32 deep, and no deeper" {
    enter nested_joins/deep.h5
    assert_lines "$(nested 32)" 1 2
    assert_fails_with "limit of 32" "${H5MOUNT%/*}/h5cat" "$SOURCE/$(nested 33)"
}

@test "an inner join has each member's own subgroups" {
    enter nested_joins/uneven.h5
    assert_lines @all/@all/x.csv 0 1 2 3
    assert_equal "$(cat @each/@each/x.csv | tail -n +2 | cut -d, -f1,2 | xargs)" "a,p a,q b,q b,r"
}

@test "a join of a group's datasets asks about many at once, whatever the cache" {
    local count size
    for count in 1200 12000; do
        for size in 32M 512M; do
            enter "nested_joins/$count.h5" "cache_size=$size"
            assert_equal "$(cat g/@all@sum.csv)" $((count * (count - 1) / 2))
            assert_at_most "$(counter requests)" $((count / 16))
        done
    done
}

@test "a group too large for the cache is not listed, but its members open" {
    enter nested_joins/links.h5 cache_size=8M
    assert_fails_with "Input/output error" ls -f g
    assert_contains "$(xattr g h5.error)" "links are past the limit of 40 MiB"
    assert_lines g/soft7999.csv 7
    enter nested_joins/links.h5
    assert_equal "$(find g -name '*.csv' | wc -l)" 8000
}
