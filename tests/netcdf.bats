#!/usr/bin/env bats
# netCDF and CF, where a plausible reading is the wrong one.

load helpers

assert_axis() { # NAME FIRST SECOND
    assert_lines "on_$1.csv" "$1,on_$1" "$2,5" "$3,6"
}

@test "groups, bounds and characters are as netCDF4 and cftime read them" {
    enter netcdf/meant.nc interpret
    PYTHONPATH=$TESTS/lib timeout "$MOUNT_TIMEOUT" "$PYTHON" -c '
import meant, sys
for _, check in meant.netcdf_checks(*sys.argv[1:]):
    check()' "$SOURCE" "$MNT"
    assert_lines future/.table.csv time,v 2050-01-01T00:00:00,7 2050-01-02T00:00:00,8
    assert_lines mode.csv x,mode 0,R 1,D
    assert_lines name.csv x,name 0,abc 1,def
    assert_lines once_ends@fields=once_ends.csv once_ends 2000-01-01T00:00:00 2000-01-31T00:00:00
}

@test "xarray's durations are seconds, and its NaT is missing" {
    enter netcdf/durations.nc interpret
    assert_lines .table.csv x,whole,part,plain 0,3600,30,1 1,,,2
}

@test "a scalar is decoded in a file that only its dimensions mark as netCDF" {
    enter netcdf/old.nc interpret
    assert_lines height.csv height 2
}

@test "a table has the data with the most dimensions, and geometry only by name" {
    enter netcdf/ocean.nc interpret
    assert_lines .table.csv depth,y,x,north,east,sst 0,0,0,10,10,280 0,0,1,11,11,281
    assert_equal "$(head -n 1 .table@fields=east_corners.csv)" east_corners
    assert_lines sst@lat=10.9,lon=10.9@fields=sst.csv sst 281
}

@test "a mesh gives its variables their places, and a rotated pole gives none" {
    enter netcdf/mesh.nc interpret
    assert_lines level@lat=51.9,lon=1.1@fields=x,y,level.csv x,y,level 1,52,5
    assert_equal "$(head -n 1 .table.csv)" node,x,y,turned,level,rotated
    assert_fails_with "No such file" cat rotated@lat=1.csv
}

@test "units of time are read as people write them" {
    enter netcdf/clocks.nc interpret
    assert_axis months 1989-12-15T12:00:00 1991-03-15T12:00:00
    assert_axis years 2000-02-29T23:00:00Z 2001-02-28T23:00:00Z
    assert_axis short_name 1960-01-16T00:00:00 1960-02-16T00:00:00
    assert_axis slashes 2000-01-02T00:00:00 2000-01-03T00:00:00
    assert_axis go 2000-01-01T00:00:00Z 2000-01-01T01:00:00Z
    assert_axis zero 0000-01-16T00:00:00 0000-03-01T00:00:00
    assert_axis tai 2016-12-31T23:59:59 2017-01-01T00:00:01
    assert_axis utc 2016-12-31T23:59:59Z 2017-01-01T00:00:00Z
    assert_axis gps 1980-01-06T00:00:00Z 2017-01-01T00:00:00Z
}

@test "units that name no one time leave numbers" {
    enter netcdf/clocks.nc interpret
    for name in month_ends unclear rain noon no_date mars; do
        assert_axis $name 0 1
    done
    assert_axis half_months 0 0.5
    assert_axis far_from_zero 0 730000
}
