#!/usr/bin/env bats
# Swaths and grids that have no dimension scales: GPM, SMAP and HDF-EOS5.

load helpers
load resources

@test "GPM's fields are masked, and have the positions of their swath" {
    enter swaths/gpm.h5 interpret
    assert_lines NS/SLV/rain@lat=11.4,lon=111.4.csv nscan,nray,nbin,Latitude,Longitude,rain \
        1,1,0,11.5,111.5, 1,1,1,11.5,111.5,7
    assert_equal "$(head -n 1 NS/SLV/other.csv)" nscan,nbin,other
}

@test "SMAP's fields have the coordinates that they name, where the lengths leave no doubt" {
    enter swaths/smap.h5 interpret
    assert_lines soil/wet.csv index0,index1,north,east,wet 0,0,10,110,1 0,1,10.5,110.5, \
        1,0,11,111,2 1,1,11.5,111.5,3 2,0,12,112,4 2,1,12.5,112.5,
    assert_lines soil/wet@lat=12,lon=112.1@fields=wet.csv wet 4
    assert_equal "$(head -n 1 square.csv)" index0,index1,square
    assert_lines polar.csv 1 2
}

@test "under @each, every swath that covers a place gives its nearest pixel" {
    enter places/.
    for folder in alike unlike; do
        assert_lines "$folder/@each/rain@lat=11.1,lon=22.1.csv" file,nscan,nray,Latitude,Longitude,rain \
            0.h5,1,2,11,22,1102 1.h5,1,1,11,22.25,1101
        assert_fails_with "No such file" cat "$folder/@each/rain@lat=50,lon=22.csv"
    done
}

@test "so does every member of another shape" {
    enter places/uneven
    assert_lines @each/t@lat=0.1,lon=0@fields=file,t.csv file,t a.nc,1 a.nc,2 b.nc,7 b.nc,8 b.nc,9
}

@test "under @all, a grid that each file repeats gives a place once for each" {
    enter places/.
    assert_lines daily/@all/rain@lat=11.1,lon=22.1@fields=rain.csv rain 1102 1102 1102
}

@test "a fill value that nothing declares is in no range of longitude" {
    enter places/unfilled.nc
    assert_lines t@lon=80..82@fields=t.csv t 2
}

@test "a longitude that @with names is taken modulo 360" {
    enter places/plain.h5
    assert_lines t@with=lon@lon=-20..-5.csv lon,t 350,0
}

@test "an HDF-EOS5 swath has its geolocation, also under an alias" {
    enter swaths/aura.he5 interpret
    cd "HDFEOS/SWATHS/O3/Data Fields"
    assert_lines value.csv Pressure,nTimes,Latitude,Longitude,value \
        1000,0,10,30,1 1000,1,20,40,2 100,0,10,30, 100,1,20,40,4
    assert_lines O3@lat=20,lon=40.1,Pressure=120@fields=O3.csv O3 4
}

@test "an HDF-EOS5 field is scaled, unless it has an offset of unknown sign" {
    enter swaths/aura.he5 interpret
    cd "HDFEOS/SWATHS/O3/Data Fields"
    assert_lines cloud.csv index,cloud 0,0.75 1,
    assert_fails_with "Input/output error" cat shifted.csv
    assert_lines shifted@stored.csv 3 -9
}

@test "an HDF-EOS5 grid has positions if it is geographic" {
    enter swaths/aura.he5 interpret
    cd HDFEOS/GRIDS
    assert_lines "map/Data Fields/ozone.csv" lat,lon,ozone 49,-10,1 49,-9, 47,-10,3 47,-9,4
    assert_lines "map/Data Fields/ozone@lat=47.2,lon=351.csv" lat,lon,ozone 47,-9,4
    assert_lines "polar/Data Fields/ozone.csv" YDim,XDim,ozone 0,0,1 0,1, 1,0,3 1,1,4
    assert_fails_with "Input/output error" cat "cut/Data Fields/ozone.csv"
}

