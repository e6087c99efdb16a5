"""zarr_reader.py CHECK ARGUMENT...: a reader of Zarr 2 by its specification, and checks with it."""
import json
import os
import random
import sys
from pathlib import Path

import h5py
import numpy as np


class Store:
    """Like any reader it opens the metadata once. Unlike them, it takes no chunk for absent."""

    def __init__(self, root):
        self.root = Path(root)
        self.metadata = json.loads((self.root / ".zmetadata").read_text("ascii"))["metadata"]
        self.arrays = [key[:-len("/.zarray")] for key in self.metadata if key.endswith("/.zarray")]

    def attributes(self, path):
        return self.metadata[f"{path}/.zattrs".lstrip("/")]

    def __getitem__(self, path):
        about = self.metadata[f"{path}/.zarray"]
        shape, chunks = np.array(about["shape"], int), np.array(about["chunks"], int)
        values = np.zeros(shape, about["dtype"])
        for place in np.ndindex(*-(-shape // chunks)):
            chunk = (self.root / path / (".".join(map(str, place)) or "0")).read_bytes()
            part = values[(*map(slice, place * chunks, (np.array(place) + 1) * chunks), ...)]
            part[...] = np.frombuffer(chunk, about["dtype"]).reshape(chunks)[
                tuple(map(slice, part.shape))]
        return values


def show(root, path):
    print(*Store(root)[path].ravel().tolist())


def plain(source, root):
    store = Store(root)
    with h5py.File(source) as file:
        for name in "cube", "small", "wave", "flags", "none", "g/one":
            np.testing.assert_array_equal(store[name], file[name][()], strict=True)
        for field in "id", "state", "at":
            np.testing.assert_array_equal(store[f"g/events/{field}"], file["g/events"][field])
        assert store["g/words"].tolist() == file["g/words"].asstr()[:].tolist()
    assert store["g/%2Ezarray"].tolist() == [5]
    assert store.attributes("g")["h5_omitted"].keys() == {"ragged", "above", "lost"}
    assert store.attributes("small") == {
        "_ARRAY_DIMENSIONS": ["small_index0", "small_index1", "small_index2"],
        "gains": [1.5, 2.5], "note": "π 😀", "huge": None}
    assert store.metadata["small/.zarray"]["fill_value"] == 3
    listed = {os.path.relpath(os.path.join(folder, name), root)
              for folder, _, names in os.walk(root) for name in names}
    assert {name for name in listed if "/.z" in f"/{name}"} == {*store.metadata, ".zmetadata"}
    assert {name for name in listed if name.startswith("cube/") and "/.z" not in name} == {
        "cube/0.0.0", "cube/1.0.0"}
    for key, value in store.metadata.items():
        assert json.loads(Path(root, key).read_bytes()) == value


def days(root, *numbers):
    """The values follow from the days, as the fixture says."""
    store, numbers = Store(root), np.array(numbers, float)
    time = store.attributes("time")
    assert time["units"] == "microseconds since 1970-01-01 00:00:00", time
    first = 50 * 360 if time["calendar"] == "360_day" else 18262
    np.testing.assert_array_equal(store["time"], (first + numbers) * 86400e6)
    expected = 10 * numbers[:, None, None] + np.arange(3)[:, None] + np.arange(4) / 2
    np.testing.assert_array_equal(store["tas"], np.where(expected == 0, np.nan, expected))
    assert store["y"].tolist() == [6002e3, 6001e3, 6000e3]
    found = store.attributes("tas")
    assert "height" in found.pop("coordinates").split()
    wkt = store.attributes("crs")["crs_wkt"]
    assert found.pop("_CRS", {"wkt": wkt}) == {"wkt": wkt}
    assert found == {"_ARRAY_DIMENSIONS": ["time", "y", "x"], "units": "K", "long_name": "warmth",
                     "grid_mapping": "crs"}, found


def draw_steps(generator, shape):
    def item(length):
        low, high = sorted(generator.sample(range(length + 1), 2))
        return generator.choice([":", str(low), f"{low}:{high}", f"{low}::2", "::-1"])

    steps = ["@" + ",".join(map(item, shape))] * (generator.random() < 0.8)
    return "".join(steps + generator.choice([[], [], ["@T"], ["@max"], ["@mean=0"], ["@sum=-1"]]))


def selections(mount, count):
    """The mount interprets."""
    generator, compared = random.Random(28), 0
    stems = {"plain.h5/small": (5, 6, 7), "plain.h5/cube@::3,5:,:40": (14, 295, 40),
             "grid.nc/tas": (6, 3, 4), "grid.nc/tas@stored": (6, 3, 4), "grid.nc/tas@tas>21": (9,),
             "mixed/@all/tas": (6, 3, 4), "days/@each/tas": (3, 2, 3, 4)}
    for _ in range(int(count)):
        stem = generator.choice(list(stems))
        name = f"{mount}/{stem}{draw_steps(generator, stems[stem])}"
        try:
            expected = np.load(f"{name}.npy")
        except FileNotFoundError:
            assert not os.access(f"{name}.zarr/.zmetadata", os.F_OK) or "/@" in name, name
            continue
        store = Store(f"{name}.zarr")
        for field in expected.dtype.names or [None]:
            wanted = expected[field] if field else expected
            if wanted.dtype.kind != "M":
                np.testing.assert_array_equal(store[field or store.arrays[0]], wanted, name)
        compared += 1
    assert compared > int(count) / 2, compared


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
