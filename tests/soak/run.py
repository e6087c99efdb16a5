"""run.py SECONDS [--light]: competing readers on one mount, beside a SWMR writer.

It fails if a byte differs from h5py's, if the front and its readers together pass `cache_size` +
128 MiB, or if their descriptors or threads grow. With --light the readers come in bursts, and rest
in between.
"""
import collections
import hashlib
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np

import oracle
import swmr_writer
from harness import mounted, processes_of, proportional_mebibytes, unless_ended

CACHE_MIB, OVERHEAD_MIB = 32, 128
READERS = 6
# Each matrix is as large as the cache, so that readers keep pushing out each other's blocks.
SHAPE = 4096, 2048
CHUNKS = {"rows": (64, 2048), "tiles": (1024, 128), "large": (2048, 2048), "contiguous": None}
MATRICES = [*CHUNKS, "virtual"]
WORDS = 50_000
RECORDS, KEYS = 2_000_000, 1000
REST_FOR_EACH_SECOND_OF_WORK = 19
# Threads and readers start on demand, so a few may come late without being a leak.
ALLOWED_GROWTH = 4
STUCK_SECONDS = 300


def write_still_file(path):
    generator = np.random.default_rng(1)
    with h5py.File(path, "w") as file:
        for name, chunks in CHUNKS.items():
            values = generator.integers(0, 4096, SHAPE).astype("f4") / 8
            file.create_dataset(name, data=values, chunks=chunks, compression=chunks and 1)
        layout = h5py.VirtualLayout(SHAPE, "f4")
        for start, name in enumerate(["rows", "contiguous"]):
            layout[start::2] = h5py.VirtualSource(".", name, SHAPE)[start::2]
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("words", data=["w" * (n % 300) + str(n) for n in range(WORDS)],
                            dtype=h5py.string_dtype(), chunks=(5000,), compression="gzip")
        records = np.rec.fromarrays([np.arange(RECORDS), generator.integers(0, KEYS, RECORDS)],
                                    names="row,k")
        file.create_dataset("records", data=records, chunks=(20_000,), compression=1)


