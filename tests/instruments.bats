#!/usr/bin/env bats
# Bathymetric grids, and the series of LIGO and GWpy.

load helpers

@test "a BAG's nodes without a sounding are missing, and its metadata is one string" {
    enter instruments/sea.bag interpret
    assert_lines BAG_root/elevation.csv -4,,-6
    assert_lines BAG_root/uncertainty.csv 0.5,,0
    assert_lines BAG_root/metadata.csv "<sea>Å</sea>"
}

@test "what is computed from a BAG leaves those nodes out, with or without -i" {
    for options in "" interpret; do
        enter instruments/sea.bag "$options"
        assert_lines BAG_root/elevation@mean.csv -5
        assert_lines BAG_root/uncertainty@max.csv 0.5
        assert_lines other/elevation@mean.csv 333330
    done
}

@test "a start and a spacing label the first axis, which is time if it is in seconds" {
    enter instruments/series.h5 interpret
    assert_lines strain.csv time,value 1126259446,1 1126259446.25,2
    assert_lines strain@time=1126259446.25@fields=value.csv value 2
    assert_lines timeseries.csv time,value 1126259446.5,1 1126259446.5002441,2
    assert_lines spectrum.csv x,value 10,1 10.5,2
    assert_lines spectrogram@1.csv time,index1,value 104,0,3 104,1,4
}

@test "an x0 and a dx that do not settle an axis label nothing" {
    enter instruments/series.h5 interpret
    assert_lines grid.csv 1,2 3,4
    assert_lines corner.csv 1 2
    assert_lines uneven.csv 1 2 3
}

@test "the files of a run join in the order of their times" {
    enter instruments/run interpret
    assert_lines @all/strain.csv time,value 1126259446,6 1126259446.5,0 1126259447,7 1126259447.5,0
}
