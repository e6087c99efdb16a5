#!/usr/bin/env bats
# Choices against the programs that people would else use. ../choices.bats has pandas and NumPy.

load ../helpers

assert_agrees() { # PYTHON SCRIPT TEST
    local files
    files=$(mktemp -d -p "$BATS_TEST_TMPDIR")
    mount_h5 "$files" interpret
    timeout "$MOUNT_TIMEOUT" "$1" "$TESTS/$2.py" "$3" "$files" "$MNT"
}

@test "dense, CSR and CSC matrices are chosen by obs and var as anndata indexes them" {
    assert_agrees "$PYTHON" peers/choices cells
    assert_agrees "$("$TESTS/conda-env" peers)/bin/python" peers/choices cells
}

@test "ranges of longitude give the cells of cdo sellonlatbox, from west to east" {
    assert_agrees "$PYTHON" peers/choices boxes
}

@test "a latitude and a longitude give the cell of cdo remapnn" {
    assert_agrees "$PYTHON" peers/choices nearest
}

@test "rows are chosen as today's pandas indexes them" {
    for name in table_format instants; do
        assert_agrees "$("$TESTS/conda-env" peers)/bin/python" lib/chosen_rows $name
    done
}
