#!/usr/bin/env bats
# What is computed leaves out the values that a dataset marks as missing, and applies its scale.

load helpers

h5cat() {
    timeout 60 "${H5MOUNT%/*}/h5cat" "$@"
}

cells() { # ARGUMENT...: what h5cat prints, on one line
    h5cat "$@" | paste -sd ' '
}

@test "statistics and comparisons agree with netCDF4-python and masked NumPy" {
    enter computed/.
    check computed "$SOURCE" "$MNT"
}

@test "they are the same with -i" {
    enter computed/. interpret
    check computed "$SOURCE" "$MNT"
    assert_equal "$(tail -1 swath.h5/scan/counts@stats@fields=count,mean.csv)" 2,3
}

@test "ODIM, NWB, NeXus and R say what their numbers mean without -i too" {
    enter computed/.
    cd producers.h5
    means() { for name; do tail -1 "$name@stats@fields=mean.csv"; done | paste -sd ' '; }
    assert_equal "$(means dataset1/data1/data series/data plot/data r/x r/.table)" '1 3 40 3 3'
    assert_equal "$(means detector/data plot/data@stored series/data@stored)" '4 4 4'
    assert_equal "$(paste -sd ' ' series/data.csv)" '2 6'
    assert_equal "$(tail -1 'series/data@value>3.csv')" 20,4
    cmp dataset1/data1/data.png by_hand.png
}

@test "each column of a table follows its own attributes" {
    cd "$(fixture computed)"
    assert_equal "$(cells swath.h5/table/.table@stats@fields=name,mean)" \
        'name,mean a,3 b,3.3333333333333335 c[0],2 c[1],3'
    assert_equal "$(cells 'swath.h5/table/.table@a<3@fields=a,b')" 'a,b 1,2'
    assert_equal "$(cells 'swath.h5/table/.table@stored@a<3@fields=a,b')" 'a,b 1,2 -9999,4'
    assert_equal "$(cells swath.h5/table/a)" '1 -9999 5'
}

@test "pictures show the masked and scaled values, and stored colours as they are" {
    cd "$(fixture computed)"
    assert_same_output h5cat swath.h5/offset.png -- h5cat swath.h5/by_hand.png
    plot_by_hand() { h5cat swath.h5/by_hand@0.svg | sed s/by_hand/offset/g; }
    assert_same_output h5cat swath.h5/offset@0.svg -- plot_by_hand
    assert_contains "$(h5cat swath.h5/offset@stored.png | tr -cd '[:print:]')" 'from -9999 to'
    assert_same_output h5cat swath.h5/marked_colours.png -- h5cat swath.h5/colours.png
}

@test "a default fill is netCDF's alone, and never a byte's" {
    cd "$(fixture computed)"
    assert_equal "$(cells swath.h5/saturated@decoded)" '1 65535'
    assert_equal "$(cells packed.nc/u1@decoded packed.nc/i1@decoded)" '255 1 2 -127 1 2'
}

@test "a valid range of the scale's type is unpacked, and a string has a fill value" {
    cd "$(fixture computed)"
    assert_equal "$(cells packed.nc/unpacked@decoded)" '280 290 ""'
    assert_equal "$(cells packed.nc/words@decoded)" 'a b ""'
}

@test "@decoded applies a lone scale, and one that cannot be applied is refused" {
    cd "$(fixture computed)"
    assert_equal "$(cells swath.h5/lone@decoded@stats@fields=max)" 'max 0'
    assert_fails_with @stored h5cat swath.h5/bands@stats
}

@test "the npy view marks a field's name that repeats" {
    cd "$(fixture computed)"
    h5cat -i frames.h5/reset.npy >"$BATS_TEST_TMPDIR/reset.npy"
    run -0 "$PYTHON" -c 'import numpy, sys; print(*numpy.load(sys.argv[1]).dtype.names)' \
        "$BATS_TEST_TMPDIR/reset.npy"
    assert_equal "$output" 'index index~1 x y'
}
