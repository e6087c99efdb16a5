"""How long each kind of folder takes to list and stat with -b, on a fresh mount."""
import os
import zlib
from pathlib import Path

import h5py
import numpy as np

from harness import medians, milliseconds, mounted, report, seconds_of, written

MOST_SECONDS = 2
TITLE = "list and stat with `-b`"


def repeat_chunk(dataset, chunk):
    """Each chunk has to be inflated when it is read, but is deflated only once."""
    packed = zlib.compress(chunk.tobytes(), 1)
    for start in range(0, len(dataset), len(chunk)):
        dataset.id.write_direct_chunk((start,) + (0,) * (dataset.ndim - 1), packed)


def write_year(path):
    """Hourly fields at half a degree, which are 87 GB of CSV. A row of each field repeats, so that
    the file is small."""
    axes = {"time": (np.arange(8760), "hours since 2020-01-01"),
            "lat": (np.linspace(90, -90, 361), "degrees_north"),
            "lon": (np.arange(720) / 2, "degrees_east")}
    with h5py.File(path, "w") as file:
        file.attrs["Conventions"] = "CF-1.8"
        t2m = file.create_dataset("t2m", (8760, 361, 720), "f4", chunks=(1, 361, 720),
                                  compression="gzip")
        t2m.attrs["units"] = "K"
        for dimension, (name, (values, units)) in zip(t2m.dims, axes.items()):
            file[name] = values
            file[name].attrs["units"] = units
            file[name].make_scale(name)
            dimension.attach_scale(file[name])
        row = 280 + 20 * np.sin(np.arange(720) / 40)
        repeat_chunk(t2m, np.tile(row, (1, 361, 1)).astype("f4"))


def write_billion(path):
    rows = np.zeros(250_000, [("id", "i8"), ("energy", "f8"), ("flag", "u1")])
    rows["id"] = np.arange(len(rows)) % 500
    rows["energy"] = np.random.default_rng(0).normal(size=500)[rows["id"]]
    with h5py.File(path, "w") as file:
        repeat_chunk(file.create_dataset("events", (10**9,), rows.dtype, chunks=rows.shape,
                                         compression="gzip"), rows)


def write_crowd(path):
    with h5py.File(path, "w") as file:
        for number in range(10_000):
            values = np.random.default_rng(number).normal(size=200)
            file.create_dataset(f"d{number}", data=values, compression="gzip").attrs["units"] = "m"


def list_and_stat(folder):
    """Python is neither a streamer nor a lister, so it waits for every exact size."""
    return [(entry, entry.stat(follow_symlinks=False)) for entry in os.scandir(folder)]


def subfolders(folder):
    return [entry.name for entry in os.scandir(folder) if entry.is_dir(follow_symlinks=False)]


def cold(source, folder):
    with mounted(source, "browse") as (mount_point, _):
        return seconds_of(list_and_stat, Path(mount_point, folder))


def report_each_depth(title, source):
    """Follows the middle folder down to the files."""
    folders = [Path()]
    with mounted(source, "browse") as (mount_point, _):
        while names := subfolders(mount_point / folders[-1]):
            folders.append(folders[-1] / names[len(names) // 2])
    for folder in folders:
        seconds, = medians(lambda folder=folder: cold(source, folder))
        report(f"{TITLE}: {title}, `{folder}`", milliseconds(seconds), "", "",
               f"{MOST_SECONDS} s", seconds <= MOST_SECONDS, seconds)


def report_corpus(corpus):
    """Every folder once, but only the first of those within a folder of parts."""
    times = {}
    with mounted(corpus, "browse") as (mount_point, _):
        waiting = [Path(mount_point)]
        while waiting:
            folder = waiting.pop()
            times[folder.relative_to(mount_point)] = seconds_of(list_and_stat, folder)
            names = subfolders(folder)
            waiting += [folder / name for name in names[:1 if "parts" in folder.parts else None]]
    slowest = max(times, key=times.get)
    report(f"{TITLE}: the slowest of {len(times):,} folders of the corpus",
           milliseconds(times[slowest]), f"`{slowest}`", "", f"{MOST_SECONDS} s",
           times[slowest] <= MOST_SECONDS)


def browsing():
    report_each_depth("a year of hourly fields", written("year.nc", write_year))
    report_each_depth("a billion rows", written("billion.h5", write_billion))
    report_each_depth("10,000 datasets", written("ten_thousand.h5", write_crowd))
    if os.environ.get("CORPUS"):
        report_corpus(Path(os.environ["CORPUS"]))


CASES = {"browsing": browsing}
