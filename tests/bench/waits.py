"""How long programs wait before they start: on a huge text, and on slow storage."""
import contextlib
import tempfile
from pathlib import Path

import h5py
import numpy as np

import inputs
from harness import (DIRECTORY, compiled, medians, milliseconds, mounted, on_fresh_mount, report,
                     report_slower, seconds_of, served, shell, written)

MILLISECONDS_AN_OPEN, BYTES_A_SECOND = 10, 50_000_000


def write_long(path, rows):
    """Sixteen values a line. Only the ends are written, as only they are read."""
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", (rows, 16), "f8", chunks=(8192, 16))
        dataset[:65536] = dataset[-65536:] = inputs.normal((65536, 16))


def first_lines():
    large, small = (written(f"lines{rows}.h5", lambda path, rows=rows: write_long(path, rows))
                    for rows in (137_500_000, 65536))
    for command in ("head -n 1 x.csv", "grep -m 1 . x.csv", "sed 1q x.csv", "mawk '{exit}' x.csv",
                    "gawk '{exit}' x.csv", "tail -n 1 x.txt"):
        ours, theirs = medians(on_fresh_mount(large, command), on_fresh_mount(small, command))
        report_slower(f"`{command}`, 17.6 GB", ours, "8 MB", theirs, 3)


def huge_start():
    path = inputs.path_of(DIRECTORY, "huge")
    with tempfile.TemporaryDirectory() as index_dir:
        seconds = []
        for _ in range(2):
            with mounted(path, f"index_dir={index_dir}") as (mount_point, _):
                seconds.append(seconds_of(shell, "wc -c x.csv", mount_point))
    report("`wc -c x.csv` of 17.6 GB, on a second mount", milliseconds(seconds[1]),
           f"the first: {milliseconds(seconds[0])}", "", "at once", seconds[1] < 1)


@contextlib.contextmanager
def on_slow_storage(directory):
    program = compiled(Path(__file__).parent.parent / "fixtures/store.c")
    with tempfile.TemporaryDirectory() as control, served(
            [program, directory, control], str(MILLISECONDS_AN_OPEN), str(BYTES_A_SECOND)) as store:
        yield store[0]


def write_slow(root):
    (root / "many").mkdir(parents=True, exist_ok=True)
    for number in range(1000):
        h5py.File(root / f"many/{number}.h5", "w").close()
    with h5py.File(root / "twenty.h5", "w") as file:
        for number in range(20):
            file[f"d{number}"] = np.random.default_rng(number).normal(size=2_000_000)


def slow_storage():
    for name, command, work in (("twenty.h5", "ls -l", "`ls -l` of twenty 16 MB datasets"),
                                ("many", "ls -f", "`ls -f` of 1,000 files")):
        with on_slow_storage(written("slow", write_slow)) as store:
            seconds = on_fresh_mount(store / name, command)()
        report(f"{work}, at 10 ms an open and 50 MB/s", milliseconds(seconds), "", "",
               "about a second", seconds < 1.5)


CASES = {"first lines": first_lines, "slow storage": slow_storage}
