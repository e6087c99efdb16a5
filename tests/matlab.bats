#!/usr/bin/env bats
# MATLAB's objects, in files that lib/mcos.py writes.

load helpers

setup() {
    enter matlab/objects.mat interpret
}

@test "strings of any letters and lengths read whole, from any place and in any shape" {
    sed 1d <(cat words.csv) | cmp - "${SOURCE%/*}/words.csv"
    assert_cat_gives grid.csv "${SOURCE%/*}/grid.csv"
    "$PYTHON" - "${SOURCE%/*}/words.csv" <<'PYTHON'
import csv, sys
rows, part = (list(csv.reader(open(name, encoding="utf-8", newline="")))
              for name in (sys.argv[1], "words@2999:250:-7.csv"))
assert part[1:] == rows[2999:250:-7]
PYTHON
}

@test "a table has its row names first, and variables of every class" {
    assert_lines flights.csv 'Row,kind,who,when,xy[0],xy[1],inner.z' \
        a,high,Ann,2020-01-01T00:00:00,1,2,7 b,,Bo,,3,4,8 c,low,,2020-01-01T00:00:00.00025,5,6,9
    assert_lines flights@kind=low..high@fields=Row.csv Row a c
}

@test "a timetable has its times first, whether stored or regular, and is chosen in its zone" {
    assert_lines zoned@Time=2020-01-02.csv Time,x 2020-01-01T23:30:00Z,2
    assert_lines sampled.csv Time,x 0,1 0.25,2 0.5,3
    assert_lines stepped@fields=Time.csv Time 2020-01-01T00:00:0{0,1.5,3}
    assert_lines quarters@fields=Time.csv Time 2020-0{1,4,7}-01T00:00:00
}

@test "maps, enumerations, objects in containers, structs of vectors and complex numbers" {
    assert_lines 'map@value>3.csv' key,value b,20
    assert_lines colours.csv red,blue,red
    assert_lines run/notes/1.csv "in a cell"
    assert_lines run/.table.csv kind,t,v high,1,4 ,2,5 low,3,6
    assert_equal "$(xattr run/.table.csv h5.omitted | xargs)" "gain notes"
    assert_prints_nothing cat nothing.csv
    assert_equal "$("$PYTHON" -c 'import numpy; print(numpy.load("complex.npy").tolist())')" \
        "[[(1+2j), (3+4j)]]"
}

@test "a cell array of numbers of one class compares and adds as numbers" {
    assert_lines 'counts@value>50@fields=value.csv' value 100
    assert_lines counts@sum.csv 119
}

@test "other classes, circles and indices out of range give EIO" {
    assert_eio other.csv "class dictionary" @stored
    assert_eio circle.csv circle
    assert_eio bad_rows.csv "a value for each row"
    assert_eio no_rate.csv rate
    for name in bad_code bad_length bad_number; do
        assert_eio $name.csv "out of range"
    done
    enter matlab/unlinked.mat interpret
    assert_eio map.csv "out of range"
    assert_eio run/.table.csv "the field kind"
    enter matlab/endless.mat interpret
    assert_eio words.csv limit
}
