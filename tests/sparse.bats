#!/usr/bin/env bats
# Sparse matrices that are read across the lines in which they are stored.
# shellcheck disable=SC2002 # It has to be cat that reads, because cat streams.

load helpers

enter_sparse() { # [OPTION]
    enter sparse_matrices/sparse.h5 "interpret${1:+,$1}"
    EXPECTED=${SOURCE%/*}
    # The indices of `csc` or `csr` take so many bytes, and so do the values.
    PART_BYTES=$((4 * $(tr , '\n' <"$EXPECTED/X.csv" | grep -cvx 0)))
}

assert_wide() { # FILE EXPECTED_FILE
    cat "$1" | tail -n +2 | cut -d, -f2- | cmp - "$EXPECTED/$2"
}

assert_npy() { # FILE EXPECTED_FILE
    cat "$1" | tail -c "$(stat -c %s "$EXPECTED/$2")" | cmp - "$EXPECTED/$2"
}

assert_entries() { # FILE EXPECTED_FILE
    cat "$1" | tail -n +2 | sort -t, -k1,1n -k2,2n | cmp - "$EXPECTED/$2"
}

assert_parts_read() { # MOST
    assert_at_most "$(counter bytes_read)" $(($1 * PART_BYTES + 1000000))
}

@test "a matrix that fits the cache is transposed by one count and one pass" {
    enter_sparse
    assert_wide csc@wide.csv X.csv
    assert_parts_read 3
    enter_sparse
    assert_wide csr@T@wide.csv T.csv
    assert_parts_read 3
    enter_sparse
    assert_npy csc.npy X.raw
    assert_parts_read 3
}

@test "its picture takes one more pass, for the range" {
    enter_sparse
    cat csc.png >"$BATS_TEST_TMPDIR/csc.png"
    assert_parts_read 5
    cmp "$BATS_TEST_TMPDIR/csc.png" dense.png
}

@test "past the cache, it takes a pass for each band" {
    # The entries take 7 MiB, which makes five bands of under half of the cache.
    enter_sparse cache_size=4M
    assert_wide csc@wide.csv X.csv
    assert_parts_read $((1 + 2 * 5))
}

@test "any cache, type and selection gives the same values" {
    for size in 512M 4M 1M; do
        enter_sparse cache_size=$size
        assert_npy packed.npy X.raw
        assert_npy csr@T.npy T.raw
        assert_npy tall.npy tall.raw
        assert_npy csc@5:7000:3,1::2.npy strided.raw
    done
}

@test "a bad entry fails what holds it, and nothing else" {
    enter_sparse
    assert_eio outside.npy "the index -7 is outside its shape"
    assert_eio outside@5,:.csv "the index -7 is outside its shape"
    assert_eio twice.npy "two entries for one place"
    assert_npy outside@:,:11.npy first.raw
}

@test "one column of a matrix that is stored by rows takes one pass" {
    enter_sparse
    assert_entries csr@:,77.csv one.csv
    assert_parts_read 2
    assert_entries csr@:,::2.csv many.csv
    assert_prints_nothing tail -n +2 csr@:,105.csv
}
