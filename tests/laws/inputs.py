"""Seeded inputs. Each maker writes files, and returns a name in them with its model."""

import itertools
import math
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import h5py
import netCDF4
import numpy
import pandas

from model import (LIST, Category, Column, Single, TimeCell, Value, along, indices, table)
from reference import Dataset, Join

EPOCH = datetime(2000, 1, 1)
LEVELS = ("lo", "mid", "hi")
ZONES = ("UTC", "Asia/Tokyo", "America/New_York")
FILES = ("run1", "run2", "run10")
FILL = -99


def kind_of(dtype):
    return "float" if dtype[0] == "f" else "int"


def draw(rng, dtype, gaps=0.15):
    if dtype[0] != "f":
        return rng.randint(0 if dtype[0] == "u" else -4, 9)
    number = math.nan if rng.random() < gaps else rng.randint(-30, 90) / 10
    return Single(number) if dtype == "f4" else number


def filled(name, role, kind, sizes, cells, **more):
    places = itertools.product(*map(range, sizes.values()))
    return Column(name, role, kind, tuple(sizes), dict(zip(places, cells)), **more)


def shuffled(rng, items):
    return rng.sample(list(items), len(items))


def storage(rng, shape):
    return rng.choice([None, tuple(rng.randint(1, size) for size in shape)])


def grid(name, shape, kind, cells, more=()):
    sizes = {c.name: len(c.cells) for c in indices(dict(enumerate(shape)), "axis")}
    data = filled(name, "data", kind, sizes, cells, of=name)
    return Value(name, sizes, (*indices(sizes, "axis"), *more, data), "grid")


def write_plain(rng, group, shape):
    dtype = rng.choice(["i2", "u1", "i8", "f4", "f8"])
    cells = [draw(rng, dtype) for _ in range(math.prod(shape))]
    group.create_dataset("x", data=numpy.array(cells, dtype).reshape(shape),
                         chunks=storage(rng, shape))
    return Dataset(grid("x", shape, kind_of(dtype), cells))


def some_shape(rng):
    return [rng.randint(1, 5) for _ in range(rng.randint(1, 3))]


def plain(rng, directory):
    shape = some_shape(rng)
    with h5py.File(directory / "a.h5", "w") as file:
        source = write_plain(rng, file, shape)
        for name, size in zip("abc", shape):
            file[name] = cells = [i * 1.5 if name == "a" else i * 10 for i in range(size)]
            source.labels[name] = along("", name, "axis", "float" if name == "a" else "int", cells)
    return "a.h5/x", source


class Layout:
    """What the netCDF files of one input have in common."""

    def __init__(self, rng, geometry):
        self.geometry = geometry
        self.method = rng.choice([None, None, "point", "mean", "sum"])
        self.stamp_at_end = rng.random() < 0.5
        self.areas = rng.choice(["cosine", "bounds", "measure"]) if geometry == "grid" else None
        self.span = rng.choice([(0, 360), (-180, 180)])
        self.labels = {}
        if geometry == "grid":
            if rng.random() < 0.4:
                self.labels["lev"] = [850, 700, 500][:rng.randint(2, 3)]
            self.labels["lat"] = [-40.0, -10.0, 20.0, 50.0][:rng.randint(2, 4)]
            if rng.random() < 0.7:
                self.labels["lon"] = [self.span[0] + 30.0 + 90 * i for i in range(4)]
        elif geometry == "stations":
            self.labels["station"] = ["oslo", "bern", "lima", "pune", "kiev"][:rng.randint(3, 5)]
        else:
            self.labels = {"row": range(rng.randint(2, 3)), "col": range(3)}


def put(file, name, dtype, axes, cells, **attributes):
    variable = file.createVariable(name, dtype, axes, chunksizes=attributes.pop("chunks", None),
                                   fill_value=attributes.pop("fill", None))
    variable.set_auto_maskandscale(False)
    variable[:] = numpy.array(cells, object if dtype is str else dtype).reshape(variable.shape)
    variable.setncatts(attributes)
    return variable


