#!/usr/bin/env bats
# What a typed number, date, longitude or member's name means, and times that are cells.

load helpers

setup() {
    enter typed_values/. interpret
}

assert_chooses() { # NAME FIELD VALUES
    local cells
    cells=$(tail -n +2 "$1@fields=$2.csv") || return
    assert_equal "$1: $(xargs <<<"$cells")" "$1: $3"
}

assert_refused() { # NAME HINT
    assert_fails_with "No such file" cat "$1.csv" || return
    assert_fails_with "$2" "${H5MOUNT%/*}/h5cat" -i "$SOURCE/$1"
}

@test "a number in an order or a range compares with the text that reads as numbers" {
    assert_chooses 'text.h5/df@dose>5' n "0 1 4"
    assert_chooses 'text.h5/df@dose<9.5' n "2 5"
    assert_chooses text.h5/df@dose=2..10 n "0 1 2 5"
    assert_chooses text.h5/df@dose==2 n 2
    assert_chooses 'text.h5/df@dose!=2' n "0 1 3 4 5"
    assert_chooses 'text.h5/df@dose>a' n 3
    assert_refused text.h5/df@dose=10..2 "as in 2..10"
}

@test "a date compares with the text that reads as dates or periods" {
    assert_chooses text.h5/df@day=2012-07-01..2012-07-31 n "0 1 4"
    assert_chooses 'text.h5/df@day>2012-07' n 2
    assert_chooses 'text.h5/df@day>=2012' n "0 1 2 4"
    assert_chooses text.h5/M@index=2012-07-15..2012-08-01 n "1 2"
    assert_chooses 'text.h5/Q@index>=2012-10-01' n "2 3"
    assert_chooses 'text.h5/W@index<2012-07-09' n "0 1"
}

@test "a date needs no dashes" {
    assert_chooses axes.nc/w@time=20200115 w 2
    assert_chooses 'axes.nc/w@time<20200115' w 1
    assert_refused axes.nc/w@time=20201315 "like 2020-01-15"
}

@test "numbers of every width meet the same conditions" {
    for kind in u1 i2 u2 i4 u4 i8 f4 f8 big_f8 i1; do
        assert_chooses "plain.h5/kinds/$kind@value>2" value "3 4"
        assert_chooses "plain.h5/kinds/$kind@value<=1.5" value "0 1"
        assert_chooses "plain.h5/kinds/$kind@value!=1..3" value "0 4"
    done
}

@test "two items on one coordinate, and a comparison on a ragged column, are refused" {
    assert_chooses axes.nc/t@lev=850,600 t "2 3"
    assert_refused axes.nc/t@lev=850,700 "land on the same lev"
    assert_refused 'plain.h5/ragged@spikes>1' @long
}

@test "a range of longitudes from a greater to a lesser end spans half a turn at most" {
    assert_chooses axes.nc/x@lon=270..90 x "4 1 2"
    assert_chooses axes.nc/x@lon=-95..265 x "4 1 2 3"
    assert_refused axes.nc/x@lon=-85..-95 "as in -95..-85"
}

@test "a member's prefix ends inside a number only if that is a date" {
    assert_chooses runs/@each/x@file=run1 file "run1.h5 run1_b.h5"
    assert_chooses 'runs/@each/x@file=*10' file run10.h5
    assert_chooses runs/@each/x@file=run2..run10 file "run2.h5 run10.h5"
    assert_chooses runs/@each/x@file=day202302 file day20230220.h5
    assert_chooses runs/@each/x@file=day202301..day202303 file "day20230115.h5 day20230220.h5"
}

@test "a time that is a point, or is only listed, keeps its stamp" {
    assert_chooses months.nc/stamped@time=2001-02 stamped 1
    assert_chooses months.nc/n@:1 time,n 2001-02-01T00:00:00,1
    assert_lines years/@all/n@time=2000..@count.csv n_count 24
}

@test "two comparisons on a longitude are a range, and one alone must divide what is stored" {
    assert_chooses 'axes.nc/x@lon>-100,lon<10' x "4 1"
    assert_chooses 'axes.nc/x@lon<=90,lon>-90' x "1 2"
    assert_chooses 'axes.nc/x@lon>=-90,lon<90' x "4 1"
    assert_chooses 'axes.nc/x@lon>-180,lon<180' x "4 1 2"
    assert_chooses 'axes.nc/x@lon>=0,lon<360' x "1 2 3 4"
    assert_chooses 'axes.nc/x@lon>90' x "3 4"
    assert_refused 'axes.nc/x@lon<0' "give both ends"
    assert_refused 'axes.nc/x@lon>-100' "stored from 0 to 360"
}

@test "a cell of time is chosen by its middle, or by a period inside it" {
    assert_chooses months.nc/n@time=2001-02 time,n 2001-03-01T00:00:00,2
    assert_chooses months.nc/n@time=2001-07-01 n 7
    assert_chooses months.nc/n@time=2001-07-31 n 7
    assert_chooses months.nc/n@time=2001-07-25..2001-09-20 n "8 9"
    assert_chooses 'months.nc/n@time>2002-10' n "23 24"
    assert_chooses months.nc/.table@fields=n,v@time=2001-02 n 2
    assert_chooses years/@all/n@time=2001-12..2002-01 n "12 13"
}

@test "a step names a dataset beside the array" {
    assert_lines 'plain.h5/x@quality>=4.csv' index0,index1,value 0,0,1 1,0,3 1,1,4
    assert_chooses 'plain.h5/x@quality>=4,x>1' value "3 4"
    assert_chooses areas.nc/tos@coast=1 tos 100
    assert_chooses areas.nc/.table@coast=1 tos 100
    assert_refused plain.h5/x@other=1 "no axis or column named other"
}

@test "a season starts in December, and a cell is in the period of its middle" {
    assert_lines months.nc/n@by=time.season@sum.csv time.season,n_sum DJF,66 MAM,60 JJA,78 SON,96
    assert_chooses months.nc/n@time=2001-01..2001-05@per=season@sum time,n_sum \
        "2000-12-01T00:00:00,3 2001-03-01T00:00:00,12"
    assert_chooses months.nc/n@per=year@sum n_sum "78 222"
}

@test "the keys of an instant choose, and several keys group" {
    assert_lines months.nc/n@time.month=6..8@sum.csv n_sum 78
    assert_lines months.nc/n@time.season=JJA@sum.csv n_sum 78
    assert_lines plain.h5/keys@by=a,b@count.csv a,b,count x,1,2 x,2,1 y,1,1
}

@test "a mean of means weighs cells by their length, and each variable has its own weights" {
    assert_chooses months.nc/v@per=year@mean v_mean "28 0"
    assert_chooses years/@all/v@per=year@mean v_mean "28 0"
    assert_lines months.nc/v@time=2001-01..2001-02@unweighted@mean.csv v_mean 182.5
    assert_lines months.nc/.table@fields=n,v@mean.csv n_mean,v_mean 12.5,14
    assert_lines areas.nc/.table@fields=tas,tos@mean.csv tas_area_mean,tos_area_mean 25,75
}
