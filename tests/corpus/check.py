"""check.py DIRECTORY: mounts every file beneath it and compares all of it with other readers.

$H5MOUNT is the program. This Python's h5py is the independent reader, and should be built on the
same libhdf5 release, since it decides which errors are true. $SECOND_PYTHON, if set, checks what
the first cannot (filters that it lacks, netCDF if it has no netCDF4).
"""
import collections
import concurrent.futures
import contextlib
import functools
import json
import multiprocessing
import os
import re
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import pandas  # noqa: F401 (netcdf.py needs it, and then no fork has to load it)

from classic import is_classic
from compare import EQUAL, FAILED, TRUE_ERROR, UNCHECKED

HERE = Path(__file__).resolve().parent
H5MOUNT = os.environ["H5MOUNT"]
PYTHONS = list(dict.fromkeys(filter(None, [sys.executable, os.environ.get("SECOND_PYTHON")])))
SECONDS_PER_FILE = int(os.environ.get("CORPUS_TIMEOUT", "600"))
FORK = multiprocessing.get_context("fork")
NOT_HDF5, DAMAGED, OPEN_BY_WRITER = 4, 5, 6
NETCDF_MARKS = re.compile(
    rb"\ACDF[\x01\x02\x05]|_NCProperties|_Netcdf4Dimid|_nc3_strict|not a netCDF variable")

Finding = collections.namedtuple("Finding", "path what verdict note")


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, errors="replace",
                          timeout=SECONDS_PER_FILE)


def become_script(output, errors, script, *arguments):
    os.dup2(output.fileno(), 1)
    os.dup2(errors.fileno(), 2)
    sys.argv = [str(word) for word in (script, *arguments)]
    runpy.run_path(sys.argv[0], run_name="__main__")


def run_script(python, *command):
    """A checker may crash or hang, so it has a process of its own.

    Starting Python takes longer than most comparisons do, so ours is forked instead.
    """
    if python != sys.executable:
        return run(python, *command)
    with tempfile.TemporaryFile("w+") as output, \
            tempfile.TemporaryFile("w+", errors="replace") as errors:
        child = FORK.Process(target=become_script, args=(output, errors, *command))
        child.start()
        child.join(SECONDS_PER_FILE)
        child.kill()
        child.join()
        output.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(command, child.exitcode, output.read(), errors.read())


def python_with(module):
    return next((python for python in PYTHONS
                 if not run(python, "-c", f"import {module}").returncode), None)


def report(*command):
    result = run_script(*command)
    if result.returncode:
        note = f"the checker ended with {result.returncode}: {result.stderr[-500:]}"
        return [Finding("/", "object", FAILED, note)]
    return [Finding(*json.loads(line)) for line in result.stdout.splitlines()]


def covers(doubt, finding):
    if doubt.what == "object":
        return Path(finding.path).is_relative_to(doubt.path)
    return finding.path == doubt.path and (
        finding.what == doubt.what or (doubt.what == "attributes" and "attribute " in finding.what))


def compare(source, mount_point, netcdf_python):
    if is_classic(source):
        python = netcdf_python or PYTHONS[0]
        return report(python, HERE.parent / "lib/classic.py", "report", source, mount_point)
    command = HERE.parent / "lib/compare.py", "--report", source, mount_point
    findings = report(PYTHONS[0], *command)
    doubts = [finding for finding in findings if finding.verdict == UNCHECKED]
    if doubts and PYTHONS[1:]:
        second = report(PYTHONS[1], *command)
        for doubt in doubts:
            answers = [finding for finding in second if covers(doubt, finding)]
            if answers:
                findings.remove(doubt)
                findings += answers
    return findings


def compare_decoded(source, mount_point, python):
    with open(source, "rb") as file:
        if not NETCDF_MARKS.search(file.read(1 << 20)):
            return []
    if not python:
        return [Finding("/", "decoded", UNCHECKED, "no Python here has netCDF4")]
    return report(python, HERE / "netcdf.py", source, mount_point)


