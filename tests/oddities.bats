#!/usr/bin/env bats
# Names and parts that could be taken for something else.

load helpers

setup() {
    enter oddities/.
}

texts_in() { # SVG
    grep -oP '>\K[^<]+(?=</text>)' "$1"
}

@test "a member that lacks one of the columns named keeps its rows" {
    assert_lines gaps/@all/.table@fields=x,y.csv x,y 1,10 2,
    assert_eio misfit/@all/.table@fields=x,y.csv b.h5 "differ in length"
}

@test "a variable that is named like its axis' errors is still what is plotted" {
    texts_in depth.nc/depth_error@interpreted.svg | grep -Fx 'depth (m)'
    texts_in depth.nc/depth_error@interpreted.svg | grep -Fx 'depth_error (cm)'
    texts_in plain.h5/timed.svg | grep -F 'left out: 1'
}

@test "a plot has the dataset's indices, round ticks, a title that opens, and no units for counts" {
    texts_in plain.h5/series@3000:4000.svg | grep -x 3400
    texts_in plain.h5/series@log.svg | grep -x 204000
    texts_in depth.nc/depth_error@by=depth@count.svg | grep -Fx depth_error@by=depth@count
    texts_in depth.nc/depth_error@by=depth@count.svg | grep -x depth_error_count
}

@test "a plot with nothing to draw has no dates" {
    texts_in depth.nc/late@interpreted.svg >"$BATS_TEST_TMPDIR/texts"
    run ! grep -E '19(69|70)' "$BATS_TEST_TMPDIR/texts"
}

@test "without -i, the bounds of time have a picture as any numbers do" {
    assert_equal "$(head -c 4 depth.nc/time_bounds.png | tail -c 3)" PNG
}

@test "names that become alike as UTF-8 stay apart in Parquet" {
    grep -aF $'a\xef\xbf\xbd~1' plain.h5/latin.parquet >/dev/null
}

@test "an axis whose index is no number is refused" {
    assert_eio plain.h5/scan/y@interpreted.csv "x differs"
}

@test "@with means the same axis whether or not a choice follows" {
    assert_lines square.mat/a@with=t:0@0.csv t,index1,a 10,0,1 10,1,2
    assert_lines square.mat/a@with=t:0@t=10.csv t,index1,a 10,0,1 10,1,2
}

@test "a layer that is called X has labels, and @with takes a column of categories" {
    assert_lines cells.h5ad/layers/X@interpreted@wide.csv obs,g1,g2 c1,2,0 c2,0,2
    assert_lines cells.h5ad/obsm/X_umap@with=obs.kind:0@wide.csv obs,obs.kind,0,1 c1,T,3,0 c2,T,0,3
}

@test "small files that claim endless fields, stations or names are refused" {
    assert_eio crowded.nc/t@interpreted.csv limit
    assert_eio wide.h5/df.csv limit
    assert_eio "endless.he5/HDFEOS/SWATHS/S/Data Fields/T@interpreted.csv" limit
}

@test "a deleted variable in a dimension's list of users is no damage" {
    assert_lines stale.h5/.errors.csv path,error
}

@test "a catalogue counts no bytes for what marks a value as missing" {
    enter oddities/depth.nc interpret
    assert_lines .contents@path=depth.csv@fields=bytes.csv bytes 12
}

@test "a plain mean does not stand in for one whose latitude cannot be read" {
    assert_eio bad_latitude.nc/t@mean.csv scale_factor
    assert_lines bad_latitude.nc/t@stored@mean.csv 15
}
