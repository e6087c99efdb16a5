#!/usr/bin/env bats
# What the members of a join must mean alike before their values are put together.

load helpers

@test "a mean over members refuses weights of another kind, unit or spacing" {
    enter join_meanings/.
    for pair in cells area area_units bounds spacing; do
        for name in tas .table@fields=tas; do
            assert_eio "$pair/@each/$name@mean.csv" "differ in the weights" @by=file@mean@mean
        done
        assert_lines "$pair/@each/tas@by=file@mean@mean.csv" tas_area_mean_mean 285
    done
    assert_eio area_units/@all/tas@mean.csv "m2 against km2"
    assert_lines cells/@each/tas@unweighted@mean.csv tas_mean 285
    assert_lines alike/@each/tas@mean.csv tas_area_mean 285
    assert_equal "$(printf %.6f "$(tail -n 1 bounded/@each/tas@mean.csv)")" 285.000000
}

@test "a reduced column of a table needs the units that its dataset does" {
    enter join_meanings/.
    for steps in fields=tas@mean mean max fields=tas@mean=time@max; do
        assert_eio "units/@each/.table@$steps.csv" "K against degC"
    done
    assert_lines units/@each/.table@fields=wind@max.csv wind_max 2
    assert_eio columns/@each/.table@mean.csv "units of p"
    assert_eio columns/@each/.table@fields=p@stats.csv "units of p"
    assert_lines columns/@each/.table@fields=w@mean.csv w_mean 2
    assert_lines columns/@each/.table@by=file@max.csv file,p_max,w_max a.nc,280,3 b.nc,290,3
}

@test "a join of joins compares the weights and units of all its members" {
    enter join_meanings/.
    assert_lines groups_alike/@each/@each/tas@mean.csv tas_area_mean 285
    assert_eio groups_cells/@each/@each/tas@mean.csv "differ in the weights"
    assert_eio groups_units/@each/@each/.table@fields=tas@mean.csv "K against degC"
    assert_eio tables_by_file/@each/@each/.table@mean.csv "units of p" @by=file
    assert_eio tables_by_file/@all/@all/.table@mean.csv "hPa against Pa"
    assert_lines tables_by_file/@each/@each/.table@by=file@max.csv file,p_max a.nc,280 b.nc,290
    assert_eio tables_by_name/@each/@each/.table@by=file@mean.csv "units of p" @by=name
    assert_lines tables_by_name/@each/@each/.table@by=name@mean.csv name,p_mean g,285 h,285
}

@test "a choice is refused once a slice has lost the types of an inner join" {
    enter join_meanings/.
    assert_lines widths/@each/@all/x@x\>0@x=5.4@count.csv value_count 4
    assert_fails_with "choose before it" "${H5MOUNT%/*}/h5cat" \
        "$SOURCE/widths/@each/@all/x@x>0@1:@value=5.4"
}

@test "profiles are stacked by their ids, unless those are new" {
    enter join_meanings/.
    stacked() { "$PYTHON" -c 'import numpy, sys; print(numpy.load(sys.argv[1]).tolist())' "$1"; }
    assert_equal "$(stacked profiles/@each/rain.npy)" "[[4.0, 5.0], [4.0, 5.0]]"
    assert_equal "$(stacked new_profiles/@each/rain.npy)" "[[4.0, 5.0], [5.0, 6.0]]"
}

@test "periods of times with and without a zone are refused for that cause" {
    enter join_meanings/.
    assert_eio zones/@each/df@per=day@sum.csv "whether it has a zone"
}

@test "@wide does not put stations with other ids in one column" {
    enter join_meanings/.
    assert_eio stations/@each/rain@wide.csv "station 0 is Paris in b.nc, but Rome"
    assert_lines more_stations/@each/rain@wide.csv file,0,1 a.nc,4, b.nc,4,5
}

@test "the two Gregorian calendars join from the reform on" {
    enter join_meanings/.
    assert_lines gregorian/@all/tas@max=lat,lon.csv time,tas_max \
        2000-01-0{1,2}T12:00:00,280 2000-01-0{3,4}T12:00:00,290
    assert_eio medieval/@all/tas@max=lat,lon.csv calendar
}

@test "cells that only share a stamp do not overlap" {
    enter join_meanings/.
    assert_lines stamps/@all/tas@time=2000-01-02..2000-01-03@max=lat,lon.csv time,tas_max \
        2000-01-03T00:00:00,{280,290}
}

