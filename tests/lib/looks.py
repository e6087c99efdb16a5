"""Checks statistics against NumPy, and pictures with other readers: looks.py WHAT SOURCE MOUNT."""
import csv
import re
import sys
import xml.etree.ElementTree

import h5py
import numpy as np
from PIL import Image


def statistics(file, mount):
    for name, dataset in file["numbers"].items():
        values = dataset[...]
        columns = {name: values} if not values.dtype.names else {
            "n": values["n"], "v[0]": values["v"][:, 0], "v[1]": values["v"][:, 1]}
        with open(f"{mount}/numbers/{name}@stats.csv") as text:
            rows = list(csv.DictReader(text))
        assert [row["name"] for row in rows] == list(columns), name
        for row, column in zip(rows, columns.values()):
            present = column[column == column]
            assert (int(row["count"]), int(row["missing"])) == (
                present.size, column.size - present.size), row
            if present.size == 0:
                assert row["min"] == row["max"] == row["mean"] == row["std"] == "", row
                continue
            parse = present.dtype.type if present.dtype.kind == "f" else int
            assert (parse(row["min"]), parse(row["max"])) == (present.min(), present.max()), row
            exact = present.astype(np.longdouble)
            assert np.isclose(float(row["std"]), exact.std(), rtol=1e-8, atol=0), row
            assert np.isclose(float(row["mean"]), exact.mean(), 1e-14, 1e-12 * exact.std()), row


def pictures(file, mount):
    def pixels(name):
        return np.array(Image.open(f"{mount}/{name}.png").convert("RGBA"))

    is_present = ~np.isnan(file["map"][...])
    assert (pixels("map")[..., 3] == 255 * is_present).all()
    assert (np.diff(pixels("map")[is_present][:, :3] @ [0.21, 0.72, 0.07]) > 0).all()
    assert not np.array_equal(pixels("map"), pixels("map@log"))
    assert (pixels("indexed")[..., :3] == file["palette"][...][file["indexed"][...]]).all()
    assert (pixels("planes")[..., :3] == file["planes"][...].transpose(1, 2, 0)).all()
    reduced = Image.open(f"{mount}/wide.png")
    assert reduced.size == (3000, 1)
    assert "from 0 to 17999" in reduced.text["Comment"] and "reduced 3" in reduced.text["Comment"]

    plot = xml.etree.ElementTree.parse(f"{mount}/<trace>.svg").getroot()
    assert "<trace> (</text>&?)" in [element.text for element in plot]
    points = np.array(re.findall(r"([\d.]+) ([\d.]+)", plot[-2][0].get("d")), float)
    along = (points[points[:, 1].argmin(), 0] - points[0, 0]) / np.ptp(points[:, 0])
    assert len(points) < 7000 and abs(along - 0.654321) < 1e-4


what, source, mount_point = sys.argv[1:]
{"statistics": statistics, "pictures": pictures}[what](h5py.File(source), mount_point)