def write_time(rng, file, layout, year):
    """Writes the axis of time, and returns its column and the length of each cell."""
    edges = [datetime(year, rng.choice([1, 6, 11]), 1)]
    for _ in range(file.dimensions["time"].size):
        edges.append(edges[-1] + timedelta(hours=rng.choice([12, 240, 744, 1416, 2208])))
    cells = list(zip(edges, edges[1:]))
    stamps = [high if layout.stamp_at_end else low for low, high in cells]
    epoch = EPOCH.replace(year=rng.choice([1990, 2000]))

    def hours(instants):
        return [(instant - epoch) / timedelta(hours=1) for instant in instants]

    variable = put(file, "time", "f8", ("time",), hours(stamps), units=f"hours since {epoch}")
    if layout.method:
        variable.bounds = "time_bounds"
        put(file, "time_bounds", "f8", ("time", "ends"), list(map(hours, cells)))
    if layout.method not in (None, "point"):
        stamps = [TimeCell.of(stamp, *cell) for stamp, cell in zip(stamps, cells)]
    return (along("time", "time", "axis", "time", stamps, cf="time"),
            [(high - low).total_seconds() for low, high in cells])


def write_space(file, layout, labels):
    """Writes the other coordinates, and returns their columns and the factors of a cell's area."""
    columns, areas = [], []
    units = {"lat": "degrees_north", "lon": "degrees_east"}
    for axis, cells in labels.items():
        dtype = {"lev": "i4", "station": str}.get(axis, "f8" if axis in units else None)
        kind = "text" if dtype is str else kind_of(dtype or "i")
        columns.append(along(axis, axis, "axis", kind, cells, cf=axis if axis in units else None,
                             span=layout.span if axis == "lon" else None))
        if dtype:
            variable = put(file, axis, dtype, (axis,), cells)
        if axis in units:
            variable.units = units[axis]
        if axis in units and layout.areas == "bounds":
            ends = [(cell - 15, cell + (15 if cell < 0 else 5)) for cell in cells]
            variable.bounds = f"{axis}_bounds"
            put(file, variable.bounds, "f8", (axis, "ends"), ends)
            measure = (lambda end: math.sin(math.radians(end))) if axis == "lat" else float
            areas.append(along(axis, "", "area", "float", [measure(b) - measure(a)
                                                           for a, b in ends]))
    if layout.areas == "cosine":
        areas.append(along("lat", "", "area", "float",
                           [math.cos(math.radians(lat)) for lat in labels["lat"]]))
    sizes = {axis: len(cells) for axis, cells in labels.items() if axis != "lev"}
    ranks = [sum(sorted(layout.labels[axis]).index(label) * 3 ** k
                 for k, (axis, label) in enumerate(zip(sizes, place)))
             for place in itertools.product(*(labels[axis] for axis in sizes))]
    if layout.areas == "measure":
        cells = [1.0 + rank % 7 for rank in ranks]
        put(file, "cell_area", "f8", tuple(sizes), cells, units="m2")
        areas.append(filled("", "area", "float", sizes, cells))
    if layout.geometry != "grid":
        for cf, cells in (("lat", [-30.0 + 7 * (rank * 5 % 11) for rank in ranks]),
                          ("lon", [layout.span[0] + 20.0 + 70 * (rank % 5) for rank in ranks])):
            put(file, cf, "f8", tuple(sizes), cells, units=units[cf])
            columns.append(filled(cf, "coordinate", "float", sizes, cells, cf=cf,
                                  span=layout.span if cf == "lon" else None))
    return columns, areas


