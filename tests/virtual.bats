#!/usr/bin/env bats
# Virtual datasets.

load helpers

@test "fixed, unlimited, printf-style, nested and same-file mappings agree with h5py" {
    enter virtual/sound.h5
    assert_matches_h5py
    assert_lines gaps.csv -9,1,-9,2,-9,3,-9
    assert_lines interleaved.csv 1 10 2 20 3 -9 4
    assert_lines file_series.csv 0 0 -9 1 1
}

@test "sources of another type are converted as libhdf5 does" {
    enter virtual/converted.h5
    assert_matches_h5py
}

@test "seeded mappings of every kind agree with h5py" {
    enter virtual_random/random.h5
    assert_matches_h5py
}

@test "a stack of frames with gaps has the bytes of the same values in chunks" {
    enter virtual/stack.h5
    assert_equal "$(awk -F, 'NF == 8' vds_dset.csv | wc -l) $(head -c 3 vds_dset.csv)" "125 -9,"
    cmp vds_dset.csv chunked.csv
    cmp vds_dset.raw chunked.raw
    assert_equal "$(xattr vds_dset.csv h5.shape)" 5,25,8
}

@test "with one source removed it gives EIO and names it, and its metadata still reads" {
    cp "$(fixture virtual)"/stack*.h5 "$BATS_TEST_TMPDIR"
    rm "$BATS_TEST_TMPDIR/stack_3.h5"
    mount_h5 "$BATS_TEST_TMPDIR/stack.h5"
    assert_eio "$MNT/vds_dset.csv" stack_3.h5
    assert_equal "$(jq -c '[.shape, .sources[3].file]' "$MNT/vds_dset.meta.json")" '[[5,25,8],"stack_3.h5"]'
}

@test "a source that is missing, unreadable or short, at any depth, is named" {
    enter virtual/faulty.h5
    assert_eio no_file.csv absent.h5
    assert_eio no_dataset.csv b.h5 absent_name
    assert_eio not_hdf5.csv garbage.h5 "not an HDF5"
    assert_eio flagged.csv flagged.h5 h5clear
    assert_eio short.csv brief.h5 "too short"
    assert_eio short_whole.csv brief.h5 "too short"
    assert_eio deep.csv deep_absent.h5
    assert_eio itself.csv cycle
    assert_eio unconvertible.csv convert
    assert_lines moved.csv 1,2,3,1,2,3
}

@test "missing=fill reads what is not there as the fill value" {
    enter virtual/faulty.h5 missing=fill
    for file in no_file no_dataset not_hdf5 flagged; do
        assert_lines $file.csv 1,2,3,-9,-9,-9
    done
    assert_lines short.csv 1,2,3,10,20,-9
    assert_lines short_whole.csv 1,2,3,10,20,-9
}

@test "a slice of a virtual dataset of an array type reads all the sources that it needs" {
    enter labelled_views/labelled_views.h5
    seq 0 3 897 | cmp - mapped@...,0.csv
}

@test "the size of a virtual dataset counts strings that it repeats" {
    enter external_files/traps.h5
    assert_equal "$(stat -c %s repeated.csv)" $((200 * 100001))
    assert_equal "$(wc -c <repeated.csv)" $((200 * 100001))
}
