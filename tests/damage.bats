#!/usr/bin/env bats
# Seeded damage and dying readers cost an EIO at most. For a longer run:
#   DAMAGED_COPIES=5000 MOUNT_TIMEOUT=3600 make check TESTS=tests/damage.bats

load helpers

# libhdf5 does misuse memory on these files, which is why it runs in readers. AddressSanitizer is
# left to watch only the code that was built with it.
export ASAN_OPTIONS=$ASAN_OPTIONS:handle_segv=0:handle_sigfpe=0:handle_sigbus=0:replace_intrin=0:replace_str=0:intercept_memcmp=0:allocator_may_return_null=1

setup() {
    ROOT=$(fixture damaged)
    # A small cache, so that good files are read again and again from the source.
    mount_h5 "$ROOT" cache_size=1M,reader_timeout=1
}

assert_good_files_read_right() {
    local file
    for file in "$ROOT"/good/*; do
        check compare "$file" "$MNT/good/${file##*/}"
    done
}

@test "damaged files give bytes or an explained EIO, and good files beside them read right" {
    run -0 check survive "$ROOT" "$MNT"
    echo "# $output; reader restarts: $(counter reader_restarts)" >&3
    assert_good_files_read_right
}

@test "while readers are killed every read is right or EIO, and afterwards all are right" {
    run -0 check survive "$ROOT" "$MNT" "$FRONT_PID"
    echo "# $output; reader restarts: $(counter reader_restarts)" >&3
    (($(counter reader_restarts) > 0))
    assert_good_files_read_right
}

@test "a reader that crashed while it was idle is not held against the next file" {
    file=$ROOT/good/large.h5
    mount_h5 "$file" readers=2
    for reader in $(reader_pids); do
        kill -SEGV "$reader"
        wait_until has_ended "$reader"
    done
    check compare "$file" "$MNT"
    (($(counter reader_restarts) > 0))
}

@test "the rows before a bad chunk are given, and the error says which are lost" {
    enter costly_reads/costly_reads.h5
    assert_equal "$(head -n 2 torn.csv | xargs)" "0 1"
    run --separate-stderr cat torn.csv
    ((status == 1))
    assert_equal "$output" "$(seq 0 59999)"
    assert_eio torn.csv "rows 60000 to 60999 are lost"
    assert_cat_gives torn@61000:.csv <(seq 61000 99999)
    assert_fails_with "Input/output error" sort torn.csv
}
