#!/usr/bin/env bats
# Files that other readers open, however they are stored.

load helpers

assert_counts() { # FILE...
    local file
    for file; do
        seq 0 29999 | cmp - "$file" || return
    done
}

@test "family and split files open by their first part, in a directory too" {
    enter ordinary/parts
    for first in part000.h5 a-m.h5; do
        assert_counts $first/x.csv $first/g/x.csv
        assert_lines $first/words.csv oak elm
    done
    [[ -f part001.h5 && -f a-r.h5 ]]
}

@test "a family that lacks a part says so" {
    cp -r "$(fixture ordinary)/parts" "$BATS_TEST_TMPDIR"
    rm "$BATS_TEST_TMPDIR"/parts/{part020.h5,a-r.h5}
    assert_fails_with "lacks a later part" "$H5MOUNT" "$BATS_TEST_TMPDIR"/{parts/part000.h5,m}
    assert_fails_with "several parts" "$H5MOUNT" "$BATS_TEST_TMPDIR"/{parts/a-m.h5,m}
}

gives() { # FILE TEXT
    [[ $(cat "$1" 2>/dev/null) == "$2" ]]
}

@test "a later part that arrives or changes makes a new version of the whole file" {
    cd "$BATS_TEST_TMPDIR"
    mkdir parts
    "$PYTHON" -c 'import h5py
for value in 1, 2:
    with h5py.File(str(value), "w", driver="split", meta_ext=b"-m.h5", raw_ext=b"-r.h5") as file:
        file["x"] = [value]'
    cp 1-m.h5 parts/s-m.h5
    mount_h5 "$PWD/parts"
    run -1 cat "$MNT/s-m.h5/x.csv"
    for value in 1 2; do
        cp $value-r.h5 parts/s-r.h5
        wait_until gives "$MNT/s-m.h5/x.csv" $value
    done
}

@test "salvage reads what is left of a truncated or flagged file, and the refusals name it" {
    for name in cut0 killed; do
        assert_fails_with salvage "$H5MOUNT" "$(fixture ordinary)/$name.h5" "$BATS_TEST_TMPDIR/m"
    done
    enter ordinary/killed.h5 salvage
    assert_counts x.csv g/x.csv
    enter ordinary/cut0.h5 salvage
    assert_lines first.csv 1 2
    seq 0 28999 | cmp - x@:29000.csv
    assert_eio x@29000.csv truncated
}

@test "salvage gives right values or an error, wherever a file is cut" {
    cd "$BATS_TEST_TMPDIR"
    local whole read=0 refused=0
    whole=$(fixture ordinary)/small.h5
    for ((length = 900; length < $(stat -c %s "$whole"); length += 52)); do
        head -c $length "$whole" >cut.h5
        if timeout 60 "${H5MOUNT%/*}/h5cat" -o salvage cut.h5/{plain,packed} >out 2>/dev/null; then
            { seq 0 3 && seq 0 39; } | cmp - out
            ((++read))
        else
            ((++refused))
        fi
    done
    ((read > 0 && refused > 0))
}

@test "a chunk may be short or long, if it has every element that is needed" {
    enter ordinary/odd.h5
    assert_lines short.csv 0 1 2 3 4 5
    assert_lines long.csv 0 1 2 3 4 5
    assert_eio lacking.csv "holds 4 bytes"
}

@test "a live object with no name is its address, and a bad field spares the others" {
    enter ordinary/odd.h5
    [[ $(<references.csv) == \#[1-9]* ]]
    assert_eio records.csv "no object"
    assert_lines records@fields=s,n.csv s,n oak,7
}

@test "one list of numbers has a raw view, and NumPy loads 300 names in Chinese" {
    enter ordinary/odd.h5 views=raw
    assert_equal "$(<pictures@1.raw)" PNG
    "$PYTHON" -c 'import numpy; assert numpy.load("cjk.npy").dtype.names[299] == "温度299"'
}

@test "LZO reads through our own plugin" {
    enter ordinary/lzo.h5
    assert_counts x.csv
}
