#!/usr/bin/env bats
# Attributes, as extended attributes and in the meta view.

load helpers

@test "attributes of every shape agree with h5py" {
    for file in attributes crowd; do
        enter "xattrs/$file.h5"
        assert_matches_h5py
    done
}

@test "a lone string is never quoted, and a 1-D array is one line" {
    enter xattrs/attributes.h5
    assert_equal "$(xattr . title)" $'a, "quoted"\ntitle'
    assert_equal "$(xattr g line) $(xattr g words) $(xattr g matrix)" $'1,2,3 "a,b",c 1,2\n3,4'
    assert_equal "$(xattr g records)" $'1,2.5\n3,4'
    assert_fails_with "No such attribute" xattr g absent
}

@test "every view has the attributes and the facts of its dataset" {
    enter xattrs/attributes.h5
    for view in .csv .raw "" .tsv .npy .meta.json; do
        assert_equal "$(getfattr -d "x$view" | tail -n +2 | xargs)" "user.h5.attr.h5.shape=mine \
user.h5.chunks=2,5,8 user.h5.filters=shuffle,deflate user.h5.layout=chunked user.h5.shape=5,25,8 \
user.h5.type=int32le user.units=m"
    done
    assert_equal "$(xattr x@0@T.csv h5.shape)" 8,25
    assert_equal "$(getfattr --only-values -n user.h5.type {plain,text,fixed,byte}.csv)" \
        'compound{a:int32le,b:float64le[3]}stringstring(5)uint8'
}

@test "a value over 64 KiB gives E2BIG, and is whole in the meta view" {
    enter xattrs/attributes.h5
    assert_equal "$(xattr large fits | wc -c)" 65536
    assert_fails_with "Argument list too long" xattr large over
    assert_equal "$(jq -j .attributes.over large/.meta.json | wc -c)" 65600
}

@test "a list over 64 KiB holds the names that fit, and the others still answer" {
    enter xattrs/crowd.h5
    assert_equal "$(getfattr . | grep -c ^user)" $((65536 / 156))
    assert_equal "$(xattr . "$(printf %0150d 599)")" 599
}

@test "the meta view describes the storage" {
    enter xattrs/attributes.h5
    assert_equal "$(jq -c . x.meta.json)" '{"shape":[5,25,8],"maxshape":[5,25,8],"type":"int32le",'\
'"layout":"chunked","chunks":[2,5,8],"filters":["shuffle","deflate"],"fill":null,"sources":[],'\
'"attributes":{"h5.shape":"mine","units":"m"}}'
    assert_equal "$(jq -c '.attributes | [.latin1, .null]' g/.meta.json)" '[{"hex":"b043"},null]'
    enter virtual/sound.h5
    assert_equal "$(jq -c '[.maxshape, .fill, .sources]' file_series.meta.json)" \
        '[[null],-9,[{"file":"part-%b.h5","dataset":"x"}]]'
}

@test "with views=meta, grep finds a word in any attribute of an archive" {
    enter xattrs/. views=meta
    assert_equal "$(grep -rlE 'quoted|o!' . | sort | xargs)" \
        "./attributes.h5/.meta.json ./attributes.h5/large/.meta.json"
}
