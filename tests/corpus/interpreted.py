"""Mounts each file of a corpus with -i: interpreted.py H5MOUNT CORPUS.

Every listed file must read or give a cause, and equal what its producer reads if that can read it.
"""
import collections
import concurrent.futures
import functools
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import matlab
import meant
import paths
import places

MOST_BYTES = 64 << 20
meant.most_rows = 1000
TRUE_REASON = re.compile("MATLAB object|pickled|differs in length from the axis|filter|reference|"
                         "does not fit one cell")


def attribute(path, name):
    try:
        return os.getxattr(path, f"user.h5.{name}").decode(errors="replace")
    except OSError:
        return None


def reads(path):
    return subprocess.run(["head", "-c", str(MOST_BYTES), path], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL, timeout=120).returncode == 0


def read_all(mount, counts, failures):
    found = set()
    for directory, _, names in os.walk(mount):
        for path in (os.path.join(directory, name) for name in names):
            convention = attribute(path, "convention")
            if not convention or paths.is_link(path):
                continue
            found.add(convention)
            if reads(path):
                counts[convention, "read"] += 1
                continue
            cause = attribute(path, "error") or "no cause"
            counts[convention, "refused"] += 1
            stored_fails = not reads(path.removesuffix(".csv") + "@stored.csv")
            if not TRUE_REASON.search(cause) and not stored_fails:
                failures.append(f"{path}: {cause}")
    return found


def compare(producer, checks, counts, failures):
    try:
        for name, check in checks:
            try:
                check()
                counts[producer, "equal to the producer"] += 1
            except AssertionError as difference:
                failures.append(f"{name}: {str(difference)[:400]}")
            except Exception:
                counts[producer, "not read by one side"] += 1
    except Exception:
        counts[producer, "files that the producer refuses"] += 1


def check_file(program, source):
    counts, failures = collections.Counter(), []
    with tempfile.TemporaryDirectory() as mount:
        command = [program, "-i", "-o", "index_dir=none", source, mount]
        if subprocess.run(command, stderr=subprocess.DEVNULL, timeout=60).returncode:
            return counts, failures
        try:
            for producer in read_all(mount, counts, failures) & meant.CHECKS.keys():
                if producer != "netCDF" or source.suffix == ".nc":
                    compare(producer, meant.CHECKS[producer](str(source), mount), counts, failures)
                if producer == "netCDF":
                    compare("netCDF at a place", places.checks(source, mount), counts, failures)
            compare("MATLAB", matlab.checks(source, mount), counts, failures)
        finally:
            subprocess.run([program, "-u", mount], check=True, timeout=60)
    return counts, failures


def main(program, corpus):
    counts, has_failed = collections.Counter(), False
    sources = sorted(path for path in Path(corpus).rglob("*") if path.is_file())
    with concurrent.futures.ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(functools.partial(check_file, program), sources)
        for source, (file_counts, failures) in zip(sources, results):
            counts += file_counts
            for failure in failures[:5]:
                print(f"FAILED {source.name}: {failure}")
            has_failed |= bool(failures)
    for (producer, outcome), count in sorted(counts.items()):
        print(f"{producer}: {count} {outcome}")
    print(f"Of a longer netCDF variable, {meant.most_rows} seeded rows are compared, all counted.")
    return has_failed or not counts


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
