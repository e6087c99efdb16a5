"""Whole archives: a row for each file, and an audit of every chunk."""
import csv
import io
import os
from pathlib import Path

import h5py
import numpy as np

from harness import (medians, on_fresh_mount, output_of, report_faster, report_slower, shell, timed,
                     written)

SCANS = 4000
DAYS = 100


def write_scans(root):
    for number in range(SCANS):
        folder = root / f"day{number // 100:02}"
        folder.mkdir(parents=True, exist_ok=True)
        with h5py.File(folder / f"scan{number:04}.h5", "w") as file:
            file["entry/counts"] = np.arange(100) + number
            file["entry/number"] = number
            file["entry/sample/name"] = f"sample {number % 7}"
            file["entry/sample/temperature"] = 70.25 + number
            file["entry/title"] = f"scan {number}"


def values():
    root = written("scans with values", write_scans)

    def row_of(path):
        row = {"file": path.relative_to(root)}

        def note(name, item):
            if isinstance(item, h5py.Dataset) and item.size == 1:
                value = item[()]
                row[name.replace("/", ".")] = value.decode() if isinstance(value, bytes) else value

        with h5py.File(path) as file:
            file.visititems(note)
        return row

    def peer():
        rows, text = [row_of(path) for path in sorted(root.glob("*/*.h5"))], io.StringIO()
        table = csv.DictWriter(text, [*rows[0], "error"], lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
        texts.add(text.getvalue())

    texts = {output_of(root, "cat .values.csv").decode()}
    ours, theirs = medians(on_fresh_mount(root, "cat .values.csv"), timed(peer))
    assert len(texts) == 1
    report_faster("`cat .values.csv`, 4,000 files", ours, "an h5py script", theirs, 3)


def write_days(root):
    root.mkdir(exist_ok=True)
    random = np.random.default_rng(1)
    for number in range(DAYS):
        with h5py.File(root / f"day{number}.h5", "w") as file:
            file["lat"] = np.arange(181.0)
            for name in "t2m", "u10":
                packed = random.integers(-300, 300, (4, 181, 360)).cumsum(-1).astype("i2")
                file.create_dataset(name, data=packed, chunks=(1, 181, 360), compression="gzip",
                                    shuffle=True).attrs.update(units="K", scale_factor=0.01)


def check():
    root = written("days to check", write_days)
    command = f"'{Path(os.environ['H5MOUNT']).with_name('h5cat')}' --check ."

    def read(_, item):
        dict(item.attrs)
        if isinstance(item, h5py.Dataset):
            item[()]

    def peer():
        for path in root.glob("*.h5"):
            with h5py.File(path) as file:
                file.visititems(read)

    assert shell(command, root) == b"path,error\n"
    ours, theirs = medians(timed(shell, command, root), timed(peer))
    report_faster(f"`h5cat --check`, {DAYS} compressed files", ours,
                  "an h5py script that reads everything", theirs, 2)


def write_twins(root):
    root.mkdir(exist_ok=True)
    with h5py.File(root / "x.h5", "w") as file:
        file["x"] = np.arange(2**25)
    (root / "plain").write_bytes(b"text" + (root / "x.h5").read_bytes()[4:])


def source():
    root = written("a source and its twin", write_twins)
    assert output_of(root, f"cmp x.h5/.source '{root}/x.h5'") == b""
    ours, theirs = medians(*(on_fresh_mount(root, f"cat {name} >/dev/null")
                             for name in ("x.h5/.source", "plain")))
    report_slower("`cat .source`, 256 MiB", ours, "a file that passes through", theirs, 1.2)


CASES = {"audit values": values, "audit check": check, "audit source": source}
