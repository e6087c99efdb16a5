#!/usr/bin/env bats
# Random files that each producer writes and reads back itself, against a mount with -i. Debian has
# the older versions, and conda-forge today's.

load ../helpers

assert_as_its_producer_reads() { # PYTHON PRODUCER
    local files
    files=$(mktemp -d -p "$BATS_TEST_TMPDIR")
    "$1" "$TESTS/peers/producers.py" write "$2" "$files"
    mount_h5 "$files" interpret
    timeout "$MOUNT_TIMEOUT" "$1" "$TESTS/peers/producers.py" check "$2" "$files" "$MNT"
}

setup() {
    TODAYS_PYTHON=$("$TESTS/conda-env" peers)/bin/python
}

@test "frames and series of an older pandas" {
    assert_as_its_producer_reads "$PYTHON" pandas
}

@test "frames and series of today's pandas" {
    assert_as_its_producer_reads "$TODAYS_PYTHON" pandas
}

@test "variables of netCDF4, with the times of cftime" {
    assert_as_its_producer_reads "$TODAYS_PYTHON" netCDF
}

@test "frames and matrices of an older anndata" {
    assert_as_its_producer_reads "$PYTHON" AnnData
}

@test "frames and matrices of today's anndata" {
    assert_as_its_producer_reads "$TODAYS_PYTHON" AnnData
}

@test "tables and series of pynwb" {
    assert_as_its_producer_reads "$TODAYS_PYTHON" NWB
}

@test "DuckDB, pyarrow and polars read the Parquet of every convention as the CSV has it" {
    for producer in pandas netCDF AnnData NWB; do
        files=$(mktemp -d -p "$BATS_TEST_TMPDIR")
        "$TODAYS_PYTHON" "$TESTS/peers/producers.py" write $producer "$files"
        mount_h5 "$files" "interpret,views=parquet,match=[0-3].h5"
        timeout "$MOUNT_TIMEOUT" "$TODAYS_PYTHON" "$TESTS/peers/parquet.py" "$MNT"
    done
}

@test "they read it for every type of number, and its size needs no measuring" {
    enter summaries/summaries.h5 views=parquet
    assert_equal "$(xattr numbers/offset.parquet h5.size_exact) $(counter chunks_decoded)" "1 0"
    timeout "$MOUNT_TIMEOUT" "$TODAYS_PYTHON" "$TESTS/peers/parquet.py" numbers \
        "records.parquet=int64;string;float;float" extremes.parquet=int64
}

@test "Dask reads the Parquet of many files on two workers" {
    enter summaries/archive
    "$TODAYS_PYTHON" -c '
import dask.dataframe, distributed, h5py, os, sys
names = ["a.h5", "b/c.h5"]
with distributed.Client(n_workers=2, dashboard_address=None):
    frame = dask.dataframe.read_parquet([os.path.abspath(f"{name}/g/temperature.parquet")
                                         for name in names]).compute()
assert frame.to_numpy().tolist() == [
    row for name in names for row in h5py.File(f"{sys.argv[1]}/{name}")["g/temperature"][:].tolist()]
' "$SOURCE"
}
