#!/usr/bin/env bats
# How the members of a join are matched: by their labels, and by what their values mean.

load helpers

FIRST=2020-01-01T00:00:00 SECOND=2020-01-02T00:00:00

@test "float labels agree if only rounding parts them, in any order" {
    enter members/
    assert_lines rounded/@all/v@wide.csv time,0,0.1,0.7 "$FIRST,1,2,3" "$SECOND,4,5,6"
    for name in moved dense repeated; do
        assert_eio "$name/@all/v.csv" "a.nc and b.nc differ in the values of k"
    done
}

@test "axes and labels in another order are put in the first member's" {
    enter members/ cache_size=16M
    assert_lines turned/@all/v@wide.csv time,y,7,8 "$FIRST",{1\,1\,2,2\,3\,4} \
        "$SECOND",{1\,5\,6,2\,7\,8}
    "$PYTHON" -c 'import sys; from numpy import array_equal, load
whole = load(sys.argv[1])
assert array_equal(load("large/@all/v.npy"), whole)
assert array_equal(load("large/@all/v@:,5::7,::-3.npy"), whole[:, 5::7, ::-3])' "$SOURCE/large.npy"
}

@test "a member's only time may have another name, or merely share an axis" {
    enter members/
    assert_lines renamed/@all/v.csv time,v "$FIRST,1" "$SECOND,2"
    assert_eio twice/@all/v.csv "a.nc and b.nc differ in the coordinate time"
    assert_lines records/@all/v@sum.csv v_sum 4
}

@test "with no time, members lie along the axis whose labels are disjoint" {
    enter members/
    assert_lines cells/@all/v@wide.csv gene,1,2,3,4 A,5,6,1,2 B,7,8,3,4
    assert_lines falling/@all/v@wide.csv gene,4,3,2,1 A,5,6,1,2 B,7,8,3,4
    assert_lines named/@all/v@wide.csv gene,r,s,p,q A,1,2,5,6 B,3,4,7,8
    assert_eio woven/@all/v.csv "a.nc and b.nc differ"
    assert_eio shared/@all/v.csv "a.nc and b.nc differ"
}

@test "AnnData joins only along obs, with its genes matched by name" {
    enter members/
    assert_lines samples/@all/X@sum=obs.csv var,value_sum A,1 B,5 C,7
    assert_eio panels/@all/X.csv "0.h5ad and 1.h5ad differ in the values of var"
    assert_lines samples/@each/X.csv file,obs,var,value 0.h5ad,c,{A\,1,C\,5} 1.h5ad,d,{C\,2,B\,5}
    assert_same_output cat samples/@all/X@file=0.csv -- cat samples/0.h5ad/X@interpreted.csv
}

@test "what the values mean must agree where both members say it" {
    enter members/
    assert_eio standard/@all/v.csv "differ in standard_name: air_temperature against sea_level"
    assert_eio method/@all/v.csv "cell_methods: maximum against minimum"
    assert_eio flags/@all/v.csv "differ in flag_meanings"
    assert_eio stations/@all/v.csv "a.nc and b.nc differ in the values of id"
    assert_lines alike/@all/v@count.csv v_count 2
    assert_lines steady/@all/v@wide.csv time,0,1 "$FIRST,1,2" "$SECOND,1,2"
}

@test "@each lists members whose calendars and units differ" {
    enter members/
    assert_lines calendars/@each/v.csv file,time,v a.nc,2020-02-29T00:00:00,1 \
        b.nc,2020-03-01T00:00:00,2
}
