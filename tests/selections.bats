#!/usr/bin/env bats
# Selections, tables, and the views for other programs.

load helpers
load resources

@test "seeded chains of steps give what NumPy gives, in csv, raw and npy" {
    check steps write "$BATS_TEST_TMPDIR/steps.h5"
    mount_h5 "$BATS_TEST_TMPDIR/steps.h5" cache_size=1M
    check steps check "$BATS_TEST_TMPDIR/steps.h5" "$MNT"
}

@test "a step that does not fit gives ENOENT and a log line" {
    enter selections/selections.h5
    for step in "" 2 -3 0,0,0,0 ::0 ...,... 1:2:3:4 "," a 1.5 --1 T@ fields=a 99999999999999999999999 \
        "$(printf '0@%.0s' {1..100})0"; do
        assert_fails_with "No such file" cat "x@$step.csv"
    done
    for name in events@fields={,no,"tid,tid"}.csv x@{index,decoded}.raw x@index.npy scan@0.csv; do
        assert_fails_with "No such file" cat "$name"
    done
    grep -q 'x@2.csv: index 2 is outside an axis of length 2' "$LOG"
    assert_lines x@1:99999999999999999999999,-99999999999999999999999:1:99999999999999999999.csv 12,13,14,15
}

@test "a dataset whose name has an @ is still itself, and selections are never listed" {
    enter selections/selections.h5
    assert_equal "$(cat x@0.csv mail@host.csv mail@host@1.csv x@1,0.csv | xargs)" "7 1 2 2 12 13 14 15"
    assert_equal "$(echo x*)" "x.csv x@0.csv"
}

@test "fields come in the order given, by their names in the header" {
    enter selections/selections.h5
    assert_lines events@fields=start,tid.csv start,tid 10,1 20,2
    assert_lines events@fields=at.f1,a%2Cb@1.csv 'at.f1,"a,b"' 3.5,b
    cmp events@fields=start.raw <(printf '\0\12\0\24')
}

@test "@index gives the coordinates of a hit in the original dataset" {
    enter selections/selections.h5
    assert_equal "$(grep 18 x@index.csv)" 1,1,16,17,18,19
    assert_equal "$(grep 18 x@1:,1:,2@index.csv) $(grep 18 x@1,::1,2@index.csv)" "1,2,18,22 1,1,2,18"
    assert_lines events@index@1:@fields=tid.csv index,tid 1,2
}

@test "@decoded applies the CF conventions, as netCDF4-python does" {
    enter selections/climate.nc
    assert_lines packed@decoded.csv 280 285 '""'
    assert_lines names@decoded.csv Zürich Bern
    assert_lines .table@fields=single,unwritten,marked,ranged,unsigned,wide@decoded.csv \
        single,unwritten,marked,ranged,unsigned,wide 0.1,1.5,1,,255,9007199254740993 0.3,,,5,, 0.7,,,,3,0
    assert_equal "$(head -n 1 .table.csv)" packed,single,unwritten,marked,ranged,unsigned,wide
    run -0 "$PYTHON" "$TESTS/corpus/netcdf.py" "$SOURCE" "$MNT"
    assert_equal "$(grep -c '"equal"' <<<"$output") ${#lines[@]}" "8 8"
}

@test "a scale that cannot be applied, or a column that cannot be reached, is an error" {
    enter selections/selections.h5
    assert_eio none/scalar@decoded.csv scale_factor
    assert_eio torn/.table.csv absent.h5
    assert_lines torn/.table@fields=a.csv a 1
}

@test "names that are not UTF-8 stay apart in JSON" {
    enter selections/selections.h5
    assert_equal "$(jq -c '.attributes | [.["%E4"], .["%F6"]]' none/scalar.meta.json)" "[1,2]"
}

@test "a table has the group's 1-D datasets of the commonest length, or those named" {
    enter selections/selections.h5
    assert_lines scan/.table.csv I,I_errors,q 5,1,0.1 6,1,0.2 7,2,0.3
    assert_lines scan/.table@fields=q,I@1:@index.tsv $'index\tq\tI' $'1\t0.2\t6' $'2\t0.3\t7'
    assert_lines scan/.table@fields=short.csv short 1 2
    assert_lines mixed/.table@fields=row.tid,linked,row.at.f0@0.csv row.tid,linked,row.at.f0 1,1,0.5
    assert_lines tie/.table.csv b 2 3
    assert_lines mixed/.table@-1.csv 'linked,name,row.tid,row.start,row.at.f0,row.at.f1,"row.a,b"' \
        '2,"y,z",2,20,2.5,3.5,b'
    [[ ! -e none/.table.csv && ! -e scan/.table@fields=q,short.csv && ! -e scan/.table.raw ]]
    assert_prints_nothing find . -name '.table*'
    enter selections/selections.h5 views=table
    assert_equal "$(find none tie -type f | paste -sd" ")" "none/scalar.csv tie/a.csv tie/b.csv tie/.table.csv"
}

@test "NumPy maps the npy view, and pandas reads the text views, to what h5py reads" {
    for file in types_and_shapes/{integers,floats,strings,labels,compounds,shapes}.h5 \
        layouts/oldest.h5 virtual/stack.h5; do
        enter "$file"
        check loaders "$SOURCE" "$MNT"
    done
}

@test "a type that NumPy lacks is widened without loss, or else has no npy view" {
    loaded() { "$PYTHON" -c 'import sys, numpy; print(repr(numpy.load(sys.argv[1])))' "$1"; }
    enter types_and_shapes/integers.h5
    assert_equal "$(loaded int24.npy)" "array([-8388608,       -1,  8388607], dtype=int32)"
    [[ ! -e int128.npy ]]
    enter types_and_shapes/floats.h5
    assert_equal "$(loaded bfloat16.npy)" "array([[1.      , 3.140625,     -inf]], dtype=float32)"
    assert_contains "$(loaded long_double.npy)" 3.33333333e-01
    enter types_and_shapes/strings.h5
    assert_equal "$(loaded terminated.npy)" "array([b'full!', b'a', b' c   '], dtype='|S5')"
}

@test "a file stored as a dataset is that file in the raw and bare views" {
    enter selections/selections.h5
    for file in png_{bytes,opaque}{,.raw}; do
        cmp "$file" "${SOURCE%/*}/picture.png"
    done
}

@test "guard_formulas keeps text from being run, and leaves numbers alone" {
    enter selections/selections.h5 guard_formulas
    assert_lines formulas.csv "'+name,n" "'=1+1,-5" "'@cmd,6" "\"'-x,y\",-0.5" a=b,0
    assert_equal "$(sed -n 2p formulas.tsv)" $'\'=1+1\t-5'
}

stat_selections() { # ROUND
    seq -f "$MNT/x@$1:,:%.0f.csv" 3000 | xargs stat >/dev/null
}

@test "many selections do not grow memory once they are forgotten" {
    require_root
    enter selections/selections.h5
    assert_memory_levels_off 400 3 12 stat_selections
}
