"""Storage on which each open and each read takes 5 ms, as at a file server."""
import contextlib
import functools
import io
import tempfile
from pathlib import Path

import h5py
import numpy as np

from harness import (compiled, medians, milliseconds, on_fresh_mount, output_of, report, seconds_of,
                     served, two_digits, written)

DELAY = 5  # milliseconds
PAGE = 4096
FRAMES = (1000, 128, 128)
LAYOUTS = {"compressed": {"chunks": (1, *FRAMES[1:]), "compression": "gzip", "shuffle": True},
           "chunked": {"chunks": (1, *FRAMES[1:])}, "contiguous": {}}


@contextlib.contextmanager
def on_storage(directory, an_open=DELAY, bytes_a_second=0, a_read=DELAY):
    """Gives a cold mirror of the directory, and a function for its requests and bytes so far."""
    program = compiled(Path(__file__).parent.parent / "fixtures/store.c")
    with tempfile.TemporaryDirectory() as control, served(
            [program, directory, control], str(an_open), str(bytes_a_second), str(a_read)) as store:

        def traffic():
            events = Path(control, "events").read_text().splitlines()
            return len(events), sum(int(event.split()[-1]) for event in events)

        yield store[0], traffic


class Distant:
    """A contestant. `work` takes a fresh mirror of the directory, and returns its seconds."""

    def __init__(self, directory, work):
        self.directory, self.work = directory, work
        self.requests = self.bytes = 0

    def __call__(self):
        with on_storage(self.directory) as (store, traffic):
            seconds = self.work(store)
            self.requests, self.bytes = traffic()
        return seconds

    def cost(self, seconds):
        return (f"{milliseconds(seconds)}, {self.requests:,} requests, "
                f"{two_digits(self.bytes / 1e6)} MB")


def command_at_distance(directory, name, command, *mount_arguments):
    """Runs the command in a fresh mount of `name`, which is relative to the directory."""
    return Distant(directory,
                   lambda store: on_fresh_mount(store / name, command, *mount_arguments)())


def peer_at_distance(directory, function):
    """The function is given the mirror."""
    return Distant(directory, lambda store: seconds_of(function, store))


def race_at_distance(work, ours, peer, theirs, least):
    our_time, their_time = medians(ours, theirs)
    report(f"at {DELAY} ms: {work}", ours.cost(our_time), f"{peer}: {theirs.cost(their_time)}",
           f"{two_digits(their_time / our_time)}x as fast", f"{least}x" if least else "none",
           their_time / our_time >= least, our_time)


def write_frames(root):
    root.mkdir(exist_ok=True)
    values = np.random.default_rng(7).normal(size=FRAMES).astype("f4")
    for layout, storage in LAYOUTS.items():
        with h5py.File(root / f"{layout}.h5", "w") as file:
            file.create_dataset("x", data=values, **storage)


def read_with_h5py(name, index, directory):
    with h5py.File(directory / name, locking=False) as file:
        return file["x"][index]


def within_file(work, steps, index):
    root = written("distant frames", write_frames)
    for layout in LAYOUTS:
        name, command = f"{layout}.h5", f"cat x{steps}.npy"
        peer = functools.partial(read_with_h5py, name, index)
        with on_storage(root) as (store, _):
            assert np.array_equal(np.load(io.BytesIO(output_of(store / name, command))), peer(root))
        in_one_call = layout == "contiguous" and not steps  # h5py then has many reads in flight
        race_at_distance(f"{work}, {layout}",
                         command_at_distance(root, name, f"{command} >/dev/null"), "h5py",
                         peer_at_distance(root, peer), 0 if in_one_call else 6)


def heads():
    root = written("distant frames", write_frames)
    for layout in LAYOUTS:
        stored = (root / f"{layout}.h5").stat().st_size / FRAMES[0]
        for_a_value = stored if layout == "compressed" else PAGE
        for command, needed in (("head x.csv", stored), ("head x@:,5,7.csv", 10 * for_a_value),
                                ("head -c 4194304 x.raw", 64 * stored)):
            ours = command_at_distance(root, f"{layout}.h5", command)
            seconds = ours()
            more = ours.bytes - needed
            report(f"at {DELAY} ms: `{command}` of 66 MB, {layout}", ours.cost(seconds),
                   f"what it needs: {two_digits(needed / 1e6)} MB",
                   f"{two_digits(more / 1e6)} MB more", "at most 4 MB more", more <= 4e6)


CASES = {"latency series": functools.partial(within_file, "a series through 1,000 frames", "@:,5,7",
                                             np.s_[:, 5, 7]),
         "latency whole": functools.partial(within_file, "all 66 MB of them", "", ...),
         "latency head": heads}
