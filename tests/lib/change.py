"""Changes a source under a mount.

    change.py write FILE VERSION          writes that version of FILE and its two data files
    change.py HOW FILE DIRECTORY          changes FILE, mounted at DIRECTORY, and checks the mount
    change.py HOW FILE DIRECTORY parts    the same, but changes only the two data files
    change.py race FILE DIRECTORY         replaces FILE again and again while it is read
"""
import errno
import itertools
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np

import oracle

SHAPE = (2000, 100)  # more than the cache, and than the kernel's read-ahead
PROMISED_SECONDS = 2
OWN, IN_PARTS = ("contiguous", "chunked"), ("virtual", "stored", "link")
RENDERERS = {".csv": oracle.csv, ".raw": np.ndarray.tobytes}


def values_of(version):
    """Versions have the same size in every view, so only their bytes tell them apart."""
    return np.arange(np.prod(SHAPE), dtype="<i8").reshape(SHAPE) % 997 + 1000 * version


def parts_of(path):
    return [path.with_suffix(".part.h5"), path.with_suffix(".part.bin")]


def write(path, version):
    values = values_of(version)
    part, stored = parts_of(path)
    values.tofile(stored)
    with h5py.File(part, "w") as file:
        file["x"] = values
    with h5py.File(path, "w") as file:
        file.attrs["version"] = version
        file[f"only_in_{version}"] = version
        file["contiguous"] = values
        file.create_dataset("chunked", data=values, chunks=(100, 100), compression="gzip")
        file["link"] = h5py.ExternalLink(part.name, "/x")
        file.create_dataset("stored", SHAPE, "<i8", external=[(stored.name, 0, values.nbytes)])
        layout = h5py.VirtualLayout(SHAPE, "<i8")
        layout[:] = h5py.VirtualSource(part.name, "x", SHAPE)
        file.create_virtual_dataset("virtual", layout)


def write_aside(path, version):
    aside = path.parent.with_name(f"version{version}") / path.name
    aside.parent.mkdir(exist_ok=True)
    write(aside, version)
    return aside.parent


def overwrite(new, path):
    with open(path, "r+b") as file:
        file.write(new.read_bytes())
        file.truncate()


def overwrite_keeping_time(new, path):
    before = path.stat()
    overwrite(new, path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "rewrite": shutil.copyfile,
    "overwrite": overwrite,
    "overwrite_keeping_time": overwrite_keeping_time,
    "replace": os.replace,
    "truncate": lambda new, path: os.truncate(path, path.stat().st_size // 2),
    "delete": lambda new, path: path.unlink(),
}


def outcome(function, *arguments):
    """The result, or the name of the error."""
    try:
        return function(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]


def assert_old_or_stale(handle, old):
    text, old = b"", old[handle.tell():]
    while piece := outcome(handle.read, 1 << 16):
        if isinstance(piece, str):
            assert piece == "ESTALE", f"{handle.name}: {piece}"
            old = old[:len(text)]
            break
        text += piece
    oracle.assert_same(text, old, f"the open handle of {handle.name}")


def assert_settles(deadline, wanted, function, *arguments):
    """A call that starts after the deadline gives one of the wanted outcomes."""
    while True:
        late = time.monotonic() > deadline
        result = outcome(function, *arguments)
        if result in wanted:
            return
        assert not late, f"{arguments} still gives {result[:60]}"
        time.sleep(0.05)


def check_change(how, path, directory, only_parts):
    names = itertools.product(IN_PARTS if only_parts else OWN, RENDERERS)
    views = [directory / (name + suffix) for name, suffix in names]
    old, new = ({suffix: render(values_of(version)) for suffix, render in RENDERERS.items()}
                for version in (1, 2))
    aside = write_aside(path, 2)
    early, late = ({view: open(view, "rb", buffering=0) for view in views} for _ in range(2))
    for view, handle in early.items():
        oracle.assert_same(handle.read(4096), old[view.suffix][:4096], view)
    assert "only_in_1.csv" in os.listdir(directory)
    assert not (directory / "only_in_2.csv").exists()

    for target in parts_of(path) if only_parts else [path]:
        CHANGES[how](aside / target.name, target)
    deadline = time.monotonic() + PROMISED_SECONDS
    is_gone = how in ("truncate", "delete")

    for view, handle in early.items():
        assert_old_or_stale(handle, old[view.suffix])
    for view in views:
        wanted = ["EIO", "ENOENT"] if is_gone else [new[view.suffix]]
        assert_settles(deadline, wanted, Path.read_bytes, view)
    # By now the new version fills the caches, where these handles must not find it.
    for view, handle in late.items():
        assert_old_or_stale(handle, old[view.suffix])
    if not is_gone and not only_parts:
        assert_settles(deadline, [b"2"], os.getxattr, directory, "user.version")
        assert_settles(deadline, [b"2\n"], Path.read_bytes, directory / "only_in_2.csv")
        assert_settles(deadline, ["ENOENT"], Path.read_bytes, directory / "only_in_1.csv")
        assert_settles(deadline, [True], lambda: "only_in_2.csv" in os.listdir(directory))


def check_race(path, directory):
    versions = 1, 2
    copies = [write_aside(path, version) / path.name for version in versions]

    def read_until_both_seen(view):
        texts = [RENDERERS[view.suffix](values_of(version)) for version in versions]
        unseen = set(texts)
        while unseen:
            result = outcome(Path.read_bytes, view)
            assert result in texts or result == "ESTALE", f"{view} gives {result[:60]}"
            unseen.discard(result)

    with ThreadPoolExecutor(len(OWN) * len(RENDERERS)) as pool:
        readers = [pool.submit(read_until_both_seen, directory / (name + suffix))
                   for name, suffix in itertools.product(OWN, RENDERERS)]
        # The pauses grow, so that a slow machine too reads a whole version in the end.
        for turn in itertools.takewhile(lambda _: not all(each.done() for each in readers),
                                        itertools.count()):
            os.replace(shutil.copyfile(copies[turn % 2], path.with_suffix(".new")), path)
            time.sleep(0.005 * turn)
    for reader in readers:
        reader.result()


def main(how, path, argument, scope=None):
    if how == "write":
        write(Path(path), int(argument))
    elif how == "race":
        check_race(Path(path), Path(argument))
    else:
        check_change(how, Path(path), Path(argument), scope == "parts")


if __name__ == "__main__":
    main(*sys.argv[1:])
