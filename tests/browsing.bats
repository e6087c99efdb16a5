#!/usr/bin/env bats
# What -b lists, and that each listed name is what it stands for.

load helpers

MARK=$'\xef\xbb\xbf'

setup() {
    enter browsing/archive browse
}

assert_lists() { # FOLDER NAME...
    assert_equal "$(ls -Ap "$1")" "$(printf '%s\n' "${@:2}")"
}

@test "a large dataset is a folder, with parts by the calendar" {
    assert_lists era.nc about.txt era.nc lat.csv lon.csv t2m/ time.csv
    assert_lists era.nc/t2m about.txt first-rows.csv parts/ picture.svg t2m.parquet
    assert_lists era.nc/t2m/parts/2020 07/ 2020-08.csv
    assert_lists era.nc/t2m/parts/2020/07 2020-07-30.csv 2020-07-31.csv
    cmp era.nc/era.nc "$SOURCE/era.nc"
    cmp era.nc/t2m/parts/2020/07/2020-07-31.csv era.nc/t2m@time=2020-07-31.csv
    cmp era.nc/t2m/picture.svg era.nc/t2m@0.svg
    assert_same_output cat era.nc/t2m/first-rows.csv -- head -n 961 era.nc/t2m.csv
    assert_contains "$(<era.nc/about.txt)" "title: Air near the ground"
    assert_contains "$(<era.nc/t2m/about.txt)" "shape: 60 (time) x 180 (lat, degrees_north) x 240"
    assert_contains "$(<era.nc/t2m/about.txt)" "units: K"
    assert_contains "$(<era.nc/t2m/about.txt)" "2,592,000 rows and 4 columns"
}

@test "the parts have exactly the rows of the CSV" {
    local name pairs=()
    for name in era.nc/t2m plain.h5/{series,alias,cube,visits} frame.h5/df \
        cells.h5ad/{X,layers/by_gene}; do
        pairs+=("$name/parts" "$name.csv")
    done
    check parts "${pairs[@]}" plain.h5/wide/parts plain.h5/wide@long.csv
}

@test "datasets are files while their folder stays cheap, smallest first" {
    assert_lists plain.h5/crowd about.txt large/ middle.csv small.csv
}

@test "what would be slow is left out, and about.txt says so" {
    assert_lists plain.h5/across about.txt across.parquet first-rows.csv
    assert_contains "$(<plain.h5/across/about.txt)" "cut across the chunks"
    assert_lists plain.h5/words about.txt first-rows.csv parts/
    assert_contains "$(<plain.h5/words/about.txt)" "no Parquet file: with strings"
    assert_contains "$(<plain.h5/about.txt)" "nowhere is left out"
}

@test "what cannot be read says why" {
    assert_lists cut.h5 cut.h5 error.txt
    cmp cut.h5/cut.h5 "$SOURCE/cut.h5"
    assert_contains "$(<cut.h5/error.txt)" truncated
    assert_contains "$(<plain.h5/lost/error.txt)" absent.bin
    assert_lists plain.h5/packed about.txt error.txt parts/
    assert_contains "$(<plain.h5/packed/error.txt)" 511
}

@test "the tables of groups are listed" {
    assert_lists station.nc about.txt heat.csv level.csv station.nc table.csv wind.csv
    assert_lines station.nc/table.csv "${MARK}level,wind,heat" 850,3,280 500,9,250
    assert_lists cells.h5ad/layers about.txt by_gene/
    assert_contains "$(ls cells.h5ad)" obs.csv
}

@test "what has both values and children is listed as both" {
    assert_lists both.h5 about.txt both.h5 few/ few.csv many/ many-values/
    assert_lines both.h5/few.csv "${MARK}index,rain" 0,3 1,4
    assert_lines both.h5/few/note.csv "${MARK}note" 7
    assert_lines both.h5/many/note.csv "${MARK}note" 7
    assert_same_output cat both.h5/many-values/first-rows.csv -- head -n 1001 both.h5/many.csv
}

@test "its CSV has a byte order mark, a header and guarded formulas" {
    assert_equal "$(head -n 2 plain.h5/visits/first-rows.csv)" \
        "${MARK}city,note,n"$'\n'"Montréal,'=1+1,0"
    assert_lines names.h5/case~1.csv "${MARK}case" 4 4
}

@test "listed names suit Windows, and leave the ordinary ones their meaning" {
    assert_equal "$(find names.h5 -mindepth 1 -maxdepth 1 ! -name '%3F*' -printf '%f\n' | sort | xargs)" \
        "%2Ehidden.csv %4EUL.csv Case.csv a%3Ab.csv a%3Ab~1.csv a%40b%2A.csv a.csv about.csv\
 about~1.txt case~1.csv dot%2E names.h5 names~1.h5 table.csv É.csv é~1.csv"
    cmp names.h5/a%3Ab~1.csv names.h5/a:b.csv
    assert_equal "$(tail -n 1 names.h5/%3F*)" 9
    cmp names.h5/dot%2E/x.csv names.h5/dot./x.csv
    cmp names.h5/names~1.h5 "$SOURCE/names.h5"
    assert_equal "$(tail -n 1 names.h5/about.txt | xargs)" 6
    assert_equal "$(find . -maxdepth 1 -type f -printf '%f\n' | sort | xargs)" \
        "12%3A00.txt Notes.txt notes~1.txt"
    assert_equal "$(cat 12%3A00.txt notes~1.txt .secret)" 12:00.txtnotes.txt.secret
}

@test "about.txt does not end an attribute at a NUL" {
    assert_contains "$(<names.h5/about~1.txt)" "padded: ab?cd"
}

@test "names that are not listed still open" {
    local name browsed=$MNT
    mount_h5 "$SOURCE" interpret
    for name in plain.h5/series.raw era.nc/.source era.nc/t2m@3.npy frame.h5/df/axis0.raw \
        cells.h5ad/X/indptr.npy station.nc/wind @each/wind@file=station.npy; do
        cmp "$browsed/$name" "$MNT/$name"
    done
}

@test "a listing is the same after everything has been measured" {
    local before
    before=$(find plain.h5/crowd era.nc)
    wc -c plain.h5/crowd/large.csv era.nc/t2m.csv
    assert_equal "$(find plain.h5/crowd era.nc)" "$before"
}

has_parts() { # FOLDER NAME
    [[ -e $1/parts/$2 ]] && grep -q 1,300,000 "$1/about.txt"
}

@test "folders follow a file that is replaced" {
    cd "$BATS_TEST_TMPDIR"
    cp "$SOURCE/../shorter.h5" x.h5
    mount_h5 x.h5 browse
    assert_contains "$(ls "$MNT/x/parts")" 1000000-1099999.csv
    assert_contains "$(<"$MNT/x/about.txt")" 1,100,000
    cp "$SOURCE/../longer.h5" new.h5 && mv new.h5 x.h5
    wait_until has_parts "$MNT/x" 1200000-1299999.csv
    check parts "$MNT/x/parts" "$MNT/x.csv"
}

@test "-b is the option browse" {
    cd "$BATS_TEST_TMPDIR"
    # shellcheck disable=SC2016 # The inner shell expands it.
    PATH=${H5MOUNT%/*}:$PATH "$TESTS/../mnt-scripts/h5run" -b "$SOURCE/era.nc" \
        sh -c 'ls "$H5ROOT/t2m/parts"' >listing
    assert_lines listing 2020
}
