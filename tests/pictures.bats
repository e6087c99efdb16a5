#!/usr/bin/env bats
# Figures and plots, read back with an XML parser and Pillow.

load helpers

h5cat() {
    timeout 60 "${H5MOUNT%/*}/h5cat" "$@"
}

@test "a map has north up, its coordinates along its sides, and dates on round ticks" {
    enter pictures/climate.nc
    check figures maps "$SOURCE"
}

@test "a frame's scale leaves out gaps and hot pixels, and @gray keeps its values" {
    enter pictures/pictures.h5
    check figures frames "$SOURCE"
    assert_eio signed@gray.png "negative values"
    assert_fails_with "No such file" cat frame@gray.csv
}

@test "a plot has error bars, and a panel for each unit" {
    enter pictures/pictures.h5
    check figures lines "$SOURCE"
}

@test "pressure and depth run down, height and y up, and uneven axes have ticks throughout" {
    enter pictures/sections.nc
    check figures sections "$SOURCE"
}

@test "a join of sections is the same way up" {
    mkdir "$BATS_TEST_TMPDIR/runs"
    cd "$BATS_TEST_TMPDIR/runs"
    cp "$(fixture pictures)/sections.nc" a.nc
    assert_same_output h5cat @each/by_lev@max=file.png -- h5cat a.nc/by_lev.png
    assert_same_output h5cat @all/ta@0,:,:,0.png -- h5cat a.nc/ta@0,:,:,0.png
}

@test "a plot has points if its first column does not run one way" {
    enter pictures/plots.h5
    check figures points "$SOURCE"
}

@test "an embedding is a cloud of points, darker where it is dense" {
    enter pictures/cells.h5ad
    check figures embedding "$SOURCE"
}

@test "a histogram has a bar between the edges of each bin" {
    enter pictures/plots.h5
    check figures bars "$SOURCE"
}

@test "pictures show the values, and listing them computes none" {
    enter summaries/summaries.h5 views=png:svg
    assert_contains "$(ls -l)" "<trace>.svg"
    assert_equal "$(counter chunks_decoded)" 0
    check looks pictures "$SOURCE" "$MNT"
}
