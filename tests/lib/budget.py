"""Holds every step and view to the memory bound, and to ending with its caller.

Usage: budget.py FIXTURE list|memory|known|leaving [CASE...]

The cases come from the steps and views that h5cat prints, so a new one is covered unnamed. A CASE,
here or in BUDGET_ONLY, is a label that `list` prints, or a name such as
'arrays.h5/image@{n}:@log.png', in which {n} makes each reading differ.
"""
import contextlib
import ctypes
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MIB = 1 << 20
H5MOUNT = Path(os.environ["H5MOUNT"])
IS_SANITIZED = bool(re.search(b"__[at]san_init", H5MOUNT.read_bytes()))
# Only a hang is meant to take this many seconds.
PATIENCE = 60

# Each has a path, a slice that differs with {n}, and what may stand for the placeholders.
Input = namedtuple("Input", "path slice words")
INPUTS = {
    "strip": Input("arrays.h5/strip", "@:,{n}:", {"NAME": ["value", "label"]}),
    "image": Input("arrays.h5/image", "@{n}:", {"NAME": ["value"]}),
    "poster": Input("arrays.h5/poster", "@{n}:", {"NAME": ["value"]}),
    "climate": Input("climate.h5/tas", "@{n}:", {"NAME": ["tas"], "KEY": ["time.month"]}),
    "table": Input("table.h5/rows", "@{n}:", {"NAME": ["key"], "KEY": ["key"]}),
    "sparse": Input("cells.h5ad/X", "@{n}:", {"NAME": ["value"]}),
    "join": Input("parts/@all/frames", "@{n}:", {"NAME": ["value"]}),
}
WORDS = {"AXIS": ["0"], "BINS": ["1048576"], "LOW": ["1"], "HIGH": ["200000"], "A": ["0"],
         "B": ["1"], "0:10,3": ["::-1,::2"]}
# Some steps need a reduction or a picture after them.
ENDINGS = [".csv", "@mean.csv", ".png"]
# These views are directories. Only a reduction makes one chunk last.
FILES_WITHIN = {".zarr": "@sum=0.zarr/strip_sum/0"}

# This only saves time. What it does not name runs on every input that takes it.
HEAVIEST = {
    "strip": "@sum=AXIS @mean=AXIS @std=AXIS @hist=BINS @with=NAME @stored .tsv .txt .meta.json",
    "image": "@header @log @gray @range=LOW..HIGH .png .svg",
    "poster": "@0:10,3 @T @index .raw bare",
    "climate": "@min=AXIS @max=AXIS @count=AXIS @decoded @wide @mean @per=month @unweighted "
               "@NAME>A .npy",
    "table": "@fields=a,b @by=KEY @stats @min @max @NAME=LOW..HIGH @NAME=A,B .parquet",
    "sparse": "@interpreted @sum .mtx",
    "join": "@long @count @std @NAME!=A .csv",
}
# These tell of an array without reading it, so no input makes them last.
INSTANT = {".meta.json"}

Case = namedtuple("Case", "label name at_once in_turn cache_mib", defaults=(16, 30, 32))
KNOWN = [
    Case("groups", "many.h5/rows@{n}:@by=key@mean.csv", 0, 28, 512),
    Case("pictures", "arrays.h5/poster@{n}:.png", 16, 0),
    Case("histograms", "arrays.h5/strip@:,{n}:@hist=1048576.csv", 16, 0),
    Case("chunks", "arrays.h5/poster@{n}:.zarr/poster/0.0"),
    Case("genes", "genes.h5ad/X@var=g{n}.csv", 0, 30),
]


class Failure(Exception):
    pass


def expect(holds, complaint):
    if not holds:
        raise Failure(complaint)


def output_of(*command):
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        raise Failure(f"{command[0]} of {Path(command[-1]).name} does not finish") from None
    expect(done.returncode == 0, done.stderr.strip())
    return done.stdout


def children(pid):
    return subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()


