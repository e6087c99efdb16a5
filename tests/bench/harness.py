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

RUNS = int(os.environ.get("BENCH_RUNS", "7"))
LONGEST_SECONDS = 3600


def shell(command, directory=None):
    return subprocess.run(command, shell=True, cwd=directory, check=True, timeout=LONGEST_SECONDS,
                          stdout=subprocess.PIPE, env={**os.environ, "LC_ALL": "C"}).stdout


def seconds_of(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def medians(*contestants):
    """Each returns the seconds that it took. They take turns, after one round to warm up."""
    rounds = [[contestant() for contestant in contestants] for _ in range(RUNS + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:])]


@contextlib.contextmanager
def mounted(source, options="ro"):
    """Gives the mount point and the front's process."""
    with tempfile.TemporaryDirectory() as mount_point:
        # No measured size is kept from one mount to the next, unless the options say where.
        front = subprocess.Popen([os.environ["H5MOUNT"], "-f", "-o", f"index_dir=none,{options}",
                                  source, mount_point], stderr=subprocess.DEVNULL)
        try:
            while not os.path.ismount(mount_point):
                assert front.poll() is None, f"cannot mount {source}"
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


def on_fresh_mount(source, command):
    def contestant():
        with mounted(source) as (mount_point, _):
            return seconds_of(shell, command, mount_point)
    return contestant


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


def report(work, ours, other, result, target, met):
    print(f"| {work} | {ours} | {other} | {result} | {target}{'' if met else ' (missed)'} |",
          flush=True)


def milliseconds(seconds):
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds * 1000:.0f} ms"
