#!/usr/bin/env bats
# h5cat reads a name as a mount does, and both say where to go for what the steps do not compute.

load helpers

h5cat() {
    timeout 60 "${H5MOUNT%/*}/h5cat" "$@"
}

@test "the suffix of a view is never the end of a label" {
    enter table_views/plain.h5
    [[ ! -e 'words@w!=b.txt' ]]
    assert_fails_with "has no txt view" h5cat "$SOURCE/words@w!=b.txt"
    assert_fails_with "write words@w!=b.npy.csv" h5cat "$SOURCE/words@w!=b.npy"
    assert_same_output h5cat "$SOURCE/words@w!=b.txt.csv" -- cat 'words@w!=b.txt.csv'
    assert_same_output h5cat "$SOURCE/notes.txt" -- cat notes.txt.csv
}

@test "a label that ends like a mistyped view is refused with both readings" {
    enter table_views/. interpret
    for suffix in cvs CSV json; do
        assert_fails_with "write df@dose!=2.csv or df@dose!=2.$suffix.csv" \
            h5cat -i "$SOURCE/frames/a.h5/df@dose!=2.$suffix"
    done
    for name in plain.h5/words@w=a.mat frames/a.h5/df@k=0.5 frames/@each/df@file=a.h5 \
        plain.h5/records@fields=in.p; do
        assert_same_output h5cat -i "$SOURCE/$name" -- cat "$name.csv"
    done
}

@test "@all may follow a pattern" {
    enter table_views/years
    assert_same_output h5cat "$SOURCE/*.nc/@all/t" -- cat @all/t.csv
}

@test "a step that DuckDB and xarray have is refused with the way there" {
    enter table_views/. interpret
    why() { timeout 60 "$H5MOUNT" --why "$1"; }
    assert_contains "$(why years/a.nc/t@lat=0@median.csv)" \
        "SELECT median(x) FROM 't@lat=0.parquet' in a mount, and xarray has x.load().median() on xarray.open_zarr('t@lat=0.zarr')"
    for step in median quantile=0.9 percentile=90 sort sort=k anomaly diff cumsum; do
        for name in frames/a.h5/df years/@all/t; do
            assert_contains "$(why "$name@$step.csv")" "FROM '${name##*/}.parquet'"
            assert_fails_with DuckDB h5cat -i "$SOURCE/$name@$step"
        done
    done
    assert_contains "$(why years/a.nc/t@meen.csv)" "did you mean @mean?"
}
