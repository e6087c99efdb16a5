"""run.py [WORD...]: the benchmark of docs/performance.md, as a Markdown table.

Every figure is a ratio of medians within this run. BENCH_DIR keeps the input files.
"""
import contextlib
import functools
import io
import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import polars

import audits
import browsing
import classic_files
import distant_files
import faults
import inputs
import joins
import oracle
import producers
import reductions
import remote
import stores
import surveys
import waits
from harness import (DIRECTORY, compiled, counters, medians, milliseconds, mounted, on_fresh_mount,
                     output_of, peak_memory_while, report, report_faster, report_slower, seconds_of,
                     served, shell, timed, two_digits)

H5DUMP_SHARE = 64  # h5dump writes this part of the rows, and its time is scaled up
CHECKED_ROWS = 2000
LARGE = "512 MB of gzip + shuffle float32"


def source(name):
    return inputs.path_of(DIRECTORY, name)


def read(path, pick=lambda dataset: dataset[...]):
    with h5py.File(path) as file:
        return pick(file["x"])


def frame_of(values):
    if values.dtype.names:
        columns = {name: polars.Series(values[name]) for name in values.dtype.names}
        return polars.DataFrame(columns).cast({polars.Binary: polars.String})
    is_half = values.itemsize == 2 and values.dtype.kind == "f"
    return polars.from_numpy(values.astype("f4") if is_half else values, orient="row")


def peer_csv(path, output, *pick):
    values = read(path, *pick)
    frame_of(values).write_csv(output, include_header=bool(values.dtype.names))


