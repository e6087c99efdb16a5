#!/usr/bin/env bats
# One request tells of a whole small file, and the files beside it are read ahead.

load helpers
load store

H5CAT=${H5MOUNT%/*}/h5cat

was_opened() { # NAME
    (($(store_count open "$1") > 0))
}

listings_served() {
    grep -c 'readdirplus node' "$LOG"
}

@test "a small file takes one request for its names, attributes and tiny values" {
    enter survey/one.h5
    assert_equal "$(find . -name '*.csv' | wc -l)" 3
    assert_contains "$(cat .contents.csv)" "packed.csv,dataset,"
    assert_contains "$(cat .attributes.csv)" "detector/counts.csv,units,K"
    assert_lines pressure.csv 0 1 2
    assert_equal "$(counter requests)" 1
}

@test "the catalogues of a directory take one request for each file" {
    enter survey/runs 'match=*.h5'
    assert_equal "$(grep -c pressure .contents.csv)" 40
    assert_equal "$(grep -c bob .attributes.csv)" 40
    assert_equal "$(find . -name '*.csv' | wc -l)" 120
    assert_equal "$(counter requests)" 40
}

@test "each file in a catalogue's run gets its own answer, also behind one that ends the reader" {
    enter survey/numbered reader_timeout=1
    run -0 cat .attributes.csv
    diff <(sed -n 's/\.h5.*,own,text/ /p' <<<"$output") \
        <(seq -w 0 199 | grep -vx '1[57]0' | sed 's/.*/& &/')
    assert_equal "$(cut -d , -f 1 .errors.csv | grep -o '^1..')" $'150\n170'
}

@test "what a survey leaves out is asked for by itself" {
    enter survey/uneven.h5
    assert_equal "$(find many -name '*.csv' | wc -l)" 1100
    assert_lines many/d1099.csv 1099
    assert_contains "$(xattr x.csv long)" 3999
    assert_contains "$(xattr x.csv target)" /x
}

# Reading ahead stops where a file is slow, as one can be on a busy machine, so it gets three tries.
walk_until() { # COMMAND...
    local number
    for _ in 1 2 3; do
        mount_h5 "$STORE" 'match=*.h5,readers=3'
        for number in 0{0..9}; do
            ls "$MNT/run$number.h5"
        done
        ! wait_until "$@" || return 0
    done
    return 1
}

@test "a walk in order reads ahead, but only in files that match" {
    mount_store "$(fixture survey)/runs"
    walk_until was_opened run30.h5
    assert_finds_nothing grep '^open .*old' "$STORE_CONTROL/events"
}

@test "a sibling that stalls does not hold up a walk" {
    mount_store "$(fixture survey)/runs"
    stall run20.h5
    walk_until has_stalled run20.h5
    local number
    for number in 1{0..9} 2{1..9}; do
        assert_lines "$MNT/run$number.h5/pressure.csv" 0 1 2
    done
}

@test "the kernel keeps the listing of a small group until its file changes" {
    cp "$(fixture survey)/one.h5" "$BATS_TEST_TMPDIR"
    mount_h5 "$BATS_TEST_TMPDIR/one.h5" debug
    assert_equal "$(ls "$MNT/detector")" counts.csv
    local before
    before=$(listings_served)
    assert_equal "$(ls "$MNT/detector")" counts.csv
    assert_equal "$(listings_served)" "$before"
    "$PYTHON" -c 'import h5py, sys
with h5py.File(sys.argv[1], "a") as file:
    file["detector/new"] = 1' "$BATS_TEST_TMPDIR/one.h5"
    lists_both() { [[ $(ls "$MNT/detector") == $'counts.csv\nnew.csv' ]]; }
    wait_until lists_both
    lists_both
}

@test "a survey outlives a reader that was killed while it was idle" {
    enter survey/runs 'match=*.h5,readers=1'
    local signal reader number=0
    for signal in KILL TERM; do
        reader=$(reader_pids)
        kill "-$signal" "$reader"
        wait_until has_ended "$reader"
        assert_lines "run0$((number++)).h5/pressure.csv" 0 1 2
    done
}

@test "a damaged attribute gets no more memory in a survey than by itself" {
    # AddressSanitizer would report the allocation that is meant to fail.
    export ASAN_OPTIONS=$ASAN_OPTIONS:allocator_may_return_null=1:log_path=/dev/null
    local peak_mib
    peak_mib=$("$PYTHON" -c 'import resource, subprocess, sys
assert subprocess.check_output(sys.argv[1:]) == b"0\n1\n2\n"
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)' \
        "$H5CAT" "$(fixture survey)/greedy.h5/x")
    ((peak_mib < 300))
}
