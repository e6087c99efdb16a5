"""Compares a mount made with -i with what each producer's own library reads from the file."""
import csv
import datetime
import decimal
import functools
import itertools
import json
import os
import random
import re
import sys
import warnings

import numpy as np
import pandas as pd

from instants import time_of_number

csv.field_size_limit(sys.maxsize)
warnings.simplefilter("ignore")
MASKED = object()
# Unless it is None, only so many seeded rows of a netCDF variable are compared. All are counted.
most_rows = None


def rows_of(path):
    with open(path, newline="", encoding="utf-8", errors="surrogateescape") as text:
        return list(csv.reader(text))


def instant_text(value, is_utc=False):
    fraction = f"{value.microsecond * 1000 + getattr(value, 'nanosecond', 0):09}".rstrip("0")
    year = f"{value.year:04}" if value.year >= 0 else f"-{-value.year:04}"
    return (f"{year}-{value.month:02}-{value.day:02}T{value.hour:02}:{value.minute:02}:"
            f"{value.second:02}{'.' * bool(fraction)}{fraction}{'Z' * is_utc}")


def plain(value):
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    if isinstance(value, (list, tuple, np.ndarray)):
        return [plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def is_same(cell, value):
    if value is MASKED or value is None or value is pd.NaT or value is pd.NA:
        return cell == ""
    if isinstance(value, (bool, np.bool_)):
        return cell == ("TRUE" if value else "FALSE")
    if isinstance(value, (float, np.floating)):
        return cell == "nan" if np.isnan(value) else cell != "" and type(value)(cell) == value
    if isinstance(value, pd.Timestamp):
        is_utc = value.tzinfo is not None
        return cell == instant_text(value.tz_convert("UTC") if is_utc else value, is_utc)
    if isinstance(value, pd.Timedelta):
        return decimal.Decimal(cell) == decimal.Decimal(value.value).scaleb(-9)
    if isinstance(value, datetime.datetime):
        is_utc = value.tzinfo is not None
        return cell == instant_text(value.astimezone(datetime.UTC) if is_utc else value, is_utc)
    if isinstance(value, datetime.time):
        moment = datetime.datetime.combine(datetime.date(2000, 1, 2), value)
        return any(is_same(f"2000-01-0{day}T{cell}", moment) for day in (1, 2, 3))
    if isinstance(value, (list, tuple, np.ndarray)):
        return json.loads(cell) == plain(value)
    return cell == str(plain(value))


def assert_row(path, number, cells, expected):
    assert len(cells) == len(expected) and all(map(is_same, cells, expected)), (
        path, number, cells, expected)


def assert_table(path, header, rows):
    found = rows_of(path)
    assert found[0] == header, (path, found[0], header)
    count = 0
    for count, expected in enumerate(rows, 1):
        assert_row(path, count, found[count], expected)
    assert len(found) == count + 1, (path, len(found), count)


def cells_of(column):
    """NaN is a missing value in every column but one of floats."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f":
        return list(column.to_numpy())
    return [MASKED if np.ndim(value) == 0 and pd.isna(value) else value for value in column]


def assert_frame(path, frame):
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    index = frame.index
    header = [str(name) if name is not None else f"level_{n}" if index.nlevels > 1 else "index"
              for n, name in enumerate(index.names)]
    header += [".".join(map(str, name)) if isinstance(name, tuple) else str(name)
               for name in frame.columns]
    columns = [index.get_level_values(n) for n in range(index.nlevels)]
    # In an index, unlike in a column, dates are stored as numbers and shown as instants.
    columns = [pd.to_datetime(level) if level.inferred_type == "date" else level
               for level in columns]
    columns += [frame.iloc[:, n] for n in range(frame.shape[1])]
    assert_table(path, header, zip(*map(cells_of, columns)))


def pandas_checks(source, mount):
    with pd.HDFStore(source, "r") as store:
        for key in store.keys():
            if "/meta/" not in key:
                yield key, lambda key=key: assert_frame(f"{mount}{key}.csv", store[key])


def is_string(variable):
    """By xarray's rule for when characters are joined along their last dimension."""
    if variable.dtype != "S1" or not variable.dimensions:
        return False
    last, others = variable.dimensions[-1], variable.group().variables
    return last not in others and all(other.dtype == "S1" and other.dimensions[-1] == last
                                      for other in others.values() if last in other.dimensions)


def netcdf_read(variable, box=...):
    """A byte has no default fill value, so it is missing only if it is under two different ones."""
    import netCDF4
    readings = []
    for fill in 1, 2:
        netCDF4.default_fillvals.update(i1=fill, u1=fill)
        readings.append(np.ma.asanyarray(variable[box]))
        if variable.dtype not in (np.int8, np.uint8):
            return readings[0]
    return np.ma.where(np.ma.getmaskarray(readings[0]), *reversed(readings))


def netcdf_values(variable):
    """The shape, and a function that gives the value at a place."""
    import netCDF4
    variable.set_auto_chartostring(False)
    values = netcdf_read(variable)
    if variable.dtype == "S1":
        data = np.ma.filled(values, b"\0")
        data = (netCDF4.chartostring(data) if is_string(variable) else data).astype(object)
        return data.shape, data.__getitem__
    mask = np.ma.getmaskarray(values)
    data = np.asarray(np.ma.getdata(values))
    if isinstance(variable.datatype, netCDF4.EnumType):
        labels = {number: name for name, number in variable.datatype.enum_dict.items()}
        data = np.vectorize(lambda number: labels.get(number, number), otypes=[object])(data)
    group = variable.group()
    holder = next((other for other in group.variables.values()
                   if variable.name in (getattr(other, "bounds", None),
                                        getattr(other, "climatology", None))), variable)
    calendar = getattr(variable, "calendar", getattr(holder, "calendar", "standard"))
    units = str(getattr(variable, "units", getattr(holder, "units", "")))
    # cftime passes over a second date in the units. We do not guess which of the two counts.
    is_time = " since " in units and len(re.findall(r"\d+-\d+-\d+", units)) < 2

    def value_at(place):
        if mask[place] or not is_time or data.dtype.kind not in "iuf":
            return MASKED if mask[place] else data[place]
        zone = units.endswith(("Z", "UTC")) or units[-6] in "+-" and units[-3] == ":"
        return instant_text(time_of_number(data[place], units, calendar), zone)
    return data.shape, functools.cache(value_at)


def wrf_times(variable):
    """WRF's texts label their dimension, unless they are the zeros of a static field."""
    (count,), value_at = netcdf_values(variable)
    texts = [value_at((index,)) for index in range(count)]
    if all(re.fullmatch(r"\d{4}-(?!00)\d\d-\d\d_\d\d:\d\d:\d\d", text) for text in texts):
        return lambda place: texts[place[0]].replace("_", "T")
    return None


def assert_variable(path, variable):
    def find(name):
        group = variable.group()
        while group is not None and name not in group.variables:
            group = group.parent
        return group and group.variables[name]

    def axes_of(other):
        return other.dimensions[:-1] if is_string(other) else other.dimensions

    shape, values = netcdf_values(variable)
    axes = axes_of(variable)
    columns = {}
    for name in axes:
        scale = find(name)
        is_coordinate = scale is not None and axes_of(scale) == (name,)
        columns[name] = (name,), netcdf_values(scale)[1] if is_coordinate else lambda at: at[0]
        has_instants = any(
            other is not None and axes_of(other) == (name,) and
            " since " in getattr(other, "units", "")
            for other in map(find, getattr(variable, "coordinates", "").split()))
        times = None if is_coordinate or has_instants else find("Times")
        if times is not None and is_string(times) and axes_of(times) == (name,):
            columns[name] = (name,), wrf_times(times) or columns[name][1]
    for name in getattr(variable, "coordinates", "").split():
        other = find(name)
        if other is not None and name not in axes and set(axes_of(other)) <= set(axes):
            columns[name] = axes_of(other), netcdf_values(other)[1]
    if axes == (variable.name,) or variable.name not in axes:
        columns.pop(variable.name, None)
    parts = [*columns.values(), (axes, values)]
    count = int(np.prod(shape))
    numbers = range(count)
    if most_rows and count > most_rows:
        numbers = sorted({0, count - 1, *random.Random(0).sample(numbers, most_rows)})
    with open(path, "rb") as file:
        text = file.read()
    # Without quotes a line is a row, and only those that are compared need to be parsed.
    found = rows_of(path) if b'"' in text else text.split(b"\n")[:-1]

    def row(number):
        line = found[number]
        return line if isinstance(line, list) else plain(line).split(",")

    assert row(0) == [*columns, variable.name], (path, row(0), [*columns, variable.name])
    assert len(found) == count + 1, (path, len(found), count)
    places = zip(*np.unravel_index(numbers, shape)) if shape and count else [()] * count
    for number, place in zip(numbers, places):
        expected = [part(tuple(place[axes.index(name)] for name in names)) for names, part in parts]
        assert_row(path, number + 1, row(number + 1), expected)


def netcdf_checks(source, mount):
    import netCDF4
    with netCDF4.Dataset(source) as root:
        groups = [root]
        for group in groups:
            groups += group.groups.values()
            for name, variable in group.variables.items():
                path = f"{mount}{group.path}/{name}.csv"
                yield name, lambda path=path, variable=variable: assert_variable(path, variable)


def assert_matrix(path, header, matrix, first, second):
    if isinstance(matrix, np.ndarray):
        places = itertools.product(range(len(first)), range(len(second)))
        values = matrix.ravel()
    else:
        entries = matrix.tocoo()
        places, values = zip(entries.row, entries.col), entries.data
    first, second = list(first), list(second)
    assert_table(path, header, ((first[i], second[j], v) for (i, j), v in zip(places, values)))


def assert_market(path, matrix):
    import scipy.io
    found = scipy.io.mmread(path)
    assert (found.shape, found.nnz) == (matrix.shape, matrix.nnz), path
    assert (found != matrix).nnz == 0, path


def anndata_checks(source, mount):
    import anndata
    data = anndata.read_h5ad(source)
    for name in "obs", "var":
        yield name, lambda name=name: assert_frame(f"{mount}/{name}.csv", getattr(data, name))
    layers = {f"layers/{name}": layer for name, layer in data.layers.items() if name is not None}
    for name, matrix in {"X": data.X, **layers}.items():
        yield name, lambda name=name, matrix=matrix: assert_matrix(
            f"{mount}/{name}.csv", ["obs", "var", "value"], matrix, data.obs_names, data.var_names)
        if hasattr(matrix, "nnz"):
            yield f"{name}.mtx", functools.partial(assert_market, f"{mount}/{name}.mtx", matrix)
    for axis in "obs", "var":
        for name, matrix in getattr(data, f"{axis}m").items():
            path = f"{mount}/{axis}m/{name}.csv"
            # Before version 0.7 they are the fields of one dataset.
            if os.path.isdir(os.path.dirname(path)) and not isinstance(matrix, pd.DataFrame):
                yield f"{axis}m/{name}", functools.partial(
                    assert_matrix, path, [axis, "column", "value"], matrix,
                    getattr(data, axis).index, range(matrix.shape[1]))


def assert_nwb_table(path, table):
    header, columns = ["id"], [table.id[:]]
    named = [(name, table[name]) for name in table.colnames]
    for category, part in getattr(table, "category_tables", {}).items():
        named += [(f"{category}.{name}", part[name]) for name in part.colnames]
    for name, column in named:
        if type(column).__name__ == "DynamicTableRegion":
            values = column.data[:]
        else:
            values = [column[row] for row in range(len(table))]
        if type(column).__name__ != "VectorIndex" and np.ndim(values) == 2:
            header += [f"{name}[{n}]" for n in range(len(values[0]))]
            columns += list(np.array(values).T)
        else:
            header.append(name)
            columns.append([f"/{hdf5_path(value)}" if hasattr(value, "object_id") else value
                            for value in values])
    assert_table(path, header, zip(*columns))


def assert_series(path, series):
    values = series.get_data_in_units()
    found = np.array(rows_of(path)[1:], float).reshape(*values.shape, -1)
    times = np.asarray(series.get_timestamps()).reshape(-1, *[1] * (values.ndim - 1))
    assert (found[..., 0] == times).all(), path
    electrodes = getattr(series, "electrodes", None)
    if electrodes is not None and values.ndim == 2 and values.shape[1] == len(electrodes):
        assert (found[..., 1] == electrodes.table.id[:][electrodes.data[:]]).all(), path
    np.testing.assert_allclose(found[..., -1], values, rtol=1e-6, atol=1e-9)


def hdf5_path(container):
    return container.get_read_io().manager.get_builder(container).path.removeprefix("root/")


def nwb_checks(source, mount):
    import hdmf.common
    import pynwb
    with pynwb.NWBHDF5IO(source, load_namespaces=True) as reader:
        for item in reader.read().all_children():
            if isinstance(item, hdmf.common.DynamicTable):
                yield item.name, lambda item=item: assert_nwb_table(
                    f"{mount}/{hdf5_path(item)}.csv", item)
            elif isinstance(item, pynwb.TimeSeries) and np.size(item.data):
                yield item.name, lambda item=item: assert_series(
                    f"{mount}/{hdf5_path(item)}/data.csv", item)


CHECKS = {"pandas": pandas_checks, "netCDF": netcdf_checks, "AnnData": anndata_checks,
          "NWB": nwb_checks}
