#!/usr/bin/env bats
# Which columns a table has, and how a name chooses them.

load helpers

@test "a field with a slash is chosen by an escape, and so is one whose name holds an escape" {
    enter labelled_views/labelled_views.h5
    assert_lines speeds@fields=km%2Fh.csv km/h 1
    assert_equal "$(od -An -td4 speeds@fields=km%2Fh.raw | xargs)" 1
    assert_lines speeds@fields=a%2Fb.csv a/b 2
    assert_lines speeds@fields=a%252Fb.csv a%2Fb 3
}

@test "a member that lacks one of the columns named keeps its rows" {
    enter ambiguous_names/.
    assert_lines gaps/@all/.table@fields=x,y.csv x,y 1,10 2,
    assert_eio misfit/@all/.table@fields=x,y.csv b.h5 "differ in length"
}

@test "a table leaves out a ragged column, and says what it leaves out" {
    enter external_files/traps.h5
    assert_lines units/.table.csv id,row_index 10,0 11,1 12,2
    assert_equal "$(xattr units/.table.csv h5.omitted | xargs)" "short spikes spikes_index"
    [[ ! -e units/.table@fields=id,spikes.csv ]]
}
