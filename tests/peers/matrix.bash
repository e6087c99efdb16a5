# shellcheck shell=bash
# Runs real programs on a text that nobody has measured, and on a plain copy of it.

setup() {
    PLAIN=$(fixture programs)/plain
    UUTILS=/usr/lib/cargo/bin/coreutils
    SIZE=$(stat -c %s "$PLAIN/y.csv")
    export PLAIN UUTILS SIZE
}

# The mount holds d/x.csv and y.csv, which are too costly to measure within the allowance.
enter_unmeasured() { # [OPTIONS]
    enter programs/programs.h5 "index_dir=none${1:+,$1}"
}

# getfattr would stat the file first, and so measure it wherever it is not a lister.
assert_unmeasured() { # WHAT_RAN
    "$PYTHON" -c 'import os, sys; sys.exit(os.getxattr(sys.argv[1], "user.h5.size_exact") != b"0")' \
        "$MNT/d/x.csv" || fail "it is measured after $1"
}

run_in() { # DIRECTORY COMMAND: $T is an empty directory
    T=$(mktemp -d -p "$BATS_TEST_TMPDIR") timeout 120 sh -c "cd '$1' || exit; $2"
    echo "status $?"
}

assert_as_on_a_copy() { # COMMAND...: each on a fresh mount, with $OPTIONS
    local command
    for command; do
        echo "trying: $command"
        enter_unmeasured "${OPTIONS-}"
        cd /
        run_in "$PLAIN" "$command" >"$BATS_TEST_TMPDIR/expected"
        assert_equal "$(tail -c 9 "$BATS_TEST_TMPDIR/expected")" "status 0"
        (($(wc -c <"$BATS_TEST_TMPDIR/expected") > 9))
        run_in "$MNT" "$command" | cmp - "$BATS_TEST_TMPDIR/expected"
        unmount_h5
    done
}

assert_so_after_a_listing() { # COMMAND...
    assert_as_on_a_copy "${@/#/ls -l d >/dev/null; }"
}

# The command starts once the loop has listed, and the loop ends however the command does.
assert_so_beside_listings() { # COMMAND...
    local command
    for command; do
        assert_as_on_a_copy "(until [ -e \$T/end ]; do ls -l d >/dev/null; : >\$T/begun; done) &
            until [ -e \$T/begun ]; do sleep 0.01; done
            ($command); status=\$?; : >\$T/end; wait; exit \$status"
    done
}

# Sets OTHER to a directory that can be written, on a FUSE mount that is not ours.
mount_other() {
    OTHER=$BATS_TEST_TMPDIR/other
    export OTHER
    mkdir "$OTHER" "$OTHER.behind"
    timeout "$MOUNT_TIMEOUT" bindfs -f --no-allow-other "$OTHER.behind" "$OTHER" 3>&- &
    wait_until is_mounted "$OTHER"
}