def write_variable(rng, file, name, sizes, attributes):
    """Returns the decoded column, and the stored cells with their kind."""
    dtype = rng.choice(["i2", "i2", "f4", "f8"])
    stored = [FILL if rng.random() < 0.15 else draw(rng, dtype, 0)
              for _ in range(math.prod(sizes.values()))]
    cells, kind = [None if cell == FILL else cell for cell in stored], kind_of(dtype)
    if dtype == "i2" and rng.random() < 0.6:
        scale, offset = rng.choice([0.5, 0.25, 2.0]), rng.choice([0.0, 3.0])
        attributes = {**attributes, "scale_factor": scale, "add_offset": offset}
        cells, kind = [None if c is None else c * scale + offset for c in cells], "float"
    put(file, name, dtype, tuple(sizes), stored, fill=FILL, chunks=storage(rng, sizes.values()),
        **attributes)
    return (filled(name, "data", kind, sizes, cells, of=name, units=attributes["units"]),
            (kind_of(dtype), stored))


def write_netcdf(rng, path, layout, labels, year=2000, units="K"):
    """Returns the models of the variable x and of the group's table."""
    sizes = {"time": rng.randint(1, 6), **{axis: len(cells) for axis, cells in labels.items()}}
    attributes = {"units": units}
    if layout.method:
        attributes["cell_methods"] = f"time: {layout.method}"
    if layout.areas == "measure":
        attributes["cell_measures"] = "area: cell_area"
    if layout.geometry != "grid":
        attributes["coordinates"] = "lat lon"
    with netCDF4.Dataset(path, "w") as file:
        for axis, size in {**sizes, "ends": 2}.items():
            file.createDimension(axis, size)
        time, lengths = write_time(rng, file, layout, year)
        space, weights = write_space(file, layout, labels)
        x, stored = write_variable(rng, file, "x", sizes, attributes)
        q, _ = write_variable(rng, file, "q", sizes, attributes)
    if layout.method == "mean":
        weights.append(along("time", "", "length", "float", lengths))
    shared = (*indices(sizes, "position"), time, *space,
              *(replace(weight, of=name) for weight in weights for name in "xq"))
    variable = Value("x", sizes, (*shared, x, replace(q, role="sibling")))

    # Without its labels a mean is still weighted, so a grid keeps what the weights depend on.
    numbered = dict(zip(sizes, (column.name for column in indices(sizes, "axis"))))
    unlabelled = [replace(c, axes=tuple(map(numbered.get, c.axes)),
                          role="annotation" if c.cf else c.role)
                  for c in shared if c.cf or c.of]
    return {"x": Dataset(variable, grid("x", sizes.values(), *stored),
                         grid("x", sizes.values(), x.kind, x.cells.values(), unlabelled)),
            ".table": Dataset(Value("", sizes, (*shared, x, q)))}


def netcdf(geometry, name):
    def make(rng, directory):
        layout = Layout(rng, geometry or rng.choice(["grid", "stations"]))
        labels = {axis: cells[::rng.choice([1, -1])] if axis == "lat" else cells
                  for axis, cells in layout.labels.items()}
        return f"a.nc/{name}", write_netcdf(rng, directory / "a.nc", layout, labels)[name]
    return make


