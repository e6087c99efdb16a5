#!/usr/bin/env bats
# Every view of a table holds the same columns and values. peers/table_views.bats reads Parquet.

load helpers
load table_views

@test "the tsv, txt and npy views of a table hold what its CSV does" {
    enter table_views/. interpret
    check same_views tsv,txt,npy "${TABLES[@]}"
}

@test "the npy view of a table has its coordinates and files, and that of an array only values" {
    enter table_views/years interpret
    assert_equal "$("$PYTHON" -c 'import numpy
print(*numpy.load("@each/.table.npy").dtype.names, *numpy.load("a.nc/t.npy")[0])')" \
        "file time lat t n 0.0 10.0"
}

@test "a view that cannot show the indices refuses them" {
    enter table_views/plain.h5
    check same_views tsv,txt records@index grid@index@header
    [[ ! -e records@index.npy && ! -e records@index.parquet ]]
}
