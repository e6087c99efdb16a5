#!/usr/bin/env bats
# Choosing by label, value and place. peers/choices.bats compares with anndata and cdo.

load helpers

assert_agrees() { # SCRIPT TEST...
    local name files
    for name in "${@:2}"; do
        files=$(mktemp -d -p "$BATS_TEST_TMPDIR")
        mount_h5 "$files" interpret
        check "$1" "$name" "$files" "$MNT" || return
    done
}

assert_chooses() { # NAME FIELD VALUES
    local cells
    cells=$(tail -n +2 "$1@fields=$2.csv" | xargs) || return
    assert_equal "$1: $cells" "$1: $3"
}

assert_refused() { # NAME HINT
    assert_fails_with "No such file" cat "$1.csv" || return
    assert_fails_with "$2" "${H5MOUNT%/*}/h5cat" -i "$SOURCE/$1"
}

@test "every operator, range and list chooses the rows of a frame that pandas does" {
    assert_agrees chosen_rows fixed_format table_format
}

@test "and those of compounds, and of a group's table" {
    assert_agrees chosen_rows compounds filled_variables
}

@test "instants are chosen as pandas does, in zones whose clocks change" {
    assert_agrees chosen_rows instants
}

@test "scattered rows of a long table can be sliced, summed up and viewed" {
    assert_agrees chosen_rows many_rows
}

@test "a choice by value gives the elements that NumPy does, with where they are" {
    assert_agrees chosen_elements plain_values labelled_values
}

@test "the nearest place, and the places inside, are those that brute force finds" {
    assert_agrees chosen_elements places moving_grid
}

@test "a column matches exactly, and a missing value meets nothing" {
    enter choices/doses.h5 interpret
    assert_chooses df@dose=0.5 index "0 1 3"
    assert_lines df@dose=0.1.csv index,dose,ok,leiden 2,0.1,TRUE,3
    assert_lines df@dose=0.7.csv index,dose,ok,leiden
    assert_chooses 'df@dose!=0.5' index 2
    assert_chooses df@leiden=2..10 index "0 1 2"
    assert_chooses df@leiden=10,2 index "0 1"
}

@test "values are taken as people type them" {
    enter choices/doses.h5 interpret
    for no in False false FALSE 0; do
        assert_chooses df@ok=$no index 1
    done
    for half in .5 0.50 +0.5 5e-1; do
        assert_chooses df@dose=$half index "0 1 3"
    done
    for time in 2024-2-1 2024%2F02%2F01 "2024-02-01 06:30" 2024-2-1T6 2024-02-01T05:30Z \
        2024-02-01T00:30-05:00 ..2024-02; do
        assert_chooses "zoned@ts=$time" x 0
    done
}

@test "a date is meant in the stored zone, and stands for the whole of its day" {
    enter choices/doses.h5 interpret
    assert_chooses zoned@ts=2024-03-02 x 2
    assert_chooses zoned@ts=2024-03-01Z x "1 2"
    assert_chooses 'zoned@ts<=2024-03-01' x "0 1"
    assert_chooses 'zoned@ts>2024-03-01' x 2
}

@test "a longitude goes round, and lon and time name what CF marks as such" {
    enter choices/axes.nc interpret
    assert_lines v@lon=-20..10.csv longitude,v 340,34 350,35 0,0 10,1
    assert_chooses v@lon=350..10 v "35 0 1"
    assert_chooses v@lon=-74 longitude 290
    assert_chooses v@lon=359 longitude 0
    assert_chooses v@longitude=20,10 v "2 1"
    assert_chooses w@time=2000-01-02 w 6
}

@test "a place on a curved grid or among stations, and the places that have a value" {
    enter choices/places.nc interpret
    assert_chooses t@lat=41.2,lon=11.2 lat,lon,t 41.25,11.25,4
    assert_chooses h@lat=10,lon=330 h 2
    assert_chooses h@lat=0..20,lon=-40..40 h "1 2"
    assert_chooses t@t=7.. y,x,t "2,1,7 2,2,8"
}

@test "a number chooses the bin that holds it" {
    enter choices/bins.nxs interpret
    assert_lines bins/d@x=20.csv x.low,x.high,d 10,100,30
    assert_chooses bins/d@x=0 d 20
    assert_chooses bins/d@x=10 d 30
    assert_chooses bins/d@x=100 d 30
    assert_refused bins/d@x=101 "runs from 0 to 100"
}

@test "a matrix is chosen by lists, and by the columns of obs and var" {
    enter choices/cells.h5ad interpret
    assert_lines X@var=g3,g1@wide.csv obs,g3,g1 c1,2,1 c2,0,0 c3,0,4
    assert_lines X@symbol=GAMMA,ALPHA,kind=B,T@wide.csv obs,g3,g1 c1,2,1 c2,0,0 c3,0,4
    assert_lines X@kind=T,symbol=ALPHA.csv obs,var,value c1,g1,1 c3,g1,4
    assert_lines X@obs.n=2,var.n=1@wide.csv obs,g2,g3 c1,0,2
}

@test "a choice that cannot be made says what would work" {
    enter choices/. interpret
    assert_refused cells.h5ad/X@var=g1,var=g2 "write @var=g1,g2"
    assert_refused cells.h5ad/X@var=g9 "@fields=var lists"
    assert_refused cells.h5ad/X@symbol=BETA,DELTA "the table var lists"
    assert_refused cells.h5ad/X@n=1 "obs.n or var.n"
    assert_refused doses.h5/df@size=1 "index, dose, ok, leiden"
    assert_refused doses.h5/df@leiden=7 "1, 2, 3, 10"
    assert_refused doses.h5/df@leiden=10..2 "as in 2..10"
    assert_refused doses.h5/df@dose=2..1 "as in 1..2"
    assert_refused doses.h5/df@dose=nan "@stats counts them"
    assert_refused 'doses.h5/df@dose>1,2' "write dose="
    assert_refused doses.h5/df@ok=maybe "FALSE, TRUE"
    assert_refused doses.h5/zoned@ts=soon "like 2020-01-15T06:00"
    assert_refused doses.h5/zoned@ts=2024-10-27T02:30 "end it with Z or an offset"
    assert_refused axes.nc/w@time=2000-01-02..2000-01-01 "as in 2000-01-01..2000-01-02"
    assert_refused places.nc/t@lat=41 "@lat=48.85,lon=2.35"
    assert_refused places.nc/t@lat=41,lon=10..12 "a range of each"
    assert_refused places.nc/t@lat=-60,lon=100 "nearest"
}