def check_csv(path, name, values):
    """All of it reads back to the same values, and its start has the right bytes."""
    with mounted(path) as (mount_point, _):
        text = shell(f"cat {name}", mount_point)
    start = oracle.csv(values[:max(CHECKED_ROWS * 16 // values[0].size, 1)])
    oracle.assert_same(text[:len(start)], start, name)
    expected = frame_of(values)
    actual = polars.read_csv(io.BytesIO(text), has_header=bool(values.dtype.names),
                             schema_overrides=expected.dtypes)
    for column, wanted in zip(actual.iter_columns(), expected.iter_columns(), strict=True):
        narrowed = column.to_numpy()
        if not values.dtype.names:
            narrowed = narrowed.astype(values.dtype)
        assert np.array_equal(narrowed, wanted.to_numpy()), name


def csv_case(name, title, least, with_h5dump=False, steps="", pick=lambda dataset: dataset[...]):
    path, view = source(name), f"x{steps}.csv"
    check_csv(path, view, read(path, pick))
    contestants = [on_fresh_mount(path, f"cat {view} >/dev/null"),
                   timed(peer_csv, path, os.devnull, pick)]
    if with_h5dump:
        rows = inputs.ROWS // H5DUMP_SHARE
        contestants.append(timed(shell, f"h5dump -d x -c {rows},16 -y -w 0 '{path}' >/dev/null"))
    ours, peer, *h5dump = medians(*contestants)
    report_faster(f"`cat {view}`, {title}", ours, "h5py + polars", peer, least)
    if with_h5dump:
        report_faster("the same", ours, "h5dump", h5dump[0] * H5DUMP_SHARE, 100)


def check_raw(path):
    values = read(path)
    with mounted(path) as (mount_point, _):
        oracle.assert_same(shell("cat x.raw", mount_point), values.tobytes(), "raw")
    return values


def raw_packed(name, title, least):
    path = source(name)
    warm = check_raw(path)
    ours, peer = medians(on_fresh_mount(path, "cat x.raw >/dev/null"),
                         timed(read, path, lambda dataset: dataset.read_direct(warm)))
    report_faster(f"`cat x.raw`, {title}", ours, "`H5Dread`", peer, least)


def raw_contiguous():
    path = source("float64")
    size = check_raw(path).nbytes
    nothing = compiled(Path(__file__).with_name("nothing.c"))

    def from_nothing():
        with served([nothing, str(size)]) as (mount_point, _):
            assert (mount_point / "x.raw").stat().st_size == size
            return seconds_of(shell, "cat x.raw >/dev/null", mount_point)

    ours, least = medians(on_fresh_mount(path, "cat x.raw >/dev/null"), from_nothing)
    report_slower("`cat x.raw`, contiguous", ours, "a FUSE file that does nothing", least, 1.25)


def search(command, most):
    path, copy = source("float64"), DIRECTORY / "x.csv"
    pages = compiled(Path(__file__).with_name("pages.c"))
    output_of(path, f"cat x.csv >'{copy}'")
    expected = shell(f"{command} x.csv", DIRECTORY)
    assert output_of(path, f"{command} x.csv") == expected

    def on_floor(way):
        with served([pages, copy, way]) as (mount_point, _):
            found = []
            seconds = seconds_of(lambda: found.append(shell(f"{command} x.csv", mount_point)))
        assert found == [expected]
        return seconds

    ours, theirs, asked, pushed = medians(
        on_fresh_mount(path, f"{command} x.csv"), timed(shell, f"{command} x.csv", DIRECTORY),
        lambda: on_floor("asked"), lambda: on_floor("pushed"))
    copy.unlink()
    report_slower(f"`{command}`, cold", ours, "a CSV exported beforehand", theirs, most)
    report_slower("a FUSE file that does nothing but serve pages", asked, "the same", theirs, 0)
    report_slower("one that stores them ahead", pushed, "the same", theirs, 0)


def strings():
    path = source("strings")

    def peer(output):
        words = polars.Series(read(path).tolist()).cast(polars.String)
        return words.to_frame().write_csv(output, include_header=False)

    assert output_of(path, "cat x.csv").decode() == peer(None)
    ours, theirs = medians(on_fresh_mount(path, "cat x.csv >/dev/null"), timed(peer, os.devnull))
    report_faster("`cat x.csv`, 4 million variable-length strings", ours, "h5py + polars", theirs,
                  0)


def cores():
    one = "taskset", "-c", str(min(os.sched_getaffinity(0)))
    for view in "csv", "raw":
        command = f"cat x.{view} >/dev/null"
        ours, alone = medians(on_fresh_mount(source("large"), command),
                              on_fresh_mount(source("large"), f"{' '.join(one)} {command}", "ro",
                                             one))
        report_faster(f"`cat x.{view}`, {LARGE}, on all cores", ours, "one core", alone, 1.85)


def against_self(work, command, name, baseline, title, most):
    ours, theirs = medians(*(on_fresh_mount(source(each), command) for each in (name, baseline)))
    report_slower(work, ours, title, theirs, most)


def wide():
    for command in "ls -l", "head -c 1000 x.csv":
        against_self(f"`{command}`, 360 x 6,109,666", command, "wide", "narrow", "360 x 6,000", 3)


def columns():
    check_csv(source("by_columns"), "x.csv", read(source("by_columns")))
    against_self("`cat x.csv`, 4000 x 4000 gzip in chunks of (4000,1)", "cat x.csv >/dev/null",
                 "by_columns", "by_rows", "chunks of (1,4000)", 2)


def crowd():
    with mounted(source("crowd")) as (mount_point, _):
        assert shell("ls -l", mount_point).count(b".csv\n") == 100_000
    ours, few, h5ls = medians(on_fresh_mount(source("crowd"), "ls -l"),
                              on_fresh_mount(source("few"), "ls -l"),
                              timed(shell, f"h5ls '{source('crowd')}'"))
    report_slower("`ls -l`, 100,000 datasets", ours, "`h5ls`", h5ls, 1)
    report_slower("the same", ours, "10,000", few, 12)


def busy():
    commands = ["while cat x.csv; do :; done"] + [f"wc -c <endless{n}.csv" for n in range(10)]
    with mounted(source("busy")) as (mount_point, front), contextlib.ExitStack() as stack:
        probe = timed(shell, "ls && cat small.csv", mount_point)
        idle, = medians(probe)
        for command in commands:
            load = stack.enter_context(subprocess.Popen(
                command, shell=True, cwd=mount_point, stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL))
        stack.callback(front.terminate)  # which ends them all
        time.sleep(1)
        loaded, = medians(probe)
        assert load.poll() is None
    report("`ls` and a small `cat`, beside a large `cat` and ten measuring opens",
           milliseconds(loaded), f"idle: {milliseconds(idle)}",
           f"{two_digits(loaded / idle)}x the time", "prompt", loaded < 0.25)


def memory():
    for name, size in ("long", "128 MiB"), ("longer", "1280 MiB"):
        with mounted(source(name), "cache_size=64M") as (mount_point, front):
            peak = peak_memory_while(front, shell, "cat x.csv >/dev/null; grep -c 7 x.csv",
                                     mount_point)
        report(f"peak memory, `cat` and `grep` of {size}", f"{peak:.0f} MiB",
               "`cache_size`: 64 MiB", f"{peak - 64:.0f} MiB more", "128 MiB", peak <= 64 + 128)
    with mounted(source("crowd")) as (mount_point, front):
        peak = peak_memory_while(front, shell, "ls -l", mount_point)
    report("peak memory, `ls -l` of 100,000 datasets", f"{peak:.0f} MiB", "", "",
           "128 MiB + 1 KiB each", peak <= 128 + 100_000 / 1024)


def huge():
    path, size, seconds = source("huge"), 360 * 6_109_666 * 8, []
    with mounted(path) as (mount_point, front):
        peak = peak_memory_while(
            front, lambda: seconds.append(seconds_of(shell, "cat x.csv >/dev/null", mount_point)))
        share = counters(mount_point)["bytes_read"] / size
        last = oracle.csv(read(path, lambda dataset: dataset[-1:, -1000:]))
        oracle.assert_same(shell(f"tail -c {len(last)} x.csv", mount_point), last, "the end")
    report("`cat x.csv`, 360 x 6,109,666, all written", f"{seconds[0]:.0f} s, {peak:.0f} MiB", "",
           f"reads {share:.2f}x its size", "at most 2x", share <= 2)


CASES = {
    "csv float64": functools.partial(csv_case, "float64", "float64", 2, True),
    "csv float16": functools.partial(csv_case, "float16", "big-endian float16", 2, True),
    "csv int32": functools.partial(csv_case, "int32", "int32", 2, True),
    "csv float32": functools.partial(csv_case, "float32", "gzip + shuffle float32", 0, True),
    "csv large": functools.partial(csv_case, "large", LARGE, 4),
    "csv int16": functools.partial(csv_case, "int16", "gzip + shuffle int16", 0, True),
    "csv zstd": functools.partial(csv_case, "zstd", "Zstandard + shuffle float32", 0),
    "csv blosc": functools.partial(csv_case, "blosc", "Blosc float32", 0),
    "csv strings": strings,
    "csv table": functools.partial(csv_case, "table", "a table with strings", 1.5),
    "csv virtual": functools.partial(csv_case, "virtual", "virtual, over gzip", 1.5),
    "csv transposed": functools.partial(csv_case, "by_rows", "4000 x 4000 gzip", 3.5, steps="@T",
                                        pick=lambda dataset: dataset[...].T),
    "csv sliced": functools.partial(csv_case, "float32", "gzip + shuffle float32", 3.5,
                                    steps="@::2,4:12",
                                    pick=lambda dataset: dataset[...][::2, 4:12]),
    "raw float32": functools.partial(raw_packed, "float32", "gzip + shuffle float32", 0),
    "raw int16": functools.partial(raw_packed, "int16", "gzip + shuffle int16", 0),
    "raw large": functools.partial(raw_packed, "large", LARGE, 2.5),
    "raw contiguous": raw_contiguous,
    "grep": functools.partial(search, "grep -c 0.12345", 1.5),
    "mawk": functools.partial(search, "mawk -F, '{s += $3} END {print s}'", 1.15),
    "wide": wide,
    "columns": columns,
    "crowd": crowd,
    "busy": busy,
    "memory": memory,
    "cores": cores,
    **joins.CASES,
    **stores.CASES,
    **audits.CASES,
    **classic_files.CASES,
    **distant_files.CASES,
    **producers.CASES,
    **reductions.CASES,
    **remote.CASES,
    **surveys.CASES,
    **waits.CASES,
    **browsing.CASES,
}


def selected(word):
    """The slow cases run only when they are asked for by their whole names."""
    slow = {"huge": huge, "huge-start": waits.huge_start, "tenfold": producers.tenfold,
            "zarr-tenfold": stores.tenfold,
            "join-many": joins.many_files, "reduce-tenfold": reductions.tenfold,
            **faults.cases(DIRECTORY)}
    if word == "faults":
        return faults.cases(DIRECTORY)
    found = {word: slow[word]} if word in slow else {
        name: case for name, case in CASES.items() if word in name}
    return found or sys.exit(f"no case is called {word}; there are: {', '.join([*CASES, *slow])}")


def main(words):
    cases = {name: case for word in words for name, case in selected(word).items()} or CASES
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    print("| work | h5mount | idle | against | result | target |\n" + "| --- " * 6 + "|")
    for case in cases.values():
        case()


if __name__ == "__main__":
    main(sys.argv[1:])
