#!/usr/bin/env bats
# Which file a link, a mapping or external storage means, where several have its name.

load helpers

assert_all_give() { # DIRECTORY VALUE
    assert_equal "$(cat "$1"/{mapped,linked,stored}.csv | xargs)" "$2 $2 $2"
}

@test "an absolute name that exists but is out of reach is not replaced by a namesake" {
    enter external_files/run2/unreachable.h5
    assert_eio mapped.csv allow_path
    assert_eio stored.csv allow_path
    [[ ! -e linked.csv ]]
    enter external_files/run2/unreachable.h5 "allow_path=${SOURCE%/*}/../run1"
    assert_all_give . 1
    enter external_files/run2/moved.h5
    assert_all_give . 2
}

@test "the directory of a symlink comes before that of its target" {
    enter external_files/beside_link/master.h5
    assert_all_give . 3
}

@test "files in a git-annex tree find the neighbours of their symlinks" {
    enter external_files/annex
    assert_all_give one/master.h5 1
    assert_all_give two/master.h5 2
}

@test "so do files in a store that is in plain sight, as for h5py" {
    enter external_files/shelf
    assert_equal "$("$PYTHON" -c 'import sys, h5py
print(h5py.File(sys.argv[1])["linked"][0])' "$SOURCE/master.h5")" 5
    assert_all_give master.h5 5
    assert_all_give again.h5 5
    assert_all_give store/first.h5 9
    assert_equal "$(readlink store/alias.h5)" first.h5
    assert_contains "$(cat .contents.csv)" master.h5/linked.csv,dataset
}

@test "prefixes in the environment come first, within what is allowed" {
    local root
    root=$(fixture external_files)
    # shellcheck disable=SC2016 # libhdf5 gives ${ORIGIN} its meaning.
    export HDF5_VDS_PREFIX='${ORIGIN}/prefixed' HDF5_EXT_PREFIX=/none:$root/run2/prefixed
    HDF5_EXTFILE_PREFIX=$root/run2/prefixed enter external_files/run2/reachable.h5
    assert_eio stored.csv allow_path
    HDF5_EXTFILE_PREFIX=$root/run2/prefixed enter external_files/run2/reachable.h5 \
        "allow_path=$root/run2"
    assert_all_give . 4
    HDF5_VDS_PREFIX=$root/run1 enter external_files/run2/reachable.h5
    assert_eio mapped.csv allow_path
}
