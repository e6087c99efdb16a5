#!/usr/bin/env bats
# MATLAB's objects, in files that lib/mcos.py writes.

load helpers
load resources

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

unit_of() { # NAME: the type of its npy view
    "$PYTHON" -c 'import numpy, sys; print(numpy.load(sys.argv[1]).dtype)' "$1.npy"
}

@test "times have nanoseconds where they need them, and an infinite one is missing" {
    enter matlab/times.mat interpret
    assert_lines fine.csv 2020-01-01T00:00:00.123456789 2019-12-31T23:59:59.999999999 '""'
    assert_lines brief.csv 0.000000001 0.0003 '""'
    assert_lines late@40000.csv 0.000000001
    assert_lines endless.csv '""' '""' 2020-01-01T00:00:00
    for name in coarse rounded; do
        assert_lines $name.csv 2020-01-01T00:00:00.000001
        assert_equal "$(unit_of $name)" "datetime64[us]"
    done
    assert_equal "$(unit_of fine)" "datetime64[ns]"
    assert_lines far.csv 2020-01-01T00:00:00.000001 9999-12-31T00:00:00
    assert_eio beyond.csv "out of range"
    assert_lines fast@fields=Time.csv Time 0 0.00000025 0.0000005
    assert_lines thirds@fields=Time.csv Time 0 0.333333333 0.666666667
    assert_lines fine_start@fields=Time.csv Time 2020-0{1,2,3}-01T00:00:00.000000001
}

@test "a step of months stops at the end of a shorter month" {
    enter matlab/times.mat interpret
    assert_lines month_ends@fields=Time.csv Time 2020-{01-31,02-29,03-31}T06:00:00
    assert_lines backward@fields=Time.csv Time 1960-{03-31,02-29,01-31}T06:00:00
}

@test "UTC+8 and UTCLeapSeconds are not plain UTC" {
    enter matlab/times.mat interpret
    assert_lines east@Time=2020-01-02.csv Time,x 2020-01-01T16:00:00Z,2
    assert_lines east_months@fields=Time.csv Time 2020-{02-29,03-31,04-30}T16:00:00Z
    assert_lines leap_days@fields=Time.csv Time {2016-12-31,2017-01-0{1,2}}T00:00:00Z
    assert_lines leap_months@fields=Time.csv Time {2016-12,2017-0{1,2}}-01T00:00:00Z
    assert_lines leap_seconds@fields=Time.csv Time 2016-12-31T23:59:59Z{,} 2017-01-01T00:00:00Z
    assert_eio oslo_days.csv "calendar of a time zone"
}

@test "enlarged parts of objects are read as far as they matter, or refused, in little memory" {
    enter matlab/enlarged.mat interpret,cache_size=32M
    assert_lines rows.csv x 1 2
    assert_eio named.csv "limit of 4 MiB"
    assert_eio zoned.csv "limit of 4 MiB"
    assert_eio cells.csv "not a single value"
    assert_equal "$(head -c 3 repeated.csv)" xxx
    assert_at_most "$(status_kib VmHWM "$FRONT_PID")" $((160 * 1024))
    enter matlab/crowded.mat interpret,cache_size=32M
    assert_eio rows.csv "limit of 16 MiB" cache_size
    assert_at_most "$(status_kib VmHWM "$FRONT_PID")" $((160 * 1024))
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

@test "no key of a pickled dict, and no string of a MATLAB cell, is cut short" {
    enter labelled_views/labelled_views.h5 interpret
    assert_lines keys@0.csv '"{""null"":1}"'
    assert_eio keys@1.csv "NUL in a key"
    assert_equal "$(cat cell/*.csv | tr -d ',\n')" oak
}
