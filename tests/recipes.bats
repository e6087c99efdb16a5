#!/usr/bin/env bats
# The commands in the README and docs/recipes.md give the output that is shown with them.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    "$PYTHON" "$TESTS/../demo/make_sample.py" sample.h5
}

assert_transcript_holds() { # PAGE LEAST_COMMANDS
    local shown command
    # shellcheck disable=SC2016 # a Markdown fence
    shown=$(sed -n '/^```console$/,/^```$/{/^```/!p}' "$TESTS/../$1")
    (($(grep -c '^\$ ' <<<"$shown") >= $2))
    diff <(echo "$shown") <(sed -n 's/^\$ //p' <<<"$shown" | while IFS= read -r command; do
        echo "\$ $command"
        PATH=${H5MOUNT%/*}:${PYTHON%/*}:$PATH timeout 60 bash -c "$command" </dev/null 2>&1 3>&- | awk NF
    done)
}

@test "the README's first screen" {
    assert_transcript_holds README.md 5
}

@test "every recipe" {
    mount_h5 sample.h5
    cd "$MNT"
    assert_transcript_holds docs/recipes.md 12
}
