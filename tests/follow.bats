#!/usr/bin/env bats
# h5cat -f gives each row of a growing dataset once, or an error.

load helpers

H5CAT=${H5MOUNT%/*}/h5cat

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    coproc "$PYTHON" "$TESTS/lib/row_writer.py" live.h5 3>&-
    WRITER=$! INPUT=${COPROC[1]} OUTPUT=${COPROC[0]} FOLLOWERS=()
    read -r -u "$OUTPUT"
}

teardown() {
    kill "$WRITER" "${FOLLOWERS[@]}" 2>/dev/null || true
    unmount_all
}

add() { # DATASET VALUE
    echo "$@" >&"$INPUT"
    read -r -u "$OUTPUT"
}

follow() { # PATH OUTPUT
    timeout 60 "$H5CAT" -f "$1" >"$2" 2>"$2.error" 3>&- {INPUT}>&- &
    FOLLOWERS+=($!)
}

has_lines() { # FILE COUNT
    (($(wc -l <"$1") >= $2))
}

assert_comes_to() { # FILE LINE...
    wait_until has_lines "$1" $(($# - 1))
    assert_lines "$@"
}

assert_ends_with() { # OUTPUT CAUSE: of the last follower
    local ended=0
    wait "${FOLLOWERS[-1]}" || ended=$?
    assert_equal "$ended" 1
    assert_contains "$(cat "$1.error")" "$2"
}

@test "it gives the header once, and then each new row" {
    follow live.h5/rows out
    for number in 1 2 3; do
        wait_until has_lines out "$number"
        add rows "$number"
    done
    assert_comes_to out n 1 2 3
}

@test "it follows steps that leave earlier rows as they are" {
    add across 4
    follow live.h5/grid@1:,-1 column
    follow live.h5/grid@::2,::-1 strided
    follow live.h5/across@T turned
    assert_comes_to column 0
    assert_comes_to strided 0,0,0
    assert_comes_to turned 4,4,4
    add grid 5
    add across 6
    assert_comes_to column 0 5
    assert_comes_to strided 0,0,0 5,5,5
    assert_comes_to turned 4,4,4 6,6,6
}

@test "it refuses steps whose earlier rows would change" {
    add across 4
    add g/a 1
    add g/b 2
    for name in grid@{::-1,-1:,-9:,-1,T,stats,1:@::-1,T@:,::-1@T,long@::-1} across{,@T@-2:} \
        free@:,-1 g/.table@{::-1,fields=a@-1:}; do
        run -1 timeout 60 "$H5CAT" -f "live.h5/$name"
        assert_contains "$output" "would change as the data grows"
        assert_equal "${#lines[@]}" 1
    done
}

@test "it ends when the rows get longer" {
    follow live.h5/free out
    assert_comes_to out 0 0
    add free 1
    assert_ends_with out "columns have changed"
}

@test "it follows a table, whose row waits for every column" {
    add g/a 1
    follow live.h5/g/.table all
    follow live.h5/g/.table@fields=b,a.tsv named
    assert_comes_to all a,b
    assert_comes_to named $'b\ta'
    add g/a 3
    add g/b 2
    assert_comes_to all a,b 1,2
    add g/b 4
    assert_comes_to all a,b 1,2 3,4
    assert_comes_to named $'b\ta' $'2\t1' $'4\t3'
}

write_other() { # FILE
    "$PYTHON" -c 'import sys, h5py
h5py.File(sys.argv[1], "w")["grid"] = [[7, 7, 7]] * 5' "$1"
}

@test "it ends when another file takes the name, also behind a link" {
    write_other other.h5
    "$PYTHON" -c 'import h5py
h5py.File("linking.h5", "w")["grid"] = h5py.ExternalLink("live.h5", "grid")'
    follow linking.h5/grid linked
    follow live.h5/grid out
    assert_comes_to linked 0,0,0 0,0,0
    assert_comes_to out 0,0,0 0,0,0
    mv other.h5 live.h5
    assert_ends_with out "live.h5 was replaced"
    unset 'FOLLOWERS[-1]'
    assert_ends_with linked "live.h5 was replaced"
    assert_lines out 0,0,0 0,0,0
    assert_lines linked 0,0,0 0,0,0
}

@test "it gives the last rows of a writer that ends, and ends when the file is then overwritten" {
    write_other other.h5
    follow live.h5/grid out
    assert_comes_to out 0,0,0 0,0,0
    add grid 1
    exec {INPUT}>&-
    wait "$WRITER"
    assert_comes_to out 0,0,0 0,0,0 1,1,1
    cp other.h5 live.h5
    assert_ends_with out "replaced or rewritten"
    assert_lines out 0,0,0 0,0,0 1,1,1
}
