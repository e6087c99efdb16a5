#!/usr/bin/env bats
# What labels and masks a measurement: NeXus' axes and detectors, NXcanSAS, and the step @with.

load helpers

summary() { # NAME: its count, greatest value and mean
    tail -n +2 "$1@stats@fields=count,max,mean.csv"
}

@test "NeXus' alternative axes are columns to choose by, unless they do not fit" {
    enter scans/axes.nxs interpret
    assert_lines new/d.csv x,index1,energy,grid,d 10,0,7.5,5,1 10,1,7.5,7,2 20,0,8.5,6,3 20,1,8.5,8,4
    assert_lines new/d@energy=8.4@fields=x,d.csv x,d 20,3 20,4
    assert_lines old/d.csv b,a,d 5,3,1 6,4,2
}

@test "NXcanSAS has its Q, its errors and its mask" {
    enter scans/axes.nxs interpret
    assert_lines curve/I.csv Q,I,Idev 0.1,9,3 0.2,4,2
    assert_lines image/I.csv Qx,Qy,I 1,3,9 2,3,
    assert_lines spectrum/T.csv lambda.low,lambda.high,T 1,2,0.5
}

@test "a detector's gaps and masked pixels are out of what is computed, with or without -i" {
    for options in "" interpret; do
        enter scans/detector.nxs "$options"
        for name in linked/instrument/detector/data linked/plot/counts entry/data/@all; do
            assert_equal "$(summary "$name")" 7,11,6
        done
        assert_equal "$(summary linked/scaled/d)" 7,22,12
        assert_equal "$(summary entry/data/data_000001)" 4,6,3.75
        assert_equal "$(summary signed/instrument/detector/data)" 2,3,1
        assert_equal "$(summary floats/instrument/detector/data)" 1,4,4
        assert_equal "$(tail -1 linked/plot/counts@sum.csv)" 42
        assert_contains "$(summary linked/plot/counts@stored)" 12,4294967295,
        cmp linked/plot/counts@0.png entry/data/data_000001@0.png
        run ! cmp -s linked/plot/counts@0.png linked/plot/counts@stored@0.png
        assert_eio misfit/instrument/detector/data@stats.csv "pixel_mask has another shape"
    done
    assert_lines entry/data/data_000002@0.csv 7,,9 ,11,
}

@test "only a detector's frames have gaps, also in a part of a series without its master" {
    enter scans/detector.nxs
    assert_equal "$(summary linked/other/data)" 2,65535,32768
    assert_equal "$(summary camera/instrument/detector/data)" 2,255,128
    assert_lines entry/data/data_000002@0,0.csv 7 4294967295 9
    enter scans/part1.h5
    assert_equal "$(summary entry/data/data)" 5,900,183
}
