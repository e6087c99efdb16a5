#!/usr/bin/env bats
# The cat and head of GNU's current coreutils and of uutils. Both cats splice where they can.

load ../helpers
load matrix

setup_file() {
    GNU=$("$TESTS/conda-env" coreutils)/bin
    # Ubuntu ships uutils as one program that has a hard link for each name.
    LINKED=$BATS_FILE_TMPDIR/lib/cargo/bin/coreutils
    mkdir -p "$LINKED"
    cp -L /usr/lib/cargo/bin/coreutils/cat "$LINKED/cat"
    ln "$LINKED/cat" "$LINKED/head"
    export GNU LINKED
}

@test "they start at once" {
    local program
    for program in {"$GNU","$UUTILS","$LINKED"}/{cat,head}; do
        echo "trying: $program"
        enter busy/busy.h5
        assert_equal "$(timeout 20 "$program" endless0.csv | head -n 1)" 0
        assert_equal "$(xattr endless0.csv h5.size_exact)" 0
    done
}

# shellcheck disable=SC2016 # The commands are for sh to expand.
@test "they give the right bytes to a pipe, a file and a file on another FUSE mount" {
    local program
    mount_other
    for program in {"$GNU","$UUTILS","$LINKED"}/{cat,'head -n 99999'}; do
        assert_as_on_a_copy "$program d/x.csv" "$program"' d/x.csv >$T/o && cat $T/o' \
            "$program"' d/x.csv >$OTHER/o && cat $OTHER/o'
    done
}

@test "so they do for two files, beside a loop of ls -l, and where they need the end" {
    assert_so_beside_listings {"$GNU","$UUTILS"}/'cat d/x.csv y.csv d/x.csv'
    assert_as_on_a_copy {"$GNU","$UUTILS","$LINKED"}/{'head -c -7','head -n -1',cat' <'}' d/x.csv'
    assert_as_on_a_copy {"$GNU","$UUTILS"}/{'tail -n 2','wc -c','wc -l','stat -c %s'}' d/x.csv'
}

@test "a bad chunk is an error to GNU's cat, not the end" {
    local target
    mount_other
    for target in '| cat >/dev/null' ">$BATS_TEST_TMPDIR/o" ">$OTHER/o"; do
        echo "trying: $target"
        enter settings/settings.h5
        assert_fails_with "Input/output error" \
            timeout 60 bash -o pipefail -c "$GNU/cat torn@:,3.csv $target"
    done
}

# Version 0.0.17 takes a failed read of any file for its end, so its status says nothing.
@test "the cat of uutils writes only right bytes before a bad chunk, and the mount names the cause" {
    local copy=$BATS_TEST_TMPDIR/o
    enter settings/settings.h5
    timeout 60 "$UUTILS/cat" torn@:,3.csv >"$copy" || true
    [[ -s $copy ]]
    cmp -n "$(stat -c %s "$copy")" "$copy" "${SOURCE%/*}/column.csv"
    assert_contains "$(xattr torn@:,3.csv h5.error)" chunk
}

@test "with options it meets a bad chunk as it opens the file" {
    enter settings/settings.h5
    assert_fails_with "torn@:,3.csv" timeout 60 "$UUTILS/cat" -n torn@:,3.csv
}
