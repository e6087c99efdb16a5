#!/usr/bin/env bats
# Catalogues, statistics, pictures, and the commands that say why.

load helpers

@test "@stats equals NumPy for every type, and counts fill values when they are decoded" {
    enter looking/looking.h5
    check looks statistics "$SOURCE" "$MNT"
    assert_lines filled@decoded@stats.csv name,count,missing,min,max,mean,std filled,2,1,1,3,2,1
}

@test "@stats decodes each chunk once" {
    enter looking/looking.h5
    assert_equal "$(cut -d, -f2,5 '<trace>@stats.csv' | xargs)" "count,max 1000000,9"
    chunk=$(xattr '<trace>.csv' h5.chunks)
    assert_equal "$(counter chunks_decoded)" $(((1000000 + chunk - 1) / chunk))
}

@test "pictures show the values, and listing them computes none" {
    enter looking/looking.h5 views=png:svg
    assert_contains "$(ls -l)" "<trace>.svg"
    assert_equal "$(counter chunks_decoded)" 0
    check looks pictures "$SOURCE" "$MNT"
}

@test "the contents of an archive have a row for each object, and each path opens" {
    enter looking/archive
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
    enter looking/archive
    assert_equal "$(grep -w bob .attributes.csv | head -n 1)" 'a.h5,author,"bob, jr"'
    run -1 diff a.h5/.attributes.csv b/c.h5/.attributes.csv
    assert_equal "${lines[1]} ${lines[3]}" \
        "< g/temperature.csv,units,K > g/temperature.csv,units,degC"
}

@test "--why gives the cause of a bad step, an absent view, a refused link and a bad file" {
    enter looking/archive
    why() { timeout 60 "$H5MOUNT" --why "$1"; }
    assert_contains "$(why a.h5/g/temperature@9.csv)" "outside an axis of length 2"
    assert_contains "$(why a.h5/g/temperature@nope.csv)" "the steps are"
    assert_contains "$(why a.h5/g/temperature@0.png)" "needs two axes"
    assert_contains "$(why a.h5/far/x.csv)" allow_path
    assert_contains "$(why cut.h5)" truncated
    assert_contains "$(why a.h5/g/temperature.csv)" "reads without an error"
    assert_contains "$(timeout 60 "$H5MOUNT" --log "$MNT")" "outside an axis"
}

has_a_measure() {
    [[ $(timeout 60 "$H5MOUNT" --status "$MNT") == *"measuring /words.tsv: "*% ]]
}

@test "--measure makes a size exact, and --status shows it meanwhile" {
    enter large/large.h5 readers=1
    assert_equal "$(xattr words.tsv h5.size_exact)" 0
    pause_readers
    timeout 60 "$H5MOUNT" --measure words.tsv 3>&- &
    wait_until has_a_measure
    resume_readers
    wait $!
    assert_equal "$(xattr words.tsv h5.size_exact)" 1
    assert_contains "$(timeout 60 "$H5MOUNT" --status)" "$SOURCE on $MNT"$'\n  cache: '
}

@test "options take units and names, and other formats are named with their remedy" {
    cd "$BATS_TEST_TMPDIR"
    cp "$(fixture looking)/archive/a.h5" .
    mount_h5 a.h5 cache_size=1.5GiB,idle_timeout=5m,uid=nobody
    assert_contains "$("$H5MOUNT" --status "$MNT")" "of 1536 MiB"
    assert_equal "$(stat -c %U "$MNT/g")" nobody
    assert_fails_with colons "$H5MOUNT" -o views=csv,raw a.h5
    printf 'CDF\001' >old.nc
    assert_fails_with "nccopy" "$H5MOUNT" old.nc
    gzip -k a.h5
    assert_fails_with "gunzip" "$H5MOUNT" a.h5.gz
    timeout 60 "$H5MOUNT" --unmount a.h5
    is_unmounted "$MNT"
}
