#!/usr/bin/env bats
# Figures and plots, read back with an XML parser and Pillow.

load helpers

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

@test "pictures show the values, and listing them computes none" {
    enter summaries/summaries.h5 views=png:svg
    assert_contains "$(ls -l)" "<trace>.svg"
    assert_equal "$(counter chunks_decoded)" 0
    check looks pictures "$SOURCE" "$MNT"
}
