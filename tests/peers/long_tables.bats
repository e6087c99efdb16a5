#!/usr/bin/env bats
# Tables that are long enough for many Parquet pages, and for pickles with a heap of their own.

load ../helpers

long_tables() { # ARGUMENT...
    timeout "$MOUNT_TIMEOUT" "$("$TESTS/conda-env" peers)/bin/python" \
        "$TESTS/peers/long_tables.py" "$@"
}

@test "a query on the Parquet of contiguous records reads them once, or twice past the cache" {
    source=$BATS_TEST_TMPDIR/records.h5
    long_tables write_records "$source"
    for case in 512M:12 8M:24; do
        mount_h5 "$source" "cache_size=${case%:*}"
        long_tables query "$MNT/x.parquet"
        assert_at_most "$(counter bytes_read)" $(($(stat -c %s "$source") * ${case#*:} / 10))
        long_tables compare "$MNT/x.parquet"
    done
}

@test "a large pickle gives pandas' strings, and is read once" {
    long_tables write_frames "$BATS_TEST_TMPDIR"
    for source in "$BATS_TEST_TMPDIR"/{plain,packed}.h5; do
        mount_h5 "$source" interpret
        cmp <(cat "$MNT/df.csv") "$BATS_TEST_TMPDIR/df.csv"
        assert_at_most "$(counter bytes_read)" $(($(stat -c %s "$source") * 12 / 10))
    done
}
