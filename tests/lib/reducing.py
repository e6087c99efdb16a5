"""reducing.py CHECK SOURCE MOUNT: reductions of fixtures/reductions.py against NumPy and pandas."""
import io
import itertools
import re
import sys
import warnings
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pandas as pd

OPERATIONS = ("sum", "mean", "min", "max", "std", "count")
SOURCE, MOUNT = map(Path, sys.argv[2:])
warnings.simplefilter("ignore", RuntimeWarning)


def expected(values, is_there, operation, axes):
    """Python's own integers where the result is whole, and NaN where it is missing."""
    counts = is_there.sum(axes)
    if operation == "count":
        return counts
    if values.dtype.kind == "f" or operation in ("mean", "std"):
        floats = np.where(is_there, values.astype("f8"), np.nan)
        result = getattr(np, f"nan{operation}")(floats, axes)
    else:
        neutral = {"sum": 0, "min": 2 ** 64, "max": -2 ** 64}[operation]
        result = getattr(np, operation)(np.where(is_there, values.astype(object), neutral), axes)
    return np.where(counts > 0, np.array(result, object), np.nan)


def assert_cells(name, cells, wanted, kind="f8"):
    """`kind` is the type whose shortest digits the cells are, if they are to be exact."""
    wanted = np.ravel(wanted).tolist()
    assert len(cells) == len(wanted), (name, len(cells), len(wanted))
    for cell, value in zip(cells, wanted):
        if value != value:
            is_right = cell in ("", '""')
        elif isinstance(value, int):
            is_right = int({"true": 1, "false": 0}.get(cell.lower(), cell)) == value
        else:
            is_right = abs(float(np.dtype(kind).type(cell)) - value) <= 1e-11 * abs(value) + 1e-12
        assert is_right, (name, cell, value)


def kind_of(values, operation):
    return values.dtype if operation in ("min", "max") else "f8"


def table(name):
    return pd.read_csv(MOUNT / name, dtype=str, keep_default_na=False, skip_blank_lines=False)


def axis_sets(rank):
    return [axes for count in range(1, rank + 1)
            for axes in itertools.combinations(range(rank), count)]


def stored_arrays():
    with h5py.File(SOURCE / "data.h5") as file:
        for name, dataset in file["arrays"].items():
            values = dataset[()]
            yield (f"data.h5/arrays/{name}", values,
                   (values == values) & (values != dataset.attrs.get("_FillValue", np.nan)))


def arrays():
    for name, values, is_there in stored_arrays():
        for axes, operation in itertools.product(axis_sets(values.ndim), OPERATIONS):
            path = f"{name}@{operation}={','.join(map(str, axes))}.csv"
            assert_cells(path, re.split("[,\n]", (MOUNT / path).read_text()[:-1]),
                         expected(values, is_there, operation, axes), kind_of(values, operation))


def large():
    with h5py.File(SOURCE / "data.h5") as file:
        for name, operation, axes in (
                *(("floats", each, axes) for each in ("mean", "std") for axes in axis_sets(3)),
                ("frames", "sum", (0,)), ("frames", "mean", (1, 2)), ("tiled", "max", (0,))):
            path = f"data.h5/large/{name}@{operation}={','.join(map(str, axes))}.npy"
            wanted = getattr(np, f"nan{operation}")(file[f"large/{name}"][()].astype("f8"), axes)
            np.testing.assert_allclose(np.load(io.BytesIO((MOUNT / path).read_bytes())), wanted,
                                       1e-11, 1e-11, err_msg=path)


def by_pandas(groups, operation):
    arguments = {"sum": {"min_count": 1}, "std": {"ddof": 0}}.get(operation, {})
    return getattr(groups, operation)(**arguments)


def groups():
    with h5py.File(SOURCE / "data.h5") as file:
        for name, keys in (("table", ("small", "wide", "many", "real", "text")),
                           ("long_table", ("small",))):
            frame = pd.DataFrame(file[name][()]).astype({"n": "i8"})
            frame["text"] = frame["text"].str.decode("ascii")
            for key, operation in itertools.product(keys, OPERATIONS):
                path = f"data.h5/{name}@fields={key},x,n@by={key}@{operation}.csv"
                grouped, ours = frame.groupby(key, dropna=False), table(path)
                labels = grouped.size().index
                assert [*ours[key].replace("nan", "")] == [
                    "" if label != label else f"{label:g}" if key == "real" else str(label)
                    for label in labels], path
                if operation == "count":
                    assert [*ours] == [key, "count"], path
                    assert_cells(path, ours["count"], grouped.size())
                    continue
                for column in ("x", "n"):
                    assert_cells(path, ours[f"{column}_{operation}"],
                                 by_pandas(grouped[column], operation))


