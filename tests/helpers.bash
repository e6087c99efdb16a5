# shellcheck shell=bash
# What every bats file shares. A file that defines its own teardown must call unmount_all in it.

bats_require_minimum_version 1.5.0
# A read that fails after its last good byte must fail the test, even at the head of a pipe.
set -o pipefail

TESTS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
H5MOUNT=$(realpath -m "${H5MOUNT:-$TESTS/../build/h5mount}")
PYTHON=${PYTHON:-/usr/bin/python3}
# A front is killed after this many seconds, which also frees whatever hangs on its mount.
MOUNT_TIMEOUT=${MOUNT_TIMEOUT:-180}
export TESTS H5MOUNT PYTHON
export PYTHONPATH=$TESTS/lib PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1 LC_ALL=C

SANITIZER_LOG=${BATS_TEST_TMPDIR:-$BATS_RUN_TMPDIR}/sanitizer
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}log_path=$SANITIZER_LOG
export UBSAN_OPTIONS=${UBSAN_OPTIONS:+$UBSAN_OPTIONS:}log_path=$SANITIZER_LOG
export TSAN_OPTIONS=${TSAN_OPTIONS:+$TSAN_OPTIONS:}log_path=$SANITIZER_LOG

# Measured sizes are kept apart for each test, so that what should be cold is cold.
export H5MOUNT_ENVIRONMENTS=${H5MOUNT_ENVIRONMENTS:-${XDG_CACHE_HOME:-$HOME/.cache}/h5mount-environments}
export XDG_CACHE_HOME=${BATS_TEST_TMPDIR:-$BATS_RUN_TMPDIR}/cache

# Keyed by mount point.
declare -gA WATCHDOG_OF=() LOG_OF=()
MOUNT_COUNT=0

fail() {
    printf '%s\n' "$*" >&2
    return 1
}

assert_equal() { # ACTUAL EXPECTED
    [[ $1 == "$2" ]] || fail "expected: $2"$'\n'"     got: $1"
}

assert_contains() { # TEXT PART
    [[ $1 == *"$2"* ]] || fail "expected to find: $2"$'\n'"in: $1"
}

assert_at_most() { # ACTUAL LIMIT
    if [[ ! $1 =~ ^[0-9]+$ ]] || (($1 > $2)); then
        fail "expected at most $2, got '$1'"
    fi
}

assert_lines() { # FILE LINE...: the file is exactly these lines
    diff -a <(printf '%s\n' "${@:2}") - <"$1"
}

# shellcheck disable=SC2002 # It has to be cat that reads, because cat streams.
assert_cat_gives() { # FILE EXPECTED_FILE
    cat "$1" | cmp - "$2"
}

# Unlike a comparison of two substitutions, this does not pass when both commands fail or are silent.
assert_same_output() { # COMMAND... -- COMMAND...
    local first=() outputs=$BATS_TEST_TMPDIR/output$BASHPID
    while [[ ${1?there is no -- between the commands} != -- ]]; do
        first+=("$1")
        shift
    done
    "${first[@]}" >"$outputs.1" || fail "exited with $?: ${first[*]}" || return
    "${@:2}" >"$outputs.2" || fail "exited with $?: ${*:2}" || return
    [[ -s $outputs.1 ]] || fail "printed nothing: ${first[*]}" || return
    cmp -s "$outputs".{1,2} || fail "$(diff -a "$outputs".{1,2} | head -n 20 | cut -c -200)"
}

# Unlike `assert_equal "$(COMMAND)" ""`, this does not pass when the command fails.
assert_prints_nothing() { # COMMAND...
    local said
    said=$("$@") || fail "exited with $?: $*" || return
    assert_equal "$said" ""
}

# For a search that must find nothing. Both grep and pgrep have other statuses for their errors.
assert_finds_nothing() { # COMMAND...
    local said ended=0
    said=$("$@") || ended=$?
    ((ended == 1)) || fail "exited with $ended: $*"$'\n'"$said"
}

assert_fails_with() { # MESSAGE COMMAND...
    local said
    if said=$("${@:2}" 2>&1 >/dev/null); then
        fail "succeeded, but should have failed with '$1': ${*:2}"
    else
        assert_contains "$said" "$1"
    fi
}

assert_eio() { # FILE CAUSE...: reading gives EIO, and user.h5.error holds each CAUSE
    local part
    assert_fails_with "Input/output error" cat "$1" || return
    for part in "${@:2}"; do
        assert_contains "$(xattr "$1" h5.error)" "$part" || return
    done
}

wait_until() { # COMMAND...: polls for up to half a minute
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
        sleep "${POLL_SECONDS:-0.01}"
    done
}

