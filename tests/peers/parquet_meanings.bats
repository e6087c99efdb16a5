#!/usr/bin/env bats
# What Parquet says of values that a CSV leaves to its reader.

load ../helpers

@test "DuckDB, pyarrow and polars take pandas' NaN for null, and read strings that are not UTF-8" {
    conda=$("$TESTS/conda-env" peers)/bin/python
    enter computed/. interpret
    timeout 120 "$conda" "$TESTS/peers/parquet_meanings.py" "$SOURCE" "$MNT"
}
