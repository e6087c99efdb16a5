#!/usr/bin/env bats
# The cache at work, judged by its counters. Each array has 16 MiB in 256 chunks.

load helpers

assert_streams() { # VIEW: cat gives the right bytes
    cmp <(cat "$1") "${SOURCE%/*}/values.${1##*.}"
}

@test "a sequential read decodes each chunk once, and a second view decodes none" {
    for name in rows tiles columns virtual; do
        enter cache/cache.h5
        assert_streams $name.csv
        assert_equal "$name $(counter chunks_decoded)" "$name 256"
        hits=$(counter hits)
        assert_streams $name.raw
        cat $name.npy $name@3:9,::5.tsv >/dev/null
        assert_equal "$name $(counter chunks_decoded)" "$name 256"
        (($(counter hits) > hits))
    done
}

@test "so does a read of more than the cache holds" {
    enter cache/cache.h5 cache_size=8M
    assert_streams tiles.csv
    assert_equal "$(counter chunks_decoded)" 256
}

@test "chunks across the line are decoded about twice for each time that they fill the cache" {
    for mebibytes in 2 4 8; do
        enter cache/cache.h5 cache_size=${mebibytes}M
        assert_streams columns.csv
        assert_at_most "$(counter chunks_decoded)" $((256 * 2 * 16 / mebibytes))
    done
}

@test "unfiltered, they are read only in the parts that are needed" {
    enter cache/cache.h5 cache_size=2M
    assert_streams unfiltered_columns.csv
    assert_at_most "$(counter bytes_read)" $((2 * 16 << 20))
}

@test "measuring, or reading transposed, takes one pass in any layout" {
    enter cache/cache.h5 cache_size=2M
    assert_same_output stat -c %s columns.csv -- stat -c %s "${SOURCE%/*}/values.csv"
    assert_equal "$(counter chunks_decoded)" 256
    enter cache/cache.h5 cache_size=8M
    assert_equal "$(grep -c , <(cat columns@T.csv))" 16384
    assert_equal "$(counter chunks_decoded)" 256
}

@test "a table whose chunks together exceed the cache is read in bands, each loaded once" {
    for mebibytes in 24 12; do
        enter cache/cache.h5 cache_size=${mebibytes}M
        # Through cat, as a tool that asks for the size adds a pass to measure it.
        cmp <(sed 1d <(cat slabs/.table.csv)) "${SOURCE%/*}/slabs.csv"
        assert_at_most "$(counter chunks_decoded)" $((24 * (2 * 48 / mebibytes + 1)))
    done
}

@test "huge elements that are read in turn do not push each other out" {
    enter cache/cache.h5
    cmp blobs/{a,b}.raw
    assert_at_most "$(counter bytes_read)" $((4 * 30 << 20))
}

@test "after measuring, a seek costs a few chunks" {
    enter cache/cache.h5 cache_size=1M
    stat rows.csv
    far_bytes() { dd if="$1" bs=100 skip=40000 count=1 status=none; }
    assert_same_output far_bytes rows.csv -- far_bytes "${SOURCE%/*}/values.csv"
    decoded=$(counter chunks_decoded)
    dd if=rows.csv bs=100 skip=10000 count=1 status=none >/dev/null
    assert_at_most $(($(counter chunks_decoded) - decoded)) 32
}

@test "read-ahead stops when the consumer does" {
    enter cache/cache.h5
    head -c 3000000 gibibyte.csv >/dev/null
    sleep 0.5
    assert_at_most "$(counter chunks_decoded)" 40
}

@test "a selection reads only the chunks that it needs" {
    for case in rows@17.npy=2 tiles@0:8,0:2000.csv=2 rows@::32,5.raw=4 columns@:,0:10@T.csv=1 virtual@100.csv=16; do
        enter cache/cache.h5
        cat "${case%=*}" >/dev/null
        assert_equal "${case%=*}=$(counter chunks_decoded)" "$case"
    done
    enter pytables/pytables.h5
    assert_equal "$(wc -l <array@:,0:10@T.csv) $(counter chunks_decoded)" "10 1"
}

@test "two datasets that one program reads in turn share the cache" {
    enter crowd/crowd.h5 cache_size=32M
    cmp tiled/{0,1}.raw
    assert_at_most "$(counter chunks_decoded)" $((2 * 16 * 3))
    # Each cat stands still while cmp waits for the other.
    enter crowd/crowd.h5 cache_size=32M
    exec {second}< <(cat tiled/1.raw 3>&-)
    second_pid=$!
    assert_cat_gives tiled/0.raw "/dev/fd/$second"
    wait_for_all "$second_pid"
    assert_at_most "$(counter chunks_decoded)" $((2 * 16 * 3))
}

@test "two chunks that exceed the cache together are compared with one decode each" {
    enter crowd/crowd.h5 cache_size=32M
    cmp whole/{0,1}.raw
    assert_equal "$(counter chunks_decoded)" 2
}

@test "programs whose chunks do not fit the cache together take turns" {
    for group in whole=1 tiled=16; do
        enter crowd/crowd.h5 cache_size=32M
        pids=()
        for number in {0..5}; do
            cmp "${group%=*}/$number.raw" "${SOURCE%/*}/values.raw" &
            pids+=($!)
        done
        wait_for_all "${pids[@]}"
        assert_at_most "$(counter chunks_decoded)" $((6 * ${group#*=} * 2))
    done
}

@test "a file that is left open does not hold up the next" {
    enter crowd/crowd.h5 cache_size=32M
    exec {idle}<whole/0.raw
    head -c 1 <&"$idle" >/dev/null
    cmp whole/1.raw "${SOURCE%/*}/values.raw"
    cmp -i 0:1 - "${SOURCE%/*}/values.raw" <&"$idle"
    exec {idle}<&-
    assert_equal "$(counter chunks_decoded)" 2
}
