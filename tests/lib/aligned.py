"""Checks the txt view of every dataset in a mount against its CSV: aligned.py MOUNTPOINT."""
import csv
import io
import re
import sys
from pathlib import Path

CELL = re.compile(rb' *("(?:[^"\\]|\\.)*"|[^\s"]+)[ \n]')
ESCAPES = {b"n": b"\n", b"r": b"\r", b"t": b"\t"}


def unquote(cell):
    if not cell.startswith(b'"'):
        return cell
    return re.sub(rb"\\(.)", lambda found: ESCAPES.get(found[1], found[1]), cell[1:-1])


def check(table, aligned):
    text = io.StringIO(table.read_bytes().decode("latin-1"), newline="")
    expected = [[cell.encode("latin-1") for cell in row] for row in csv.reader(text)]
    size = aligned.stat().st_size
    lines = io.BytesIO(aligned.read_bytes()).readlines()
    cells = [list(CELL.finditer(line)) for line in lines]
    assert sum(map(len, lines)) == size, aligned
    assert [[unquote(cell[1]) for cell in line] for line in cells] == expected, aligned
    assert len({tuple(cell.end() for cell in line) for line in cells}) <= 1, aligned


csv.field_size_limit(sys.maxsize)
pairs = [(path, path.with_suffix(".txt")) for path in Path(sys.argv[1]).rglob("*.csv")]
pairs = [pair for pair in pairs if pair[1].exists()]
assert len(pairs) > 1
for pair in pairs:
    check(*pair)
