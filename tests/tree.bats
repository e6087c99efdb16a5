#!/usr/bin/env bats
# Groups, links and names.

load helpers

@test "every link and object of a file agrees with h5py" {
    for file in order names; do
        enter "tree/$file.h5"
        assert_matches_h5py
    done
}

@test "entries come in creation order where that is tracked, else by name" {
    enter tree/order.h5
    assert_equal "$(find tracked -type f -printf '%f ')" "zebra.csv Yak.csv apple.csv a.csv a-b.csv "
    assert_equal "$(find untracked -type f -printf '%f ')" "Yak.csv a.csv a-b.csv apple.csv zebra.csv "
}

@test "soft links are relative symlinks, in every view" {
    enter tree/links.h5
    assert_equal "$(readlink soft/{l.csv,l.raw,to_group,near.csv,through.csv,untidy.csv} | xargs)" \
        "../g/x.csv ../g/x.raw ../g l.csv to_group/x.csv ../g/x.csv"
    assert_equal "$(readlink soft/to_type.meta.json)" ../kind.meta.json
    assert_lines soft/through.csv 1 2 3
    assert_lines soft/l@1:.csv 2 3
}

@test "links that lead nowhere dangle, inside the mount, beside good ones" {
    enter tree/links.h5
    for link in decoy/lost soft/{dangling,climbing,absolute,loop_a} external/{no_file,no_object,pong}; do
        [[ -L $link && ! -e $link && $(realpath -m "$link") == "$MNT"/* ]] || fail "$link"
    done
    assert_equal "$(readlink soft/dangling)" .missing/no/such
    assert_equal "$(grep -c absent.h5 "$LOG")" 1
}

@test "external links show their target in place" {
    enter tree/links.h5
    for file in data moved group/z group/sibling; do
        assert_lines "external/$file.csv" 7 8
    done
    assert_lines external/chain.csv 1 2 3
    [[ ! -L external/data.csv && ! -L external/group ]]
    assert_equal "$(readlink external/group/sibling.csv)" z.csv
}

@test "a source that is a symlink finds the files beside that" {
    cd "$BATS_TEST_TMPDIR"
    mkdir store view
    cp "$(fixture tree)/links.h5" store/1
    cp "$(fixture tree)/other.h5" store/2
    ln -s ../store/1 view/links.h5
    ln -s ../store/2 view/other.h5
    mount_h5 view/links.h5
    assert_lines "$MNT/external/data.csv" 7 8
}

@test "hard links share an inode, except those to a group" {
    enter tree/links.h5
    assert_equal "$(stat -c '%i %h' g/x.csv g/same.csv g_again/x.csv | uniq | cut -d' ' -f2)" 2
    [[ -d g_again && ! -L g_again && ! g -ef g_again && ! g/x.csv -ef g/x.raw ]]
}

@test "a link to an ancestor is a symlink, so that find ends" {
    enter tree/links.h5
    assert_equal "$(readlink cycle/{a/b/up,a/self,root,soft_root} external/group/back | xargs)" \
        ".. . .. .. ../.."
    assert_equal "$(timeout 20 find . -name leaf.csv)" ./cycle/a/b/leaf.csv
}

@test "a committed datatype is its metadata" {
    enter tree/links.h5
    assert_equal "$(echo kind*)" kind.meta.json
    assert_equal "$(jq -r .type kind.meta.json)" 'compound{a:int32le}'
    assert_equal "$(xattr kind.meta.json note)" "a committed type"
    [[ ! -e kind.csv ]]
}

@test "names keep their bytes, but for . and .." {
    enter tree/names.h5
    assert_equal "$(cat odd/{"with space",wörld,%2E%2E~1,%2E%2E}.csv | xargs)" "0 3 10 11"
    assert_lines $'odd/new\nline.csv' 1
    assert_lines $'odd/caf\xe9.csv' 4
    enter tree/dots.h5
    assert_equal "$(cat %2E/inside.csv %2E%2E/inside.csv | xargs)" "1 2"
}

@test "a name too long for Linux is cut, and still has its views and selections" {
    enter tree/names.h5
    assert_equal "$(cat long/n*.csv long/g*/inside.csv fits/*.csv accents/*.csv | sort | xargs)" "1 2 3 4 5 6"
    [[ $(echo fits/f*) != *~* && $(echo fits/o*) == *~* ]]
    echo accents/* | iconv -f UTF-8 -t UTF-8
    cut=$(echo fits/o*)
    assert_lines "${cut%.csv}@T.tsv" 5
    assert_lines to_long.csv 2
}

@test "in a clash a group keeps its name, then a suffixed view, then a bare one" {
    enter tree/names.h5 views=csv:bare
    assert_equal "$(echo clash/*)" "clash/x clash/x.csv clash/x~1.csv"
    assert_equal "$(cat clash/x~1.csv clash/x.csv/inside.csv clash/x.tsv clash/x~1.tsv | xargs)" "1 2 1 1"
    assert_equal "$(readlink to_loser.csv)" clash/x~1.csv
    assert_equal "$(cat bare/y bare/y.csv~1 bare/y.csv)" AB65
    assert_equal "$(cat crowded/x~2.csv crowded/x~1.csv | xargs)" "1 3"
}

@test "names and inode numbers are the same on every mount, whatever is listed" {
    enter tree/names.h5
    before=$(find . -printf '%i %p\n' | sort)
    enter tree/names.h5 views=bare:raw:csv:tsv:npy:meta:table
    find . -printf '%i %p\n' | sort | assert_prints_nothing comm -23 <(echo "$before") -
    find . -print0 | sort -z | assert_prints_nothing uniq -zd
}

@test "an object that cannot be opened is listed, has a size and a cause, and spares its siblings" {
    enter tree/broken.h5
    assert_equal "$(echo *)" "after.csv bad.csv before.csv"
    [[ -s bad.csv ]]
    assert_eio bad.csv "cannot open"
    assert_eio bad.raw
    assert_fails_with "Input/output error" tar -cf "$BATS_TEST_TMPDIR/all.tar" .
    assert_equal "$(grep -c '/bad\.' "$LOG")" 1
    assert_lines after.csv 1 2
}

@test "the time is the file's, and an object's own is an attribute" {
    cp "$(fixture tree)/times.h5" "$BATS_TEST_TMPDIR"
    touch -d @1000000000 "$BATS_TEST_TMPDIR/times.h5"
    mount_h5 "$BATS_TEST_TMPDIR/times.h5"
    assert_equal "$(stat -c %Y "$MNT/unstamped.csv")" 1000000000
    assert_same_output stat -c %Y "$MNT/stamped.csv" -- stat -c %Y "$MNT"
    (($(date +%s -d "$(xattr "$MNT/stamped.csv" h5.time)") > 1700000000))
}
