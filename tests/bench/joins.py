"""Questions about a year of daily files, and a join of more files than there are descriptors."""
import functools
import io
import os
import shutil
import tempfile
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pandas as pd
import xarray

from harness import (medians, mounted, on_fresh_mount, output_of, peak_memory_while, report,
                     report_faster, report_slower, seconds_of, shell, timed, written)

DAYS, STEPS_A_DAY = 365, 4
LATITUDES, LONGITUDES = np.linspace(90, -90, 181), np.arange(360.0)
MANY_FILES = 40_000


def write_year(root, format="NETCDF4"):
    """They share one packing, since ncrcat would join other files wrongly."""
    root.mkdir(exist_ok=True)
    generator = np.random.default_rng(5)
    weights = np.cos(np.radians(LATITUDES))
    for day in range(DAYS):
        with netCDF4.Dataset(root / f"day{day:03}.nc", "w", format=format) as file:
            for name, units, values in (
                    ("time", "hours since 2023-01-01", day * 24.0 + np.arange(STEPS_A_DAY) * 6),
                    ("lat", "degrees_north", LATITUDES), ("lon", "degrees_east", LONGITUDES)):
                file.createDimension(name, None if name == "time" else len(values))
                file.createVariable(name, "f8", name).units = units
                file[name][:] = values
            file.createVariable("gw", "f8", "lat")[:] = weights
            t2m = file.createVariable("t2m", "i2", ("time", "lat", "lon"), zlib=True, complevel=1,
                                      fill_value=-32767, chunksizes=(1, 181, 360))
            t2m.setncatts({"scale_factor": 0.002, "add_offset": 270.0, "units": "K"})
            t2m[:] = 245 + 55 * weights[:, None] + generator.random(t2m.shape, "f4")


def each_day(root, question):
    for path in sorted(root.glob("*.nc")):
        with xarray.open_dataset(path) as day:
            yield question(day.t2m).values


def series(root):
    return np.concatenate(list(each_day(root, lambda t2m: t2m.sel(lat=49, lon=356))))


def annual_mean(root):
    return sum(each_day(root, lambda t2m: t2m.mean("time"))).ravel() / DAYS


def area_means(root):
    return np.concatenate(list(each_day(
        root, lambda t2m: t2m.weighted(np.cos(np.radians(t2m.lat))).mean(("lat", "lon")))))


def question(steps, loop, cdo_operator, nco):
    root = written("year", write_year)
    command = f"cat @all/t2m{steps}.csv"
    answers = []
    with tempfile.TemporaryDirectory() as scratch:
        ours, looped, *tools = medians(
            on_fresh_mount(root, command), timed(lambda: answers.append(loop(root))),
            timed(shell, f"cdo -s -O -b F32 -f nc {cdo_operator} -select,name=t2m {root}/*.nc "
                         "cdo.nc", scratch),
            timed(shell, nco.format(files=f"-O -h -6 {root}/*.nc"), scratch))
    found = pd.read_csv(io.BytesIO(output_of(root, command))).iloc[:, -1]
    np.testing.assert_allclose(found, answers[0], rtol=1e-4)
    work = f"`{command}`, 365 daily files"
    report_faster(work, ours, "a loop of xarray", looped, 4)
    fastest, name = min(zip(tools, ("CDO", "NCO")))
    report_faster(work, ours, f"{name}, the faster of CDO and NCO", fastest, 2)


def floor():
    """An audit opens every file and decodes every chunk, and does nothing with the values."""
    root = written("year", write_year)
    ours, least = medians(on_fresh_mount(root, "cat @all/t2m@mean=time.csv"), timed(
        shell, f"'{Path(os.environ['H5MOUNT']).with_name('h5cat')}' --check '{root}'"))
    report_slower("`cat @all/t2m@mean=time.csv`, 365 daily files", ours, "decoding them alone",
                  least, 0)


def write_copies(root, count):
    root.mkdir(exist_ok=True)
    with h5py.File(root / "run0.h5", "w") as file:
        file["counts"] = np.arange(3)
    for number in range(1, count):
        shutil.copyfile(root / "run0.h5", root / f"run{number}.h5")


def many_files():
    def join(count):
        root = written(f"copies{count}", functools.partial(write_copies, count=count))
        times = []

        def read(mount_point):
            assert shell("cat @all/counts.csv", mount_point) == b"0\n1\n2\n" * count

        with mounted(root, "cache_size=16M", ("prlimit", "--nofile=1024")) as (mount_point, front):
            peak = peak_memory_while(front, lambda: times.append(seconds_of(read, mount_point)))
        return times[0], peak

    (tenth, _), (whole, peak) = join(MANY_FILES // 10), join(MANY_FILES)
    work = "`cat @all/counts.csv`, 40,000 files, 1,024 descriptors, `cache_size=16M`"
    report_slower(work, whole, "4,000", tenth, 12)
    report(f"peak memory, {work}", f"{peak:.0f} MiB", "", "", "at most 144 MiB", peak <= 144)


CASES = {
    "join floor": floor,
    "join series": functools.partial(
        question, "@lat=49,lon=-4", series, "-selindexbox,357,357,42,42",
        "ncrcat -v t2m -d lat,49.0 -d lon,356.0 {files} nco.nc"),
    "join annual": functools.partial(
        question, "@mean=time", annual_mean, "-timmean", "ncra -v t2m {files} nco.nc"),
    "join area": functools.partial(
        question, "@mean=lat,lon", area_means, "-fldmean",
        "ncrcat -v t2m,gw {files} all.nc && ncwa -O -h -w gw -a lat,lon all.nc nco.nc"),
}
