"""Fresh mounts, clocks, memory gauges and the rows of a report."""
import contextlib
import os
import statistics
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

DIRECTORY = Path(os.environ["BENCH_DIR"])
RUNS = int(os.environ.get("BENCH_RUNS", "7"))
LONGEST_SECONDS = 3600


def shell(command, directory=None):
    return subprocess.run(command, shell=True, cwd=directory, check=True, timeout=LONGEST_SECONDS,
                          stdout=subprocess.PIPE, env={**os.environ, "LC_ALL": "C"}).stdout


class Seconds(float):
    """A time, and the share of it for which the cores were idle."""

    def __new__(cls, seconds, idle):
        self = super().__new__(cls, seconds)
        self.idle = idle
        return self


def idle_seconds():
    """Of an average core, since the machine started."""
    cores = {f"cpu{number}" for number in os.sched_getaffinity(0)}
    rows = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
    ticks = sum(int(row[4]) + int(row[5]) for row in rows if row[0] in cores)
    return ticks / os.sysconf("SC_CLK_TCK") / len(cores)


def seconds_of(function, *arguments):
    idle, start = idle_seconds(), time.perf_counter()
    function(*arguments)
    seconds = time.perf_counter() - start
    return Seconds(seconds, (idle_seconds() - idle) / seconds)


def medians(*contestants):
    """Each returns the seconds that it took. They take turns, after one round to warm up."""
    rounds = [[contestant() for contestant in contestants] for _ in range(RUNS + 1)]
    # The kernel counts idle time in hundredths of a second, so the runs are taken together.
    return [Seconds(statistics.median(times), sum(each * each.idle for each in times) / sum(times))
            for times in zip(*rounds[1:])]


def mounted(source, options="ro", launcher=()):
    """Gives the mount point and the front's process."""
    # No measured size is kept from one mount to the next, unless the options say where.
    return served([*launcher, os.environ["H5MOUNT"], "-f", "-o", f"index_dir=none,{options}",
                   source])


@contextlib.contextmanager
def served(command, *more_arguments):
    """Runs a filesystem, whose command takes the mount point next."""
    with tempfile.TemporaryDirectory() as mount_point:
        front = subprocess.Popen([*command, mount_point, *more_arguments],
                                 stderr=subprocess.DEVNULL)
        try:
            while not os.path.ismount(mount_point):
                assert front.poll() is None, f"cannot mount with {command}"
                time.sleep(0.001)
            yield Path(mount_point), front
        finally:
            front.terminate()
            try:
                front.wait(30)
            except subprocess.TimeoutExpired:
                front.kill()
                front.wait()
            if front.returncode:
                subprocess.run(["fusermount3", "-uqz", mount_point], check=False)


def on_fresh_mount(source, command, *mount_arguments):
    def contestant():
        with mounted(source, *mount_arguments) as (mount_point, _):
            return seconds_of(shell, command, mount_point)
    return contestant


def output_of(source, command, *mount_arguments):
    with mounted(source, *mount_arguments) as (mount_point, _):
        return shell(command, mount_point)


def written(name, write):
    """The path of an input, which `write` is given the first time."""
    path, done = DIRECTORY / name, DIRECTORY / f"{name}.done"
    if not done.exists():
        write(path)
        done.touch()
    return path


def compiled(path, library="fuse3"):
    """A mock in one C file."""
    flags = shell(f"pkg-config --cflags --libs {library}").decode().split()
    return written(path.stem, lambda program: subprocess.run(
        ["cc", "-O2", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-DFUSE_USE_VERSION=35", "-o",
         program, path, *flags], check=True))


def timed(function, *arguments):
    return lambda: seconds_of(function, *arguments)


def processes_of(front):
    """The folders in /proc of the front and its readers."""
    pids = {str(front.pid)}
    for task in Path(f"/proc/{front.pid}/task").iterdir():
        with unless_ended():
            pids.update((task / "children").read_text().split())
    return [Path("/proc", pid) for pid in pids]


def unless_ended():
    """A thread or a reader may end while it is looked at. The others must still be counted."""
    return contextlib.suppress(FileNotFoundError, ProcessLookupError)


def proportional_mebibytes(front):
    """Of the front and its readers. A page that several share counts once."""
    total = 0
    for process in processes_of(front):
        with unless_ended():
            lines = (process / "smaps_rollup").read_text().splitlines()
            total += sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return total / 1024


def peak_memory_while(front, function, *arguments):
    stop = threading.Event()

    def watch():
        peak = 0
        while not stop.wait(0.02):
            peak = max(peak, proportional_mebibytes(front))
        return peak

    with ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(watch)
        try:
            function(*arguments)
        finally:
            stop.set()
    return max(watcher.result(), proportional_mebibytes(front))


def counters(mount_point):
    lines = os.getxattr(mount_point, "user.h5.stats").decode().split()
    return {name: int(value) for name, value in (line.split("=") for line in lines)}


def report(work, ours, other, result, target, met, timing=None):
    idle = f"{min(timing.idle, 1):.0%}" if isinstance(timing, Seconds) else ""
    print(f"| {work} | {ours} | {idle} | {other} | {result} | {target}"
          f"{'' if met else ' (missed)'} |", flush=True)


def two_digits(number):
    return f"{float(f'{number:.2g}'):g}"


def milliseconds(seconds):
    return f"{two_digits(seconds * 1000)} ms" if seconds < 1 else f"{two_digits(seconds)} s"


def report_faster(work, ours, peer, theirs, least):
    report(work, milliseconds(ours), f"{peer}: {milliseconds(theirs)}",
           f"{two_digits(theirs / ours)}x as fast", f"{least}x" if least else "none",
           theirs / ours >= least, ours)


def report_slower(work, ours, baseline, theirs, most):
    report(work, milliseconds(ours), f"{baseline}: {milliseconds(theirs)}",
           f"{two_digits(ours / theirs)}x the time", f"at most {most}x" if most else "none",
           not most or ours / theirs <= most, ours)
