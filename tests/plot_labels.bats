#!/usr/bin/env bats
# The titles, ticks and units of plots.

load helpers

texts_in() { # SVG
    grep -oP '>\K[^<]+(?=</text>)' "$1"
}

@test "a variable that is named like its axis' errors is still what is plotted" {
    enter ambiguous_names/.
    texts_in depth.nc/depth_error@interpreted.svg | grep -Fx 'depth (m)'
    texts_in depth.nc/depth_error@interpreted.svg | grep -Fx 'depth_error (cm)'
    texts_in plain.h5/timed.svg | grep -F 'left out: 1'
}

@test "a plot has the dataset's indices, round ticks, a title that opens, and no units for counts" {
    enter ambiguous_names/.
    texts_in plain.h5/series@3000:4000.svg | grep -x 3400
    texts_in plain.h5/series@log.svg | grep -x 204000
    texts_in depth.nc/depth_error@by=depth@count.svg | grep -Fx depth_error@by=depth@count
    texts_in depth.nc/depth_error@by=depth@count.svg | grep -x depth_error_count
}

@test "a plot with nothing to draw has no dates" {
    enter ambiguous_names/.
    texts_in depth.nc/late@interpreted.svg >"$BATS_TEST_TMPDIR/texts"
    run ! grep -E '19(69|70)' "$BATS_TEST_TMPDIR/texts"
}

@test "without -i, the bounds of time have a picture as any numbers do" {
    enter ambiguous_names/.
    assert_equal "$(head -c 4 depth.nc/time_bounds.png | tail -c 3)" PNG
}
