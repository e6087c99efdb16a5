"""Holds the reference of the laws to xarray and pandas, which read its inputs for themselves."""

import functools
import random
import sys
import warnings
from pathlib import Path

import numpy
import pandas
import xarray

import inputs
import product
from model import Text
from reference import OPERATIONS, Join, answer

SEEDS = range(5)
compared = 0


def cell_of(value):
    if pandas.isna(value):
        return None
    return value.item() if isinstance(value, numpy.generic) else value


def agree(source, chain, frame, ordered=True):
    """The reference's answer has the frame's rows. The column `result` stands for its last."""
    global compared
    text = answer(source, chain.split("@"))
    names = [text.header[-1] if name == "result" else name for name in frame.columns]
    found = [[product.shown(cell_of(row[text.header.index(name)])) for name in names]
             for row in text.rows]
    expected = Text(None, [list(map(cell_of, row)) for row in frame.astype(object).values],
                    not ordered)
    how = product.difference(found, expected)
    assert not how, f"{chain}: {how}\n{product.excerpt(text)}\n{product.excerpt(expected)}"
    compared += 1


def listed(array, **renamed):
    if not array.dims:
        return pandas.DataFrame({"result": [array.item()]})
    return array.to_series().rename("result").reset_index().rename(columns=renamed)


def reduced(array, operation, *axes):
    return getattr(array, operation)(*axes, **{"min_count": 1} if operation == "sum" else {})


def opened(path):
    file = xarray.load_dataset(path)
    return file.assign(x=file.x.astype("f8"))


def area_of(file):
    if "cell_area" in file:
        return file.cell_area
    if "lat_bounds" not in file:
        return numpy.cos(numpy.radians(file.lat))
    area = numpy.sin(numpy.radians(file.lat_bounds)).diff("ends").squeeze("ends")
    return area * file.lon_bounds.diff("ends").squeeze("ends") if "lon" in file else area


def variables(rng, directory):
    layout = inputs.Layout(rng, "grid")
    layout.method = None
    source = inputs.write_netcdf(rng, directory / "a.nc", layout, layout.labels)["x"]
    file = opened(directory / "a.nc")
    x, same = file.x, functools.partial(agree, source)
    same("::-1,1:", listed(x[::-1, 1:]))
    same("-1@T", listed(x[-1].T))
    same("lat=-20..30", listed(x.sel(lat=slice(-20, 30))))
    same("lat=-14,-38", listed(x.sel(lat=[-14, -38], method="nearest")))
    same("time=2000", listed(x.sel(time=x.time.dt.year == 2000)))
    same("time.month=6..8", listed(x.sel(time=x.time.dt.month.isin([6, 7, 8]))))
    same("x>2.05", listed(x.where(x > 2.05)).dropna())
    for operation in OPERATIONS:
        step = "unweighted@mean" if operation == "mean" else operation
        axes = rng.sample(x.dims, rng.randint(1, x.ndim))
        same(f"{step}={','.join(axes)}", listed(reduced(x, operation, axes)))
        same(f"q>=1.05@{step}=time", listed(reduced(x.where(file.q >= 1.05), operation, "time")))
        for key in ("month", "season"):
            same(f"x<6.05@by=time.{key}@{step}", listed(
                reduced(x.where(x < 6.05).groupby(f"time.{key}"), operation),
                **{key: f"time.{key}"}), ordered=key == "month")
        for period, rule in (("year", "YS"), ("season", "QS-DEC")):
            occurs = x.time.resample(time=rule).count() > 0
            same(f"per={period}@{step}",
                 listed(reduced(x.resample(time=rule), operation).sel(time=occurs)))
    same("mean", listed(x.weighted(area_of(file)).mean()))
    same("mean=lat", listed(x.weighted(area_of(file)).mean("lat")))
    cells = x.values[x.notnull().values]
    counts, _ = numpy.histogram(cells, 3, (-1.05, 7.95))
    same("range=-1.05..7.95@hist=3", pandas.DataFrame({"count": counts}))
    same("stats", pandas.DataFrame({"count": [cells.size], "missing": x.size - cells.size,
                                    "min": cells.min(), "std": cells.std()}))

    layout.method = "mean"
    source = inputs.write_netcdf(rng, directory / "b.nc", layout, layout.labels)["x"]
    file = opened(directory / "b.nc")
    lengths = file.time_bounds.diff("ends").squeeze("ends") / numpy.timedelta64(1, "h")
    agree(source, "mean=time", listed(file.x.weighted(lengths).mean("time")))
    agree(source, "mean", listed(file.x.weighted(lengths * area_of(file)).mean()))


def members(rng, directory):
    layout, models = inputs.Layout(rng, "grid"), {}
    layout.method = None
    for name, year in zip(("a.nc", "b.nc", "c.nc"), (2004, 2000, 2008)):
        labels = {**layout.labels, "lat": layout.labels["lat"][::-1 if name == "b.nc" else 1]}
        models[name] = inputs.write_netcdf(rng, directory / name, layout, labels, year)["x"]
    arrays = [opened(directory / name).x for name in models]
    whole = xarray.concat(arrays, "time", join="outer").sortby("time")
    every, each = (Join(how, "file", models) for how in ("all", "each"))
    agree(every, "1:", listed(whole[1:]), ordered=False)
    for operation in OPERATIONS:
        agree(each, f"{operation}=file,time", listed(reduced(whole, operation, "time")))
        agree(each, f"by=time.month@{operation}=file",
              listed(reduced(whole.groupby("time.month"), operation), month="time.month"))
        agree(each, f"{operation}=time", pandas.concat(
            listed(reduced(array, operation, "time")).assign(file=name)
            for name, array in zip(models, arrays)))


def frames(rng, directory):
    zone = rng.choice([None, *inputs.ZONES])
    models = {name: inputs.write_frame(rng, directory / name, zone) for name in ("a.h5", "b.h5")}
    parts = [pandas.read_hdf(directory / name).astype({"k": "f8"}).assign(file=name)
             for name in models]
    for source, frame in ((models["a.h5"], parts[0].drop(columns="file")),
                          (Join("each", "file", models), pandas.concat(parts))):
        same = functools.partial(agree, source)
        frame = frame.reset_index(drop=True)
        same("::-2", frame[::-2])
        same("k>1.05,site!=oslo", frame[(frame.k > 1.05) & (frame.site != "oslo")])
        same("c>=mid", frame[frame.c >= "mid"])
        same("dose>5", frame[pandas.to_numeric(frame.dose, errors="coerce") > 5])
        same("t=2000-01", frame[(frame.t.dt.year == 2000) & (frame.t.dt.month == 1)])
        keys = {"c": frame.c, "site": frame.site, "t.day": frame.t.dt.day.rename("t.day")}
        for names in (["c"], ["site", "c"], ["t.day"]):
            groups = frame.groupby([keys[n] for n in names], dropna=False, observed=True)
            by = f"by={','.join(names)}"
            same(f"{by}@count", groups.size().rename("count").reset_index())
            for operation in OPERATIONS[:-1]:
                result = groups.k.std(ddof=0) if operation == "std" else reduced(groups.k,
                                                                                 operation)
                same(f"{by}@{operation}", result.rename(f"k_{operation}").reset_index())


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)
    for seed in SEEDS:
        own = Path(sys.argv[2]) / str(seed)
        own.mkdir()
        {"variables": variables, "members": members, "frames": frames}[sys.argv[1]](
            random.Random(seed), own)
    print(f"{compared} answers agree")
