"""Compares seeded random chains of steps, read through a mount, with the reference.

H5MOUNT names the build. If H5MOUNT_UNHURRIED names a second one, which takes no shortcuts for
speed, it must give the same answers.
"""

import argparse
import collections
import contextlib
import os
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

import chains
import inputs
import product
import reference
from model import Refused, Unsettled
from product import Failure

CHAINS_FOR_AN_INPUT = 40
INPUTS_FOR_A_MOUNT = 100
AGREED, BOTH = "agreed", "refused by both"
FAILURES = WRONG, ALONE, CHANGED = "wrong", "refused by the product alone", "changed by a shortcut"


def make_input(directory, kind, seed):
    """Returns the name of a new input below a directory, its model, and its random numbers."""
    rng = random.Random(f"{kind}-{seed}")
    own = directory / f"{kind}-{seed}"
    shutil.rmtree(own, ignore_errors=True)
    own.mkdir(parents=True)
    name, source = inputs.KINDS[kind](rng, own)
    return f"{own.name}/{name}", source, rng


def judge(points, base, source, steps, interpret):
    """Returns a verdict, its reason, what was expected and what was found."""
    try:
        expected = reference.answer(source, steps, interpret)
    except Refused as refusal:
        expected = refusal
    found, *others = (product.read(point, product.name_of(base, steps))
                      for point in points[interpret])
    for other in others:
        if isinstance(found, Failure) or isinstance(other, Failure):
            if isinstance(found, Failure) != isinstance(other, Failure):
                return CHANGED, "one build refuses", other, found
        elif how := product.difference(product.rows_of(found),
                                       product.as_text(product.rows_of(other))):
            return CHANGED, how, other, found
    if isinstance(expected, Refused):
        if isinstance(found, Failure):
            return BOTH, str(expected), expected, found
        return WRONG, f"not refused for {expected}", expected, found
    if isinstance(found, Failure):
        return ALONE, found.cause, expected, found
    how = product.difference(product.rows_of(found), expected)
    return WRONG if how else AGREED, how, expected, found


def shorten(points, base, source, steps, interpret):
    """The shortest prefix that fails, less the steps that it fails in the same way without."""
    def verdict(candidate):
        try:
            return judge(points, base, source, candidate, interpret)[:2]
        except Unsettled:
            return AGREED, None

    steps = next((steps[:n] for n in range(len(steps)) if verdict(steps[:n])[0] in FAILURES), steps)
    fault = verdict(steps)
    for i in reversed(range(len(steps) - 1)):
        if fault[0] != ALONE and verdict(steps[:i] + steps[i + 1:]) == fault:
            steps = steps[:i] + steps[i + 1:]
    return steps


class Tally:
    def __init__(self, directory):
        self.directory = directory
        self.verdicts = collections.Counter()
        self.refusals = collections.Counter()
        self.causes = collections.defaultdict(list)

    def add(self, points, kind, base, source, steps, interpret):
        verdict, reason, *_ = judge(points, base, source, steps, interpret)
        if verdict in FAILURES:
            self.explain(points, kind, base, source, steps, interpret)
        self.verdicts[verdict] += 1
        if verdict == BOTH:
            self.refusals[reason] += 1

    def explain(self, points, kind, base, source, steps, interpret):
        steps = shorten(points, base, source, steps, interpret)
        verdict, reason, expected, found = judge(points, base, source, steps, interpret)
        name = product.name_of(base, steps)
        words = ["reduction" if word in reference.OPERATIONS else word
                 for word in map(reference.word_of, steps)]
        where = f"at {words[-1] if words else 'the source'}"
        if verdict == ALONE:
            said = product.h5cat(self.directory, name, interpret)
            found = said if isinstance(said, Failure) else found
            reason = re.sub(r"\S*\d\S*", "N", found.cause.split(";")[0])[:60]
        else:
            where += f" of {kind}"
        self.causes[verdict, reason, where].append((len(steps), name, interpret, expected, found))

    def report(self, most):
        causes = sorted(self.causes.items(), key=lambda cause: -len(cause[1]))
        for (verdict, reason, where), cases in causes[:most]:
            _, name, interpret, expected, found = min(cases, key=lambda case: case[:2])
            print(f"{len(cases)} {verdict}: {reason}, {where}\n"
                  f"    h5cat {'-i ' * interpret}'{name}'\n"
                  f"    expected {product.excerpt(expected)}\n"
                  f"    found    {product.excerpt(found)}")
        if causes:
            print(f"{len(causes)} groups of failures. Their inputs are in {self.directory}")
        print(f"{self.verdicts.total()} chains: "
              + ", ".join(f"{self.verdicts[v]} {v}" for v in (AGREED, BOTH, *FAILURES)))
        for reason, count in self.refusals.most_common():
            print(f"    {count} {BOTH}: {reason}")


def draw_chains(made):
    for kind, count, base, source, rng in made:
        for _ in range(count):
            interpret = kind not in ("plain", "records", "cf") or rng.random() < 0.7
            yield kind, base, source, chains.a_chain(rng, source, interpret), interpret


def run_until_a_crash(tally, pending, programs):
    """Returns whether all of the chains have been run."""
    with contextlib.ExitStack() as stack:
        points = {interpret: [stack.enter_context(product.mounted(tally.directory, interpret, p))
                              for p in programs] for interpret in (False, True)}
        for kind, base, source, steps, interpret in pending:
            try:
                tally.add(points, kind, base, source, steps, interpret)
            except product.Crash as crash:
                tally.verdicts[WRONG] += 1
                tally.causes[WRONG, "the mount ends", f"on {kind}"].append(
                    (len(steps), str(crash), interpret, b"", Failure("a crash")))
                return False
    return True


def run_batch(tally, batch):
    programs = [product.H5MOUNT, *filter(None, [os.environ.get("H5MOUNT_UNHURRIED")])]
    made = [(kind, count, *make_input(tally.directory, kind, seed)) for kind, seed, count in batch]
    pending = draw_chains(made)
    while not run_until_a_crash(tally, pending, programs):
        pass
    failed = {case[1].split("/")[0] for cases in tally.causes.values() for case in cases}
    for own in {base.split("/")[0] for _, _, base, _, _ in made} - failed:
        shutil.rmtree(tally.directory / own)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=2000, help="how many chains")
    parser.add_argument("--kind", nargs="+", choices=inputs.KINDS, default=list(inputs.KINDS))
    parser.add_argument("--keep", type=Path, help="the directory for the inputs that fail")
    parser.add_argument("--show", type=int, default=40, help="how many groups of failures")
    options = parser.parse_args()
    tally = Tally((options.keep or Path(tempfile.mkdtemp(prefix="h5mount-laws-"))).absolute())
    plan = [(options.kind[i % len(options.kind)], f"{options.seed}-{i // len(options.kind)}",
             min(CHAINS_FOR_AN_INPUT, options.count - done))
            for i, done in enumerate(range(0, options.count, CHAINS_FOR_AN_INPUT))]
    for start in range(0, len(plan), INPUTS_FOR_A_MOUNT):
        run_batch(tally, plan[start:start + INPUTS_FOR_A_MOUNT])
    tally.report(options.show)
    if not tally.causes and not options.keep:
        tally.directory.rmdir()
    return bool(tally.causes)


if __name__ == "__main__":
    sys.exit(main())
