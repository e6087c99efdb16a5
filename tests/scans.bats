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
    grep -q 'class="errors"' curve/I.svg
    assert_lines image/I.csv Qx,Qy,I 1,3,9 2,3,
    assert_lines spectrum/T.csv lambda.low,lambda.high,T 1,2,0.5
}

@test "canSAS is known by its own class, as SasView writes it" {
    enter scans/sasview.h5 interpret
    assert_lines sas/I.csv Q,I 0.1,9 0.2,4
    assert_lines unnamed/I.csv Q,I 0.1,9 0.2,4
    assert_lines flat/I@0.csv Qx,Qy,I 7,10,1 8,10, 9,10,3
    assert_lines misspelt/I@1.csv Qx,Qy,I 7,20,4 8,20,5 9,20,6
    assert_eio short/I.csv "mask has another shape"
    enter scans/sasview.h5
    assert_lines flat/I@sum.csv 19
}

@test "a Q that does not fit its declared axis is on the only one that it fits" {
    enter scans/sasview.h5 interpret
    assert_lines crossed/I@1.csv Qy,Qx,I 20,7,4 20,8,5 20,9,6
    assert_lines unsure/I@0,0,0.csv index0,index1,index2,I 0,0,0,1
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
        run -1 cmp -s linked/plot/counts@0.png linked/plot/counts@stored@0.png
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

@test "@with labels each axis by the dataset of its length, from the group or one above" {
    for options in "" interpret; do
        enter scans/plain.h5 "$options"
        assert_lines east/level@with=stamp@:,1.csv stamp,index1,level noon,1,2 dusk,1,5
        assert_lines east/level@with=gauges.name,stamp@wide.csv stamp,a,b,c noon,1,2,3 dusk,4,5,6
        assert_lines east/level@with=depth,v1.2@depth=6@:1.csv depth,index1,v1.2,level 6,0,8,4
        assert_lines east/level@with=day@day=2020-01-02@fields=level.csv level 4 5 6
        assert_lines square@with=stamp:1@0.csv index0,stamp,square 0,noon,1 0,dusk,2
        assert_lines east/level@with=stamp,gauges.name@sum=stamp@fields=gauges.name.csv gauges.name a b c
    done
}

@test "@with gives each link to a dataset the neighbours of that link" {
    for options in "" interpret; do
        enter scans/plain.h5 "$options"
        assert_lines east/level@with=depth@:,0@fields=depth.csv depth 5 6
        assert_lines west/level@with=depth@:,0@fields=depth.csv depth 50 60
        assert_lines north/level@with=depth@:,0@fields=depth.csv depth 500 600
        assert_equal "$(tail -qn1 {east,west}/level@with=depth@depth=5..55@stats@fields=count.csv | xargs)" "6 3"
        assert_lines west/level@with=stamp@:,0@fields=stamp.csv stamp dawn night
    done
}

@test "@with refuses what it could only guess" {
    enter scans/plain.h5
    why() { xattr . "h5.why.$1.csv"; }
    assert_contains "$(why square@with=stamp)" "write stamp:0 or stamp:1"
    assert_contains "$(why square@with=stamp:2)" "fit no axis of that number"
    assert_contains "$(why square@with=gauges.name)" "has 3 values, which fit no axis"
    assert_contains "$(why square@with=gauges)" "no dataset named gauges"
    assert_contains "$(why stamp@with=square)" "has 2 axes"
    assert_contains "$(why stamp@with=day,day)" "already has a column named day"
    assert_contains "$(why stamp@::-1@with=day)" "put it first"
    assert_contains "$(xattr gauges h5.why..table@with=day.csv)" "is for a dataset"
    assert_eio stamp@with=lost.csv gone.h5
}
