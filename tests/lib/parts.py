"""parts.py FOLDER CSV: the parts in a folder, in the order of its listing, are the rows of the CSV,
and a spreadsheet can hold each."""
import codecs
import os
import sys
from pathlib import Path

SHEET_LINES = 1 << 20


def parts_in(folder):
    for entry in os.scandir(folder):
        yield from parts_in(entry) if entry.is_dir() else [Path(entry)]


header, _, rows = Path(sys.argv[2]).read_bytes().partition(b"\n")
assert header.startswith(codecs.BOM_UTF8) and rows
joined = []
for part in parts_in(sys.argv[1]):
    own_header, _, own_rows = part.read_bytes().partition(b"\n")
    assert own_header == header, part
    assert own_rows.count(b"\n") < SHEET_LINES, part
    joined.append(own_rows)
assert b"".join(joined) == rows
