#!/usr/bin/env bats
# Reductions, groups and histograms, against NumPy and pandas.

load helpers

h5cat() {
    timeout 60 "${H5MOUNT%/*}/h5cat" "$@"
}

agrees() { # CHECK [OPTIONS]
    enter reductions/. "${2-}"
    check reducing "$1" "$SOURCE" "$MNT"
}

@test "reductions equal NumPy's for every type, set of axes, layout and chunk shape" {
    agrees arrays
}

@test "they do so in many units, and for a result that is larger than the cache" {
    agrees large cache_size=1M
}

@test "groups equal those of pandas, for every kind of key" {
    agrees groups
}

@test "a sparse matrix reduces as its dense form does, after any selection" {
    agrees sparse
}

@test "periods follow the file's calendar" {
    agrees periods
}

@test "histograms equal NumPy's" {
    agrees histograms
}

last_number() { # FILE: rounded to nine decimals
    tail -1 "$1" | grep . | xargs printf '%.9f\n'
}

@test "a mean is weighted by cell measures, else by bounds, else by the cosine" {
    enter areas/. interpret
    for file in measures bounds lat_bounds lon_bounds cosine mesh; do
        assert_equal "$(head -1 "$file.nc/tas@mean.csv")" tas_area_mean
        assert_same_output last_number "$file.nc/tas@mean.csv" -- last_number "$file.nc/mean.csv"
    done
    assert_equal "$(head -1 bounds.nc/tas@unweighted@mean.csv)" tas_mean
    assert_equal "$(head -1 bounds.nc/tas@mean=lon.csv)" lat,tas_mean
    assert_same_output tail -1 bounds.nc/.table@mean.csv -- tail -1 bounds.nc/tas@mean.csv
}

@test "a mean over a latitude is weighted without -i too, and no other mean changes its form" {
    enter areas/cosine.nc
    assert_same_output cat tas@mean.csv -- cat tas@interpreted@mean.csv
    assert_same_output cat tas@decoded@mean.csv -- cat tas@mean.csv
    assert_equal "$(head -1 tas@:,1:@mean=0.csv)" lon,tas_area_mean
    assert_same_output cat tas@mean=1.csv -- sed '1d; s/^[^,]*,//' tas@mean=lon.csv
}

@test "stations, tracks and grids that have no axis of latitude get a plain mean" {
    enter places/. interpret
    for name in stations.nc/t stations.nc/t@t=0.. tracks.nc/t points/@each/t plain.h5/t@with=lat,lon; do
        assert_lines "$name@mean.csv" t_mean 15
    done
}

@test "after a choice by value, a reduction still tells the axes apart, dense or sparse" {
    agrees chosen
}

@test "no reduction takes an axis along that a slice has merged with those that it names" {
    enter places/. interpret
    assert_lines 'stations.nc/t@t>5@count=day.csv' station,lat,lon,t_count 0,0,0,2 1,80,1,0
    assert_lines 'stations.nc/t@t>5@sum=0,1.csv' t_sum 60
    assert_lines 'alike/0.h5/rain@lat=10..11,lon=20..21@max=-1@0.csv' nscan,rain_max 0,1001
    assert_same_output cat 'stations.nc/t@t>5@T@count=day.csv' -- cat 'stations.nc/t@t>5@count=day.csv'
    assert_fails_with "No such file" cat 'stations.nc/t@t>5@:1@count=day.csv'
    assert_lines 'stations.nc/t@t>5@T@count=day,station.csv' t_count 2
    assert_lines networks/@each/t@lat=0,lon=0@mean=day@fields=file,t_mean.csv file,t_mean a.nc,1.5 b.nc,7.5
    assert_lines networks/@each/t@lat=0,lon=0@by=file@mean=day@fields=t_mean.csv t_mean 1.5 7.5
    assert_lines alike/@each/rain@lat=11.1,lon=22.1@mean=file.csv nscan,Latitude,rain_mean 1,11,1101.5
    enter areas/cosine.nc
    assert_same_output cat 'tas@tas>260,lat=60.csv' -- cat 'tas@lat=60@tas>260.csv'
    assert_same_output cat 'tas@tas>260@lat=60.csv' -- cat 'tas@lat=60@tas>260.csv'
}

@test "a sum of integers is exact, and one that overflows is an error" {
    enter reductions/data.h5
    assert_lines edges/signed@sum.csv 9223372036854775806
    assert_lines edges/unsigned@:2@sum.csv 18446744073709551615
    assert_lines edges/full@sum.csv $((70000 * 65535))
    assert_lines edges/empty@count=0.csv 0 0
    assert_eio edges/signed@:2@sum.csv overflows
    assert_eio edges/unsigned@sum.csv overflows
}

@test "min, max and @stats take instants" {
    enter reductions/360_day.nc interpret
    first=$(sed -n 2p time.csv)
    last=$(tail -1 time.csv)
    assert_equal "$(tail -qn1 time@min.csv time@max.csv | paste -sd ,)" "$first,$last"
    assert_lines time@stats.csv name,count,missing,min,max,mean,std "time,400,0,$first,$last,,"
}

@test "groups past the limit are refused, with the remedy" {
    enter reductions/data.h5 cache_size=1M
    assert_eio edges/distinct@by=id@count.csv 'past the limit of 64 MiB' cache_size
}

@test "the bytes are the same on one core and on all, and with fewer or more tiles" {
    cd "$(fixture reductions)"
    names=(data.h5/large/floats@{sum,std=0,mean=2}.csv data.h5/large/tiled@mean=0.npy
        data.h5/long_table@by=many@std.csv many.h5ad/X@by=obs_kind@std.csv)
    core=$(taskset -cp $$ | grep -o '[0-9]*$')
    h5cat "${names[@]}" >"$BATS_TEST_TMPDIR/all"
    timeout 60 taskset -c "$core" "${H5MOUNT%/*}/h5cat" -o cache_size=16M "${names[@]}" \
        >"$BATS_TEST_TMPDIR/one"
    cmp "$BATS_TEST_TMPDIR"/{all,one}
}

is_reducing() {
    "$H5MOUNT" --status "$MNT" | grep -q '^  reducing: [0-9]*%$'
}

has_stopped_reducing() {
    local report
    report=$("$H5MOUNT" --status "$MNT") && [[ $report != *'  reducing: '* ]]
}

has_advanced() { # PATH
    [[ $(xattr "$1" h5.progress) =~ ^[1-9][0-9]?%$ ]]
}

@test "a long reduction shows its progress, and a signal ends it" {
    enter reductions/data.h5
    for name in endless@:1000@sum.csv endless@:1000@sum.npy; do
        cat "$name" >/dev/null 3>&- &
        wait_until is_reducing
        wait_until has_advanced "$name"
        kill $!
        wait_until has_ended $!
        wait_until has_stopped_reducing
    done
    cat endless@sum.csv >/dev/null 3>&- &
    wait_until is_reducing
    kill $!
    wait_until has_stopped_reducing
}

@test "h5cat draws the progress of a reduction on a terminal" {
    cd "$(fixture reductions)"
    run script -qec "timeout --foreground 1 '${H5MOUNT%/*}/h5cat' data.h5/endless@sum.csv" /dev/null
    assert_contains "$output" '0% data.h5/endless@sum.csv'
}
