#!/usr/bin/env bats
# The law of views, for the view that needs pyarrow.

load ../helpers

@test "the Parquet view of random chains holds what their CSV view does" {
    TMPDIR=$BATS_TEST_TMPDIR PYTHONPATH=$TESTS/laws timeout "$MOUNT_TIMEOUT" \
        "$("$TESTS/conda-env" peers)/bin/python" -P "$TESTS/peers/laws.py"
}
