#!/usr/bin/env bats
# Joins of seeded random members against the programs that people would else use.

load ../helpers

assert_agrees() { # TEST
    mkdir "$BATS_TEST_TMPDIR/files"
    mount_h5 "$BATS_TEST_TMPDIR/files"
    timeout "$MOUNT_TIMEOUT" "$("$TESTS/conda-env" peers)/bin/python" "$TESTS/peers/joins.py" "$1" \
        "$BATS_TEST_TMPDIR/files" "$MNT"
}

@test "members that differ in epoch, packing, fill, type, chunks and length equal xarray.concat" {
    assert_agrees grids
}

@test "frames that differ in columns, types, categories and length equal pandas.concat" {
    assert_agrees frames
}

@test "area means and monthly means equal cdo fldmean and monmean, in the 360-day calendar too" {
    assert_agrees means
}
