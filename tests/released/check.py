"""Compares two builds' mounts of every file beneath a directory, and of every folder of files.

Whatever the released build lists must be listed alike, and whatever it answers must be answered
alike. A name that it neither lists nor has is free to appear. The wording of errors may change.
"""
import argparse
import concurrent.futures
import contextlib
import fnmatch
import hashlib
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from questions import Mount

HERE = Path(__file__).parent
SECONDS_PER_MOUNT = 600

# A label, which starts the WHAT of corrected.tsv; the options; and what is asked.
FILE_MOUNTS = {
    "default ": ("views=csv", Mount.explore_names),
    "": ("views=csv:tsv:raw:npy:meta:bare:table:txt:parquet:png:svg", Mount.explore_contents),
    "-i ": ("interpret,views=csv:meta:table:txt:parquet:png:svg", Mount.explore_conventions),
}
FOLDER_MOUNTS = {"folder ": ("views=csv", Mount.explore_folder)}


def mounts_of(source):
    return FOLDER_MOUNTS if source.is_dir() else FILE_MOUNTS


@contextlib.contextmanager
def mounted(build, source, options):
    """Yields the front and its mount point. The deadline frees whatever hangs on the mount."""
    with tempfile.TemporaryDirectory() as place:
        command = ["timeout", "--foreground", "-s", "KILL", str(SECONDS_PER_MOUNT),
                   build / "h5mount", "-f", "-o", f"index_dir=none,{options}", source, place]
        front = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        try:
            while front.poll() is None and not os.path.ismount(place):
                time.sleep(0.002)
            yield front, place
        finally:
            subprocess.run(["fusermount3", "-uqz", place], check=False)
            front.wait()


def answers(build, source, label, questions=None):
    """Explores one mount, or asks it the questions that are given."""
    options, explore = mounts_of(source)[label]
    with mounted(build, source, options) as (front, root):
        mount = Mount(root, source, [build / "h5cat", "-o", options])
        if front.poll() is None and questions is None:
            explore(mount)
        elif front.poll() is None:
            for path, what in questions:
                if what != "exit status":
                    mount.ask(path, what)
    return {**mount.answers, (".", "exit status"): front.returncode}


def cache_key(source):
    """A file may name others, so the key holds the versions of all that lie beneath its folder."""
    folder = source if source.is_dir() else source.parent
    statuses = [(path, path.lstat()) for path in sorted(folder.rglob("*"))]
    versions = [(path, status.st_ino, status.st_ctime_ns) for path, status in statuses]
    scripts = [path.read_bytes() for path in sorted(HERE.glob("*.py"))]
    return hashlib.sha256(repr((source, os.getuid(), versions, scripts)).encode()).hexdigest()


def released_answers(build, source):
    kept = build / "answers" / cache_key(source)
    if kept.exists():
        return pickle.loads(kept.read_bytes())
    found = {label: answers(build, source, label) for label in mounts_of(source)}
    if any(not 0 <= mount[".", "exit status"] < 124 for mount in found.values()):
        raise RuntimeError(f"the released program was killed on {source}")
    kept.parent.mkdir(exist_ok=True)
    partial = kept.with_suffix(f".{os.getpid()}")
    partial.write_bytes(pickle.dumps(found))
    partial.replace(kept)
    return found


def changes_in(path, what, before, after):
    """A listing that has only gained names yields each of those, so that a correction is exact."""
    if (what.endswith("listing") and isinstance(before, list) and isinstance(after, list)
            and [name for name in after if name in before] == before):
        return [(os.path.normpath(f"{path}/{name}"), what.replace("listing", "listed"), False, True)
                for name in after if name not in before]
    return [(path, what, before, after)] if after != before else []


def differences(released, current, source):
    count, changes = 0, []
    for label, before in released_answers(released, source).items():
        after = answers(current, source, label, before)
        count += len(before)
        for (path, what), value in before.items():
            changes += changes_in(path, label + what, value, after.get((path, what)))
    return count, changes


def read_corrections():
    lines = (HERE / "corrected.tsv").read_text().splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def report(source_name, changes, corrections):
    """Prints the changes of one source, and returns whether all of them are corrections."""
    reasons, failures = {}, []
    for path, what, before, after in changes:
        name = f"{source_name}:{path}:{what}"
        reason = next((why for pattern, why in corrections
                       if fnmatch.fnmatchcase(name, pattern)), None)
        if reason:
            reasons.setdefault(reason, []).append(name)
        else:
            failures.append(f"FAILED {name!a}: was {before!a:.300}, is {after!a:.300}")
    for reason, names in reasons.items():
        print(f"corrected {names[0]!a} and {len(names) - 1} more: {reason}")
    for failure in failures:
        print(failure)
    sys.stdout.flush()
    return not failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", type=Path, help="a build directory, which keeps its answers")
    parser.add_argument("current", type=Path, help="a build directory")
    parser.add_argument("directory", type=Path)
    parser.add_argument("--only", default="", help="a shell pattern for a part of a source's path")
    arguments = parser.parse_args()
    top = arguments.directory.resolve()
    files = [path for path in top.rglob("*") if path.is_file()]
    sources = sorted(path for path in {*files, *(file.parent for file in files)} - {top}
                     if fnmatch.fnmatchcase(str(path.relative_to(top)), f"*{arguments.only}*"))
    if not sources:
        sys.exit(f"no such files in {top}")
    corrections = read_corrections()
    compared = passed = 0
    with concurrent.futures.ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = [pool.submit(differences, arguments.released, arguments.current, source)
                   for source in sources]
        for source, result in zip(sources, results):
            count, changes = result.result()
            compared += count
            passed += report(source.relative_to(top), changes, corrections)
    print(f"\n{compared} answers compared\n{passed} passed, {len(sources) - passed} failed")
    sys.exit(0 if passed == len(sources) else 1)


if __name__ == "__main__":
    main()
