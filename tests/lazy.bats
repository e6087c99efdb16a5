#!/usr/bin/env bats
# A lookup scans nothing: filters stream, are counted only on demand, and can be given up.

load helpers
load resources

@test "a filter gives its first rows at once, and looking it up decodes nothing" {
    enter filters_at_scale/tables.h5
    "$PYTHON" -c 'import os; [os.open(f"endless@k=3.{s}", os.O_PATH) for s in ("csv", "npy")]'
    assert_equal "$(counter chunks_decoded)" 0
    assert_equal "$(timeout 60 head -n 3 endless@k=3.csv | xargs)" "k,n 3,5 3,7"
    assert_equal "$(timeout 60 head -n 2 'endless@k=3@n>5@fields=n.csv' | xargs)" "n 7"
}

is_waiting() { # PID
    grep -qs 'request_wait_answer\|fuse' "/proc/$1/wchan"
}

@test "readers of a filter with no end in sight die of SIGKILL, two of one name too" {
    enter filters_at_scale/tables.h5
    local name pid readers=()
    for name in endless@k=3.csv endless@k=3.csv endless@k=3@-1:.csv endless@k=3@-1:.csv; do
        cat "$name" >/dev/null 3>&- &
        readers+=($!)
        wait_until is_waiting $!
    done
    assert_contains "$(ls -l endless@k=3@-1:.csv)" -r--r--r-T
    kill -KILL "${readers[@]}"
    for pid in "${readers[@]}"; do
        wait_until has_ended "$pid"
    done
}

@test "forty filters stay within the memory bound" {
    enter filters_at_scale/tables.h5 cache_size=16M
    local low high
    for low in 0 1 2 3 4; do
        for high in 5 6 7 8 9 10 11 12; do
            assert_equal "$(head -n 2 "t@k=$low..$high.csv" | wc -l)" 2
        done
    done
    assert_cat_gives 't@k=3,n>=3000000@fields=n.csv' "${SOURCE%/*}/threes.csv"
    # A sanitizer's own memory would count as ours.
    grep -q '__[at]san_init' "$H5MOUNT" ||
        assert_at_most "$(status_kib VmHWM "$FRONT_PID")" $((100 * 1024))
}

@test "a file that is built at open has its exact size, and one inode number" {
    enter filters_at_scale/tables.h5
    local name='t@k=3,n>=3000000@fields=n@1:.csv' inode
    inode=$(stat -c %i "$name")
    cp "$name" "$BATS_TEST_TMPDIR/copy"
    cmp "$BATS_TEST_TMPDIR/copy" <(sed 2d "${SOURCE%/*}/threes.csv")
    size=$(count_bytes "$BATS_TEST_TMPDIR/copy")
    assert_equal "$(stat -c '%i %s' "$name")" "$inode $size"
}

@test "matches may lie in any number of runs" {
    enter filters_at_scale/tables.h5 cache_size=16M
    assert_lines turns@k=1@stats@fields=count,min.csv count,min 5000000,1
}

@test "what a step asks of a picture outlasts the steps after it" {
    enter filters_at_scale/tables.h5
    # The title names the steps.
    for steps in log@wide wide@log wide; do
        grep -v '>cube@' cube@long@$steps.svg >"$BATS_TEST_TMPDIR/$steps"
    done
    cmp "$BATS_TEST_TMPDIR"/{log@wide,wide@log}
    run -1 cmp -s "$BATS_TEST_TMPDIR"/{log@wide,wide}
}
