"""What the property tests of choices share. Each writes into a mounted directory."""
import csv
import operator
import random
import sys
import warnings
from pathlib import Path

import numpy as np

COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
               ">": operator.gt, ">=": operator.ge}
ESCAPES = {"%": "%25", ",": "%2C", "@": "%40", "/": "%2F", "=": "%3D", "..": "%2E%2E"}


def escaped(text):
    for plain, escape in ESCAPES.items():
        text = text.replace(plain, escape)
    return text


class Trial:
    """Keeps every difference, so that one run shows the whole kind of a fault."""

    def __init__(self, source, mount):
        self.source, self.mount = Path(source), Path(mount)
        self.random, self.numbers = random.Random(1), np.random.default_rng(1)
        self.asked, self.differences = 0, []

    def rows(self, name):
        with open(self.mount / f"{name}.csv", newline="", encoding="utf-8") as file:
            return list(csv.reader(file))

    def columns(self, name, *wanted):
        header, *rows = self.rows(name)
        places = [header.index(each) for each in wanted]
        return [tuple(row[place] for place in places) for row in rows]

    def expect(self, name, expected, read):
        """`expected` is None where the name must not exist."""
        self.asked += 1
        try:
            actual = read(name)
        except FileNotFoundError:
            actual = None
        except (OSError, ValueError) as error:
            actual = repr(error)
        if actual != expected:
            self.differences.append(f"{name}: {actual!s:.150} should be {expected!s:.150}")

    def expect_numbers(self, name, wanted, *expected):
        """The columns `wanted` hold the arrays `expected`."""
        self.expect(name, list(zip(*(np.ravel(each).tolist() for each in expected))),
                    lambda name: [tuple(map(float, row)) for row in self.columns(name, *wanted)])

    def expect_refusal(self, name):
        self.expect(name, None, self.rows)


def main(*tests):
    """Runs the one that the command line names: TEST SOURCE MOUNTPOINT."""
    warnings.simplefilter("ignore")
    name, source, mount = sys.argv[1:]
    trial = Trial(source, mount)
    {test.__name__: test for test in tests}[name](trial)
    assert trial.asked > 0
    if trial.differences:
        sys.exit("\n".join([*trial.differences[:60], f"{len(trial.differences)} of {trial.asked}"]))
