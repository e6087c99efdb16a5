#!/usr/bin/env bats
# h5run: the command behaves as if run directly, and the mount never outlasts it.
# shellcheck disable=SC2016 # $H5ROOT is for the command's own shell

load helpers
load resources

setup() {
    H5RUN=$TESTS/../mnt-scripts/h5run
    SMALL=$(fixture scripts)/small.h5
    cd "$BATS_TEST_TMPDIR" || return
    mkdir "temp dir"
    export TMPDIR="$PWD/temp dir"
}

h5run() {
    timeout -k 5 60 "$H5RUN" "$@" 3>&-
}

# A mount point cannot be removed while it is mounted.
is_cleaned_up() {
    assert_prints_nothing ls -A "$TMPDIR" 2>/dev/null
}

# Starts h5run as the leader of a process group, and waits until SCRIPT has made the file `ready`.
# It must not use touch: bash drops a SIGINT that comes just as a child ends.
start_job() { # SCRIPT
    rm -f ready
    setsid env --default-signal "$H5RUN" "$SMALL" bash -c "$1" 3>&- &
    JOB=$!
    wait_until test -e ready
}

assert_job_ends_with() { # STATUS
    local ended=0
    wait_until has_ended "$JOB"
    wait "$JOB" || ended=$?
    assert_equal "$ended" "$1"
}

@test "the command finds the file at H5ROOT, which is gone when h5run returns" {
    run -0 h5run "$SMALL" sh -c 'cat "$H5ROOT/group/x.csv"'
    assert_equal "$output" $'1,2,3\n4,5,6'
    is_cleaned_up
}

@test "arguments, directory and standard input reach the command intact" {
    run -0 h5run "$SMALL" -- printf '[%s]' 'a b' '' -o -- '$x*'
    assert_equal "$output" '[a b][][-o][--][$x*]'
    assert_equal "$(h5run "$SMALL" pwd)" "$PWD"
    h5run "$SMALL" cat < <(cat "$SMALL") | cmp - "$SMALL"
}

@test "the exit status is the command's" {
    for code in 0 1 42 255; do
        run "-$code" h5run "$SMALL" sh -c "exit $code"
    done
    run -137 h5run "$SMALL" sh -c 'kill -KILL $$'
    run -127 h5run "$SMALL" no-such-command
    run -126 h5run "$SMALL" "$SMALL"
    is_cleaned_up
}

@test "-o options reach h5mount" {
    run -0 h5run -o views=raw:npy -ocache_size=8M "$SMALL" sh -c 'ls "$H5ROOT/group"'
    assert_equal "$output" $'x.npy\nx.raw'
}

@test "without a command, SHELL runs" {
    SHELL=/bin/sh run -5 h5run "$SMALL" <<<'ls "$H5ROOT"; exit 5'
    assert_equal "$output" group
}

@test "on a terminal, that shell is interactive and has job control" {
    export H5RUN SMALL
    SHELL=/bin/sh run -6 timeout 60 script --quiet --return --command '"$H5RUN" "$SMALL"' /dev/null \
        <<<'case $- in *m*) tail -n 1 "$H5ROOT/group/x.csv"; esac; exit 6'
    assert_contains "$output" 4,5,6
    is_cleaned_up
}

@test "when the mount fails, the command is not run and the status is h5mount's" {
    echo text >plain.txt
    run -3 h5run absent.h5 touch ran
    run -4 h5run plain.txt touch ran
    run -2 h5run -o no_such_option "$SMALL" touch ran
    [[ ! -e ran ]]
    is_cleaned_up
}

@test "wrong usage gives 2" {
    run -2 h5run
    run -2 h5run -o
    run -2 h5run -x "$SMALL" true
    assert_contains "$output" usage:
}

@test "each signal reaches the command, which can still read as it handles it" {
    for signal in HUP INT QUIT TERM USR1 USR2 ALRM; do
        start_job 'trap "cat \"\$H5ROOT/group/x.csv\" >read; exit 9" '$signal'
            : >ready; for _ in {1..600}; do sleep 0.05; done'
        kill -s "$signal" "$JOB"
        assert_job_ends_with 9
        assert_lines read 1,2,3 4,5,6
        rm read
        is_cleaned_up
    done
}

@test "a signal that ends the command ends h5run, sent to it or to its group" {
    start_job ': >ready; exec sleep 60'
    kill -TERM "$JOB"
    assert_job_ends_with 143
    is_cleaned_up
    for _ in {1..10}; do # the command's end races with h5run's trap
        start_job ': >ready; exec sleep 60'
        kill -INT -- "-$JOB"
        assert_job_ends_with 130
        is_cleaned_up
    done
}

@test "SIGKILL to the whole group still unmounts" {
    start_job ': >ready; exec sleep 60'
    run ! is_cleaned_up
    kill -KILL -- "-$JOB"
    wait_until is_cleaned_up
}

@test "a process left behind in the mount does not hold it up" {
    h5run "$SMALL" sh -c 'exec <"$H5ROOT/group/x.csv" 4<&0; sleep 60 >&- 2>&- & echo $! >straggler'
    is_cleaned_up
    kill "$(<straggler)"
}

@test "runs nest, each with a mount of its own" {
    run -0 h5run "$SMALL" sh -c '"$1" "$2" sh -c "ls \"\$TMPDIR\" | wc -l"; ls "$H5ROOT"' \
        sh "$H5RUN" "$SMALL"
    assert_equal "$output" $'2\ngroup'
    is_cleaned_up
}

@test "where fusermount3 is blocked, a user's mount is made in a namespace" {
    require_root
    chmod a+rwx "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR"/{..,.} "$TMPDIR"
    cp "$SMALL" "$H5RUN" "$H5MOUNT" "$H5MOUNT-reader" .
    install -m 666 /dev/null blocked
    mknod -m 666 fuse c 10 229
    run -0 timeout -k 5 60 unshare --mount sh -c '
        mount --bind blocked "$(command -v fusermount3)" && mount --bind fuse /dev/fuse &&
        H5MOUNT=$PWD/h5mount exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"' - \
        ./h5run small.h5 sh -c 'cat "$H5ROOT/group/x.csv"' 3>&-
    assert_equal "$output" $'1,2,3\n4,5,6'
    is_cleaned_up
}
