#!/usr/bin/env bats
# Right bytes where a read passes through the page cache, or its caller cannot be seen.
# shellcheck disable=SC2016 # The commands are for sh to expand.

load ../helpers
load matrix

@test "cat to another FUSE mount copies the whole text" {
    mount_other
    enter settings/settings.h5
    timeout 60 cat w@:,3.csv >"$OTHER/o"
    cmp "$OTHER/o" "${SOURCE%/*}/column.csv"
    assert_as_on_a_copy 'cat d/x.csv y.csv >$OTHER/o && cat $OTHER/o'
}

@test "cat to another FUSE mount fails at a bad chunk, and wrote only right bytes" {
    mount_other
    enter settings/settings.h5
    assert_fails_with "Input/output error" timeout 60 sh -c 'cat torn@:,3.csv >$OTHER/o'
    cmp -n "$(stat -c %s "$OTHER/o")" "$OTHER/o" "${SOURCE%/*}/column.csv"
}

# The front then sees every caller as process 0.
enter_from_outside() { # FIXTURE/FILE [OPTIONS]
    local launcher=$BATS_TEST_TMPDIR/launcher
    printf '#!/bin/sh\nexec unshare -pf --kill-child "%s" "$@"\n' "$H5MOUNT" >"$launcher"
    chmod +x "$launcher"
    H5MOUNT=$launcher enter "$@"
    FRONT_PID=$(pgrep -P "$FRONT_PID")
}

@test "programs outside the front's PID namespace get the right size and bytes" {
    ((EUID == 0)) || skip "needs root"
    local command
    for command in 'bsdtar cf - d | tar xOf -' 'cat d/x.csv' 'stat -c %s d/x.csv'; do
        enter_from_outside programs/programs.h5
        assert_same_output run_in "$MNT" "$command" -- run_in "$PLAIN" "$command"
        cd /
        unmount_h5
    done
}

@test "one of them that is stopped and continued while it waits gets its answer" {
    ((EUID == 0)) || skip "needs root"
    enter_from_outside programs/programs.h5 readers=1
    assert_unmeasured mounting
    pause_readers
    tail -n 1 d/x.csv >"$BATS_TEST_TMPDIR/last" 3>&- &
    local waiter=$!
    wait_until grep -q 'x.csv: measuring' "$LOG"
    kill -STOP "$waiter"
    # The front looks at an interrupted wait several times a second.
    sleep 1
    kill -CONT "$waiter"
    resume_readers
    wait "$waiter"
    assert_lines "$BATS_TEST_TMPDIR/last" "$(tail -n 1 "$PLAIN/y.csv")"
    cd /
}

@test "BusyBox's cat reads a text that is bound over another file" {
    touch "$BATS_TEST_TMPDIR/f"
    for _ in {1..10}; do
        enter_unmeasured
        timeout 60 unshare -rm sh -c 'mount --bind d/x.csv "$1" && busybox cat "$1"' - \
            "$BATS_TEST_TMPDIR/f" | cmp - "$PLAIN/y.csv"
    done
}

@test "programs that reopen a streamer's descriptor read the whole text" {
    local command
    for command in 'busybox cat' '$UUTILS/cat' 'tail -n 1' 'stat -L -c %s'; do
        assert_as_on_a_copy "mawk 'NR == 1 {exit system(\"$command /proc/\$PPID/fd/3\")}' d/x.csv 3>&-"
    done
}

write_timed() { # FILE VALUE
    "$PYTHON" - "$@" <<'SCRIPT'
import sys, h5py
with h5py.File(sys.argv[1], "a") as file:
    file.require_dataset("x", (3,), "i4", track_times=True)[:] = int(sys.argv[2])
SCRIPT
}

@test "rsync sees that a dataset with a time of its own was overwritten" {
    cd "$BATS_TEST_TMPDIR"
    write_timed timed.h5 1
    touch -d '1 hour ago' timed.h5
    mount_h5 timed.h5
    rsync -a "$MNT/x.csv" copy.csv
    assert_lines copy.csv 1 1 1
    unmount_h5
    write_timed timed.h5 2
    mount_h5 timed.h5
    rsync -a "$MNT/x.csv" copy.csv
    assert_lines copy.csv 2 2 2
}
