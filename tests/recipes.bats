#!/usr/bin/env bats
# The commands in the documentation give the output that is shown with them.

load helpers

assert_transcript_holds() { # PAGE LEAST_COMMANDS
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$(fixture manual)" examples
    cp -r examples/* .
    PATH=${H5MOUNT%/*}:$TESTS/../mnt-scripts:${PYTHON%/*}:$PATH LC_ALL=C.UTF-8 \
        GIT_CONFIG_GLOBAL=/dev/null check transcript "$TESTS/../$1" "$2" 3>&-
}

@test "the README's first screen" {
    assert_transcript_holds README.md 6
}

@test "every recipe" {
    assert_transcript_holds docs/recipes.md 35
}

@test "the examples in h5mount(7)" {
    assert_transcript_holds man/h5mount.7 34
}

@test "the examples in h5mount-steps(7)" {
    assert_transcript_holds man/h5mount-steps.7 11
}

@test "each question that opens h5mount-steps(7) has an answer" {
    local -A homes=([counts]=sample.h5/detector [tas]=climate.nc [sst]=ocean.nc [df]=visits.h5
        [X]=cells.h5ad)
    local names name subject
    mapfile -t names < <(sed -n 's/\\-/-/g; s/.*?\t//p' "$TESTS/../man/h5mount-steps.7")
    [ "${#names[@]}" -ge 15 ]
    cd "$(fixture manual)"
    for name in "${names[@]}"; do
        subject=${name%%@*}
        run -0 "${H5MOUNT%/*}/h5cat" "${homes[${subject:-join}]:-monthly}/$name"
        [ "${#lines[@]}" -ge 2 ]
    done
}

@test "the examples in h5mount-conventions(7)" {
    assert_transcript_holds man/h5mount-conventions.7 20
}

@test "the examples in h5cat(1)" {
    assert_transcript_holds man/h5cat.1 4
}
