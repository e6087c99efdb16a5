"""Storage on which each open and each read takes 5 ms, as at a file server."""
import contextlib
import tempfile
from pathlib import Path

from harness import (compiled, medians, milliseconds, on_fresh_mount, report, seconds_of, served,
                     two_digits)

DELAY = 5  # milliseconds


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
           f"{two_digits(their_time / our_time)}x as fast", f"{least}x",
           their_time / our_time >= least, our_time)