def walk(mount_point):
    """Both may meet errors, which the comparison then judges, but they must end."""
    run("ls", "-lR", mount_point)
    run("getfattr", "-R", "-d", mount_point)


def judge_refusal(source, status, message):
    if is_classic(source):
        return Finding("/", "mount", UNCHECKED if status == DAMAGED else FAILED,
                       f"libnetcdf does not notice damage; exit {status}: {message}")
    if not h5py.is_hdf5(source):
        return Finding("/", "file that is not HDF5", TRUE_ERROR if status == NOT_HDF5 else FAILED,
                       message)
    opens = not run(sys.executable, "-c", "import h5py, sys; h5py.File(sys.argv[1])",
                    source).returncode
    is_true = not opens and status in (DAMAGED, OPEN_BY_WRITER)
    return Finding("/", "mount", TRUE_ERROR if is_true else FAILED, f"exit {status}: {message}")


@contextlib.contextmanager
def front_on(source, mount_point, log):
    """The front is killed at the deadline, which frees whatever hangs on its mount."""
    front = subprocess.Popen(["timeout", "--foreground", "-s", "KILL", str(SECONDS_PER_FILE),
                              H5MOUNT, "-f", "-o", "index_dir=none", source, mount_point],
                             stdout=log, stderr=log)
    try:
        while front.poll() is None and not os.path.ismount(mount_point):
            time.sleep(0.005)
        yield front
    finally:
        run("fusermount3", "-uz", mount_point)
        front.wait()


def check_file(source, netcdf_python):
    findings = []
    with tempfile.TemporaryDirectory() as mount_point, \
            tempfile.TemporaryFile("w+", errors="replace") as log:
        with front_on(source, mount_point, log) as front:
            mounted = front.poll() is None
            if mounted:
                try:
                    walk(mount_point)
                    findings += compare(source, mount_point, netcdf_python)
                    findings += compare_decoded(source, mount_point, netcdf_python)
                except subprocess.TimeoutExpired as error:
                    findings.append(Finding("/", "object", FAILED, str(error)))
        log.seek(0)
        said = log.read().strip()
    if not mounted:
        return [judge_refusal(source, front.returncode, said)]
    if front.returncode or re.search("Sanitizer|runtime error:", said):
        note = f"the front ended with {front.returncode}: {said[-2000:]}"
        return findings + [Finding("/", "mount", FAILED, note)]
    return findings + [Finding("/", "mount", EQUAL, "")]


def print_counts(counts):
    verdicts = EQUAL, TRUE_ERROR, UNCHECKED, FAILED
    print(f"\n{'':24}" + "".join(f"{verdict:>12}" for verdict in verdicts))
    for what in sorted({what for what, _ in counts}):
        print(f"{what:24}" + "".join(f"{counts[what, verdict]:12}" for verdict in verdicts))


def main(directory):
    sources = sorted(path for path in Path(directory).resolve().rglob("*") if path.is_file())
    if not sources:
        sys.exit(f"no files in {directory}")
    netcdf_python = python_with("netCDF4")
    counts = collections.Counter()
    failed_files = 0
    with concurrent.futures.ProcessPoolExecutor(len(os.sched_getaffinity(0)), FORK) as pool:
        results = pool.map(functools.partial(check_file, netcdf_python=netcdf_python), sources)
        for source, findings in zip(sources, results):
            failed_files += any(finding.verdict == FAILED for finding in findings)
            for path, what, verdict, note in findings:
                counts["attribute" if what.startswith("attribute") else what, verdict] += 1
                if verdict != EQUAL:
                    name = os.path.relpath(source, directory)
                    print(f"{verdict}: {name!a} {path!a} {what!a}: {note!a}", flush=True)
    print_counts(counts)
    print(f"\n{len(sources) - failed_files} passed, {failed_files} failed")
    sys.exit(1 if failed_files else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
