#!/usr/bin/env bats
# The reference in laws/ against xarray and pandas, where they mean the same. No mount takes part.

load ../helpers

# Modules here have the names of some in laws/, so -P keeps this directory off the path.
assert_agrees() { # CHECK
    PYTHONPATH=$TESTS/laws timeout "$MOUNT_TIMEOUT" "$("$TESTS/conda-env" peers)/bin/python" \
        -P "$TESTS/peers/reference.py" "$1" "$BATS_TEST_TMPDIR"
}

@test "the reference slices, chooses, reduces, groups and weighs a variable as xarray does" {
    assert_agrees variables
}

@test "it joins members by label as xarray does" {
    assert_agrees members
}

@test "it chooses from, groups and joins tables as pandas does" {
    assert_agrees frames
}
