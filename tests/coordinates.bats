#!/usr/bin/env bats
# Coordinates that are not where a reader would look first.

load helpers

setup() {
    enter coordinates/. interpret
}

@test "lat and lon mean the positions that coordinates names, and not axes in degrees" {
    assert_lines cube.nc/v@lat=10..30@sum.csv v_sum 3
    assert_lines cube.nc/.table@lat=10..30@fields=v.csv v 1 2
    assert_lines cube.nc/v@Ydim=20@sum.csv Ydim,v_sum 20,18
}

@test "a cubed sphere has one nearest place, also at the edge of a face" {
    local lat lon nearest
    assert_equal "$(wc -l <"$SOURCE/nearest.txt")" 7
    while read -r lat lon nearest; do
        assert_lines "sphere.nc/v@lat=$lat,lon=$lon@fields=v.csv" v "$nearest"
    done <"$SOURCE/nearest.txt"
}

@test "grids that overlap are no faces, and each gives its place" {
    assert_lines overlapping.nc/v@lat=1,lon=2@fields=v.csv v 12 11
}

@test "a coordinate that is named by a path keeps its bounds" {
    assert_equal "$(awk 'NR > 1 { $0 = sprintf("%.12f", $0) } 1' paths.nc/sci/v@mean.csv)" \
        $'v_area_mean\n7.000000000000'
    assert_lines paths.nc/sci/by_path@mean.csv by_path_area_mean \
        "$(tail -n 1 paths.nc/geo/by_name@mean.csv)"
}

@test "bounds inherit month_lengths, and stay numbers as their times do" {
    assert_lines clocks.nc/ends.csv time,nv,ends 15,0,0 15,1,34 45,0,34 45,1,65
}

@test "an offset in units only fixes the epoch" {
    assert_lines clocks.nc/v@time=2020-01-01T06.csv local,v 2020-01-01T06:00:00Z,1
    assert_lines clocks.nc/v@time=2020-01-01T06:00-06:00.csv local,v 2020-01-01T12:00:00Z,2
}

@test "WRF's Times is the time of its axis" {
    assert_lines wrfout_d01/T2@time=2021-03-01T12@fields=T2.csv T2 290
    assert_lines undated.nc/T2@time=2021-03-01T12.csv Time,XTIME,T2 2021-03-01T12:00:00,60,290
    assert_lines run/@all/T2.csv Time,T2 2021-03-01T00:00:00,280 2021-03-01T12:00:00,290 \
        2021-03-02T00:00:00,280 2021-03-02T12:00:00,290
}

@test "but not where there is another time, or where it holds no dates" {
    assert_lines dated.nc/T2@time=1999-01-01T01.csv Time,XTIME,T2 1,1999-01-01T01:00:00,290
    assert_lines static.nc/T2.csv Time,T2 0,280 1,290
}

@test "a frame that pandas stored under the key / is the table of the root" {
    for layout in fixed table; do
        assert_lines $layout.h5/.table.csv day,n 2019-01-01T00:00:00,1
    done
}
