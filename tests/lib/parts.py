"""parts.py [FOLDER CSV]...: the parts in a folder, in the order of its listing, are the rows of the
CSV, and a spreadsheet can hold each."""
import codecs
import os
import subprocess
import sys
from pathlib import Path

SHEET_LINES = 1 << 20


def parts_in(folder):
    for entry in os.scandir(folder):
        yield from parts_in(entry) if entry.is_dir() else [Path(entry)]


def check(folder, whole):
    """The whole goes through cat, which spares it a measuring pass."""
    header, _, rows = subprocess.check_output(["cat", whole]).partition(b"\n")
    assert header.startswith(codecs.BOM_UTF8) and rows, whole
    done = 0
    for part in parts_in(folder):
        own_header, _, own_rows = part.read_bytes().partition(b"\n")
        assert own_header == header, part
        assert own_rows.count(b"\n") < SHEET_LINES, part
        assert rows.startswith(own_rows, done), part
        done += len(own_rows)
    assert done == len(rows), folder


for pair in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    check(*pair)
