#!/usr/bin/env bats
# Types that only libhdf5 2.x knows. It needs a build against that.

load ../helpers

setup() {
    PYTHON=$("$TESTS/conda-env" peers)/bin/python
    export PYTHON
}

@test "native complex numbers and small floats" {
    enter modern/numbers.h5
    for file in complex_{16,32,64}{LE,BE}.csv; do
        assert_lines "$file" r,i 1,2 -0.5,4.0625
    done
    assert_lines float16.csv 4.0625,65504
    assert_lines bfloat16.csv 3.14062,-inf
    assert_lines float8_E4M3.csv 1,-2.25,0.00195312
    assert_matches_h5py
}

@test "references to objects, regions, attributes and other files" {
    enter modern/references.h5
    assert_lines local.csv /g/x /g '"/g/x (2,2)-(7,7)"' "/g/x attribute units" '""'
    assert_lines remote.csv far.h5:/there
    assert_equal "$(xattr remote.csv copy)" far.h5:/there
}
