#!/usr/bin/env bats
# Catalogues are tables like any other, and follow the directories that they list.

load helpers
load resources

@test "a catalogue takes steps, and its bytes are numbers" {
    enter catalogues/archive
    assert_lines .contents@kind=dataset,shape=2@fields=path.csv path a.h5/g/x.csv
    assert_lines '.contents@bytes>99@fields=path,bytes.csv' path,bytes deep/b.h5/g/x.csv,1200
    assert_lines .contents@-1:@fields=path.csv path deep/b.h5/words.csv
    assert_lines a.h5/.contents@kind=dataset@fields=path.csv path g/x.csv words.csv
    assert_lines deep/.attributes@name=units@fields=value.csv value m
    assert_contains "$(cat .contents@fields=bytes@stats.csv)" bytes,2,6,8,1200,604,596
    assert_equal "$(tail -n 1 .contents@fields=path@index.csv)" 7,deep/b.h5/words.csv
    assert_contains "$(cat .contents@fields=bytes.svg)" "</svg>"
    assert_equal "$(head -c 4 .contents.parquet)" PAR1
    assert_equal "$(cd "$SOURCE" && "${H5MOUNT%/*}/h5cat" .contents@bytes=8@fields=path.csv | xargs)" \
        "path a.h5/g/x.csv"
    local name
    for name in .contents@fields=none.csv .contents.raw .contents .table.csv .contents@99.csv; do
        assert_fails_with "No such file" cat "$name"
    done
}

@test "looking a catalogue up needs no reader" {
    enter catalogues/archive readers=1
    assert_lines a.h5/g/x.csv 0 1
    pause_readers
    timeout 30 "$PYTHON" -c 'import os
for name in ".contents.csv", ".contents.parquet", ".attributes@0.csv", ".contents@bytes=8.csv":
    os.open(name, os.O_PATH)'
    resume_readers
}

lacks() { # PATTERN FILE
    cat "$2" >"$BATS_TEST_TMPDIR/read" && ! grep -q "$1" "$BATS_TEST_TMPDIR/read"
}

@test "a catalogue follows new, changed and removed files, and has the newest time" {
    cd "$BATS_TEST_TMPDIR"
    cp -r "$(fixture catalogues)/archive" archive
    mount_h5 "$PWD/archive"
    local name=$MNT/.contents@fields=path,shape.csv
    grep -qx deep/b.h5/g/x.csv,300 "$name"
    cp archive/a.h5 archive/deep/c.h5
    wait_until grep -qx deep/c.h5/g/x.csv,2 "$name"
    cp archive/a.h5 archive/deep/b.h5
    touch -d @4000000000 archive/deep/b.h5
    wait_until grep -qx deep/b.h5/g/x.csv,2 "$name"
    assert_equal "$("$PYTHON" -c 'import os, sys
print(int(os.fstat(os.open(sys.argv[1], os.O_RDONLY)).st_mtime))' "$name")" 4000000000
    rm archive/deep/c.h5
    wait_until lacks c.h5 "$name"
}

@test "a real name comes before a catalogue" {
    enter catalogues/namesake.h5
    assert_equal "$(cat .contents.csv)" mine
}

@test "a group with a catalogue's stem leaves the catalogue its name" {
    enter catalogues/namesake.h5
    assert_lines .attributes.csv path,name,value .attributes,owner,bob
    assert_lines .attributes@fields=value.csv value bob
    [[ -d .attributes ]]
}

@test "400 attributes of a megabyte stay within the memory bound" {
    enter catalogues/heavy.h5 cache_size=16M
    sum=$(cat "${SOURCE%.h5}.sha256")
    assert_equal "$(sha256sum <.attributes.csv)" "$sum  -"
    assert_lines .attributes@name=a399@fields=name.csv name a399
    # A sanitizer's own memory would count as ours.
    grep -q '__[at]san_init' "$H5MOUNT" ||
        assert_at_most "$(status_kib VmHWM "$FRONT_PID")" $((100 * 1024))
}

@test "a catalogue counts no bytes for what marks a value as missing" {
    enter ambiguous_names/depth.nc interpret
    assert_lines .contents@path=depth.csv@fields=bytes.csv bytes 12
}

@test "the contents of an archive have a row for each object, and each path opens" {
    enter summaries/archive
    assert_equal "$(cut -d, -f1,2 .contents.csv | xargs)" "path,kind a.h5,file a.h5/far,link \
a.h5/g,group a.h5/g/temperature.csv,dataset a.h5/g/up,link b/c.h5,file b/c.h5/far,link \
b/c.h5/g,group b/c.h5/g/temperature.csv,dataset b/c.h5/g/up,link cut.h5,file"
    assert_equal "$(grep temperature a.h5/g/.contents.csv)" \
        'temperature.csv,dataset,"2,3",float32le,chunked,shuffle,24,24,K,'
    assert_contains "$(grep cut.h5 .contents.csv)" truncated
    awk -F'\t' 'NR > 1 && !$10 { print $1 }' .contents.tsv | xargs ls -dL
}

@test "a catalogue follows a change in a file that a link leads to" {
    cd "$BATS_TEST_TMPDIR"
    "$PYTHON" -c 'import h5py
for name in "old", "new":
    h5py.File(f"{name}.h5", "w")[f"g/{name}"] = [1]
h5py.File("top.h5", "w")["e"] = h5py.ExternalLink("old.h5", "/g")'
    mount_h5 "$PWD/top.h5"
    grep -q ^e/old.csv "$MNT/.contents.csv"
    cp new.h5 old.h5
    wait_until grep -q ^e/new.csv "$MNT/.contents.csv"
}

@test "the attributes of two files differ by a changed unit" {
    enter summaries/archive
    assert_equal "$(grep -w bob .attributes.csv | head -n 1)" 'a.h5,author,"bob, jr"'
    run -1 diff a.h5/.attributes.csv b/c.h5/.attributes.csv
    assert_equal "${lines[1]} ${lines[3]}" \
        "< g/temperature.csv,units,K > g/temperature.csv,units,degC"
}
