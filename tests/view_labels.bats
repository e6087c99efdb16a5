#!/usr/bin/env bats
# Names, labels and dates, as each view shows them.

load helpers

@test "hard links each show their own name" {
    enter labelled_views/labelled_views.h5
    for name in first second; do
        assert_lines $name@header.csv $name 1 2
        assert_contains "$(tail -n 1 $name@stats.csv)" $name,2
        grep -q $name $name.svg
        grep -aq $name $name.parquet
    done
    [[ first.csv -ef second.csv && ! first.svg -ef second.svg ]]
    enter labelled_views/labelled_views.h5 header
    assert_equal "$(cat first.csv second.csv | xargs)" "first 1 2 second 1 2"
}

@test "txt has room for the quotes of a repeated label" {
    enter labelled_views/labelled_views.h5 interpret
    assert_lines counts@fields=t.txt '       t' '"T cell"' '"T cell"' '       B' '       B'
}

@test "a coordinate has no raw view, and keeps its column when the values are decoded" {
    enter labelled_views/labelled_views.h5 interpret
    [[ -e counts@fields=y.csv && ! -e counts@fields=y.raw ]]
    enter labelled_views/labelled_views.h5
    [[ -e packed@long@fields=index0.csv && ! -e packed@long@fields=index0.raw ]]
    assert_lines packed@1:@long@decoded.csv index0,index1,value 1,0,1.5 1,1,2
}

npy_item() { # FILE
    "$PYTHON" -c 'import numpy, sys; print(numpy.load(sys.argv[1])[0].astype(sys.argv[2]))' "$@"
}

@test "npy rounds no integer, and gives a Julian date the name that the CSV gives it" {
    enter labelled_views/labelled_views.h5 interpret
    assert_equal "$(npy_item large@decoded@:1.npy i8)" 9007199254740992
    assert_eio large@decoded.npy "does not fit a float64" "use @stored"
    assert_lines julian_time.csv julian,julian_time 7,1500-01-01T00:00:00
    assert_equal "$(npy_item julian_time.npy 'M8[D]')" 1500-01-01
}

@test "names that become alike as UTF-8 stay apart in Parquet" {
    enter ambiguous_names/.
    grep -aF $'a\xef\xbf\xbd~1' plain.h5/latin.parquet >/dev/null
}
