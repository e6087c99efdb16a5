#!/usr/bin/env bats
# Formats that other tools read: how they are named, and what a check says of them.
# shellcheck disable=SC2154 # `run --separate-stderr` sets stderr.

load helpers

setup() {
    PATH=${H5MOUNT%/*}:$PATH
    cd "$(fixture kept)" || return
}

@test "a check passes over other formats, names what holds files, and gives totals" {
    read -r stored uncovered <bytes
    run -0 --separate-stderr timeout 60 h5cat --check mixed
    assert_equal "$output" path,error
    assert_lines <(echo "$stderr") \
        "h5cat: did not look into "{"a.h5.bz2 (bzip2)","a.h5.gz (gzip)","a.h5.xz (xz)"} \
        "h5cat: did not look into "{"a.tar (tar)","a.tar.gz (packed tar)","a.zip (zip)","cut.nc.gz (gzip)"} \
        "h5cat: verified 1 file, and found errors in 0 more" \
        "h5cat: verified $stored bytes of values, and no checksum covers $uncovered of them" \
        "h5cat: passed over 10 files: 1 HDF4, 1 MATLAB 5, 1 bzip2, 2 gzip, 1 packed tar, 1 tar, 1 xz, 1 zip, 1 of no known format"
    mount_h5 mixed
    assert_lines "$MNT/.errors.csv" path,error
}

@test "totals count once what several paths name" {
    read -r stored _ <bytes
    run -0 timeout 60 h5cat --check mixed/a.h5{,/g} mixed/old/five.mat mixed
    assert_contains "$output" "verified 1 file,"
    assert_contains "$output" "verified $stored bytes"
    assert_contains "$output" "passed over 10 files"
    assert_contains "$output" "into mixed/a.zip"
}

@test "status 1 means damage, and a web page that is named x.nc is damage" {
    mkdir "$BATS_TEST_TMPDIR/own"
    cp page.nc mixed/old/* files/{sound,cut}.h5 "$BATS_TEST_TMPDIR/own"
    run -1 --separate-stderr timeout 60 h5cat --check "$BATS_TEST_TMPDIR/own"
    assert_lines <(cut -d, -f1 <<<"$output") path cut.h5 page.nc
    assert_contains "$stderr" "verified 1 file, and found errors in 2 more"
    run -3 timeout 60 h5cat --check mixed/a.h5/absent
    run -1 timeout 60 h5cat --check page.nc absent.h5
    assert_contains "$output" "verified 0 files, and found errors in 1 more"
}

@test "each format is refused with the tool that reads it, also by --why" {
    local -A tools=([old/five.mat]=scipy.io.loadmat [old/four.hdf]=hdp [a.zip]=archivemount
        [a.tar]=archivemount [a.tar.gz]=archivemount [a.h5.gz]=avfsd)
    mount_h5 mixed
    for file in "${!tools[@]}"; do
        run -4 timeout 60 h5mount "mixed/$file" "$BATS_TEST_TMPDIR/unused"
        assert_contains "$output" "${tools[$file]}"
        assert_contains "$(timeout 60 h5mount --why "$MNT/$file/x.csv")" "${tools[$file]}"
    done
}

@test "the command that a refusal gives mounts the file" {
    local number=0 command
    cp mixed/a.* "$BATS_TEST_TMPDIR"
    cd "$BATS_TEST_TMPDIR"
    for file in a.{tar,tar.gz,zip} a.h5.{gz,bz2,xz}; do
        run -4 timeout 60 h5mount "$file"
        command=$(cut -d"'" -f2 <<<"$output")
        mkdir "beneath$((++number))" "above$number"
        command=${command//DIR/beneath$number}
        command=${command/MOUNTPOINT/above$number}
        timeout 60 sh -c "${command/IN/$file}" 3>&-
        cmp "$(find "above$number" -name deflated.csv)" <(seq 0 999)
    done
}
