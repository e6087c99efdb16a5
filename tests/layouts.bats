#!/usr/bin/env bats
# Storage layouts and filters.

load helpers

@test "every layout and chunk index agrees with h5py, in a large cache and a small one" {
    for file in oldest newest edges unwritten user_block; do
        enter "layouts/$file.h5"
        assert_matches_h5py
    done
    enter layouts/newest.h5 cache_size=1M,readers=1
    assert_matches_h5py
}

@test "what was never written is the fill value, whatever the fill time" {
    enter layouts/unwritten.h5
    cat decoy.csv >/dev/null
    assert_lines contiguous.csv -9,-9 -9,-9
    assert_lines never.csv 1 1 -9 -9
    assert_lines never_zero.csv 1 1 0 0
    enter layouts/unwritten_words.h5
    assert_lines words_None.csv none none a none none
    cmp words_gzip.csv words_None.csv
}

@test "a chunk or an element larger than the cache reads, and the chunk is decoded once" {
    enter layouts/outsized.h5 cache_size=1M
    assert_cat_gives chunk.raw "${SOURCE%/*}/outsized_chunk.raw"
    assert_equal "$(counter chunks_decoded)" 1
    assert_equal "$(wc -c <element.csv) $(tr -d '\0' <element.raw | tail -c 3)" "5000003 aab"
}

@test "a damaged chunk index is an error, not unwritten chunks" {
    enter layouts/damaged.h5
    assert_eio bad_index.csv "cannot read"
    assert_lines good.csv 1
}

@test "libhdf5's own filters agree with h5py" {
    enter filters/standard.h5
    assert_matches_h5py
}

@test "LZF, Zstandard, LZ4, Blosc and bitshuffle need no plugin" {
    HDF5_PLUGIN_PATH=$BATS_TEST_TMPDIR enter filters/extra.h5 views=raw
    assert_equal "$(echo smooth/*.raw | wc -w)" 17
    for file in {smooth,noise}/*.raw; do
        cmp "$file" "${file%/*}/plain.raw"
    done
}

@test "a failed checksum or a damaged stream gives EIO, and other chunks still read" {
    enter filters/spoiled.h5
    assert_eio checksum.csv checksum
    assert_eio checksum_gzip.raw checksum
    for file in streams/*.csv; do
        assert_eio "$file" damaged
        assert_equal "$(wc -l <"${file%.csv}@0:90.csv")" 90
    done
}

@test "a missing filter gives its id and the remedy, and its metadata still reads" {
    enter plugin/plugin.h5
    assert_eio inverted.csv "filter 444" HDF5_PLUGIN_PATH
    assert_equal "$(jq -r .attributes.units inverted.meta.json)" m
    cmp good.csv <(seq 5000)
}

@test "a plugin loads, and one that crashes or spins costs only an EIO" {
    HDF5_PLUGIN_PATH=$(fixture plugin)/plugins enter plugin/plugin.h5 reader_timeout=1,readers=1
    assert_lines inverted.csv 0 1 2
    assert_eio crashes.csv crashed
    cmp good.csv <(seq 5000)
    assert_eio spins.csv reader_timeout
    cmp also_good.csv <(seq 5000)
    # The crash is tried again on a fresh reader, and the spin is not.
    assert_equal "$(counter reader_restarts)" 3
}

@test "external storage agrees with h5py" {
    enter external/whole.h5 "allow_path=$(fixture external)/sub"
    assert_matches_h5py
    assert_equal "$(xattr large.csv h5.layout)" external
}

@test "missing or short external storage gives EIO, or the fill value if asked" {
    enter external/faulty.h5
    assert_lines moved.csv 1 2
    assert_eio absent.csv absent.bin
    assert_eio short.csv six.bin "too short"
    assert_eio directory.csv sub
    enter external/faulty.h5 missing=fill
    assert_lines absent.csv 1,2,-9,-9
    assert_lines short.csv 1,2,3,4,5,6,-9,-9
}
