#!/usr/bin/env bats
# Sources on storage that is slow or has stalled. A stall lasts until the test ends it, so whatever
# ends before that has not waited for the storage.
# shellcheck disable=SC2030,SC2031 # each test has its own WAITING

load helpers
load store

setup() {
    FIXTURE=$(fixture store)
    mount_store "$FIXTURE/files"
    mount_h5 "$STORE" readers=2
}

is_waiting_on_mount() { # PID
    [[ $(<"/proc/$1/wchan") == *@(request_wait|fuse|folio_wait|wait_on_page)* ]]
}

start_waiting() { # COMMAND...: sets WAITING
    env --default-signal=INT "$@" >/dev/null 2>&1 3>&- &
    WAITING=$!
    wait_until is_waiting_on_mount "$WAITING"
}

assert_ends_on() { # SIGNAL FILE COMMAND...: while FILE has stalled
    start_waiting "${@:3}"
    wait_until has_stalled "$2"
    kill "-$1" "$WAITING"
    wait_until has_ended "$WAITING"
}

assert_all_reads_right() {
    end_stalls
    cmp "$MNT/chunked.h5/x.raw" "$FIXTURE/values.raw"
    cmp "$MNT/contiguous.h5/x.raw" "$FIXTURE/values.raw"
}

# Makes the kernel forget what it has read of a file, so that the next read goes to the store.
stall_reads() { # NAME
    dd if="$STORE/$1" iflag=nocache count=0 status=none
    stall "$1"
}

holds_no_file_on_store() {
    assert_prints_nothing find "/proc/$FRONT_PID/fd" -ignore_readdir_race -lname "$STORE/*" 2>/dev/null
}

@test "reading a dataset opens its file once, and reads each byte once" {
    for name in contiguous.h5 chunked.h5; do
        # shellcheck disable=SC2002 # cat is a streamer
        cat "$MNT/$name/x.raw" | cmp - "$FIXTURE/values.raw"
        assert_equal "$(store_count open $name)" 1
        size=$(stat -c %s "$FIXTURE/files/$name")
        assert_at_most "$(store_bytes $name)" "$size"
    done
    wait_until holds_no_file_on_store
}

@test "a signal ends a lookup and a listing whose open of the source has stalled" {
    stall chunked.h5
    assert_ends_on KILL chunked.h5 stat "$MNT/chunked.h5"
    assert_ends_on TERM chunked.h5 ls -l "$MNT"
    assert_all_reads_right
}

@test "a signal ends stat, open and getxattr while a reader has stalled" {
    ls "$MNT/chunked.h5"
    stall_reads chunked.h5
    assert_ends_on KILL chunked.h5 stat "$MNT/chunked.h5/x.csv"
    assert_ends_on TERM chunked.h5 dd "if=$MNT/chunked.h5/x.csv"
    assert_ends_on HUP chunked.h5 getfattr -d "$MNT/chunked.h5/x.raw"
    assert_all_reads_right
}

@test "a signal ends a stalled read, past the page cache or through it, even if Ctrl-C is handled" {
    ls "$MNT/contiguous.h5"
    file=$MNT/contiguous.h5/x.raw
    exec {handle}<"$file"
    stall_reads contiguous.h5
    assert_ends_on KILL contiguous.h5 cat "$file"
    assert_ends_on TERM contiguous.h5 md5sum "$file"
    assert_ends_on INT contiguous.h5 "$PYTHON" -Sc "import os; os.pread($handle, 9, 5000000)"
    exec {handle}<&-
    assert_all_reads_right
}

@test "a signal that is handled leaves a stalled read waiting, and it then gives the right bytes" {
    ls "$MNT/contiguous.h5"
    stall_reads contiguous.h5
    start_waiting dd "if=$MNT/contiguous.h5/x.raw" "of=$BATS_TEST_TMPDIR/copy" bs=1M
    wait_until has_stalled contiguous.h5
    survivor=$WAITING
    kill -USR1 "$survivor"
    assert_ends_on KILL contiguous.h5 cat "$MNT/contiguous.h5/x.raw"
    end_stalls
    wait "$survivor"
    cmp "$BATS_TEST_TMPDIR/copy" "$FIXTURE/values.raw"
}

@test "a lookup that has stalled does not block another in its directory" {
    stall chunked.h5
    start_waiting stat "$MNT/chunked.h5"
    wait_until has_stalled chunked.h5
    cmp "$MNT/neighbour.h5/x.csv" <(seq 5000) 3>&- &
    wait_until has_ended $!
    wait $!
}

@test "a file that has stalled every reader does not block its neighbour" {
    ls "$MNT/chunked.h5"
    stall_reads chunked.h5
    for number in {0..7}; do
        start_waiting cat "$MNT/chunked.h5/part$number.raw"
    done
    wait_until has_stalled chunked.h5
    cmp "$MNT/neighbour.h5/x.csv" <(seq 5000) 3>&- &
    wait_until has_ended $!
    wait $!
    assert_at_most "$(reader_pids | wc -l)" 4
    assert_all_reads_right
}

@test "debug logs each request with its result" {
    mount_h5 "$FIXTURE/files/neighbour.h5" debug
    cmp "$MNT/x.csv" <(seq 5000)
    assert_fails_with "No such attribute" xattr "$MNT/x.csv" absent
    node=$(sed -n 's/.* lookup node=1 .* x.csv -> \(.*\): done after .*/\1/p' "$LOG" | tail -n 1)
    grep " read node=$node .* bytes at 0: done" "$LOG"
    grep " getxattr node=$node .* user.absent: No data available" "$LOG"
}

@test "if the storage fails while stat measures, it gets an error and not a made-up size" {
    mount_h5 "$STORE"
    head -c 1 "$MNT/contiguous.h5/x.csv"
    dd if="$STORE/contiguous.h5" iflag=nocache count=0 status=none
    touch "$STORE_CONTROL/fail-read/contiguous.h5"
    assert_fails_with "Input/output error" stat "$MNT/contiguous.h5/x.csv"
    rm "$STORE_CONTROL/fail-read/contiguous.h5"
    assert_same_output stat -c %s "$MNT/contiguous.h5/x.csv" -- count_bytes "$MNT/contiguous.h5/x.csv"
}

@test "a file that cannot be examined has a row in the catalogue, until it can" {
    touch "$STORE_CONTROL/fail-stat/chunked.h5"
    wait_until grep -q '^chunked.h5,file,.*Input/output error' "$MNT/.contents.csv"
    rm "$STORE_CONTROL/fail-stat/chunked.h5"
    wait_until grep -q '^chunked.h5/x.csv,dataset' "$MNT/.contents.csv"
}