class Writer:
    """The SWMR writer's process."""

    def __init__(self, path):
        self.path, self.flushed = path, 0
        self.process = subprocess.Popen([sys.executable, swmr_writer.__file__, path], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.grow()

    def grow(self):
        print(self.flushed + 10, file=self.process.stdin, flush=True)
        self.flushed = int(self.process.stdout.readline())


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


class Work:
    """Each method in `kinds` reads something from the mount, and checks it."""

    def __init__(self, still_path, writer, mount_point):
        self.writer = writer
        self.still, self.growing = mount_point / still_path.name, mount_point / writer.path.name
        with h5py.File(still_path) as file:
            self.values = {name: file[name][...] for name in file}
        self.digests = {name: hashlib.md5(self.values[name]).hexdigest() for name in MATRICES}
        self.kinds = [self.whole, self.scattered, self.selection, self.words, self.abandoned,
                      self.filtered, self.filter_left_early, self.listing, self.growing_rows]

    def whole(self, generator):
        name = generator.choice(MATRICES)
        assert output_of("md5sum", self.still / f"{name}.raw")[:32].decode() == self.digests[name]

    def scattered(self, generator):
        name = generator.choice(MATRICES)
        expected = self.values[name].data.cast("B")
        with open(self.still / f"{name}@{generator.randrange(-9999, -SHAPE[0])}:.raw", "rb") as raw:
            for start in generator.sample(range(len(expected)), 4):
                oracle.assert_same(os.pread(raw.fileno(), 70_000, start),
                                   bytes(expected[start:start + 70_000]), f"{name} at {start}")

    def selection(self, generator):
        name = generator.choice(MATRICES)
        row, column, step = (generator.randrange(1, 2000) for _ in range(3))
        path = self.still / f"{name}@{row}::{step},{column}:{column + 8}@T.csv"
        oracle.assert_same(path.read_bytes(),
                           oracle.csv(self.values[name][row::step, column:column + 8].T), path)

    def words(self, generator):
        start = generator.randrange(WORDS)
        path = self.still / f"words@{start}:.csv"
        oracle.assert_same(output_of("cat", path),
                           b"\n".join(self.values["words"][start:]) + b"\n", path)

    def abandoned(self, generator):
        """Is killed while it streams, or while it waits for the text to be measured."""
        path = self.still / f"{generator.choice(MATRICES)}@{generator.randrange(2000)}:.csv"
        with subprocess.Popen([generator.choice(["cat", "tail"]), path],
                              stdout=subprocess.DEVNULL) as process:
            time.sleep(generator.uniform(0, 0.1))
            process.kill()
        assert process.returncode <= 0, f"{process.args} failed"

    def records_within(self, low, high):
        records = self.values["records"]
        return (self.still / f"records@k={low}..{high}.csv",
                records[(records["k"] >= low) & (records["k"] <= high)])

    def filtered(self, generator):
        """`cat` streams the rows, and Python has them counted and measured first."""
        low = generator.randrange(KEYS)
        path, expected = self.records_within(low, low + generator.randrange(5))
        text = output_of("cat", path) if generator.randrange(2) else path.read_bytes()
        oracle.assert_same(text, oracle.csv(expected), path)

    def filter_left_early(self, generator):
        """Each name is new and matches many rows, so that whatever a filter keeps would add up."""
        path, expected = self.records_within(generator.randrange(KEYS // 4),
                                             generator.randrange(KEYS // 2, KEYS))
        oracle.assert_same(output_of("head", "-n", "3", path), oracle.csv(expected[:2]), path)

    def listing(self, _):
        listed = output_of("ls", "-l", self.still)
        assert all(f" {name}.csv\n".encode() in listed for name in self.values), listed

    def growing_rows(self, _):
        flushed = self.writer.flushed
        raw = output_of("cat", self.growing / "rows.raw")
        text = output_of("cat", self.growing / f"rows@{flushed - 10}:{flushed}.csv")
        # In a process of its own, because libhdf5 would share a stale view between our threads.
        expected = np.frombuffer(output_of(sys.executable, "-c", READ_ROWS, self.writer.path), "i8")
        assert len(raw) >= 16 * flushed and len(raw) % 16 == 0, f"{len(raw)} bytes, {flushed} rows"
        oracle.assert_same(raw, expected.tobytes()[:len(raw)], "rows.raw")
        oracle.assert_same(text, oracle.csv(expected.reshape(-1, 2)[flushed - 10:flushed]), "rows")


READ_ROWS = """import h5py, sys
sys.stdout.buffer.write(h5py.File(sys.argv[1], swmr=True)["rows"][...].tobytes())"""


def count_entries(front, folder):
    total = 0
    for process in processes_of(front):
        with unless_ended():
            total += len(os.listdir(process / folder))
    return total


def watch(front, writer, stop):
    """Keeps the writer writing, and gives the samples of each gauge."""
    samples = collections.defaultdict(list)
    while not stop.wait(0.1):
        writer.grow()
        samples["MiB"].append(proportional_mebibytes(front))
        samples["descriptors"].append(count_entries(front, "fd"))
        samples["threads"].append(count_entries(front, "task"))
    return samples


def compete(work, seconds, is_light):
    """Runs bursts in which every kind of work comes twice, and gives the number of reads."""
    seeds, deadline, done = random.Random(1), time.monotonic() + seconds, 0
    pool = ThreadPoolExecutor(READERS)
    while (began := time.monotonic()) < deadline:
        kinds = seeds.sample(work.kinds * 2, 2 * len(work.kinds))
        for read in [pool.submit(kind, random.Random(seeds.random())) for kind in kinds]:
            read.result(STUCK_SECONDS)
        done += len(kinds)
        if is_light:
            now = time.monotonic()
            time.sleep(max(min((now - began) * REST_FOR_EACH_SECOND_OF_WORK, deadline - now), 0))
    return done


def judge(samples):
    """Gives a finding for each gauge, and whether it is good."""
    peak, most = max(samples["MiB"]), CACHE_MIB + OVERHEAD_MIB
    yield f"memory: at most {peak:.0f} MiB, of {most} allowed", peak <= most
    for gauge in "descriptors", "threads":
        counts = samples[gauge]
        early = max(counts[:len(counts) // 2])
        late = statistics.median_low(counts[-(len(counts) // 4):])
        yield (f"{gauge}: up to {early} in the first half, typically {late} in the last quarter",
               late <= early + ALLOWED_GROWTH)


def main(seconds, is_light):
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        still, stop = Path(folder, "still.h5"), threading.Event()
        write_still_file(still)
        writer = Writer(Path(folder, "growing.h5"))
        with writer.process, mounted(folder, f"cache_size={CACHE_MIB}M") as (mount_point, front):
            work = Work(still, writer, mount_point)
            watcher = pool.submit(watch, front, writer, stop)
            try:
                reads = compete(work, seconds, is_light)
            finally:
                stop.set()
                samples = watcher.result()
    findings = [(f"{reads} reads agree with h5py, beside {writer.flushed} rows written", reads > 0),
                *judge(samples), (f"the front exits with {front.returncode}", not front.returncode)]
    for finding, is_good in findings:
        print("ok" if is_good else "not ok", finding)
    failed = sum(not is_good for _, is_good in findings)
    print(f"{len(findings) - failed} passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main(float(sys.argv[1]), "--light" in sys.argv[2:])
