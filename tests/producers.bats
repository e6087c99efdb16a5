#!/usr/bin/env bats
# Corners of the conventions in which a plain reading gives plausible but wrong values.

load helpers

H5CAT=${H5MOUNT%/*}/h5cat

teardown() {
    kill "${STARTED[@]}" 2>/dev/null || true
    unmount_all
}

has_lines() { # FILE COUNT
    (($(wc -l <"$1") >= $2))
}

@test "NeXus scales the signal, its axes and its errors, each by its own fields" {
    enter producers/scan.nxs interpret
    assert_lines scaled/d.csv x.low,x.high,d,d_errors 10,20,6,0.25 20,30,11,0.5
    assert_lines unnamed/d.csv x,d 1,22
    assert_lines along_offset/d.csv offset,d 3,10
    assert_eio several/d.csv "d_offset is not one number"
}

@test "exact lengths settle the old axis numbers of NeXus before edges do" {
    enter producers/scan.nxs interpret
    assert_lines from_last/d@0.csv y,x,d 5,1,0 5,2,1 5,3,2
    assert_lines alone/d@0@fields=x,d.csv x,d 1,0 2,1 3,2
    assert_lines edges/d@1,2.csv x.low,x.high,y.low,y.high,d 2,3,7,8,5
}

@test "a scan that is being written has the points that its axis and its signal both have" {
    cd "$BATS_TEST_TMPDIR"
    coproc "$PYTHON" "$TESTS/lib/scan_writer.py" live.nxs 3>&-
    STARTED=($!)
    read -r -u "${COPROC[0]}"
    timeout 60 "$H5CAT" -if live.nxs/d >followed 3>&- &
    STARTED+=($!)
    wait_until has_lines followed 2
    for addition in "d 2" "d 3" "x 30" "x 40"; do
        echo "$addition" >&"${COPROC[1]}"
        read -r -u "${COPROC[0]}"
        assert_equal "$("$H5CAT" -i live.nxs/d@:2 | xargs)" "x,d 10,1 20,2"
    done
    wait_until has_lines followed 4
    assert_lines followed x,d 10,1 20,2 30,3
}

@test "ODIM is known by its version alone" {
    enter producers/radar.h5 interpret
    assert_lines dataset1/data1/data.csv 23,-30,
}

@test "rhdf5 has no NA in small integers, unless they are logical" {
    enter producers/r.h5 interpret
    assert_equal "$(cat i1.csv i2.csv i4.csv i8.csv logical.csv | xargs)" \
        "-128,1 -32768,1 ,1 ,1 ,TRUE"
}

@test "the ragged times of PyTables are instants" {
    enter producers/ragged.h5 interpret
    assert_equal "$(cat fine.csv whole.csv pairs.csv | tr -d '"')" \
        "[1970-01-01T00:00:01.5,1970-01-02T00:00:00]
[]
[1969-12-31T23:59:58.75]
[1970-01-01T00:00:01,1969-12-31T23:59:59]
[[1970-01-01T00:00:01,1970-01-01T00:00:02.5]]"
}

@test "a pandas table that is stored by columns is the frame that was written" {
    enter producers/turned.h5 interpret
    assert_lines named@fields=site,a.csv site,a p,1.5 q,2
    assert_lines named@0:1.csv site,a,b p,1.5,3
    assert_lines numbered.csv index,0,1,2 10,1,2,3 -1,4,5,6
}

@test "a day is meant in the zone that pandas stored, however it stored it" {
    enter producers/zones.h5 interpret
    for frame in {fixed,table}/{name,zoneinfo,dateutil,timezone,minutes,tzoffset,utc,tzutc}; do
        assert_lines "$frame@ts=2024-03-02@fields=x.csv" x 1 2
        assert_lines "$frame@index=2024-03-02@fields=x.csv" x 1 2
    done
    assert_contains "$("$H5MOUNT" --why fixed/local@ts=2024-03-02.csv)" "offset"
}

@test "a date may have slashes, in a mount" {
    enter producers/zones.h5 interpret
    assert_lines fixed/name@ts=2024/03/02@fields=x.csv x 1 2
    assert_lines fixed/name@ts=2024/3/2..2024/3/3@fields=x.csv x 1 2 3
    assert_prints_nothing ls -A fixed/name@ts=2024/03
    assert_fails_with "No such file" ls fixed/absent@ts=2024
    assert_contains "$("$H5MOUNT" --why fixed/name@ts=2024/13/02.csv | cut -d: -f2-)" 13
}

@test "a date may have slashes in h5cat, where a year or a month alone still gives the CSV" {
    frame=$(fixture producers)/zones.h5/fixed/name@fields=ts
    assert_equal "$("$H5CAT" -i "$frame@ts=2024/03/03" | xargs)" "ts 2024-03-03T05:00:00Z"
    for period in 2024 2024/03; do
        assert_equal "$("$H5CAT" -i "$frame@ts=$period" | wc -l)" 5
    done
}
