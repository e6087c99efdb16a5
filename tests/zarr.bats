#!/usr/bin/env bats
# Zarr stores, as a reader of our own sees them. tests/peers/zarr.bats has the usual readers.

load helpers

# Mounts a copy, which the test may change.
enter_copy() {
    SOURCE=$BATS_TEST_TMPDIR/source
    cp -r "$(fixture stores)" "$SOURCE"
    mount_h5 "$SOURCE"
    cd "$MNT" || return
}

has_shape() { # ARRAY SHAPE
    [[ $(jq -c .shape "$1/.zarray") == "$2" ]]
}

has_failed() { # STORE
    ! cat "$1/.zmetadata" >/dev/null 2>&1
}

assert_only_read_fails() { # CHUNK CAUSE
    [[ -f $1 ]]
    : <"$1"
    assert_eio "$1" "$2"
}

@test "a group's store has all beneath it, and names what Zarr cannot hold" {
    enter stores/plain.h5
    check zarr_reader plain "$SOURCE" .zarr
    assert_equal "$(check zarr_reader show g/events@id=2.zarr at)" "3.0 4.0"
    assert_equal "$(ls real.zarr)" x.csv
    assert_equal "$(find . -maxdepth 1 -name '*.zarr')" ./real.zarr
    [[ ! -e small@9.zarr && ! -e nothing.zarr && ! -e .zarr/zarr.json ]]
}

@test "values are interpreted, and lose only the attributes that have been applied" {
    enter stores/.
    check zarr_reader days grid.nc/.zarr 0 1 2 3 4 5
    check zarr_reader days grid.nc/tas@time=2020-01-03...zarr 2 3 4 5
    check zarr_reader days model.nc/tas.zarr 58 59 60 61
    assert_equal "$(jq .scale_factor grid.nc/tas@stored.zarr/tas/.zattrs)" 0.5
    assert_equal "$(jq .fill_value grid.nc/tas@stored.zarr/tas/.zarray)" -999
    assert_equal "$(jq -r .units grid.nc/tas@mean=time.zarr/tas_mean/.zattrs)" K
    assert_equal "$(jq -r .units grid.nc/tas@count=time.zarr/tas_count/.zattrs)" null
}

@test "a join is right where members differ in scale, epoch, format, order and variables" {
    enter stores/.
    check zarr_reader days mixed/@all/.zarr 0 1 2 3 4 5
    check zarr_reader days mixed/@all/tas.zarr 0 1 2 3 4 5
    has_shape two/@all/.zarr/pr "[18,3,4]"
    has_shape two/@all/.zarr/tas_time "[3]"
    assert_equal "$(jq -c ._ARRAY_DIMENSIONS two/@all/.zarr/tas/.zattrs)" '["tas_time","y","x"]'
}

@test "members that differ in their units are given none" {
    enter stores/.
    told() { jq -c '[.units, .long_name]' "$1/.zattrs"; }
    assert_equal "$(told units/@each/tas.zarr/tas)" '[null,"warmth"]'
    assert_equal "$(told units/@each/.zarr/tas)" '[null,"warmth"]'
    assert_equal "$(told units/@each/tas.zarr/x)" '[null,null]'
    assert_equal "$(told units/@each/tas.zarr/y)" '["m",null]'
    assert_equal "$(told units/@each/.table.zarr/tas)" '[null,"warmth"]'
    assert_equal "$(told days/@each/tas.zarr/tas)" '["K","warmth"]'
    assert_equal "$(told days/@all/.zarr/y)" '["m",null]'
}

@test "seasons, categories and the texts of pandas are strings, and not bytes" {
    enter stores/.
    assert_equal "$(check zarr_reader show grid.nc/tas@by=time.season@mean.zarr time.season)" DJF
    assert_equal "$(check zarr_reader show frames.h5/modern.zarr town)" "Köln "
    assert_equal "$(check zarr_reader show frames.h5/modern.zarr kind)" "u v"
    assert_equal "$(check zarr_reader show frames.h5/latin.zarr town)" "b'K\\xf6ln' b''"
}

@test "seeded random selections equal their npy view" {
    enter stores/. interpret
    check zarr_reader selections . 80
}

