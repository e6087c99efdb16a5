#!/usr/bin/env bats
# The project's own checks fail when they should.

load helpers

@test "thousands of answers that differ from the release take one line, which needs a reason" {
    check pinning compact
}

@test "such a line lets no other answer through" {
    check pinning pinned
}

@test "such a line fails once an answer that it pins is no longer given" {
    check pinning stale
}

@test "two commands have the same output only if both succeed and print it" {
    assert_same_output echo 1 -- seq 1
    run ! assert_same_output echo 1 -- echo 2
    run ! assert_same_output true -- true
    run ! assert_same_output echo 1 -- sh -c 'echo 1; false'
    run ! assert_same_output sh -c 'echo 1; false' -- echo 1
}

@test "the lint finds comparisons that pass when their commands fail" {
    cd "$BATS_TEST_TMPDIR"
    # They are written with braces, or it would find them here.
    # shellcheck disable=SC2016
    printf '%s\n' 'cmp <{a} <{b}' 'assert_equal "${a}" "${b}"' 'assert_equal "${a}" ""' \
        '[[ ${a} != b ]]' '[[ -z ${a} ]]' 'cmp <{a} <{seq 3}' | tr '{}' '()' >some.bats
    run -1 "$PYTHON" "$TESTS/lint/comparisons.py" some.bats
    assert_equal "$(cut -d: -f2 <<<"$output" | xargs)" "1 2 3 4 5"
}
