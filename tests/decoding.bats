#!/usr/bin/env bats
# Scales and missing values, against netCDF4-python.

load helpers

@test "a plain mean does not stand in for one whose latitude cannot be read" {
    enter ambiguous_names/.
    assert_eio bad_latitude.nc/t@mean.csv scale_factor
    assert_lines bad_latitude.nc/t@stored@mean.csv 15
}

@test "@decoded equals netCDF4-python over random types and attributes" {
    check masks write "$BATS_TEST_TMPDIR/masks.nc"
    mount_h5 "$BATS_TEST_TMPDIR/masks.nc"
    check masks check "$BATS_TEST_TMPDIR/masks.nc" "$MNT"
}
