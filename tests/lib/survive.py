"""Reads the fixture `damaged` through one mount, and prints what came of it.

    survive.py ROOT MOUNTPOINT              good files must read right
    survive.py ROOT MOUNTPOINT FRONT_PID    kills that front's readers meanwhile: right bytes or EIO
"""
import collections
import errno
import functools
import math
import os
import random
import signal
import subprocess
import sys
import threading
from pathlib import Path

import h5py

import oracle

# Damage can make a shape huge. Opening its text would measure it all, so `head` reads the start.
WHOLE_ELEMENTS, HEAD_BYTES = 1 << 20, 1 << 16
COPIES_BETWEEN_CHECKS = 20
LEAST_KILLS = 30

tally = collections.Counter()


def unless_eio(function, *arguments):
    """The result, or None after EIO. Any other error is a fault."""
    try:
        return function(*arguments)
    except OSError as error:
        if error.errno != errno.EIO:
            raise
        return None


@functools.cache
def texts_of(source):
    """Maps the name of each dataset's CSV to its bytes."""
    texts = {}

    def note(name, item):
        if isinstance(item, h5py.Dataset):
            texts[f"{name}.csv"] = oracle.csv(oracle.read(item), item.file)

    with h5py.File(source) as file:
        file.visititems(note)
    return texts


def compare(source, directory, may_fail, names=None):
    for name in names or texts_of(source):
        path = directory / name
        text = unless_eio(path.read_bytes) if may_fail else path.read_bytes()
        if text is not None:
            oracle.assert_same(text, texts_of(source)[name], path)
        tally["compared: EIO" if text is None else "compared: right"] += 1


def read_attributes(path):
    for name in unless_eio(os.listxattr, path) or []:
        try:
            os.getxattr(path, name)
        except OSError as error:
            assert error.errno in (errno.EIO, errno.E2BIG), f"{path} {name}: {error}"


def is_huge(path):
    try:
        shape = os.getxattr(path, "user.h5.shape")
    except OSError:
        return False
    return math.prod(int(part) for part in shape.split(b",") if part.isdigit()) > WHOLE_ELEMENTS


def read_file(path):
    if not is_huge(path):
        return unless_eio(path.read_bytes)
    head = subprocess.run(["head", "-c", str(HEAD_BYTES), path], capture_output=True)
    assert not head.returncode or b"Input/output error" in head.stderr, head.stderr
    return None if head.returncode else head.stdout


def walk(path, explained):
    """Reads all beneath a path. With `explained`, whatever fails must say why."""
    status = os.lstat(path) if explained else unless_eio(os.lstat, path)
    if status is None or unless_eio(path.is_symlink):
        return
    read_attributes(path)
    is_directory = unless_eio(path.is_dir)
    result = unless_eio(os.listdir, path) if is_directory else read_file(path)
    tally["walked: EIO" if result is None else "walked: read"] += 1
    if result is None and explained:
        assert os.getxattr(path, "user.h5.error"), f"{path} gives no cause"
    if is_directory:
        for name in result or []:
            walk(path / name, explained)


def check_copy(root, directory, killing):
    walk(directory, explained=not killing)
    _, damage, original = directory.name.split("-")
    source = root / "good" / original
    # Elsewhere, damage can leave a sound file that holds other values. A group whose header
    # is damaged cannot be told from a dataset, and is listed as one.
    if damage == "truncate":
        compare(source, directory, may_fail=True)
    elif "latest" in original and not unless_eio((directory / "g.csv").exists):
        compare(source, directory, may_fail=True, names=["g/packed.csv"])


def check_good(root, mount_point, may_fail):
    for source in (root / "good").iterdir():
        compare(source, mount_point / "good" / source.name, may_fail)


def kill_readers(front, stop):
    generator = random.Random(1)
    while not stop.wait(generator.uniform(0, 0.1)):
        listing = subprocess.run(["pgrep", "-P", front], capture_output=True)
        for reader in listing.stdout.split():
            try:
                os.kill(int(reader), signal.SIGKILL)
                tally["readers killed"] += 1
            except ProcessLookupError:
                pass


def main(root, mount_point, front=None):
    root, mount_point, killing = Path(root), Path(mount_point), front is not None
    stop = threading.Event()
    if killing:
        threading.Thread(target=kill_readers, args=(front, stop), daemon=True).start()
    for number, name in enumerate(sorted(os.listdir(root / "damaged"))):
        check_copy(root, mount_point / "damaged" / name, killing)
        if number % COPIES_BETWEEN_CHECKS == 0:
            check_good(root, mount_point, may_fail=killing)
    while killing and tally["readers killed"] < LEAST_KILLS:
        check_good(root, mount_point, may_fail=True)
    stop.set()
    print(dict(sorted(tally.items())))
    assert tally["walked: EIO"] and tally["walked: read"] and tally["compared: right"]


if __name__ == "__main__":
    main(*sys.argv[1:])
