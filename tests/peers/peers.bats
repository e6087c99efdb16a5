#!/usr/bin/env bats
# Programs whose packages are too heavy for `make test`.

load ../helpers

@test "polars reads the CSV and TSV views to the values that h5py reads" {
    conda=$("$TESTS/conda-env" peers)/bin/python
    enter large/large.h5
    timeout 120 "$conda" "$TESTS/peers/frames.py" "$SOURCE" "$MNT" d/table
    enter cache/cache.h5
    timeout 120 "$conda" "$TESTS/peers/frames.py" "$SOURCE" "$MNT" tiles
}

@test "DuckDB takes thousands of one-row files as one Parquet table" {
    conda=$("$TESTS/conda-env" peers)/bin/python
    timeout 120 "$conda" "$TESTS/peers/shots.py" write "$BATS_TEST_TMPDIR/data"
    mount_h5 "$BATS_TEST_TMPDIR/data"
    timeout 120 "$conda" "$TESTS/peers/shots.py" query "$MNT"
}
