#!/usr/bin/env bats
# The laws of steps, and seeded random chains of steps against the reference in laws/.

load helpers

laws() { # PROGRAM ARGUMENT...
    TMPDIR=$BATS_TEST_TMPDIR timeout "$MOUNT_TIMEOUT" "$PYTHON" "$TESTS/laws/$1.py" "${@:2}"
}

@test "random chains of every step give what the reference does, also in any H5MOUNT_UNHURRIED" {
    laws run --count 1440
}

@test "rare chains give what the reference does" {
    laws rare
}

@test "a step's result depends only on what precedes it" {
    laws properties 1
}

@test "storage never changes a result" {
    laws properties 2
}

@test "a choice by value only marks what is present" {
    laws properties 3
}

@test "a column of a group's table is its dataset" {
    laws properties 4
}

@test "@each gives what each member gives" {
    laws properties 5
}

@test "members are matched by label, never by position" {
    laws properties 6
}

@test "a join of one is its member, and a choice on a join is that on its members" {
    laws properties 7
}

@test "csv, tsv, txt, npy and h5cat hold the same" {
    laws properties 8
}
