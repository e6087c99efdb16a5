#!/usr/bin/env bats
# Input within a limit reads. Past it, the refusal is quick, small, and says that it is a limit.

load helpers
load resources

SECONDS_CAP=30
MEMORY_CAP_MIB=200

setup() {
    mount_h5 "$(fixture limits)" cache_size=16M
}

assert_peak_memory_within() { # MIB
    local pid readers
    readers=$(reader_pids)
    for pid in "$FRONT_PID" $readers; do
        assert_at_most "$(status_kib VmHWM "$pid")" $(($1 * 1024))
    done
    # A reader that ran out of memory or time would have taken its peak with it.
    assert_equal "$(counter reader_restarts)" 0
}

assert_refused() { # FILE CAUSE
    assert_fails_with "Input/output error" timeout -s KILL $SECONDS_CAP cat "$1"
    assert_contains "$(xattr "$1" h5.error)" "$2"
    assert_peak_memory_within "$MEMORY_CAP_MIB"
}

assert_over_limit() { # NAME [DATASET]
    assert_refused "$MNT/$1.h5/${2:-over}.csv" limit
    [[ -s $MNT/$1.h5/${2:-over}.csv ]]
}

@test "rank, with the axes of an array type" {
    assert_over_limit rank
    assert_lines "$MNT/rank.h5/under.csv" 0,0
}

@test "nesting of types" {
    assert_over_limit type_depth
    assert_lines "$MNT/type_depth.h5/under.csv" "$(printf 'a.%.0s' {1..29})a" 0
}

@test "size of an element" {
    assert_over_limit element
    assert_lines "$MNT/element.h5/under.csv" '""'
    cmp "$MNT/element.h5/under.raw" <(head -c 8M /dev/zero)
}

@test "size of a number" {
    assert_over_limit number
    assert_lines "$MNT/number.h5/under.csv" 0
}

@test "size of a chunk; one larger than the cache still reads" {
    assert_over_limit chunk
    cmp "$MNT/chunk.h5/under.raw" <(head -c 32M /dev/zero | tr '\0' '\7')
}

@test "a chunk that inflates far past its stated size is an error, not an allocation" {
    assert_refused "$MNT/chunk.h5/bomb.csv" chunk
}

@test "size of an attribute; its siblings still read" {
    assert_fails_with "Input/output error" timeout $SECONDS_CAP getfattr -n user.over "$MNT/attribute.h5/x.csv"
    assert_equal "$(xattr "$MNT/attribute.h5/x.csv" under)" 5
    jq -e '.attributes | .under == 5 and (.over.error | contains("limit"))' "$MNT/attribute.h5/x.meta.json"
    # libhdf5 loads an attribute in order to tell its size.
    assert_peak_memory_within 1200
}

@test "variable-length data of one element" {
    MEMORY_CAP_MIB=2600 assert_over_limit heap
    assert_equal "$(wc -c <"$MNT/heap.h5/under.csv")" $((4 * (1048576 + 1)))
}

@test "length of a header; the raw view needs none" {
    assert_over_limit header
    assert_equal "$(head -n 1 "$MNT/header.h5/under.csv" | tr , '\n' | tail -n 1)" 'v[99999]'
    cmp "$MNT/header.h5/over.raw" <(head -c 3000000 /dev/zero)
}

@test "the most filters that HDF5 allows" {
    assert_lines "$MNT/filters.h5/under.csv" 1 2 3
}

@test "depth of virtual datasets, and one that is its own source" {
    assert_over_limit virtual_depth
    assert_refused "$MNT/virtual_depth.h5/cycle.csv" cycle
    assert_lines "$MNT/virtual_depth.h5/under.csv" 1 2 3
}

@test "mappings of virtual datasets, at all depths together" {
    assert_over_limit mappings
    assert_equal "$(uniq -c "$MNT/mappings.h5/under.csv" | xargs)" "1600 7"
}

@test "a chain of external links" {
    for link in over cycle; do
        [[ -L $MNT/link_hops.h5/$link && ! -e $MNT/link_hops.h5/$link ]]
    done
    assert_over_limit link_hops virtual
    assert_lines "$MNT/link_hops.h5/under.csv" 1 2 3
}

@test "number of elements, and of bytes" {
    assert_over_limit elements
    assert_over_limit elements over_in_bytes
    assert_equal "$(head -c 6 "$MNT/elements.h5/under.csv")" 7,7,7,
    assert_equal "$(stat -c %s "$MNT/elements.h5/under.raw")" $((1 << 60))
    assert_lines "$MNT/elements.h5/under@-1,-2:.csv" 7 7
    assert_peak_memory_within "$MEMORY_CAP_MIB"
}

@test "small files that claim endless fields, stations or names are refused" {
    enter ambiguous_names/.
    assert_eio crowded.nc/t@interpreted.csv limit
    assert_eio wide.h5/df.csv limit
    assert_eio "endless.he5/HDFEOS/SWATHS/S/Data Fields/T@interpreted.csv" limit
}
