#!/usr/bin/env bats
# Zarr stores, as a reader of our own sees them. tests/peers/zarr.bats has the usual readers.

load helpers
load resources

# Mounts a copy, which the test may change.
enter_copy() { # [OPTIONS]
    SOURCE=$BATS_TEST_TMPDIR/source
    cp -r "$(fixture stores)" "$SOURCE"
    mount_h5 "$SOURCE" "${1-}"
    cd "$MNT" || return
}

has_shape() { # ARRAY SHAPE
    [[ $(jq -c .shape "$1/.zarray") == "$2" ]]
}

has_failed() { # STORE
    ! cat "$1/.zmetadata" >/dev/null 2>&1
}

fails_for() { # FILE CAUSE
    ! cat "$1" >/dev/null 2>&1 && [[ $(xattr "$1" h5.error) == *"$2"* ]]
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
    assert_equal "$(told units/@each/.table.zarr/y)" '["m",null]'
    assert_equal "$(told days/@all/.table.zarr/tas)" '["K","warmth"]'
    assert_equal "$(told days/@each/tas.zarr/tas)" '["K","warmth"]'
    assert_equal "$(told days/@all/.zarr/y)" '["m",null]'
}

@test "seasons, categories and the texts of pandas are strings, and not bytes" {
    enter stores/.
    assert_equal "$(check zarr_reader show grid.nc/tas@by=time.season@mean.zarr time.season)" DJF
    assert_equal "$(check zarr_reader show frames.h5/modern.zarr town)" "Köln "
    assert_equal "$(check zarr_reader show frames.h5/modern.zarr kind)" "u v"
    assert_equal "$(check zarr_reader show frames.h5/latin.zarr town)" "b'K\\xf6ln' b''"
    for format in fixed table; do
        assert_equal "$(check zarr_reader show frames.h5/$format.zarr index)" "Köln Rom"
    done
}

@test "a reader is left no scale that has been applied, or that holds for one member only" {
    enter stores/scales
    assert_equal "$(jq .scale_factor 1.h5/x.zarr/x/.zattrs)" 10
    found=$(jq -c '[.scale_factor, (.h5_omitted_attributes | keys)]' @all/x.zarr/x/.zattrs)
    assert_equal "$found" '[null,["scale_factor"]]'
    assert_equal "$(check zarr_reader show @all/x@decoded.zarr x)" "10.0 20.0 100.0 200.0"
    assert_equal "$(check zarr_reader show 1.h5/g/series/data.zarr value)" 2.0
    assert_equal "$(jq .conversion 1.h5/g/series/data.zarr/value/.zattrs)" null
    assert_equal "$(jq -r .fill_value 1.h5/far.zarr/far/.zarray)" Infinity
}

@test "an integer that no float holds fails where it could be missing, and is exact as stored" {
    enter stores/ids.nc
    assert_only_read_fails .zarr/id/0 "use @stored"
    assert_equal "$(check zarr_reader show id@stored.zarr id)" "9007199254740993 -1"
    assert_equal "$(jq .fill_value id@stored.zarr/id/.zarray)" -1
}

@test "a joined store opens each member once, however few of them the cache holds" {
    mkdir "$BATS_TEST_TMPDIR/many"
    tee "$BATS_TEST_TMPDIR"/many/{1..150}.h5 <"$(fixture stores)/spare/wide.h5" >/dev/null
    mount_h5 "$BATS_TEST_TMPDIR/many" cache_size=1M
    has_shape "$MNT/@all/.zarr/g/h/y" "[150]"
    has_shape "$MNT/@each/.zarr/a" "[150,1]"
    # A lookup also asks the first sixteen, each time that it has forgotten them.
    assert_at_most "$(counter requests)" $((2 * 150 + 100))
}

@test "a group with more names than a store may have is left out, and none of them is opened" {
    "$PYTHON" -c 'import h5py, sys
with h5py.File(sys.argv[1], "w", libver="latest") as file:
    file["x"], root, group = [1], file["/"].id, file.create_group("g").id
    for number in range(100_001):
        group.links.create_hard(b"%d" % number, root, b"x")' "$BATS_TEST_TMPDIR/crowd.h5"
    mount_h5 "$BATS_TEST_TMPDIR/crowd.h5"
    assert_contains "$(jq -r '.h5_omitted."*"' "$MNT/.zarr/g/.zattrs")" "limited to 100000"
    has_shape "$MNT/.zarr/x" "[1]"
    assert_at_most "$(counter requests)" 20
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

@test "a store fails when a reader would take its new values in the old scale or units" {
    enter_copy
    stores=(scales/1.h5/x.zarr units/0.nc/tas.zarr)
    for store in "${stores[@]}"; do cat "$store/.zmetadata" >/dev/null; done
    mv "$SOURCE/scales/2.h5" "$SOURCE/scales/1.h5"
    mv "$SOURCE/units/1.nc" "$SOURCE/units/0.nc"
    for store in "${stores[@]}"; do wait_until has_failed "$store"; done
    wait_until fails_for scales/1.h5/x.zarr/x/0 "first opened"
    assert_only_read_fails scales/1.h5/x.zarr/x/0 "another type, unit or scale"
}

@test "the chunks of a store still open when its file, group or directory is gone" {
    enter_copy
    chunks=(grid.nc/.zarr/tas/0.0.0 model.nc/tas.zarr/tas/0.0.0 plain.h5/g/.zarr/one/0
        days/@all/.zarr/tas/0.0.0 scales/1.h5/g/.zarr/.zattrs)
    cat "${chunks[@]}" >/dev/null
    mv "$SOURCE/grid.nc" "$SOURCE/spare"
    : >"$SOURCE/model.nc"
    truncate -s 2000 "$SOURCE/scales/1.h5"
    mv "$SOURCE/broken.h5" "$SOURCE/plain.h5"
    rm -r "$SOURCE/days" "$SOURCE/runs"
    for chunk in "${chunks[@]}"; do
        wait_until fails_for "$chunk" "held this Zarr store"
        assert_only_read_fails "$chunk" "is gone"
    done
    [[ ! -e runs && ! -e grid.nc/tas.csv && ! -e grid.nc/tas.zarr ]]
    assert_equal "$(xattr grid.nc h5.why.tas.csv)" "grid.nc is gone"
    assert_prints_nothing xattr grid.nc h5.complete.tas@
    assert_fails_with "Input/output error" ls scales/1.h5/g
    assert_fails_with "Input/output error" stat scales/1.h5/g/series
    assert_prints_nothing find . -maxdepth 1 -name grid.nc -o -name days
    mv "$SOURCE/spare/grid.nc" "$SOURCE"
    wait_until has_shape grid.nc/.zarr/tas "[6,3,4]"
    check zarr_reader days grid.nc/.zarr 0 1 2 3 4 5
}

@test "with allow_other, the store of a private file that is gone shows no name to others" {
    require_root
    chmod a+x "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR"/{..,.}
    enter_copy allow_other
    chmod go= "$SOURCE/grid.nc"
    cat grid.nc/.zarr/tas/0.0.0 >/dev/null
    rm "$SOURCE/grid.nc"
    wait_until fails_for grid.nc/.zarr/tas/0.0.0 "held this Zarr store"
    assert_fails_with "No such file" setpriv --reuid=65534 --regid=65534 --clear-groups \
        stat grid.nc/.zarr/tas
}

@test "a mount that has never seen the metadata fails each chunk of a join with a damaged member" {
    enter_copy
    truncate -s 2000 "$SOURCE/days/2.nc"
    assert_only_read_fails days/@all/.zarr/tas/0.0.0 "2.nc might be a member"
}
