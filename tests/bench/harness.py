"""Fresh mounts, clocks and memory gauges."""
import contextlib
import os
import statistics
import subprocess
import tempfile
import threading
import time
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
        front = subprocess.Popen([os.environ["H5MOUNT"], "-f", "-o", options, source, mount_point],
                                 stderr=subprocess.DEVNULL)
        try:
            while not os.path.ismount(mount_point):
                assert front.poll() is None, f"cannot mount {source}"
                time.sleep(0.001)
            yield Path(mount_point), front
        finally:
            front.terminate()
            front.wait()


def on_fresh_mount(source, command):
    def contestant():
        with mounted(source) as (mount_point, _):
            return seconds_of(shell, command, mount_point)
    return contestant


def timed(function, *arguments):
    return lambda: seconds_of(function, *arguments)


def proportional_mebibytes(front):
    """Of the front and its readers. A page that several share counts once."""
    total = 0
    with contextlib.suppress(OSError):
        pids = [front.pid] + [pid for task in Path(f"/proc/{front.pid}/task").iterdir()
                              for pid in (task / "children").read_text().split()]
        for pid in pids:
            rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
            total += int(rollup.split("\nPss:")[1].split()[0])
    return total / 1024


def peak_memory_while(front, function, *arguments):
    samples, stop = [], threading.Event()

    def watch():
        while not stop.wait(0.02):
            samples.append(proportional_mebibytes(front))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        function(*arguments)
    finally:
        stop.set()
        watcher.join()
    return max(samples + [proportional_mebibytes(front)])


def counters(mount_point):
    lines = os.getxattr(mount_point, "user.h5.stats").decode().split()
    return {name: int(value) for name, value in (line.split("=") for line in lines)}
