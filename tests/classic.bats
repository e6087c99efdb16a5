#!/usr/bin/env bats
# Classic netCDF: CDF-1, CDF-2 and CDF-5.

load helpers

@test "random classic files show the variables and attributes that netCDF4 reads" {
    enter classic/random
    check classic all_stored "$SOURCE" "$MNT"
}

@test "with -i a classic file gives the bytes of its netCDF-4 copy" {
    enter classic/ interpret
    check classic like_copies random copies
    assert_lines random/conventions.nc/rain.csv obs,station,rain 0,abc,1 1,abc, 2,def,3
}

@test "all variants join with netCDF-4" {
    enter classic/mixed
    assert_lines @all/time.csv time {0..7}
    assert_lines @all/a@sum.csv a_sum 84
    assert_lines @each/a@sum.csv a_sum 84
}

@test "a classic file that is cut anywhere, or whose header lies, is refused with the cause" {
    enter classic/
    check classic all_refused cuts truncated
    check classic all_refused lies truncated damaged limit
}

@test "salvage reads the whole records, and a streamed file counts them by its size" {
    enter classic/cut.nc salvage
    assert_lines a.csv 1,2,3
    assert_lines x.csv 7 8 9
    enter classic/streamed.nc
    assert_lines a.csv 1,2,3 4,5,6
}

@test "a variable past 4 GiB reads" {
    for version in 2 5; do
        enter "classic/large$version.nc"
        assert_lines a@39999,39998:.csv 41 42
    done
}

@test "a series through records reads only what it needs" {
    enter classic/series.nc
    assert_lines b@:,99999.csv {0..199}
    assert_at_most "$(counter bytes_read)" 20000
}

has_three_rows() {
    [[ $(timeout 10 cat "$MNT/a.csv") == $'1,2,3\n4,5,6\n7,8,9' ]]
}

@test "a classic file that gains a record is a new version" {
    cd "$BATS_TEST_TMPDIR"
    cp "$(fixture classic)/mixed/0.nc" .
    mount_h5 0.nc
    assert_lines "$MNT/a.csv" 1,2,3 4,5,6
    "$PYTHON" -c '
import netCDF4
with netCDF4.Dataset("0.nc", "a") as file:
    file["a"][2] = 7, 8, 9'
    wait_until has_three_rows
}

@test "a view that is open while a classic file gains records gives the old bytes or ESTALE" {
    local file=$BATS_TEST_TMPDIR/log.nc
    check classic_append write "$file"
    mount_h5 "$file" cache_size=1M
    check classic_append append "$file" "$MNT"
}
