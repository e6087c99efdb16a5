"""Sources by URL, from a server with a delay for each request and a rate for each connection."""
import contextlib
import functools
import os
import subprocess
import threading
from pathlib import Path

import h5py
import numpy as np

from harness import (Seconds, medians, milliseconds, mounted, report, seconds_of, shell, two_digits,
                     written)
from http_server import Server

HERE = Path(__file__).parent
SLOW = "by URL, at 50 ms and 50 MB/s"
FILES, ATTRIBUTES = 100, 10


def write_site(root):
    (root / "small").mkdir(parents=True, exist_ok=True)
    with h5py.File(root / "large.h5", "w") as file:
        file.create_dataset("x", data=np.random.default_rng(7).random((1000, 128, 128), "f4"),
                            chunks=(1, 128, 128))
    for number in range(FILES):
        with h5py.File(root / "small" / f"{number}.h5", "w") as file:
            file["x"] = np.arange(1000)
            file.attrs.update({f"key{key}": number for key in range(ATTRIBUTES)})


@contextlib.contextmanager
def slow_server():
    os.environ.update(RCLONE_CONFIG=os.devnull, no_proxy="127.0.0.1", NO_PROXY="127.0.0.1")
    with Server(written("site", write_site)) as server:
        server.orders.delay, server.orders.rate = 0.05, 50e6
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


class Counted:
    """A contestant, with the traffic of its last run."""

    def __init__(self, server, contestant):
        self.server, self.contestant = server, contestant

    def __call__(self):
        requests, sent = self.server.requests, self.server.sent
        seconds = self.contestant()
        self.requests, self.sent = self.server.requests - requests, self.server.sent - sent
        return seconds

    def describe(self, seconds):
        return f"{milliseconds(seconds)}, {self.requests} requests, {self.sent / 1e6:.1f} MB"


def through_mount(url, local, command):
    """The time leaves out the start of the mount, and the traffic includes it."""
    with mounted(local) as (mount_point, _):
        expected = shell(command, mount_point)

    def contestant():
        found = []
        with mounted(url) as (mount_point, _):
            seconds = seconds_of(lambda: found.append(shell(command, mount_point)))
        assert found == [expected]
        return seconds
    return contestant


def rclone_alone(url, command):
    """Reads the files in the mount that h5mount has rclone make, and decodes nothing."""
    with mounted(url) as (_, front):
        keeper = shell(f"pgrep -P {front.pid} rclone-keeper").decode().strip()
        rclone = shell(f"pgrep -P {keeper}").decode().strip()
        words = Path("/proc", rclone, "cmdline").read_text().split("\0")
        return seconds_of(shell, command, words[words.index("mount") + 2])


def with_fsspec(work, url, block, expected):
    python = Path(shell(f"'{HERE.parent}/conda-env' fsspec").decode().strip(), "bin/python")

    def contestant():
        seconds, result = subprocess.check_output(
            [python, HERE / "remote_peer.py", work, url, str(block)]).split()
        assert int(result) == expected
        return Seconds(float(seconds), 0)
    return contestant


def five_values():
    command = "cat x@500,7,0:5.csv"
    with slow_server() as (server, url):
        ours = Counted(server, through_mount(url + "large.h5", server.root / "large.h5", command))
        seconds, = medians(ours)
    report(f"{SLOW}: five values of a 66 MB file", ours.describe(seconds), "",
           f"{ours.sent / 1e6:.1f} MB sent", "at most 4 MB", ours.sent <= 4e6, seconds)


def against_fsspec(work, name, command, floor, block, expected):
    with slow_server() as (server, url):
        ours, peer, least = (Counted(server, each) for each in (
            through_mount(url + name, server.root / name, command),
            with_fsspec(work, url + name, block, expected),
            functools.partial(rclone_alone, url + name, floor)))
        our_time, peer_time, least_time = medians(ours, peer, least)
    report(f"{SLOW}: `{command}`", ours.describe(our_time),
           f"h5py over fsspec: {peer.describe(peer_time)}",
           f"{two_digits(peer_time / our_time)}x as fast", "2x", peer_time >= 2 * our_time,
           our_time)
    report("its files, through rclone alone", least.describe(least_time), "the same",
           f"{two_digits(peer_time / least_time)}x as fast", "none", True, least_time)


# Each part ends just short of a range of rclone's, as a lane of ours does.
IN_PARTS = ("seq 0 44 484 | xargs -P12 -IN "
            "dd if=file/large.h5 iflag=direct bs=128K skip=N count=44 status=none | wc -c")
CASES = {
    "url five values": five_values,
    "url catalogue": functools.partial(
        against_fsspec, "catalogue", "small/", "cat .attributes.csv",
        "ls | xargs -P 32 -n 1 cat | wc -c", 0, FILES * ATTRIBUTES),
    "url series": functools.partial(
        against_fsspec, "series", "large.h5", "cat x@:,7,9.csv", IN_PARTS, 16 << 20, 4000),
    "url whole": functools.partial(
        against_fsspec, "whole", "large.h5", "cksum <x.raw", IN_PARTS, 16 << 20, 1000 << 16),
}