@test "a member that lacks the chosen label adds nothing to a reduction" {
    enter join_meanings/.
    assert_lines genes/@each/x@gene=B@mean=file,cell.csv gene,x_mean B,290
}

@test "members of an inner join that do not fit are not called unreadable" {
    enter join_meanings/.
    assert_eio runs/@each/@each/x@mean=name.csv "in a.nc, run0 and run1 differ in shape"
}

@test "members that differ in nothing but their zone each have their own days" {
    enter join_meanings/east_and_west
    assert_lines @all/df@per=day@count.csv t,count 2019-12-31T15:00:00Z,1 2020-01-01T05:00:00Z,1 \
        2020-01-01T15:00:00Z,1 2020-01-02T05:00:00Z,1
}

@test "the npy view of a table has the dates of another calendar as text" {
    enter join_meanings/noleap interpret
    assert_equal "$("$PYTHON" -c 'import numpy
print(numpy.load("@all/.table.npy")["time"][-1, 0, 0].decode())')" 2000-01-04T12:00:00
}

@test "a narrowed list of members in different units is shown, and not reduced" {
    enter join_meanings/units
    assert_lines '@each/tas@value>0@-1:@fields=tas.csv' tas 290
    assert_eio '@each/tas@value>0@1:@mean.csv' "differ in units"
}

@test "periods keep a zone that all members have, for the next reduction" {
    enter join_meanings/west
    assert_lines @each/df@per=month@count@per=day@sum.csv t,count_sum 2020-01-01T05:00:00Z,4
}

@test "the npy view matches stations by their ids" {
    enter join_meanings/.
    listed() { "$PYTHON" -c 'import numpy, sys; print(numpy.load(sys.argv[1]).tolist())' "$1"; }
    assert_equal "$(listed stations/@each/rain.npy)" "[[4.0, 5.0], [4.0, 5.0]]"
    assert_equal "$(listed stations/@each/rain@:,::-1.npy)" "[[5.0, 4.0], [5.0, 4.0]]"
    assert_lines stations/@each/rain@T@0@fields=rain.csv rain 4 4
    for name in other_stations/@each/rain stations/@each/rain@:,:1; do
        run -1 cat "$name.npy"
        assert_equal "${output##*: }" "No such file or directory"
    done
}

@test "a narrowed list of members is chosen in the precision of each" {
    enter join_meanings/widths
    assert_lines '@each/x@value>0@1:@value=5.4@fields=file.csv' file a.nc b.nc
    assert_lines '@each/x@value>0@1:@value=..5.4@count.csv' count 3
    assert_lines '@each/@each/x@value>0@1:@value=5.4@fields=file,name.csv' file,name {a,b}.nc,{g,h}
    assert_lines '@each/@each/x@value>0@1:@name=h@count.csv' count 2
}

@test "a narrowed list of tables needs equal units only in what it reduces" {
    enter join_meanings/units
    assert_eio '@each/.table@tas>0@1:@mean.csv' "differ in units of tas"
    assert_lines '@each/.table@tas>0@1:@fields=wind@max.csv' wind_max 2
}

@test "counts and coordinates do not have the units of their variable" {
    enter join_meanings/units
    assert_lines @each/tas@count=time@max.csv tas_count_max 2
    assert_lines @each/tas@fields=lat,tas@count.csv count 16
    assert_lines @each/tas@fields=lat@max.csv lat_max 45
    assert_eio @each/tas@fields=lat,tas@max.csv "K against degC"
}

@test "a label is not refused because a later step leaves out the member that has it" {
    enter join_meanings/genes
    assert_lines @each/x@gene=A,B@:1@count.csv x_count 2
    assert_lines @each/x@gene=A,B@file=a@count.csv x_count 2
    for steps in file=a@gene=A,B gene=A,C@file=a; do
        run -1 cat "@each/x@$steps@count.csv"
        assert_equal "${output##*: }" "No such file or directory"
    done
}

@test "the one variable of a table keeps its name, and is what is counted" {
    enter join_meanings/alike
    assert_lines @each/.table@fields=file,wind@max=time@stats@fields=name.csv name wind_max
    assert_lines @all/.table@fields=wind@max=time@stats@fields=name.csv name wind_max
    assert_lines a.nc/.table@count=lat@max=time@count.csv count_max_count 2
    assert_lines @each/wind@0@fields=file,wind@hist=1.csv low,high,count 0.5,1.5,8
}
