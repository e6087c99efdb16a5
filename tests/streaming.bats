#!/usr/bin/env bats
# Reading without measuring, keeping what was measured, and opening no more than is needed.

load helpers
load store

@test "grep and awk start without measuring, and a whole pass gives every byte" {
    enter large/large.h5 cache_size=8M
    assert_equal "$(grep -m1 -c . matrix.csv) $(mawk '{print NR; exit}' matrix.csv)" "1 1"
    assert_equal "$(xattr matrix.csv h5.size_exact)" 0
    mawk 1 matrix.csv | cmp - "${SOURCE%/*}/matrix.csv"
    assert_equal "$(xattr matrix.csv h5.size_exact)" 1
}

@test "a text of nothing but separators still streams to its end" {
    enter large/large.h5
    assert_equal "$(wc -l words.tsv)" "20000000 words.tsv"
}

@test "a streamer meets a bad chunk as an error, not as the end" {
    enter costly_reads/costly_reads.h5
    assert_equal "$(sed 2q torn.csv | xargs)" "0 1"
    assert_fails_with "Input/output error" grep -c x torn.csv
    assert_fails_with "Input/output error" md5sum torn.csv
}

@test "another program that reaches a streamer's open file sees its true size" {
    enter large/large.h5
    # shellcheck disable=SC2016
    run mawk 'NR == 1 { system("stat -L -c %s /proc/$PPID/fd/* 2>/dev/null | sort -n | tail -n 1; " \
        "tail -n 1 $(find /proc/$PPID/fd -lname \"*table.csv*\")") } END { print NR }' d/table.csv
    assert_equal "${lines[0]}" "$(stat -c %s "${SOURCE%/*}/table.csv")"
    assert_equal "${lines[1]} ${lines[2]}" "$(tail -n 1 "${SOURCE%/*}/table.csv") 36001"
}

@test "streamers= and listers= replace a list or add to it, and copiers= overrules both" {
    enter large/large.h5 listers=stat
    assert_equal "$(stat -c %A matrix.csv)" -r--r--r-T
    assert_contains "$(ls -l matrix.csv)" -r--r--r--
    enter large/large.h5 copiers=+ls
    assert_contains "$(ls -l matrix.csv)" -r--r--r--
    enter large/large.h5 streamers=cat
    grep -m1 . matrix.csv
    assert_equal "$(xattr matrix.csv h5.size_exact)" 1
    enter large/large.h5 streamers=+dd,index_dir=none
    grep -m1 . matrix.csv
    dd if=matrix.csv count=1 status=none
    assert_equal "$(xattr matrix.csv h5.size_exact)" 0
}

@test "a listing on slow storage stops measuring, and opens no file to list a directory" {
    mount_store "$(fixture slow)" 10 2000000
    mount_h5 "$STORE" 'match=*.h5'
    assert_equal "$(find "$MNT" -maxdepth 0 -exec ls -f {} + | wc -l) $(store_count open twenty.h5)" "4 0"
    ls -l "$MNT" "$MNT/twenty.h5"
    assert_equal "$(store_count open other.nc)" 0
    assert_at_most "$(store_bytes twenty.h5)" 16000000
    cmp "$MNT/other.nc" "$STORE/other.nc"
}

# Holds the readers back until the measure has taken over a second, which makes it worth keeping.
measure_slowly() { # FILE
    ls "$1" >/dev/null
    pause_readers
    stat "$1" >/dev/null &
    sleep 1.2
    resume_readers
    wait $!
}

assert_is_measured() { # 0|1 [OPTIONS]: in a new mount of $COPY, which then gives the right bytes
    mount_h5 "$COPY" "${2-}"
    assert_equal "$(xattr "$MNT/d/table.csv" h5.size_exact)" "$1"
    [[ ${2-} == *noheader* ]] || cmp "$MNT/d/table.csv" "$(fixture large)/table.csv"
    unmount_h5
}

keep_an_index() { # [OPTIONS]
    export KEEPS_INDEXES=1
    COPY=$BATS_TEST_TMPDIR/large.h5
    [[ -e $COPY ]] || cp "$(fixture large)/large.h5" "$COPY"
    mount_h5 "$COPY" "readers=1,${1-}"
    measure_slowly "$MNT/d/table.csv"
    cmp "$MNT/d/table.csv" "$(fixture large)/table.csv"
    unmount_h5
}

@test "a slow measure is kept, privately, for the same text of the same file" {
    keep_an_index
    assert_equal "$(stat -c %a "$XDG_CACHE_HOME"/h5mount{,/*.index} | xargs)" "700 600"
    assert_is_measured 1
    assert_is_measured 0 index_dir=none
    assert_is_measured 0 noheader
    chmod g+w "$COPY"
    assert_is_measured 0
}

@test "an index that is damaged, of another version or open to others is ignored" {
    keep_an_index
    local index=("$XDG_CACHE_HOME"/h5mount/*.index) offset
    cp "${index[0]}" "$BATS_TEST_TMPDIR/sound"
    for offset in 0 8 32 57 $(($(stat -c %s "${index[0]}") - 1)); do
        cp "$BATS_TEST_TMPDIR/sound" "${index[0]}"
        dd if="${index[0]}" bs=1 skip="$offset" count=1 status=none | tr '\0-\377' '\1-\377\0' |
            dd of="${index[0]}" bs=1 seek="$offset" conv=notrunc status=none
        assert_is_measured 0
    done
    head -c -8 "$BATS_TEST_TMPDIR/sound" >"${index[0]}"
    assert_is_measured 0
    install -m 666 "$BATS_TEST_TMPDIR/sound" "${index[0]}"
    assert_is_measured 0
}

@test "an index that cannot be written, or that two mounts write, changes nothing" {
    keep_an_index index_dir=/proc/none
    local jobs=()
    for _ in 1 2; do
        mount_h5 "$COPY" readers=1
        measure_slowly "$MNT/d/table.csv" &
        jobs+=($!)
    done
    wait_for_all "${jobs[@]}"
    assert_is_measured 1
}

@test "the txt view has the cells of the CSV in fixed columns, for every type" {
    for name in integers floats strings labels compounds shapes; do
        enter "types_and_shapes/$name.h5"
        check aligned "$MNT"
    done
}

@test "the txt view needs no measuring, and quotes what would break its columns" {
    enter large/large.h5
    last_cells() { tail -n 1 "$1" | tr , ' ' | xargs -r; }
    assert_same_output last_cells matrix.txt -- last_cells "${SOURCE%/*}/matrix.csv"
    assert_at_most "$(counter chunks_decoded)" 40
    assert_equal "$(head -n 3 d/table@fields=id,note.txt | tr -s ' ')" \
        "$(printf ' %s\n' 'id note' '0 ""' '1 "row 1 "')"
    [[ ! -e names.txt && -e d/.table.txt ]]
}

@test "a handle from before a node was forgotten is stale" {
    ((EUID == 0)) || skip "needs root"
    enter costly_reads/costly_reads.h5
    check handles "$MNT"
}
