"""Three readers of Parquet on missing numbers and on encodings: parquet_meanings.py DIR MOUNT."""
import sys

import duckdb
import h5py
import polars
import pyarrow.parquet

source, mount = sys.argv[1:]


def check(name, columns):
    path = f"{mount}/{name}.parquet"
    for table in (pyarrow.parquet.read_table(path), polars.read_parquet(path).to_arrow(),
                  duckdb.read_parquet(path).to_arrow_table()):
        table.validate(full=True)
        for column, expected in columns.items():
            assert table[column].to_pylist() == expected, (name, column, table)


def average(name, column):
    return duckdb.sql(f"SELECT avg({column}) FROM '{mount}/{name}.parquet'").fetchone()[0]


for frame in "frames.h5/fixed", "frames.h5/table", "cells.h5ad/obs":
    check(frame, {"x": [1, None, 4], "y": [None, 2, 3]})
    assert average(frame, "x") == 2.5
    with open(f"{mount}/{frame}.csv") as text:
        assert ",nan,2\n" in text.read()
assert average("cells.h5ad/obs/x", "x") == 2.5
assert str(average("strings.h5/nan", "nan")) == "nan"

check("frames.h5/latin", {"index": ["ß", "s"], "città": ["Århus", "Köln"], "kind": ["é", "e"]})
check("frames.h5/latin_fixed", {"index": ["ß", "s"], "città": ["Århus", "Köln"]})
check("strings.h5/declared", {"declared": ["€€", "ä"]})
check("strings.h5/variable", {"variable": [b"a", b"\xe4"]})
check("strings.h5/kinds", {"kinds": [b"\xe4", b"a", None]})
with h5py.File(f"{source}/strings.h5") as file:
    late = file["table/late"][:].tolist()
check("strings.h5/table/.table", {"late": late, "sound": ["é"] * len(late)})
