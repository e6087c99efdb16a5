"""Looking around: archives, statistics, Parquet and h5cat."""
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import h5py
import numpy as np

import inputs
from harness import (DIRECTORY, compiled, counters, medians, milliseconds, mounted, on_fresh_mount,
                     output_of, peak_memory_while, report, report_faster, report_slower,
                     seconds_of, served, shell, timed, written)

ARCHIVE_FILES = 4000


def write_archive(root, count=ARCHIVE_FILES):
    for number in range(count):
        folder = root / f"day{number // 100:02}"
        folder.mkdir(parents=True, exist_ok=True)
        with h5py.File(folder / f"run{number}.h5", "w") as file:
            file.attrs["operator"] = "bob" if number % 10 == 0 else "alice"
            for name in "temperature", "pressure", "detector/counts", "detector/time":
                file[name] = np.arange(100.0) + number
                file[name].attrs["units"] = "K"


def find():
    root = written("archive", write_archive)
    floor = [compiled(Path(__file__).with_name("empty_tree.c")), str(ARCHIVE_FILES // 100)]

    def on_floor():
        with served(floor) as (mount_point, _):
            return seconds_of(shell, "find .", mount_point)

    def again():
        with mounted(root) as (mount_point, _):
            shell("find .", mount_point)
            return seconds_of(shell, "find .", mount_point)

    with served(floor) as (mount_point, _):
        assert shell("find . | sort", mount_point) == output_of(root, "find . | sort")
    cold, least, second = medians(on_fresh_mount(root, "find ."), on_floor, again)
    report_slower("`find`, 4,000 files", cold, "a FUSE tree that does nothing", least, 1.3)
    report_slower("a second `find`", second, "the first", cold, 0.5)


def large_archive():
    few = written("archive", write_archive)
    many = written("large archive", lambda root: write_archive(root, 10 * ARCHIVE_FILES))
    for command in "cat .contents.csv", "find .":
        ours, tenth = medians(on_fresh_mount(many, command), on_fresh_mount(few, command))
        report_slower(f"`{command}`, 40,000 files", ours, "4,000", tenth, 12)
    with mounted(many, "cache_size=16M") as (mount_point, front):
        peak = peak_memory_while(front, shell, "cat .contents.csv .attributes.csv", mount_point)
    report("peak memory, catalogues of 40,000 files with `cache_size=16M`", f"{peak:.0f} MiB", "",
           "", "at most 144 MiB", peak <= 144)


def archive():
    root = written("archive", write_archive)

    def visit(describe):
        found = []  # `append` gives None; any other result would end the visit
        for path in sorted(root.glob("*/*.h5")):
            with h5py.File(path) as file:
                file.visititems(lambda name, item: found.append(describe(item)))
        assert len(found) == 5 * ARCHIVE_FILES

    def shape_of(item):
        return isinstance(item, h5py.Dataset) and (item.shape, item.dtype, item.attrs.get("units"))

    program = compiled(Path(__file__).with_name("visit.c"), "hdf5")
    cores = len(os.sched_getaffinity(0))
    floor = f"echo */*.h5 | xargs -P {cores} -n {-(-ARCHIVE_FILES // cores)} '{program}'"
    assert sum(map(int, shell(floor, root).split())) == 5 * ARCHIVE_FILES
    for command, count, describe in (
            ("grep -ic temperature .contents.csv", ARCHIVE_FILES, shape_of),
            ("grep -wc bob .attributes.csv", ARCHIVE_FILES // 10, lambda item: dict(item.attrs))):
        assert int(output_of(root, command)) == count
        ours, theirs, least = medians(on_fresh_mount(root, command), timed(visit, describe),
                                      timed(shell, floor, root))
        report_faster(f"`{command}`, 4,000 files", ours, "h5py's `visititems`", theirs, 3)
        report_faster("libhdf5 alone, on all cores", least, "the same", theirs, 0)


def statistics():
    path = inputs.path_of(DIRECTORY, "float32")

    def peer():
        with h5py.File(path) as file:
            values = file["x"][...]
        return [np.nanmin(values), np.nanmax(values), np.nanmean(values), np.nanstd(values)]

    found = output_of(path, "cat x@stats.csv").split(b",")[-4:]
    assert np.allclose(list(map(float, found)), peer(), atol=1e-5)
    ours, theirs = medians(on_fresh_mount(path, "cat x@stats.csv"), timed(peer))
    report_faster("`cat x@stats.csv`, gzip + shuffle float32", ours, "h5py + NumPy", theirs, 3)


def parquet():
    path, copy = inputs.path_of(DIRECTORY, "table"), DIRECTORY / "table.parquet"
    own_bytes, passes = DIRECTORY / "own.parquet", []

    def query(file):
        return duckdb.connect().sql("select count % 100 as key, round(avg(value), 6) "
                                    f"from '{file}' group by key order by key").fetchall()

    def on_mount():
        with mounted(path) as (mount_point, _):
            seconds = seconds_of(query, mount_point / "x.parquet")
            passes.append(counters(mount_point)["bytes_read"] / path.stat().st_size)
            return seconds

    with mounted(path) as (mount_point, _):
        duckdb.sql(f"copy (from '{mount_point}/x.parquet') to '{copy}'")
        assert query(mount_point / "x.parquet") == query(copy)
        shell(f"cat x.parquet >'{own_bytes}'", mount_point)
    ours, theirs, floor = medians(on_mount, timed(query, copy), timed(query, own_bytes))
    copy.unlink()
    own_bytes.unlink()
    report_slower("a DuckDB group-by on `x.parquet`, 4 million rows", ours,
                  "a Parquet file made beforehand", theirs, 4)
    report("the same query", milliseconds(ours), f"a copy of `x.parquet`: {milliseconds(floor)}",
           f"reads the source {max(passes):.2f} times", "at most 1.2 times", max(passes) <= 1.2)


def without_mount():
    path = inputs.path_of(DIRECTORY, "float32")
    command = f"'{Path(os.environ['H5MOUNT']).with_name('h5cat')}' '{path}/x'"
    assert shell(f"{command} | md5sum") == output_of(path, "md5sum <x.csv")
    ours, theirs = medians(timed(shell, f"{command} >/dev/null"),
                           on_fresh_mount(path, "cat x.csv >/dev/null"))
    report_faster("`h5cat`, gzip + shuffle float32", ours, "`cat` on a mount", theirs, 1)


PRINT_WITH_H5PY = """import sys, h5py
for path in sys.argv[1:]:
    with h5py.File(path) as file:
        print(*file["pressure"][...].tolist(), sep="\\n")"""


def many_paths():
    h5cat = Path(os.environ["H5MOUNT"]).with_name("h5cat")
    files = sorted(written("archive", write_archive).glob("*/*.h5"))[:400]
    run = subprocess.check_output
    command = [h5cat, *(file / "pressure" for file in files)]
    script = [sys.executable, "-c", PRINT_WITH_H5PY, *files]
    assert list(map(float, run(command).split())) == list(map(float, run(script).split()))
    ours, theirs = medians(timed(run, command), timed(run, script))
    report_faster("`h5cat` of 400 paths", ours, "an h5py script", theirs, 1)
    ours, theirs = medians(timed(run, command[:2]),
                           timed(run, ["h5dump", "-d", "pressure", files[0]]))
    report_slower("`h5cat` of one tiny dataset", ours, "`h5dump`", theirs, 1.5)


CASES = {"archive": archive, "find": find, "large archive": large_archive,
         "stats": statistics, "parquet": parquet, "h5cat": without_mount,
         "paths": many_paths}