def write_frame(rng, path, zone, levels=LEVELS, without=None):
    count, dtype = rng.randint(1, 12), rng.choice(["f4", "f8"])
    times = [EPOCH + timedelta(days=rng.choice([0, 30, 31, 59, 200, 365, 366]),
                               hours=rng.choice([2, 14, 22])) for _ in range(count)]
    if zone:
        times = [t.replace(tzinfo=timezone.utc).astimezone(ZoneInfo(zone)) for t in times]

    def some(choices):
        return [rng.choice(choices) for _ in range(count)]

    cells = {"index": list(range(count)), "t": times,
             "c": some([None, *(Category(label, levels) for label in levels * 2)]),
             "site": some(["oslo", "bern", "lima"]), "dose": some(["2", "10", "5.5", "low"]),
             "day": some(["2012-07-01", "2012-07-31", "2012-08-02", "never"]),
             "n": [draw(rng, "i") for _ in times], "k": [draw(rng, dtype) for _ in times]}
    cells.pop(without, None)
    frame = pandas.DataFrame({name: cells[name] for name in list(cells)[1:]})
    frame = frame.astype({"k": dtype, "c": pandas.CategoricalDtype(levels, ordered=True)})
    if zone:
        frame["t"] = pandas.to_datetime(times, utc=True).tz_convert(zone)
    frame.to_hdf(path, key="df", format="table", data_columns=True, index=False)
    kinds = {"index": "int", "t": "time", "c": "category", "n": "int", "k": "float"}
    return Dataset(Value("", {LIST: count}, tuple(
        along(LIST, name, "data", kinds.get(name, "text"), column,
              levels=levels if name == "c" else None) for name, column in cells.items()), "table"))


def frame(rng, directory):
    return "a.h5/df", write_frame(rng, directory / "a.h5", rng.choice([None, *ZONES]))


def records(rng, directory):
    types = {"a": "i2", "b": "u1", "e": "f4", "w": "f8"}
    rows = [tuple(draw(rng, t) for t in types.values()) for _ in range(rng.randint(1, 15))]
    with h5py.File(directory / "a.h5", "w") as file:
        file.create_dataset("r", data=numpy.array(rows, list(types.items())),
                            chunks=storage(rng, [len(rows)]))
    value = table({name: kind_of(dtype) for name, dtype in types.items()}, rows)
    return "a.h5/r", Dataset(replace(value, columns=(*indices(value.sizes, "position"),
                                                     *value.columns)))


def encoded(node, encoding, version, **attributes):
    node.attrs.update({"encoding-type": encoding, "encoding-version": version, **attributes})
    return node


def write_matrix(path, form, dense, obs, var, types, chunks=None):
    """Writes AnnData whose X is dense, csr or csc, and returns its model."""
    def strings(group, name, cells):
        encoded(group.create_dataset(name, data=cells, dtype=h5py.string_dtype()),
                "string-array", "0.2.0")

    with h5py.File(path, "w") as file:
        encoded(file, "anndata", "0.1.0")
        for axis, names, columns in (("obs", obs, ["type"]), ("var", var, [])):
            group = encoded(file.create_group(axis), "dataframe", "0.2.0", _index="_index")
            group.attrs["column-order"] = numpy.array(columns, h5py.string_dtype())
            strings(group, "_index", names)
        group = encoded(file.create_group("obs/type"), "categorical", "0.2.0", ordered=True)
        strings(group, "categories", LEVELS)
        group["codes"] = numpy.array([LEVELS.index(label) for label in types], "i1")
        if form == "dense":
            encoded(file.create_dataset("X", data=dense, chunks=chunks), "array", "0.2.0")
        else:
            lines = dense if form == "csr" else dense.T
            group = encoded(file.create_group("X"), f"{form}_matrix", "0.1.0", shape=dense.shape)
            group["data"], group["indices"] = lines[lines != 0], lines.nonzero()[1]
            group["indptr"] = numpy.cumsum([0, *(lines != 0).sum(axis=1)])
    sizes = {"obs": len(obs), "var": len(var)}
    cells = [Single(c) if dense.dtype == "f4" else c for c in dense.ravel().tolist()]
    return Dataset(Value("X", sizes, (
        along("obs", "obs", "axis", "text", obs), along("var", "var", "axis", "text", var),
        along("obs", "type", "annotation", "category", [Category(t, LEVELS) for t in types],
              levels=LEVELS),
        filled("", "stored", "bool", sizes, map(bool, cells)),
        filled("value", "data", kind_of(dense.dtype.kind), sizes, cells)),
        stored_order={"csr": ("obs", "var"), "csc": ("var", "obs")}.get(form)))


