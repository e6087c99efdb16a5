"""How long programs wait before they start: on a huge text, and on slow storage."""
import tempfile
from pathlib import Path

import h5py
import numpy as np

import inputs
import latency
from harness import (DIRECTORY, medians, milliseconds, mounted, on_fresh_mount, report,
                     report_slower, seconds_of, shell, written)

MILLISECONDS_AN_OPEN, BYTES_A_SECOND = 10, 50_000_000
UUTILS = "/usr/lib/cargo/bin/coreutils"


def write_long(path, rows):
    """Sixteen values a line. Only the ends are written, as only they are read."""
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", (rows, 16), "f8", chunks=(8192, 16))
        dataset[:65536] = dataset[-65536:] = inputs.normal((65536, 16))


def compare_with_small(commands, options=""):
    large, small = (written(f"lines{rows}.h5", lambda path, rows=rows: write_long(path, rows))
                    for rows in (137_500_000, 65536))
    for title, command in commands.items():
        ours, theirs = medians(*(on_fresh_mount(path, command, options) for path in (large, small)))
        report_slower(f"{title}, 17.6 GB", ours, "8 MB", theirs, 3)


def titled(*commands):
    return {f"`{command}`": command for command in commands}


def first_lines():
    commands = titled("head -n 1 x.csv", "grep -m 1 . x.csv", "sed 1q x.csv", "mawk '{exit}' x.csv",
                      "gawk '{exit}' x.csv", "tail -n 1 x.txt", "rg -m1 . x.csv",
                      "rg --no-mmap -m1 . x.csv")
    commands["the first screen of `less x.csv`"] = (
        "printf q | TERM=xterm script -qec 'less x.csv' /dev/null | grep -c ,")
    for program in "cat", "cut -d, -f1", "paste", "uniq", "nl":
        commands[f"the first line of `{program} x.csv`"] = f"{program} x.csv | head -n 1"
    current = shell(f"'{Path(__file__).parent.parent}/conda-env' coreutils").decode().strip()
    for maker, directory in ("current coreutils", f"{current}/bin"), ("uutils", UUTILS):
        for program in "cat", "head":
            commands[f"the first line of the `{program}` of {maker}"] = (
                f"'{directory}/{program}' x.csv 2>/dev/null | grep -q .")
    compare_with_small(commands)
    compare_with_small(titled("head < x.csv", "awk '{exit}' < x.csv", "read line < x.csv",
                              "bash -c 'read line < x.csv'",
                              "while read line; do break; done < x.csv"), "streamers=+bash:dash")


def listings():
    compare_with_small(titled("ls -l", "ls --color=always", "tree", "test -f x.csv", "echo *.csv",
                              "find . -name '*.csv'"))


def estimate_and_size(path):
    """Slices that are listed first use up the allowance, so that x.csv is not measured."""
    ballast = " ".join(f"x@{start}:.csv" for start in range(1, 17))
    with mounted(path) as (mount_point, _):
        mode, _, _, _, estimate, *_ = shell(f"ls -lU {ballast} x.csv",
                                            mount_point).splitlines()[-1].split()
        assert mode.endswith(b"T"), f"{path.name} was measured"
        return int(estimate), (mount_point / "x.csv").stat().st_size


def report_estimate(name):
    estimate, size = estimate_and_size(inputs.path_of(DIRECTORY, name))
    error = estimate / size - 1
    report(f"the size in `ls -l`, {name}", f"{estimate:,}", f"measured: {size:,}", f"{error:+.1%}",
           "within 25%", abs(error) <= 0.25)


def estimates():
    for name in ("float64", "float16", "int32", "float32", "int16", "zstd", "blosc", "strings",
                 "table", "virtual", "by_rows", "by_columns", "narrow", "long"):
        report_estimate(name)


def huge_start():
    path = inputs.path_of(DIRECTORY, "huge")
    with tempfile.TemporaryDirectory() as index_dir:
        seconds = []
        for _ in range(2):
            with mounted(path, f"index_dir={index_dir}") as (mount_point, _):
                seconds.append(seconds_of(shell, "wc -c x.csv", mount_point))
    report("`wc -c x.csv` of 17.6 GB, on a second mount", milliseconds(seconds[1]),
           f"the first: {milliseconds(seconds[0])}", "", "at once", seconds[1] < 1)
    ours, theirs = medians(on_fresh_mount(path, "ls -l"),
                           on_fresh_mount(inputs.path_of(DIRECTORY, "narrow"), "ls -l"))
    report_slower("`ls -l`, 360 x 6,109,666, all written", ours, "360 x 6,000", theirs, 3)
    report_estimate("huge")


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
        with latency.on_storage(written("slow", write_slow), MILLISECONDS_AN_OPEN, BYTES_A_SECOND,
                                0) as (store, _):
            seconds = on_fresh_mount(store / name, command)()
        report(f"{work}, at 10 ms an open and 50 MB/s", milliseconds(seconds), "", "",
               "about a second", seconds < 1.5)


CASES = {"first lines": first_lines, "listings": listings, "estimates": estimates,
         "slow storage": slow_storage, **latency.CASES}
