"""Checks that the views of each name hold the columns and values of its CSV.

Usage: same_views.py VIEW,... NAME...
"""
import csv
import shlex
import sys

import numpy as np


def meaning(cell):
    """A cell of any view, in a form that compares. NaN is how NumPy says that one is missing."""
    if isinstance(cell, (bool, np.bool_)):
        return "TRUE" if cell else "FALSE"
    text = cell.decode() if isinstance(cell, bytes) else "" if cell is None else str(cell)
    if text in ("", "nan", "NaT"):
        return None
    for read in int, float, lambda text: np.datetime64(text, "ns"):
        try:
            return read(text)
        except ValueError:
            pass
    return text


def leaves(name, values):
    """The columns of an array whose first axis is the rows."""
    if values.ndim > 1:
        for index in range(values.shape[1]):
            yield from leaves(f"{name}[{index}]", values[:, index])
    elif values.dtype.names:
        for field in values.dtype.names:
            yield from leaves(f"{name}.{field}" if name else field, values[field])
    else:
        yield name, values


def lines_of(name, view):
    path = f"{name}.{view}"
    if view == "npy":
        names, columns = zip(*leaves("", np.load(path).ravel()))
        return [names, *zip(*columns)]
    if view == "parquet":
        import pyarrow.parquet
        table = pyarrow.parquet.read_table(path)
        return [table.column_names, *zip(*table.to_pydict().values())]
    with open(path, newline="", encoding="utf-8") as file:
        if view == "txt":
            return [shlex.split(line) for line in file]
        return list(csv.reader(file, delimiter="," if view == "csv" else "\t"))


def table_of(name, view):
    return [[meaning(cell) for cell in line] for line in lines_of(name, view)]


for name in sys.argv[2:]:
    expected = table_of(name, "csv")
    assert len(expected) > 1, name
    for view in sys.argv[1].split(","):
        found = table_of(name, view)
        assert found == expected, f"{name}.{view} has\n{found}\nand its CSV\n{expected}"