class Mount(contextlib.AbstractContextManager):
    def __init__(self, cache_mib=32):
        self.path = Path(tempfile.mkdtemp(prefix="mnt", dir=os.environ["BATS_TEST_TMPDIR"]))
        with open(self.path.with_name(f"front{self.path.name}.log"), "w") as log:
            self.watchdog = subprocess.Popen(
                ["timeout", "-s", "KILL", "500", H5MOUNT, "-f", "-o",
                 f"interpret,cache_size={cache_mib}M,views={':'.join(view_names())}",
                 FIXTURE, self.path],
                stdout=log, stderr=log, env={**os.environ, "XDG_CACHE_HOME": f"{self.path}.cache"})
        while f" {self.path} fuse" not in Path("/proc/self/mounts").read_text():
            expect(self.watchdog.poll() is None, f"cannot mount: {Path(log.name).read_text()}")
            time.sleep(0.005)
        self.front, = children(self.watchdog.pid)

    def __exit__(self, kind, *_):
        subprocess.run(["fusermount3", "-uqz", self.path])
        if kind:
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(self.front), 9)
        status = self.watchdog.wait()
        expect(kind or status == 0, f"the front exited with {status}")

    def of_processes(self, name):
        for pid in [self.front, *children(self.front)]:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                yield Path("/proc", pid, name).read_text()

    def peak_mib(self):
        peaks = re.findall(r"VmHWM:\s*(\d+)", "".join(self.of_processes("status")))
        expect(peaks, "the front has ended")
        return sum(map(int, peaks)) / 1024

    def cpu_seconds(self):
        """Of each process. The ticks in /proc would round up by two for a single system call."""
        seconds = {}
        for pid in map(int, [self.front, *children(self.front)]):
            clock = ctypes.c_int()
            if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0:
                with contextlib.suppress(OSError):
                    seconds[pid] = time.clock_gettime(clock.value)
        expect(seconds, "the front has ended")
        return seconds

    def counters(self):
        return os.getxattr(self.path, "user.h5.stats").decode().split()

    def name(self, size, name, number):
        return self.path / size / name.replace("{n}", str(number))

    def read_start(self, path):
        """It has to be cat that reads, because cat streams."""
        with subprocess.Popen(["cat", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as cat:
            length = len(cat.stdout.read(MIB))
            if length == MIB:
                cat.kill()
            elif cat.wait() != 0 or length == 0:
                why = subprocess.run([H5MOUNT, "--why", path], capture_output=True, text=True)
                raise Failure(f"{cat.stderr.read().decode()}{why.stdout}{why.stderr}".strip())


def view_names():
    table = Path(os.environ["TESTS"], "../include/h5mount/view.h").read_text()
    return re.findall(r"ROW\([A-Z0-9_]+, (\w+)\)", table)


def printed(kind, nonsense):
    said = subprocess.run([H5MOUNT.with_name("h5cat"), f"{FIXTURE}/beside.h5/read{nonsense}"],
                          capture_output=True, text=True).stderr
    found = re.search(f"the {kind} are (.*)", said)
    expect(found, f"h5cat lists no {kind}: {said}")
    return found[1]


def step_forms():
    usage = printed("steps", "@nonsense")
    forms = re.findall(r"@\S+", usage)
    for words, items in re.findall(r"((?:@\w+ )+)\(each also (=\S+)\)", usage):
        # The note is for the last words, but does not say how many. Others may not take it.
        yield from ((word + items, False) for word in words.split())
    yield from ((form, True) for form in forms)


def view_forms():
    suffixes = re.findall(r"\.\S+", printed("views", ".nonsense"))
    # The bare view has no suffix to print.
    forms = suffixes + ["bare"]
    expect(len(forms) == len(view_names()) + len(FILES_WITHIN),
           f"{suffixes} are not all of {view_names()}")
    return forms


def candidates(form, source):
    if not form.startswith("@"):
        yield source.path + source.slice + ("" if form == "bare" else FILES_WITHIN.get(form, form))
        return
    words = {**WORDS, **source.words}
    parts = re.split(r"(0:10,3|\b[A-Z]+\b)", form)
    # @unweighted opens by itself too, but then does nothing.
    for ending in ["@mean.csv"] if form == "@unweighted" else ENDINGS:
        for step in map("".join, itertools.product(*(words.get(part, [part]) for part in parts))):
            yield source.path + source.slice + step + ending
            yield source.path + step + source.slice + ending


def generated_cases():
    def opens(name):
        try:
            return bool(mount.name("small", name, 1).read_bytes())
        except OSError:
            return False

    cases, missing = [], []
    with Mount() as mount:
        for form, is_needed in [*step_forms(), *((view, True) for view in view_forms())]:
            names = {kind: name for kind, source in INPUTS.items()
                     if (name := next(filter(opens, candidates(form, source)), None))}
            heaviest = [kind for kind in names if form in HEAVIEST[kind].split()]
            cases += [Case(f"{kind}:{form}", names[kind]) for kind in heaviest or names]
            if is_needed and not names:
                missing.append(form)
    expect(not missing, f"no name opens for {missing}: add to WORDS, ENDINGS or INPUTS")
    return cases


def check_memory(case):
    size, at_once, in_turn = "large", case.at_once, case.in_turn
    if IS_SANITIZED:
        size, at_once, in_turn = "small", min(at_once, 4), min(in_turn, 2)
    with Mount(case.cache_mib) as mount:
        paths = [mount.name(size, case.name, number) for number in range(in_turn + at_once)]
        for path in paths[:in_turn]:
            mount.read_start(path)
        report = f"{mount.peak_mib():.0f} MiB after {in_turn} in turn"
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(mount.read_start, paths[in_turn:]))
        peak = mount.peak_mib()
    report += f", {peak:.0f} after {at_once} at once"
    # A sanitizer's own memory would count as ours.
    expect(IS_SANITIZED or peak <= case.cache_mib + 128, f"{report}, over {case.cache_mib + 128}")
    return report


def check_beside(mount):
    beside = mount.path / "beside.h5"
    expect(output_of("stat", "-c%s", beside / "looked_at.csv") == "6\n", "a small size is wrong")
    expect(output_of("cat", beside / "read.csv") == "4\n5\n6\n", "a small text is wrong")
    expect(int(output_of("stat", "-c%s", beside / "text.csv")) == 4 * MIB, "a large size is wrong")


def check_leaving(case):
    with Mount() as mount:
        # One caller streams, and the other has its text measured.
        callers = [subprocess.Popen([program, mount.name("endless", case.name, number)],
                                    stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
                   for number, program in enumerate(["cat", "stat"])]
        try:
            time.sleep(0.3)
            # A stat that is stuck in the mount cannot be killed, so this must not wait for it.
            pool = ThreadPoolExecutor(1)
            beside = pool.submit(check_beside, mount)
            pool.shutdown(wait=False)
            deadline = time.monotonic() + PATIENCE / 3
            while not beside.done():
                expect(time.monotonic() < deadline, "a stat or cat beside it does not finish")
                time.sleep(0.01)
            beside.result()
            for caller in callers:
                if caller.poll():
                    raise Failure(caller.stderr.read().strip())
            running = [caller.args[0] for caller in callers if caller.returncode is None]
            expect(running or case.name.endswith(tuple(INSTANT)), "it ends too soon to tell")
        finally:
            for caller in callers:
                caller.kill()
        time.sleep(1)
        expect(all(caller.poll() is not None for caller in callers), "a killed caller still waits")
        counters, before = mount.counters(), mount.cpu_seconds()
        time.sleep(0.25)
        spent = sum(now - before.get(pid, 0) for pid, now in mount.cpu_seconds().items())
        expect(spent <= 0.01, f"it took {spent:.3f} s of CPU time after its callers had gone")
        expect(mount.counters() == counters, f"{counters} went on to {mount.counters()}")
    return f"idle after {' and '.join(running) or 'its end'}, but for {spent * 1000:.1f} ms"


def run(check, cases, workers):
    def passes(case):
        start = time.monotonic()
        try:
            verdict, report = "ok", check(case)
        except (Failure, OSError) as failure:
            verdict, report = "FAILED", failure
        print(f"{verdict} {case.label} {case.name}: {report} ({time.monotonic() - start:.1f} s)\n",
              end="", flush=True)
        return verdict == "ok"

    with ThreadPoolExecutor(workers) as pool:
        return all(list(pool.map(passes, cases)))


def main(mode, *only):
    only = only or os.environ.get("BUDGET_ONLY", "").split()
    generated = generated_cases()
    if only:
        labelled = {case.label: case for case in generated + KNOWN}
        for each in only:
            expect(each in labelled or "{n}" in each, f"{each} is no label, and has no {{n}}")
        cases = [labelled.get(each, Case("given", each)) for each in only]
    else:
        cases = {"known": KNOWN, "list": generated + KNOWN}.get(mode, generated)
    if mode == "list":
        print("\n".join(f"{case.label} {case.name}" for case in cases))
        return True
    if mode == "leaving":
        # Most of this check is waiting, so several mounts do it side by side.
        return run(check_leaving, cases[::4] if IS_SANITIZED and not only else cases,
                   2 if IS_SANITIZED else 4)
    return run(check_memory, cases, 2)


if __name__ == "__main__":
    FIXTURE = Path(sys.argv[1]).resolve()
    sys.exit(0 if main(*sys.argv[2:]) else 1)
