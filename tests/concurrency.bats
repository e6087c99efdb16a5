#!/usr/bin/env bats
# Many callers at once. ThreadSanitizer runs these too.

load helpers

@test "reads at any offset, from many threads, give the same bytes" {
    enter cache/cache.h5 cache_size=2M
    files=${SOURCE%/*}
    check scatter "$files/values.csv" {rows,tiles,contiguous,virtual}.csv
    check scatter "$files/values.raw" {rows,columns,contiguous,virtual}.raw
    check scatter "$files/words.csv" words.csv
}

@test "a block that several want at once is loaded once" {
    enter cache/cache.h5
    pids=()
    for view in csv raw tsv npy csv raw; do
        cat "tiles.$view" >/dev/null 3>&- &
        pids+=($!)
    done
    wait_for_all "${pids[@]}"
    assert_equal "$(counter chunks_decoded)" 256
}

@test "walks of one tree side by side all see the same, with no padding" {
    enter tree/order.h5 views=csv:meta
    pids=()
    for walker in {1..6}; do
        grep -r '' . >"$BATS_TEST_TMPDIR/walk$walker" 3>&- &
        pids+=($!)
    done
    wait_for_all "${pids[@]}"
    assert_equal "$(md5sum "$BATS_TEST_TMPDIR"/walk? | cut -d' ' -f1 | uniq | wc -l)" 1
    grep -qx ./crowd_tracked/d699.csv:699 "$BATS_TEST_TMPDIR/walk1"
}

is_measuring_all() {
    (($(grep -c measuring "$LOG") == 12))
}

@test "a dozen waiting opens do not hold up other requests" {
    enter busy/busy.h5 cache_size=16M
    pids=()
    for file in endless*.csv; do
        tail "$file" >/dev/null 3>&- &
        pids+=($!)
    done
    wait_until is_measuring_all
    ls -l
    assert_lines small.csv 1 2 3
    kill "${pids[@]}"
    for pid in "${pids[@]}"; do
        wait_until has_ended "$pid"
    done
}