def draw_matrix(rng, var, prefix="c"):
    dtype = rng.choice(["i4", "f4", "f8"])
    obs = [f"{prefix}{letter}" for letter in shuffled(rng, "pqrstu")[:rng.randint(2, 6)]]
    dense = numpy.array([[draw(rng, dtype, 0) * (rng.random() < 0.45) + 0 for _ in var]
                         for _ in obs], dtype)
    return dense, obs, var, [rng.choice(LEVELS) for _ in obs]


def some_genes(rng):
    return shuffled(rng, ["ga", "gb", "gc", "gd", "ge"])[:rng.randint(2, 5)]


def matrix(form):
    def make(rng, directory):
        return "a.h5ad/X", write_matrix(directory / "a.h5ad", form,
                                        *draw_matrix(rng, some_genes(rng)))
    return make


def netcdf_members(rng, directory, names, how):
    layout = Layout(rng, rng.choice(["grid", "grid", "stations"]))
    name, members = rng.choice(["x", "x", ".table"]), {}
    for file, year in zip(names, shuffled(rng, [2000, 2004, 2008])):
        labels = {axis: cells[::rng.choice([1, -1])] if axis in ("lat", "lev", "station")
                  else cells for axis, cells in layout.labels.items()}
        if how == "each" and "lat" in labels and rng.random() < 0.15:
            layout.labels["lat"] = labels["lat"] = [lat + 1 for lat in labels["lat"]]
        units = "degC" if how == "each" and rng.random() < 0.05 else "K"
        year = 2000 if how == "each" and rng.random() < 0.6 else year
        members[f"{file}.nc"] = write_netcdf(rng, directory / f"{file}.nc", layout, labels, year,
                                             units)[name]
    return name, members


def frame_members(rng, directory, names, how):
    zones = rng.choice([[None], ZONES])
    orders = rng.choice([[LEVELS], [LEVELS, LEVELS[::-1]]])
    return "df", {f"{file}.h5": write_frame(
        rng, directory / f"{file}.h5", rng.choice(zones), rng.choice(orders),
        rng.choice([None, None, "n"]) if k else None) for k, file in enumerate(names)}


def matrix_members(rng, directory, names, how):
    var = some_genes(rng)
    return "X", {f"{file}.h5ad": write_matrix(
        directory / f"{file}.h5ad", rng.choice(["csr", "csc"]),
        *draw_matrix(rng, shuffled(rng, var), "abc"[k])) for k, file in enumerate(names)}


def plain_members(rng, directory, names, how, nested=False):
    rest, members = some_shape(rng)[1:], {}
    for name in names:
        with h5py.File(directory / f"{name}.h5", "w") as file:
            def member(group):
                return write_plain(rng, group, [rng.randint(2, 4), *rest])

            members[f"{name}.h5"] = member(file) if not nested else Join(how, "name", {
                beam: member(file.create_group(beam))
                for beam in rng.sample(["b1", "b2", "b3"], rng.randint(1, 3))})
    return f"@{how}/x" if nested else "x", members


def nested_members(*arguments):
    return plain_members(*arguments, nested=True)


def join(how, write_members):
    def make(rng, directory, count=None):
        name, members = write_members(rng, directory, FILES[:count or rng.choice([1, 2, 3, 3])],
                                      how)
        return f"@{how}/{name}", Join(how, "file", members)
    return make


MEMBERS = {"plain": plain_members, "cf": netcdf_members, "frame": frame_members,
           "sparse": matrix_members, "nested": nested_members}
KINDS = {"plain": plain, "records": records, "frame": frame, "cf": netcdf("grid", "x"),
         "stations": netcdf("stations", "x"), "swath": netcdf("swath", "x"),
         "group": netcdf(None, ".table"), **{form: matrix(form) for form in ("csr", "csc")},
         **{f"{how}-{kind}": join(how, write) for how in ("all", "each")
            for kind, write in MEMBERS.items()}}
