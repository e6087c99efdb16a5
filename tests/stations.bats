#!/usr/bin/env bats
# CF's ragged arrays, joined to their stations.

load helpers

@test "contiguous observations have their stations, and unused ones have none" {
    enter stations/contiguous.nc interpret
    assert_lines v.csv obs,station,name,lat,lon,v \
        0,0,Oslo,60,11,1 1,2,Bern,47,7,2 2,2,Bern,47,7,3 3,,,,,4
    assert_cat_gives .table.csv v.csv
    assert_lines v@lat=45..50@fields=v.csv v 2 3
    assert_lines lat.csv station,lat 0,60 1,42 2,47
}

@test "indexed observations are chosen by their station's id or place" {
    enter stations/indexed.nc interpret
    assert_lines v.csv obs,station,name,lat,lon,v \
        0,2,Bern,47,7,1 1,0,Oslo,60,11,2 2,2,Bern,47,7,3 3,,,,,4
    assert_cat_gives .table.csv v.csv
    assert_lines v@name=Bern@fields=v.csv v 1 3
    assert_lines v@lat=47.1,lon=7.1@fields=v.csv v 1 3
}

@test "observations have their profiles, and the stations of those" {
    enter stations/profiles.nc interpret
    assert_lines v@2:.csv obs,profile,station,name,time,lat,v \
        2,0,1,Rome,2020-01-01T00:00:00,42,3 3,1,0,Oslo,2020-01-02T00:00:00,60,4
    assert_lines v@time=2020-01-02@fields=v.csv v 4
}

@test "counts past the observations are an error" {
    enter stations/too_many.nc interpret
    assert_fails_with "Input/output error" cat v.csv
    assert_lines count.csv station,count 0,1 1,2 2,2
}

@test "an index past the stations is an error" {
    enter stations/astray.nc interpret
    assert_fails_with "Input/output error" cat v.csv
    assert_lines which.csv obs,which 0,2 1,0 2,3 3,1
}
