#!/usr/bin/env bats
# Types that only libhdf5 2.x knows. It needs a build against that.

load ../helpers
load ../resources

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

@test "with allow_other, a reference leads only to a file that every user may read" {
    require_root
    chmod a+x "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR"/{..,.}
    cd "$BATS_TEST_TMPDIR"
    install -m 644 "$(fixture modern)"/{references,far}.h5 .
    chown 65534 far.h5
    mount_h5 references.h5 allow_other,readers=1
    assert_lines "$MNT/remote.csv" far.h5:/there
    # The reader that has seen the files of two owners does not go on to serve one of them.
    shared=$(reader_pids)
    cat "$MNT/local.csv"
    own=$(reader_pids)
    [[ $own != "$shared" ]]
    chmod 600 far.h5
    mount_h5 references.h5 allow_other
    assert_eio "$MNT/remote.csv" "not every user may read"
}
