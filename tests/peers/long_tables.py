"""The inputs and readers of long_tables.bats: long_tables.py FUNCTION PATH."""
import sys

import numpy as np

ROWS = 300_001


def records():
    numbers = np.arange(ROWS)
    names = numbers.astype("S6")
    late = names.copy()
    late[-2] = b"\xff"
    return np.rec.fromarrays([numbers, (numbers % 7).astype("i4"), names, late],
                             names="id,key,name,late")


def write_records(path):
    import h5py
    with h5py.File(path, "w") as file:
        file["x"] = records()


def query(path):
    import duckdb
    found = duckdb.sql(f"select sum(id) from '{path}' group by key order by key").fetchall()
    assert found == [(sum(range(key, ROWS, 7)),) for key in range(7)]


def compare(path):
    import polars
    import pyarrow.parquet
    rows = records()
    wanted = {name: rows[name].tolist() for name in rows.dtype.names}
    wanted["name"] = [name.decode() for name in wanted["name"]]
    assert pyarrow.parquet.read_table(path).to_pydict() == wanted
    assert polars.read_parquet(path).to_dict(as_series=False) == wanted


def write_frames(folder):
    import pandas as pd
    frame = pd.DataFrame({"name": [f"star,{number}" for number in range(ROWS // 3)]})
    frame.to_hdf(f"{folder}/plain.h5", key="df")
    frame.to_hdf(f"{folder}/packed.h5", key="df", complevel=1)
    frame.to_csv(f"{folder}/df.csv", index_label="index")


globals()[sys.argv[1]](sys.argv[2])
