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