@test "chunks follow the stored ones, whatever the options" {
    enter stores/.
    assert_equal "$(jq -c .chunks plain.h5/.zarr/cube/.zarray)" "[21,300,250]"
    mount_h5 "$SOURCE" interpret,cache_size=16M,readers=1,header
    for store in plain.h5/.zarr days/@all/.zarr plain.h5/cube@mean=0.zarr; do
        diff -r "$store" "$MNT/$store"
    done
}

@test "a chunk that is damaged, lacks its source or lies past the end opens, and fails when read" {
    enter stores/broken.h5
    assert_only_read_fails .zarr/damaged/0.0 damaged
    assert_only_read_fails .zarr/virtual/0.0 absent.h5
    assert_only_read_fails virtual.zarr/virtual/0.0 absent.h5
    assert_only_read_fails .zarr/sound/1.0 "past the end"
    run "$H5MOUNT" --why .zarr/damaged/0.0
    assert_contains "$output" "rows 2 to 3 are lost"
}

@test "a store grows at its end, and takes new values for the same coordinates" {
    enter_copy
    check zarr_reader days days/@all/.zarr 2 3 4 5 6 7
    has_shape runs/@all/x.zarr/x "[3]"
    grid=$(jq -c .chunks days/@all/.zarr/tas/.zarray)
    cp "$SOURCE/spare/later.nc" "$SOURCE/days/0.nc"
    cp "$SOURCE/spare/d.h5" "$SOURCE/runs"
    wait_until has_shape days/@all/.zarr/tas "[8,3,4]"
    check zarr_reader days days/@all/.zarr 2 3 4 5 6 7 8 9
    wait_until has_shape runs/@all/x.zarr/x "[5]"
    assert_equal "$(check zarr_reader show runs/@all/x.zarr x)" "1 2 3 4 5"
    assert_equal "$(jq -c .chunks days/@all/.zarr/tas/.zarray)" "$grid"
    cp days/@all/.zarr/tas/0.0.0 "$BATS_TEST_TMPDIR/before"
    mv "$SOURCE/spare/revised.nc" "$SOURCE/days/2.nc"
    is_revised() { cmp -s days/@all/.zarr/tas/0.0.0 "$BATS_TEST_TMPDIR/before"; (($? == 1)); }
    wait_until is_revised
    assert_contains "$(check zarr_reader show days/@all/.zarr tas)" "33.5 40.5 41.0"
}

@test "after any other change to its axes a store fails until the next mount, and says so" {
    enter_copy
    cp -r "$SOURCE/days" "$SOURCE/shifted"
    stores=(days/@all/.zarr shifted/@all/tas.zarr runs/@all/x.zarr grid.nc/tas.zarr)
    for store in "${stores[@]}"; do cat "$store/.zmetadata" >/dev/null; done
    cp "$SOURCE/spare/earlier.nc" "$SOURCE/days/9.nc"
    mv "$SOURCE/spare/shifted.nc" "$SOURCE/shifted/2.nc"
    cp "$SOURCE/spare/a.h5" "$SOURCE/runs"
    mv "$SOURCE/plain.h5" "$SOURCE/grid.nc"
    for store in "${stores[@]}"; do wait_until has_failed "$store"; done
    assert_only_read_fails days/@all/.zarr/tas/0.0.0 "other values before its end"
    assert_only_read_fails shifted/@all/tas.zarr/tas/0.0.0 "fails until the next mount"
    assert_only_read_fails runs/@all/x.zarr/x/0 "x has other members before its end"
    assert_only_read_fails grid.nc/tas.zarr/tas/0.0.0 "no such name"
    rm "$SOURCE/runs/a.h5"
    has_failed runs/@all/x.zarr
    mount_h5 "$SOURCE"
    check zarr_reader days "$MNT/days/@all/.zarr" 0 1 2 3 4 5 6 7
}

@test "a mount that has never seen the metadata fails each chunk of a join with a damaged member" {
    enter_copy
    truncate -s 2000 "$SOURCE/days/2.nc"
    assert_only_read_fails days/@all/.zarr/tas/0.0.0 "2.nc might be a member"
}
