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

import corrections
from questions import Mount

HERE = Path(__file__).parent
SECONDS_PER_MOUNT = 600

# A label, which starts the name of each question; the options; and what is asked.
FILE_MOUNTS = {
    "default ": ("views=csv", Mount.explore_names),
    "": ("views=csv:tsv:raw:npy:meta:bare:table:txt:parquet:png:svg", Mount.explore_contents),
    "-i ": ("interpret,views=csv:meta:table:txt:parquet:png:svg", Mount.explore_conventions),
}
FOLDER_MOUNTS = {"folder ": ("views=csv", Mount.explore_folder)}


def holds_classic(source):
    """The release shows classic netCDF as plain files, so it has no answers to keep about them."""
    if source.is_dir():
        return any(holds_classic(path) for path in source.rglob("*") if path.is_file())
    with open(source, "rb") as file:
        return file.read(4) in (b"CDF\1", b"CDF\2", b"CDF\5")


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
        mount = Mount(root, source, [build.resolve() / "h5cat", "-o", options])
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
    scripts = [(HERE / name).read_bytes() for name in ("check.py", "questions.py")]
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
    if what.endswith("status") and isinstance(before, tuple) and isinstance(after, tuple):
        # An inode number may depend on where the file lies, so a pin holds only whether it changed.
        before, after = [(each[0], each[1] == before[1], each[2]) for each in (before, after)]
    return [(path, what, before, after)] if after != before else []


def differences(released, current, source):
    count, changes = 0, []
    for label, before in released_answers(released, source).items():
        after = answers(current, source, label, before)
        count += len(before)
        for (path, what), value in before.items():
            changes += changes_in(path, label + what, value, after.get((path, what)))
    return count, changes


def report(head, lines, changes, unvisited, folder):
    """Prints what differs, and leaves in `folder` what a person needs to approve of that.

    Returns the counts of sources that passed, and of sources and lines that failed.
    """
    unpinned, kept, stale = corrections.judge(lines, changes, unvisited)
    proposed = list(corrections.propose(unpinned, changes))
    for line in stale:
        print(f"FAILED corrected.tsv pins answers that are not given: {line.files} {line.kind} "
              f"({line.reason})")
    for line in proposed:
        print(f"FAILED {line.files} {line.kind}: {line.outcome}, in {len(line.pins)} of the files",
              *line.comments, sep="\n")
    folder.mkdir(exist_ok=True)
    (folder / "differences.txt").write_text("".join(f"{change}\n" for change in unpinned))
    (folder / "corrected.tsv").write_text(corrections.written(head, kept + proposed))
    if stale or proposed:
        print(f"\n{len(unpinned)} answers differ: see {folder}/differences.txt\n"
              f"If that is meant, give the reasons in {folder}/corrected.tsv and copy it to {HERE}")
    failed = len({change.source for change in unpinned})
    return len(changes) - failed, failed + len(stale)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", type=Path, help="a build directory, which keeps its answers")
    parser.add_argument("current", type=Path, help="a build directory")
    parser.add_argument("directory", type=Path)
    parser.add_argument("--only", default="", help="a shell pattern for a part of a source's path")
    arguments = parser.parse_args()
    top = arguments.directory.resolve()
    files = [path for path in top.rglob("*") if path.is_file()]
    names = sorted(str(path.relative_to(top))
                   for path in {*files, *(file.parent for file in files)} - {top})
    sources = [name for name in fnmatch.filter(names, f"*{arguments.only}*")
               if not holds_classic(top / name)]
    if not sources:
        sys.exit(f"no such files in {top}")
    try:
        head, lines = corrections.read((HERE / "corrected.tsv").read_text())
    except ValueError as fault:
        sys.exit(f"corrected.tsv: {fault}")
    compared, changes = 0, {}
    with concurrent.futures.ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = [pool.submit(differences, arguments.released, arguments.current, top / source)
                   for source in sources]
        for source, result in zip(sources, results):
            count, found = result.result()
            compared += count
            changes[source] = [corrections.Change(source, *change) for change in found]
    passed, failed = report(head, lines, changes, set(names) - set(sources),
                            arguments.current / "released")
    print(f"\n{compared} answers compared\n{passed} passed, {failed} failed")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
