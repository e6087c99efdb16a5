"""Three readers of each Parquet view in a mount, against its CSV: parquet.py MOUNT [PATH=TYPES]."""
import decimal
import json
import math
import sys
from pathlib import Path

import duckdb
import meant
import numpy as np
import polars
import pyarrow as pa
import pyarrow.parquet


def is_close(printed, value):
    """As np.isclose, which takes minutes when it is called for each of millions of values."""
    return abs(printed - value) <= 1e-5 * abs(value) if math.isfinite(value) else printed == value


def is_same(cell, value, kind):
    if value is None:
        return cell == "" or (cell == "nan" and pa.types.is_floating(kind))
    if pa.types.is_timestamp(kind):
        ticks = np.datetime64(cell.rstrip("Z"), kind.unit).astype("i8")
        return ticks == value and cell.endswith("Z") == bool(kind.tz)
    if pa.types.is_floating(kind):
        return cell == "nan" if value != value else is_close(float(cell), value)
    if isinstance(value, list):
        return np.allclose(json.loads(cell), value) if value and isinstance(value[0], float) \
            else json.loads(cell) == value
    if isinstance(value, bytes):
        return cell == value.hex()
    return decimal.Decimal(cell) == value if isinstance(value, decimal.Decimal) \
        else meant.is_same(cell, value)


def cells_of(column):
    return (column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column).to_pylist()


def check(path):
    header, *rows = meant.rows_of(f"{path.with_suffix('')}@header.csv") or [[]]
    tables = [pyarrow.parquet.read_table(path), polars.read_parquet(path, glob=False).to_arrow(),
              duckdb.read_parquet(str(path)).to_arrow_table()]
    for table in tables:
        names = [name.removesuffix("~1") for name in table.column_names]
        assert names == header and table.num_rows == len(rows), (path, table.schema)
        for number, column in enumerate(table.columns):
            for row, value in zip(rows, cells_of(column)):
                assert is_same(row[number], value, column.type), (path, number, row[number], value)
    return tables[0]


mount, *expected = sys.argv[1:]
duckdb.sql("SET TimeZone = 'UTC'")
paths = sorted(Path(mount).rglob("*.parquet"))
assert paths
types = {str(path.relative_to(mount)): ";".join(map(str, check(path).schema.types))
         for path in paths}
for name, wanted in (item.split("=", 1) for item in expected):
    assert types[name] == wanted, types[name]
