#!/usr/bin/env bats
# What joins and .values leave out or refuse to mix, and how they say so.

load helpers

COPIES="a.h5.bak a.h5~ a.orig b.h5.tmp d.h5.part"
REASON="named like a backup or an unfinished copy"

h5cat() {
    timeout 60 "${H5MOUNT%/*}/h5cat" "$@"
}

@test "a backup or an unfinished copy is no member of a join, and is named" {
    enter left_out/runs
    assert_lines @all/x.csv 1 2 3 4
    assert_lines @all/.table@fields=x.csv x 1 2 3 4
    assert_equal "$(xattr @all/t.csv h5.omitted | sort | xargs)" "$COPIES"
    assert_equal "$(echo @all/*.csv)" "@all/t.csv @all/x.csv"
    assert_lines a.h5.bak/x.csv 1 2
    assert_contains "$(cat .contents.csv)" a.h5.bak/x.csv
}

@test "nor has it a row in .values" {
    enter left_out/runs
    assert_lines .values.csv file,t,error a.h5,1, b.h5,2, c.h5,3,
    assert_equal "$(xattr .values.csv h5.omitted | sort | xargs)" "$COPIES"
}

@test "h5cat says in one line how many members were left out, and why" {
    cd "$(fixture left_out)"
    local said=$BATS_TEST_TMPDIR/said
    assert_equal "$(h5cat runs/@all/x 2>"$said" | xargs)" "1 2 3 4"
    assert_lines "$said" \
        "h5cat: runs/@all/x: left out 6 members: 5 $REASON, 1 without what is asked for"
    assert_equal "$(h5cat 'runs/b*/@all/x' 2>"$said" | xargs)" "3 4"
    assert_lines "$said" "h5cat: runs/b*/@all/x: left out 1 member: 1 $REASON"
    h5cat runs/.values 2>"$said"
    assert_lines "$said" "h5cat: runs/.values: left out 5 members: 5 $REASON"
    h5cat alike/@each/t 2>"$said"
    [[ ! -s $said ]]
}

@test ".values refuses a column whose units differ, and gives the others" {
    enter left_out/.
    assert_eio mixed/.values.csv "a.h5 and c.h5 differ in units of t: K against degC"
    assert_eio mixed/.values@fields=t.csv "K against degC"
    assert_eio "mixed/.values@t>0@fields=t2.csv" "K against degC"
    assert_lines mixed/.values@fields=t2.csv t2 1 2 3
    assert_lines alike/.values@fields=t.csv t 280 281 282
}
