#!/usr/bin/env bats
# Where one feature meets another: views on conventions, steps on links, steps on steps.

load helpers

@test "a slice of a virtual dataset of an array type reads all the sources that it needs" {
    enter corners/corners.h5
    seq 0 3 897 | cmp - mapped@...,0.csv
}

@test "hard links each show their own name" {
    enter corners/corners.h5
    for name in first second; do
        assert_lines $name@header.csv $name 1 2
        assert_contains "$(tail -n 1 $name@stats.csv)" $name,2
        grep -q $name $name.svg
        grep -aq $name $name.parquet
    done
    [[ first.csv -ef second.csv && ! first.svg -ef second.svg ]]
    enter corners/corners.h5 header
    assert_equal "$(cat first.csv second.csv | xargs)" "first 1 2 second 1 2"
}

@test "txt has room for the quotes of a repeated label" {
    enter corners/corners.h5 interpret
    assert_lines counts@fields=t.txt '       t' '"T cell"' '"T cell"' '       B' '       B'
}

@test "a coordinate has no raw view, and keeps its column when the values are decoded" {
    enter corners/corners.h5 interpret
    [[ -e counts@fields=y.csv && ! -e counts@fields=y.raw ]]
    enter corners/corners.h5
    [[ -e packed@long@fields=index0.csv && ! -e packed@long@fields=index0.raw ]]
    assert_lines packed@1:@long@decoded.csv index0,index1,value 1,0,1.5 1,1,2
}

@test "a field with a slash is chosen by an escape, and so is one whose name holds an escape" {
    enter corners/corners.h5
    assert_lines speeds@fields=km%2Fh.csv km/h 1
    assert_equal "$(od -An -td4 speeds@fields=km%2Fh.raw | xargs)" 1
    assert_lines speeds@fields=a%2Fb.csv a/b 2
    assert_lines speeds@fields=a%252Fb.csv a%2Fb 3
}

npy_item() { # FILE
    "$PYTHON" -c 'import numpy, sys; print(numpy.load(sys.argv[1])[0].astype(sys.argv[2]))' "$@"
}

@test "npy rounds no integer, and gives a Julian date the name that the CSV gives it" {
    enter corners/corners.h5 interpret
    assert_equal "$(npy_item large@decoded@:1.npy i8)" 9007199254740992
    assert_eio large@decoded.npy "does not fit a float64"
    assert_lines julian_time.csv julian,julian_time 7,1500-01-01T00:00:00
    assert_equal "$(npy_item julian_time.npy 'M8[D]')" 1500-01-01
}

@test "the last digits of a packed date are not taken for a time zone" {
    enter corners/corners.h5 interpret
    assert_lines zoned_time.csv zoned,zoned_time 7,2000-01-01T04:30:00Z
    for name in compact clock apart ordinal far; do
        assert_lines ${name}_time.csv $name,${name}_time 7,0
    done
}

@test "a datetime64 is a date when it is a dimension scale too" {
    enter corners/corners.h5 interpret
    assert_lines rain.csv day,rain 2020-01-01T00:00:00,1 2020-01-02T00:00:00,2
}

@test "no key of a pickled dict, and no string of a MATLAB cell, is cut short" {
    enter corners/corners.h5 interpret
    assert_lines keys@0.csv '"{""null"":1}"'
    assert_eio keys@1.csv "NUL in a key"
    assert_equal "$(cat cell/*.csv | tr -d ',\n')" oak
}