def check_matrix(name, dense, kinds, obs_axis, operations):
    """`kinds` has the keys of the cells and of the genes."""
    for operation in operations:
        def of(values, axes):
            return expected(values, values == values, operation, axes)
        cases = {f"@{operation}={','.join(map(str, axes))}": of(dense, axes)
                 for axes in axis_sets(2)}
        for axis, key, values in zip((obs_axis, 1 - obs_axis), ("obs_kind", "var_kind"), kinds):
            parts = [dense.compress(values == kind, axis) for kind in np.unique(values)]
            cases[f"@by={key}@{operation}"] = np.stack([of(part, axis) for part in parts], axis)
            cases[f"@by={key}@{operation}={1 - axis}"] = [of(part, None) for part in parts]
        for steps, wanted in cases.items():
            path = f"{name}{steps}.csv"
            assert_cells(path, table(path).iloc[:, -1], wanted, kind_of(dense, operation))


def sparse():
    for name in ("csr.h5ad", "csc.h5ad", "many.h5ad"):
        with h5py.File(SOURCE / name) as file:
            dense, cells, genes = (file[each][()]
                                   for each in ("dense", "obs/obs_kind", "var/var_kind"))
        markers = [7, 1, 2, 20, 4]
        check_matrix(f"{name}/X@var={','.join(f'G{n}' for n in markers)}", dense[:, markers],
                     (cells, genes[markers]), 0, OPERATIONS)
        check_matrix(f"{name}/X", dense, (cells, genes), 0,
                     ["mean"] if name == "many.h5ad" else OPERATIONS)
        if name != "many.h5ad":
            check_matrix(f"{name}/X@2:50:3,1:@T", dense[2:50:3, 1:].T, (cells[2:50:3], genes[1:]),
                         1, OPERATIONS)


def chosen():
    for name, values, is_there in itertools.islice(stored_arrays(), 0, None, 3):
        limit = int(np.median(values[is_there].astype("f8"))) if is_there.any() else 0
        for axes in axis_sets(values.ndim)[:-1] if values.dtype.kind != "b" else ():
            path = f"{name}@value>{limit}@sum={','.join(map(str, axes))}.csv"
            assert_cells(path, table(path).iloc[:, -1],
                         expected(values, is_there & (values > limit), "sum", axes))
            if values.ndim > 1:
                named = f"{name}@value>{limit}@sum={','.join(f'index{n}' for n in axes)}.csv"
                assert table(named).equals(table(path)), named
    for name in ("csr.h5ad", "csc.h5ad"):
        with h5py.File(SOURCE / name) as file:
            dense, cells = file["dense"][()], file["obs/obs_kind"][()]
        kinds = [cells == kind for kind in np.unique(cells)]
        for steps, wanted in {
                "value=0@count": (dense == 0).sum(),
                "value<2@mean": dense[dense < 2].mean(dtype="f8"),
                "value>0@count=var": (dense > 0).sum(1),
                "value>0@by=obs_kind@count=var": [(dense[kind] > 0).sum() for kind in kinds],
                "value>0@by=obs_kind@count": [(dense[kind] > 0).sum(0) for kind in kinds]
        }.items():
            path = f"{name}/X@{steps}.csv"
            assert_cells(path, table(path).iloc[:, -1], wanted)


def periods():
    fields = ("year", "month", "day", "hour")
    for calendar in ("standard", "360_day", "noleap"):
        with netCDF4.Dataset(SOURCE / f"{calendar}.nc") as file:
            times = netCDF4.num2date(file["time"][:], file["time"].units, calendar)
            values = pd.Series(file["x"][:])
        for length, field in enumerate(fields, 1):
            starts = ["{:04}-{:02}-{:02}T{:02}:00:00".format(
                *[getattr(time, each) for each in fields[:length]], *(0, 1, 1, 0)[length:])
                for time in times]
            for step, keys in ((f"per={field}", starts),
                               (f"by=time.{field}", [getattr(time, field) for time in times])):
                path = f"{calendar}.nc/x@{step}@mean.csv"
                ours, wanted = table(path), values.groupby(np.array(keys)).mean()
                assert [*ours.iloc[:, 0]] == [*map(str, wanted.index)], path
                assert_cells(path, ours["x_mean"], wanted)


def histograms():
    for name, values, is_there in stored_arrays():
        # NumPy has no bins for booleans, and makes those of float16 in that precision.
        if values.dtype.kind == "b" or values.dtype == "f2" or not is_there.any():
            continue
        for steps, bins, ends in (("hist", 10, None), ("hist=7", 7, None),
                                  ("range=80..120@hist=5", 5, (80, 120))):
            path = f"{name}@{steps}.csv"
            ours, (counts, edges) = table(path), np.histogram(values[is_there], bins, ends)
            assert_cells(path, ours["count"], counts)
            np.testing.assert_allclose(np.array([*ours["low"], ours["high"].iloc[-1]], "f8"), edges,
                                       1e-6, err_msg=path)


globals()[sys.argv[1]]()
