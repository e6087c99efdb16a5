#!/usr/bin/env bats
# Readers that misbehave, and storage that fails under them for a while.

load helpers
load store

mount_with_liar() { # [OPTIONS]
    mkdir "$BATS_TEST_TMPDIR/bin"
    cp "$H5MOUNT" "$BATS_TEST_TMPDIR/bin/"
    cp "${H5MOUNT%/*}/lying-reader" "$BATS_TEST_TMPDIR/bin/h5mount-reader"
    H5MOUNT=$BATS_TEST_TMPDIR/bin/h5mount enter readers/lies.h5 "${1-}"
}

# The reader finds the start of the file, and so fails halfway through its work.
mount_with_failing_end() { # NAME
    mount_store "$(fixture readers)"
    echo $((2 << 20)) >"$STORE_CONTROL/fail-read/$1"
    mount_h5 "$STORE/$1" readers=1
}

@test "a description that passes a limit, or contradicts itself, is refused" {
    mount_with_liar reader_timeout=1
    for lie in many_axes many_bytes large_chunk group_with_layout chunks_in_records; do
        assert_eio "$lie.csv" "a reader's reply makes no sense"
    done
    assert_equal "$(xattr largest_chunk.csv h5.chunks)" $((2 ** 31 / 8))
    cmp honest.csv <(seq 100)
}

@test "a reader that spins between requests is replaced, and the next request is not blamed" {
    mount_with_liar readers=1,reader_timeout=1
    cmp endless_tidying.csv <(seq 106)
    cmp honest.csv <(seq 100)
    assert_equal "$(counter reader_restarts)" 1
}

@test "if the storage fails while paths are sought, references still get theirs afterwards" {
    mount_with_failing_end halves.h5
    assert_fails_with "Input/output error" cat "$MNT/references.csv"
    rm "$STORE_CONTROL/fail-read/halves.h5"
    assert_lines "$MNT/references.csv" /far/49
}

@test "if the storage fails under one cell, a catalogue gives an error and not an empty cell" {
    mount_with_failing_end units.h5
    assert_lines "$MNT/length.csv" 1 2 3
    assert_fails_with "Input/output error" cat "$MNT/.contents.csv"
    rm "$STORE_CONTROL/fail-read/units.h5"
    grep '^length.csv,.*,furlong,$' "$MNT/.contents.csv"
}

@test "if the storage fails under a virtual dataset, its shape is an error and not absent" {
    mount_store "$(fixture readers)"
    mount_h5 "$STORE/growing.h5"
    exec 8<"$MNT/x.csv"
    touch "$STORE_CONTROL/fail-stat/units.h5"
    shape_fails() { [[ $(xattr /dev/fd/8 h5.shape 2>&1) == *"Input/output error" ]]; }
    wait_until shape_fails
    exec 8<&-
    rm "$STORE_CONTROL/fail-stat/units.h5"
    assert_equal "$(xattr "$MNT/x.csv" h5.shape)" 3
}

@test "a file is not blamed for a reader that died while it was idle" {
    ASAN_OPTIONS=$ASAN_OPTIONS:handle_segv=0 enter costly_reads/costly_reads.h5 readers=1
    pkill -SEGV -P "$FRONT_PID"
    assert_lines three.csv 0 1 2
}
