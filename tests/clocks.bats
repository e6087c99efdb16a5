#!/usr/bin/env bats
# Times that are stored as floats, and time zones, against Python.

load helpers

agrees() { # CHECK
    enter clocks/. interpret
    check clocks "$1" "$SOURCE" "$MNT"
}

@test "regular times that a float cannot hold are shown as they were meant" {
    enter clocks/series.nc interpret
    assert_lines hourly@fields=hourly.csv hourly 2024-01-14T0{0,1,2}:00:00
    assert_lines single@fields=single.csv single 2021-11-26T00:{0,1,2}0:00
    assert_lines sampled@fields=sampled.csv sampled 2023-11-14T22:13:20.{1,123456}
    # Both are a second from 04:21:05, and that tie goes to the float with the even mantissa.
    assert_lines ties@fields=ties.csv ties 1970-07-14T04:21:0{5,6}
}

@test "a float is the roundest time that rounds back to it, for any unit and epoch" {
    agrees floats
}

@test "the hours, days and typed times of every zone are those of zoneinfo" {
    TZDIR=/usr/share/zoneinfo agrees zones
}

@test "so they are with slim zone files, which leave recent years to a rule" {
    /usr/sbin/zic -b slim -d "$BATS_TEST_TMPDIR/slim" /usr/share/zoneinfo/tzdata.zi
    TZDIR=$BATS_TEST_TMPDIR/slim agrees zones
}

@test "a zone whose file is cut short is not known" {
    mkdir -p "$BATS_TEST_TMPDIR/cut/Europe"
    TZDIR=$BATS_TEST_TMPDIR/cut enter clocks/zones.h5 interpret
    for length in 0 50 2000 -9; do
        head -c "$length" /usr/share/zoneinfo/Europe/Dublin >"$BATS_TEST_TMPDIR/cut/Europe/Dublin"
        assert_contains "$(xattr . "h5.why.Europe_Dublin@t=2045-01-15T1${length: -1}.csv")" "is not known here"
    done
}

@test "the last digits of a packed date are not taken for a time zone" {
    enter labelled_views/labelled_views.h5 interpret
    assert_lines zoned_time.csv zoned,zoned_time 7,2000-01-01T04:30:00Z
    for name in compact clock apart ordinal far; do
        assert_lines ${name}_time.csv $name,${name}_time 7,0
    done
}

@test "a datetime64 is a date when it is a dimension scale too" {
    enter labelled_views/labelled_views.h5 interpret
    assert_lines rain.csv day,rain 2020-01-01T00:00:00,1 2020-01-02T00:00:00,2
}