@test "an HDF-EOS5 grid's own Latitude and Longitude come before its corners" {
    enter swaths/. interpret
    for file in own unmentioned; do
        assert_lines $file.he5/fields/co@lat=45,lon=90@fields=co.csv co 4
        assert_lines $file.he5/fields/co.csv lat,lon,co -45,-90,1 -45,90,2 45,-90,3 45,90,4
    done
    assert_lines own.he5/fields/turned@lat=45,lon=-90.csv lon,lat,turned -90,45,3
    assert_lines own.he5/fields/Latitude.csv lat,Latitude -45,-45 45,45
}

@test "so do those that have two axes, and a geographic grid keeps its areas" {
    enter swaths/. interpret
    for file in planes projected; do
        assert_lines $file.he5/fields/co@lat=59,lon=89.csv YDim,XDim,Latitude,Longitude,co 1,1,60,90,4
    done
    assert_equal "$(awk 'NR > 1 { $0 = sprintf("%.9f", $0) } 1' planes.he5/fields/co@mean.csv)" \
        $'co_area_mean\n2.000000000'
    assert_lines projected.he5/fields/co@mean.csv co_mean 2.5
    assert_lines alike/@each/fields/co@mean.csv co_area_mean 2
    assert_eio finer/@each/fields/co@mean.csv "latitudes in steps of 60" "latitudes in steps of 20"
}

@test "listing HDF-EOS5 fields takes work in proportion to their number" {
    local count name
    local -A work
    for count in 100 1000; do
        enter swaths/fields$count.he5 interpret
        ls -l "HDFEOS/GRIDS/G/Data Fields" >"$BATS_TEST_TMPDIR/listing"
        assert_equal "$(grep -c 'f[0-9]*\.csv$' "$BATS_TEST_TMPDIR/listing")" $count
        assert_lines fields/f$((count - 1))@lat=45,lon=90.csv lat,lon,f$((count - 1)) 45,90,2
        for name in bytes_read requests; do
            work[$name$count]=$(counter $name)
        done
    done
    assert_at_most "${work[bytes_read1000]}" $((12 * work[bytes_read100]))
    assert_at_most "${work[requests1000]}" $((12 * (work[requests100] + 100)))
}

@test "padded StructMetadata stays within the bound, with many callers and files at once" {
    local number name pid total=0 callers=() files=(lines blanks parts) made
    made=$(fixture swaths)
    mkdir "$BATS_TEST_TMPDIR/padded"
    for number in {0..7}; do
        cp "$made/${files[number % 3]}.he5" "$BATS_TEST_TMPDIR/padded/$number.he5"
    done
    # Readers take turns, so the peaks of several would add up to memory that was never in use.
    mount_h5 "$BATS_TEST_TMPDIR/padded" interpret,cache_size=32M,readers=1
    for number in {0..15}; do
        name=f$number
        assert_lines "$MNT/$((number % 8)).he5/fields/$name@lat=45,lon=90.csv" "lat,lon,$name" 45,90,2 &
        callers+=($!)
    done
    wait_for_all "${callers[@]}"
    for pid in "$FRONT_PID" $(reader_pids); do
        total=$((total + $(status_kib VmHWM "$pid")))
    done
    # A sanitizer's own memory would count as ours.
    grep -q '__[at]san_init' "$H5MOUNT" || assert_at_most "$total" $(((32 + 128) * 1024))
}

@test "StructMetadata past a limit is refused" {
    enter swaths/. interpret
    cd long_text.he5/HDFEOS/GRIDS/G
    assert_eio "Data Fields/f0.csv" "limit of 16 MiB"
    cd "$MNT/long_line.he5/HDFEOS/GRIDS/G"
    assert_eio "Data Fields/f0.csv" "limit of 16 KiB"
    cd "$MNT/long_names.he5/HDFEOS/GRIDS/G"
    assert_eio "Data Fields/f0.csv" "limit of 4 MiB"
}
