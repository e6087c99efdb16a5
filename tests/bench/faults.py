"""The cases in which work competes, or the input is extreme. Each runs once, on a fresh mount.

A command that fails or runs out of time gives a row that says so, and the next case goes on.
"""
import contextlib
import dataclasses
import functools
import os
import signal
import subprocess
import time

import h5py

import fault_inputs as inputs
from fault_inputs import scaled
from harness import (counters, milliseconds, mounted, peak_memory_while, proportional_mebibytes,
                     report, seconds_of)

PATIENCE_SECONDS = float(os.environ.get("BENCH_PATIENCE", "120"))
DEFAULT_CACHE_MIB, OVERHEAD_MIB = 512, 128


@dataclasses.dataclass
class Run:
    most_mebibytes: int
    peak_mebibytes: float = 0
    seconds: float = 0
    failure: str = ""
    output: bytes = b""
    decodes: int = 0

    def __str__(self):
        return f"{self.failure or milliseconds(self.seconds)}, {self.peak_mebibytes:.0f} MiB"

    def is_sound(self):
        return not self.failure and self.peak_mebibytes <= self.most_mebibytes


def start(command, mount_point):
    return subprocess.Popen(["bash", "-o", "pipefail", "-c", command], cwd=mount_point,
                            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                            start_new_session=True, env={**os.environ, "LC_ALL": "C"})


