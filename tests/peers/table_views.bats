#!/usr/bin/env bats
# The Parquet view of a name, read by Arrow, against its CSV.

load ../helpers
load ../table_views

@test "the Parquet view holds what the CSV does" {
    enter table_views/. interpret
    PYTHON=$("$TESTS/conda-env" peers)/bin/python check same_views parquet "${TABLES[@]}" \
        years/@each/t years/a.nc/u plain.h5/{grid@header,cube@header,grid@long,states,waves}
}
