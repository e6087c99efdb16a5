"""check.py RELEASED CURRENT DIRECTORY: compares two programs' mounts of every file beneath it.

Whatever the released program lists must be listed alike, and whatever it answers must be answered
alike. A name that it neither lists nor has is free to appear. The wording of errors may change.
"""
import concurrent.futures
import contextlib
import errno
import fnmatch
import hashlib
import os
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SECONDS_PER_MOUNT = 600
# Some public files declare terabytes that were never written.
MOST_BYTES = 2 << 20
EVERY_VIEW = "views=csv:tsv:raw:npy:meta:bare:table"
SELECTIONS = ("@T.csv", "@0.csv", "@-1.tsv", "@::2.raw", "@:,1:3.npy", "@1:@T@index.csv",
              "@index.csv", "@decoded.csv", "@0:2.meta.json")
TABLES = (".table.tsv", ".table@1:3@index.csv", ".table@decoded.csv")
ABSENT = errno.errorcode[errno.ENOENT]


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]


def digest(path):
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        start = file.read(MOST_BYTES)
    return size, start[:60], hashlib.sha256(start).hexdigest()[:16]


def is_too_long(path):
    """Opening a text measures all of it, so one that is huge is left to its selections."""
    status = attempt(os.stat, path)
    return not isinstance(status, str) and status.st_size > 1000 * MOST_BYTES


def status_of(path):
    status = os.lstat(path)
    return stat.filemode(status.st_mode), status.st_ino, status.st_nlink, status.st_mtime_ns


def attributes_of(path):
    names = attempt(os.listxattr, path)
    yield "xattr names", names
    for name in [] if isinstance(names, str) else names:
        if name != "user.h5.error":
            yield name, attempt(os.getxattr, path, name)


def fields_selection(path):
    """Selects the first field of a compound."""
    kind = attempt(os.getxattr, path, "user.h5.type")
    if not isinstance(kind, bytes) or not kind.startswith(b"compound"):
        return []
    name = kind.removeprefix(b"compound{").split(b":")[0]
    return [] if b"/" in name else [f"@fields={os.fsdecode(name)}.csv"]


def unlisted_names(directory, names):
    yield from TABLES
    for name in names:
        if name.endswith(".csv") and not name.startswith(".table"):
            for steps in (*SELECTIONS, *fields_selection(directory / name)):
                yield name.removesuffix(".csv") + steps


def observe(directory, reads):
    """Yields a path, what was asked of it, and the answer, for all that is beneath a directory."""
    names = attempt(os.listdir, directory)
    yield directory, "listing", names
    if isinstance(names, str):
        return
    for path in (directory / name for name in names):
        yield path, "status", attempt(status_of, path)
        if os.path.islink(path):
            yield path, "target", attempt(os.readlink, path)
        elif os.path.isdir(path):
            yield from observe(path, reads)
        elif reads:
            if not is_too_long(path):
                yield path, "bytes", attempt(digest, path)
            yield from ((path, what, value) for what, value in attributes_of(path))
    if reads:
        yield from ((directory, what, value) for what, value in attributes_of(directory))
        for path in (directory / name for name in unlisted_names(directory, names)):
            if not is_too_long(path):
                yield path, "unlisted bytes", attempt(digest, path)


@contextlib.contextmanager
def mounted(program, source, options):
    """Yields the front and its mount point. The deadline frees whatever hangs on the mount."""
    with tempfile.TemporaryDirectory() as place:
        command = ["timeout", "--foreground", "-s", "KILL", str(SECONDS_PER_MOUNT), program, "-f",
                   *options, source, place]
        front = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        try:
            while front.poll() is None and not os.path.ismount(place):
                time.sleep(0.002)
            yield front, Path(place)
        finally:
            subprocess.run(["fusermount3", "-uqz", place], check=False)
            front.wait()


def answers(program, source):
    found = {}
    for label, options in ("default ", []), ("", ["-o", EVERY_VIEW]):
        with mounted(program, source, options) as (front, root):
            if front.poll() is None:
                for path, what, value in observe(root, reads=bool(options)):
                    found[os.path.relpath(path, root), label + what] = value
        found[".", label + "exit status"] = front.returncode
    return found


def differences(released, current, source):
    before, after = answers(released, source), answers(current, source)
    return len(before), [
        (path, what, value, after.get((path, what))) for (path, what), value in before.items()
        if after.get((path, what)) != value and (what, value) != ("unlisted bytes", ABSENT)]


def read_corrections():
    lines = Path(__file__).with_name("corrected.tsv").read_text().splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def main(released, current, directory):
    sources = sorted(path for path in Path(directory).resolve().rglob("*") if path.is_file())
    if not sources:
        sys.exit(f"no files in {directory}")
    corrections = read_corrections()
    compared = failed = 0
    with concurrent.futures.ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = [pool.submit(differences, released, current, source) for source in sources]
        for source, result in zip(sources, results):
            count, changes = result.result()
            compared += count
            is_broken = False
            for path, what, before, after in changes:
                name = f"{source.relative_to(Path(directory).resolve())}:{path}:{what}"
                reason = next((why for pattern, why in corrections
                               if fnmatch.fnmatchcase(name, pattern)), None)
                is_broken |= reason is None
                print(f"corrected {name!a}: {reason}" if reason else
                      f"FAILED {name!a}: was {before!a:.300}, is {after!a:.300}", flush=True)
            failed += is_broken
    print(f"\n{compared} answers compared\n{len(sources) - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