def kill(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def finish(process, run):
    """Times the process from now until it ends."""
    began = time.perf_counter()
    try:
        run.output = process.communicate(timeout=PATIENCE_SECONDS)[0]
    except subprocess.TimeoutExpired:
        kill(process)
        run.failure = f"unfinished at {PATIENCE_SECONDS:g} s"
    run.seconds = time.perf_counter() - began
    if process.returncode not in (None, 0, -signal.SIGKILL):
        run.failure = f"failed with status {process.returncode}"


def run_on(mount, command, cache_mebibytes=DEFAULT_CACHE_MIB):
    mount_point, front = mount
    run = Run(cache_mebibytes + OVERHEAD_MIB)
    run.peak_mebibytes = peak_memory_while(front, lambda: finish(start(command, mount_point), run))
    run.decodes = counters(mount_point)["chunks_decoded"]
    return run


def run_fresh(path, command, cache_mebibytes=DEFAULT_CACHE_MIB, expected=None):
    with mounted(path, f"cache_size={cache_mebibytes}M") as mount:
        run = run_on(mount, command, cache_mebibytes)
    if not run.failure and expected is not None and run.output != expected:
        run.failure = "wrong output"
    return run


def report_run(work, run, other, result, target, met):
    report(work, run, other, "" if run.failure else result,
           f"{target}{', in ' if target else ''}{run.most_mebibytes} MiB", met and run.is_sound())


def report_decodes(work, run, chunks, most):
    report_run(work, run, f"{chunks:,} chunks", f"{run.decodes / chunks:.2f} decodes a chunk",
               f"at most {most}", run.decodes <= most * chunks)


def report_ratio(work, run, title, baseline, most):
    """The baseline is another run, or a peer's seconds."""
    is_run = isinstance(baseline, Run)
    ratio = run.seconds / (baseline.seconds if is_run else baseline)
    report_run(work, run, f"{title}: {baseline if is_run else milliseconds(baseline)}",
               f"{ratio:.2f}x the time", f"at most {most}x",
               ratio <= most and not (is_run and baseline.failure))


def report_kill(work, path, command, options="ro"):
    with mounted(path, options) as (mount_point, front):
        run, process = Run(DEFAULT_CACHE_MIB + OVERHEAD_MIB), start(f"exec {command}", mount_point)
        run.peak_mebibytes = peak_memory_while(front, time.sleep, 0.5)
        was_running = process.poll() is None
        kill(process)
        finish(process, run)
    report_run(f"SIGKILL to {work}", run, "", "dies" if was_running else "had ended by itself",
               "within 1 s", run.seconds <= 1)


def compare(source):
    report_decodes("`cmp u.raw v.raw`, in tiles",
                   run_fresh(source(inputs.tiles), "cmp u.raw v.raw"), 2 * 7 * 12, 3)
    report_decodes("the same, each one chunk",
                   run_fresh(source(inputs.one_chunk), "cmp u.raw v.raw"), 2, 1.5)


def checksums(source):
    command = "printf 'd%d.raw\\n' {0..63} | xargs -n 1 -P 64 md5sum | cut -c -32 | uniq | wc -l"
    report_decodes("64 `md5sum`s of different datasets",
                   run_fresh(source(inputs.many_datasets), command, expected=b"1\n"), 64 * 4, 1.5)


def long_strings(source):
    size = 20_000 * len("short\n") + scaled(300) * (10**6 - len("short"))
    run = run_fresh(source(inputs.long_strings), "cat x.csv | wc -c", 64, b"%d\n" % size)
    report_run(f"`cat` of short strings, with a run of {scaled(300)} of 1 MB", run,
               "`cache_size`: 64 MiB", f"{run.peak_mebibytes - 64:+.0f} MiB", "", True)


def strings(source):
    few, many = scaled(200_000), scaled(2_000_000)
    small, large = (run_fresh(source(inputs.strings, count), "cat x.csv | tail -n 1",
                              expected=b"w%d\n" % (count - 1)) for count in (few, many))
    report_ratio(f"`cat` of {many:,} strings in one chunk", large, f"{few:,}", small, 15)


def against_h5py(work, path, picks, view_of):
    """Each pick is the name of a dataset and an index into it."""
    def peer():
        with h5py.File(path) as file:
            opened = functools.cache(file.__getitem__)
            return b"".join(opened(name)[index].tobytes() for name, index in picks)

    run = run_fresh(path, "cat " + " ".join(view_of(*pick) for pick in picks), expected=peer())
    report_ratio(work, run, "h5py", seconds_of(peer), 10)


def in_turn(source):
    count = scaled(300_000)
    picks = [(f"{group}/{number * count // 500}", ...) for number in range(500)
             for group in ("images", "labels")]
    against_h5py(f"500 names in turn from two groups of {count:,}",
                 source(inputs.links, count, "images", "labels"), picks,
                 lambda name, _: f"{name}.raw")


def big_group(source):
    few, some, many = (scaled(count) for count in (1000, 1_000_000, 3_000_000))

    def run(count, command, expected):
        # The default cache can list only two million links.
        return run_fresh(source(inputs.links, count, "g"), command, 1024, expected)

    small, large = (run(count, "cat g/1.csv", b"1\n2\n3\n") for count in (few, many))
    report_ratio(f"one name in a group of {many:,}", large, f"{few:,}", small, 3)
    small, large = (run(count, "ls -U g | wc -l", b"%d\n" % count) for count in (some, many))
    report_ratio(f"`ls -U` of a group of {many:,}", large, f"{some:,}", small, 4.5)


def frames(source):
    count = scaled(10_000)
    picks = [(name, number * count // 100) for number in range(100) for name in "ab"]
    against_h5py(f"100 frames in turn from two virtual datasets of {count:,} sources",
                 source(inputs.stacks), picks, "{}@{}.raw".format)


def mappings(source):
    with mounted(source(inputs.mappings), "cache_size=64M") as mount:
        run = run_on(mount, "cat x.raw >/dev/null", 64)
        time.sleep(5)
        idle = proportional_mebibytes(mount[1])
    report(f"`cat` of {scaled(30_000):,} virtual mappings", run, "`cache_size`: 64 MiB",
           f"{idle:.0f} MiB when idle", f"{run.most_mebibytes} MiB when idle",
           not run.failure and idle <= run.most_mebibytes)


def series(source):
    path, name, chunks = source(inputs.series), "t2m@:,100,200.csv", scaled(8760)
    for command in "ls -l", "tail":
        report_kill(f"`{command} {name}`", path, f"{command} {name}")
    report_decodes(f"`cat {name}`", run_fresh(path, f"cat {name} | wc -l",
                                              expected=b"%d\n" % chunks), chunks, 1.05)
    report_decodes(f"`head -n 1 {name}`", run_fresh(path, f"head -n 1 {name}"), chunks, 0.25)


def kills(source):
    path = source(inputs.slow_texts)
    report_kill("a streamer's far seek", path, "dd if=endless.csv bs=1M skip=200000 count=1",
                "streamers=dd")
    report_kill("`tail` of 16,000 floats with 20-bit exponents", path, "tail exotic.csv")


def tables(source):
    count = scaled(20_000)
    with mounted(source(inputs.columns, count, [1, 2, 3])) as mount:
        first = run_on(mount, "stat .table.csv")
        time.sleep(2)  # After this the kernel no longer answers from its own memory.
        again = run_on(mount, "stat --cached=never .table.csv")
    report_ratio(f"a second `stat` of a table of {count:,} columns", again, "the first", first, 0.1)
    words = [f"word {number}" for number in range(scaled(2000))]
    small, large = (run_fresh(source(inputs.columns, width, words), "cat .table.csv | wc -l",
                              expected=b"%d\n" % (len(words) + 1)) for width in (100, 1000))
    report_ratio("`cat` of a table of 1,000 string columns", large, "100", small, 15)


def backing_store(source):
    with mounted(source(inputs.nested)) as (store, _):
        size = (store / "x.raw").stat().st_size
        run = run_fresh(store / "x.raw", "cat x.raw >/dev/null")
        share = counters(store)["bytes_read"] / size
    report_run("`cat x.raw` over a FUSE backing store", run, f"a file of {size >> 20} MiB",
               f"reads {share:.2f}x its size", "at most 1.1x", share <= 1.1)


def cases(directory):
    source = functools.partial(inputs.path_of, directory)
    return {f"fault-{case.__name__.replace('_', '-')}": functools.partial(case, source)
            for case in (compare, checksums, long_strings, strings, in_turn, big_group, frames,
                         mappings, series, kills, tables, backing_store)}