# Given several jobs, the shell's own `wait` reports the status of only the last.
wait_for_all() { # PID...
    local pid failed=0
    (($# > 0)) || fail "there is no job to wait for" || return
    for pid; do
        wait "$pid" || fail "job $pid exited with $?" || failed=1
    done
    return "$failed"
}

# Runs fixtures/NAME.py, once per run, in an empty directory, and prints that directory.
# All test files share it: a test that changes anything there works on a copy.
fixture() { # NAME
    local directory=${FIXTURES:-$BATS_RUN_TMPDIR/fixtures}/$1
    [[ ! -e $directory.done ]] || { echo "$directory" && return; }
    mkdir -p "$directory"
    (
        flock 9
        [[ -e $directory.done ]] && exit
        cd "$directory" && "$PYTHON" "$TESTS/fixtures/$1.py" >&2 && touch "$directory.done"
    ) 9>"$directory.lock" && echo "$directory"
}

check() { # NAME ARGUMENT...: runs lib/NAME.py
    timeout "$MOUNT_TIMEOUT" "$PYTHON" "$TESTS/lib/$1.py" "${@:2}"
}

is_mounted() { # MOUNTPOINT, absolute. Asks the mount table, so a dead mount cannot block it.
    [[ $(</proc/self/mounts) == *" ${1// /\\040} fuse"* ]]
}

is_unmounted() {
    ! is_mounted "$1"
}

has_ended() { # PID
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

is_mounted_or_ended() { # MOUNTPOINT PID
    is_mounted "$1" || has_ended "$2"
}

# Mounts on a new directory, or on $MOUNT_AT. Sets MNT, LOG (the front's stderr) and FRONT_PID.
mount_h5() { # SOURCE [OPTIONS]
    MOUNT_COUNT=$((MOUNT_COUNT + 1))
    MNT=${MOUNT_AT:-$BATS_TEST_TMPDIR/mnt$MOUNT_COUNT}
    LOG=$BATS_TEST_TMPDIR/front$MOUNT_COUNT.log
    mkdir -p "$MNT"
    # Whether a size is kept depends on how long it took, so no mount inherits one unless told to.
    [[ ${KEEPS_INDEXES-} ]] || rm -rf "$XDG_CACHE_HOME/h5mount"
    timeout --foreground -s KILL "$MOUNT_TIMEOUT" \
        "$H5MOUNT" -f ${2:+-o "$2"} "$1" "$MNT" >"$LOG" 2>&1 3>&- &
    local watchdog=$!
    WATCHDOG_OF[$MNT]=$watchdog
    LOG_OF[$MNT]=$LOG
    wait_until is_mounted_or_ended "$MNT" "$watchdog"
    is_mounted "$MNT" || fail "cannot mount $1: $(cat "$LOG")" || return
    read -r -d ' ' FRONT_PID <"/proc/$watchdog/task/$watchdog/children"
}

# Mounts a file that a fixture made, sets SOURCE to it, and changes into the mount.
enter() { # FIXTURE/FILE [OPTIONS]
    cd "$BATS_TEST_TMPDIR" || return
    SOURCE=$(fixture "${1%%/*}")/${1#*/} || return
    mount_h5 "$SOURCE" "${2-}" || return
    cd "$MNT" || return
}

assert_matches_h5py() { # every name, dataset and attribute of SOURCE
    check compare "$SOURCE" "$MNT"
}

# Fails if there is no reader. In the list of a `for` that would go unseen, so assign it first.
reader_pids() {
    pgrep -P "$FRONT_PID"
}

# Stands in for storage that does not answer. Mount with readers=1, or a new reader may take over.
pause_readers() {
    PAUSED_FRONT=$FRONT_PID
    pkill -STOP -P "$PAUSED_FRONT"
}

resume_readers() {
    [[ -z ${PAUSED_FRONT-} ]] || pkill -CONT -P "$PAUSED_FRONT" || true
    PAUSED_FRONT=
}

# Fails unless the front then exits with STATUS: 0 by default, 137 if the test sent it SIGKILL.
unmount_h5() { # [MOUNTPOINT [STATUS]]
    local mount_point=${1:-$MNT} expected=${2:-0} ended=0
    local watchdog=${WATCHDOG_OF[$mount_point]}
    unset 'WATCHDOG_OF[$mount_point]'
    if is_mounted "$mount_point" && ! fusermount3 -uq "$mount_point"; then
        # A handle left open would keep a detached mount's front alive.
        pkill -TERM -P "$watchdog" || true
        fusermount3 -uqz "$mount_point" || true
    fi
    wait "$watchdog" || ended=$?
    ((ended == expected)) ||
        fail "the front exited with $ended: $(tail -n 40 "${LOG_OF[$mount_point]}")"
}

assert_no_sanitizer_report() {
    local report found=0
    for report in "$SANITIZER_LOG".* "$BATS_TEST_TMPDIR"/front*.log; do
        if grep -Eqs 'Sanitizer|runtime error:' "$report"; then
            head -n 80 "$report" >&2
            found=1
        fi
    done
    return "$found"
}

# Also removes mounts that the test made by itself beneath its directory.
unmount_all() {
    local mount_point failed=0
    cd /
    resume_readers
    for mount_point in "${!WATCHDOG_OF[@]}"; do
        unmount_h5 "$mount_point" || failed=1
    done
    # The table is copied first: one that shrinks while it is read skips lines.
    while read -r _ mount_point _; do
        if [[ $mount_point == "$BATS_TEST_TMPDIR"/* ]]; then
            fusermount3 -uqz "$(printf '%b' "$mount_point")" || failed=1
        fi
    done <<<"$(</proc/self/mounts)"
    assert_no_sanitizer_report || failed=1
    return "$failed"
}

teardown() {
    unmount_all
}

count_bytes() { # FILE
    wc -c <"$1"
}

xattr() { # PATH NAME: the value of user.NAME
    getfattr --absolute-names --only-values -n "user.$2" "$1"
}

counter() { # NAME: one of the counters in user.h5.stats
    xattr "$MNT" h5.stats | sed -n "s/^$1=//p" | grep .
}
