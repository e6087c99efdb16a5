"""Reads names through real mounts, and compares what they give with cells."""

import contextlib
import csv
import errno
import io
import math
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

from model import Single, Text, Widened

H5MOUNT = os.environ.get("H5MOUNT") or str(Path(__file__).parents[2] / "build/h5mount")


@dataclass
class Failure:
    cause: str


class Crash(Exception):
    """A mount ended while it read the name that is the argument."""


@contextlib.contextmanager
def mounted(source, interpret=True, program=H5MOUNT):
    with tempfile.TemporaryDirectory() as point:
        front = subprocess.Popen([program, "-f", *["-i"] * interpret, source, point],
                                 stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            while not os.path.ismount(point):
                if front.poll() is not None:
                    raise RuntimeError(f"cannot mount {source}")
                time.sleep(0.005)
            yield Path(point)
        finally:
            subprocess.run(["fusermount3", "-uqz", point], check=False)
            front.terminate()
            front.wait()


def name_of(base, steps):
    return "@".join([base, *steps])


def read(point, name, view="csv"):
    try:
        return (point / f"{name}.{view}").read_bytes()
    except OSError as error:
        if error.errno in (errno.ENOTCONN, errno.ECONNABORTED):
            raise Crash(f"{name}.{view}") from error
        return Failure(error.strerror)


def h5cat(source, name, interpret=True):
    ran = subprocess.run([Path(H5MOUNT).with_name("h5cat"), *["-i"] * interpret, name],
                         cwd=source, capture_output=True, timeout=60, check=False)
    cause = ran.stderr.decode(errors="replace").strip().replace(f"h5cat: {name}: ", "")
    return Failure(cause or f"status {ran.returncode}") if ran.returncode else ran.stdout


def rows_of(data):
    return list(csv.reader(io.StringIO(data.decode())))


def shown(cell):
    if isinstance(cell, datetime):
        utc = cell.astimezone(timezone.utc) if cell.tzinfo else cell
        return utc.strftime("%Y-%m-%dT%H:%M:%S") + "Z" * bool(cell.tzinfo)
    return "" if cell is None else str(cell)


def is_cell(found, cell):
    if not isinstance(cell, (int, float)) or found == "":
        return found == shown(cell)
    try:
        number = float(found)
    except ValueError:
        return False
    if math.isnan(cell):
        return math.isnan(number)
    is_single = isinstance(cell, Single) or isinstance(cell, Widened) and Single(cell) == cell
    return math.isclose(number, cell, rel_tol=1e-7 if is_single else 1e-10, abs_tol=1e-10)


def is_row(found, cells):
    return len(found) == len(cells) and all(map(is_cell, found, cells))


def difference(rows, text):
    """How the rows of a view differ from the cells that it should have, or None."""
    if text.header is not None:
        if not rows:
            return "no header"
        header, *rows = rows
        if not is_row(header, text.header):
            if sorted(header) != sorted(map(shown, text.header)):
                return "other columns"
            if not text.order_is_free:
                return "columns in another order"
            rows = [[row[header.index(shown(name))] for name in text.header] for row in rows]
    if len(rows) != len(text.rows):
        return "another number of rows"
    if all(map(is_row, rows, text.rows)):
        return None
    left = list(rows)
    for cells in text.rows:
        match = next((row for row in left if is_row(row, cells)), None)
        if match is None:
            return "other values"
        left.remove(match)
    return None if text.order_is_free else "rows in another order"


def as_text(rows, order_is_free=False, number=float):
    """Rows of the product as cells that other rows of it can be held to."""
    def cell(found):
        try:
            return number(float(found))
        except ValueError:
            return found

    return Text(None, [list(map(cell, row)) for row in rows], order_is_free)


def excerpt(outcome):
    if isinstance(outcome, Text):
        rows = [outcome.header] * (outcome.header is not None) + outcome.rows
        outcome = "\n".join(",".join(map(shown, row)) for row in rows).encode()
    if not isinstance(outcome, bytes):
        return f"refused: {getattr(outcome, 'cause', outcome)}"
    lines = outcome.decode(errors="replace").splitlines()
    return " | ".join(lines[:5])[:300] + f"  ({len(lines)} lines)"
