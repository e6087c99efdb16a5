"""The Parquet view of random chains of steps holds the columns and values of their CSV view."""

import sys
from decimal import Decimal

import pyarrow
import pyarrow.parquet

import product
from model import Single, Text
from properties import hold, names_with_rows


def cells_of(column):
    convert = Single if column.type == pyarrow.float32() else (
        lambda cell: float(cell) if isinstance(cell, Decimal) else cell)
    return [None if cell is None else convert(cell) for cell in column.to_pylist()]


def parquet_holds_the_same(trial):
    for name, data, _ in names_with_rows(trial):
        other = product.read(trial.point, name, "parquet")
        if isinstance(other, product.Failure):
            continue
        table = pyarrow.parquet.read_table(pyarrow.BufferReader(other))
        rows = product.rows_of(data)
        # A plain array has no header, and Parquet has null for a NaN of pandas.
        header = table.column_names if len(rows) > table.num_rows else None
        cells = [[None if cell != cell else cell for cell in row]
                 for row in zip(*map(cells_of, table.columns))]
        start = header is not None
        rows[start:] = [["" if cell == "nan" else cell for cell in row] for row in rows[start:]]
        how = product.difference(rows, Text(header, cells))
        trial.expect(not how, f"{name}.parquet against the CSV: {how}")


if __name__ == "__main__":
    sys.exit(hold(parquet_holds_the_same, "1", "3"))
