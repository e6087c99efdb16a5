"""A year of daily files as a Zarr store, in xarray."""
import functools
import shutil
import warnings

import h5py
import numpy as np
import xarray

from harness import (counters, medians, mounted, peak_memory_while, report, report_faster,
                     report_slower, seconds_of, timed, written)
from joins import DAYS, STEPS_A_DAY, write_year


def open_tuned(root):
    """As xarray's manual advises for many files: nothing is compared, and nothing is aligned."""
    return xarray.open_mfdataset(sorted(root.glob("*.nc")), combine="nested", concat_dim="time",
                                 data_vars="minimal", coords="minimal", compat="override",
                                 join="override", chunks={"time": -1})


def open_store(mount_point):
    return xarray.open_zarr(mount_point / "@all/.zarr")


def only_open(opener, path):
    opener(path).close()


def seasonal_means(opener, path):
    with opener(path) as year:
        return year.t2m.groupby("time.season").mean().values


def write_prepared(path):
    with warnings.catch_warnings(action="ignore"), open_tuned(written("year", write_year)) as year:
        year.load().drop_encoding().chunk(time=16).to_zarr(
            path, zarr_format=2, encoding={"t2m": {"compressors": None}})


def on_fresh_store(root, work):
    def contestant():
        with mounted(root) as (mount_point, _):
            return seconds_of(work, open_store, mount_point)
    return contestant


def race(what, work, least):
    root, prepared = written("year", write_year), written("year.zarr", write_prepared)
    ours, theirs, floor = medians(on_fresh_store(root, work), timed(work, open_tuned, root),
                                  timed(work, xarray.open_zarr, prepared))
    what = f"`xarray.open_zarr` of `@all/.zarr`{what}, 365 daily files"
    report_faster(what, ours, "a tuned `open_mfdataset`", theirs, least)
    report_slower(what, ours, "a prepared store", floor, 0)


def decoding():
    root = written("year", write_year)
    with mounted(root) as (mount_point, _):
        open_store(mount_point)
        before = counters(mount_point)["chunks_decoded"]
        found = seasonal_means(open_store, mount_point)
        times = (counters(mount_point)["chunks_decoded"] - before) / (DAYS * STEPS_A_DAY)
    np.testing.assert_allclose(found, seasonal_means(open_tuned, root), rtol=1e-12)
    report("decodings of each stored chunk, for seasonal means through Zarr", f"{times:.2f}",
           "", "", "at most 1.1", times <= 1.1)


def write_decade(root):
    root.mkdir(exist_ok=True)
    year = written("year", write_year)
    for day in range(10 * DAYS):
        path = shutil.copyfile(year / f"day{day % DAYS:03}.nc", root / f"day{day:04}.nc")
        with h5py.File(path, "r+") as file:
            file["time"][:] += day // DAYS * DAYS * 24


def tenfold():
    def run(root, cache_mebibytes):
        times = []
        with mounted(root, f"cache_size={cache_mebibytes}M") as (mount_point, front):
            peak = peak_memory_while(
                front, lambda: times.append(seconds_of(seasonal_means, open_store, mount_point)))
        return times[0], peak

    year, decade = written("year", write_year), written("decade", write_decade)
    for cache in 512, 64:
        _, (tenth, _), (whole, peak) = (run(root, cache) for root in (year, year, decade))
        work = f"seasonal means through Zarr, 3,650 daily files, `cache_size={cache}M`"
        report_slower(work, whole, "365", tenth, 12)
        report(f"peak memory, {work}", f"{peak:.0f} MiB", "", "", f"at most {cache + 128} MiB",
               peak <= cache + 128)


CASES = {
    "zarr open": functools.partial(race, "", only_open, 6),
    "zarr seasons": functools.partial(race, " and seasonal means", seasonal_means, 2.5),
    "zarr decoding": decoding,
}
