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

@test "two Dask workers, each under its own h5run, reduce their shares to the mean of the whole" {
    cd "$BATS_TEST_TMPDIR"
    TMPDIR=$PWD timeout 180 "$PYTHON" "$TESTS/peers/workers.py" "$(fixture manual)/monthly" \
        "$TESTS/../mnt-scripts/h5run" 3>&-
}

@test "DuckDB takes thousands of one-row files as one Parquet table" {
    conda=$("$TESTS/conda-env" peers)/bin/python
    timeout 120 "$conda" "$TESTS/peers/shots.py" write "$BATS_TEST_TMPDIR/data"
    mount_h5 "$BATS_TEST_TMPDIR/data"
    timeout 120 "$conda" "$TESTS/peers/shots.py" query "$MNT"
}
