#!/usr/bin/env bats
# However the front ends, its readers end with it.
# shellcheck disable=SC2030,SC2031 # each test has its own READERS

load helpers

setup() {
    mount_h5 "$(fixture damaged)/good/large.h5" readers=2
    cat "$MNT/packed.csv" "$MNT/words.csv" >/dev/null
    READERS=$(reader_pids)
}

assert_readers_end() {
    local reader
    for reader in $READERS; do
        wait_until has_ended "$reader"
    done
}

assert_stops_cleanly_on() { # SIGNAL
    kill "-$1" "$FRONT_PID"
    wait_until has_ended "$FRONT_PID"
    is_unmounted "$MNT"
    unmount_h5
    assert_readers_end
}

is_waiting_on_mount() { # PID
    [[ $(<"/proc/$1/wchan") == *@(request_wait|fuse|folio_wait|wait_on_page)* ]]
}

@test "SIGTERM unmounts, and the front exits with 0" {
    assert_stops_cleanly_on TERM
}

@test "SIGHUP does the same" {
    assert_stops_cleanly_on HUP
}

@test "SIGTERM unmounts while a file is open, whose reads then fail" {
    exec {handle}<"$MNT/packed.raw"
    assert_stops_cleanly_on TERM
    run ! cat <&$handle
    exec {handle}<&-
}

@test "SIGTERM unmounts while a request waits for a reader that never answers" {
    unmount_h5
    mount_h5 "$(fixture damaged)/good/large.h5" readers=1
    ls "$MNT"
    READERS=$(reader_pids)
    kill -STOP "$READERS"
    cat "$MNT/words.csv" >/dev/null 2>&1 3>&- &
    waiting=$!
    wait_until is_waiting_on_mount $waiting
    assert_stops_cleanly_on TERM
    if wait $waiting; then
        fail "cat reported success"
    fi
}

@test "no reader outlives an unmount" {
    unmount_h5
    assert_readers_end
}

@test "no reader outlives SIGKILL, not even a stopped one, and -u clears the dead mount" {
    kill -STOP "${READERS%%$'\n'*}"
    kill -KILL "$FRONT_PID"
    assert_readers_end
    "$H5MOUNT" -u "$MNT"
    is_unmounted "$MNT"
    unmount_h5 "$MNT" 137
}
