"""A property test of selections.

    steps.py write FILE               seeded datasets of many shapes, layouts and types
    steps.py check FILE MOUNTPOINT    seeded chains of steps must give what NumPy gives
"""
import io
import math
import os
import random
import sys
from pathlib import Path

import h5py
import numpy as np

import oracle

DATASETS = 40
CHAINS = int(os.environ.get("STEP_CHAINS", "8"))
RECORD = [("a", "<i4"), ("b", ">f8"), ("c", "S3"), ("d", "u1", (2,))]
DTYPES = ["u1", ">i2", "<i4", "<u8", "<f2", ">f4", "<f8", "S5", "c8", RECORD, h5py.string_dtype()]
chooser = random.Random(int(os.environ.get("STEP_SEED", "1")))


def values_of(shape, dtype):
    numbers = np.arange(math.prod(shape)).reshape(shape) % 4999
    if dtype is not RECORD:
        return (numbers.astype("S5") if np.dtype(dtype) == object else numbers).astype(dtype)
    records = np.zeros(shape, RECORD)
    records["a"], records["b"], records["c"] = numbers, numbers / 8, numbers.astype("S3")
    records["d"] = numbers[..., None] + [0, 1]
    return records


def write_dataset(file, name):
    rank = chooser.randint(1, 4)
    dtype = chooser.choice(DTYPES)
    # Some are several times the smallest cache.
    size = 300_000 if np.dtype(dtype).str in ("<u8", "<f8") else 2000
    shape = tuple(chooser.randint(1, round(1.6 * size ** (1 / rank))) for _ in range(rank))
    values = values_of(shape, dtype)
    layout = chooser.choice(["contiguous", "chunked", "gzip", "gzip", "virtual", "array"])
    options = {}
    if layout != "contiguous":
        options["chunks"] = tuple(chooser.choice([whole, chooser.randint(1 + whole // 20, whole)])
                                  for whole in shape)
        options["compression"] = None if layout == "chunked" else "gzip"
    if layout == "array" and rank > 1 and values.dtype.kind in "iuf":
        file.create_dataset(name, shape[:-1], (dtype, shape[-1:]))[...] = values
    elif layout == "virtual" and values.dtype != object:
        source = h5py.VirtualSource(file.create_dataset(f"sources/{name}", data=values, **options))
        mapping = h5py.VirtualLayout(shape, dtype)
        axis = chooser.randrange(rank)
        # libhdf5 takes minutes to open a mapping of very many blocks.
        stride = min(chooser.randint(1, 3), shape[axis]) if shape[axis] < 3000 else 1
        for start in range(stride):
            comb = (slice(None),) * axis + (slice(start, None, stride),)
            mapping[comb] = source[comb]
        file.create_virtual_dataset(name, mapping)
    else:
        file.create_dataset(name, data=values, **options)


def random_index(length):
    if length and chooser.random() < 0.2:
        index = chooser.randrange(-length, length)
        return str(index), index
    bounds = [chooser.choice([None, None, None, chooser.randint(-length - 2, length + 2)])
              for _ in range(2)]
    step = chooser.choice([None, None, 1, 2, chooser.randint(1, length + 1)])
    parts = bounds + [step] * (step is not None)
    return ":".join("" if part is None else str(part) for part in parts), slice(*bounds, step)


def random_step(values, origins):
    """The step's text, and the values and their coordinates after it."""
    names = values.dtype.names
    if names and chooser.random() < 0.3:
        names = chooser.sample(names, chooser.randint(1, len(names)))
        packed = np.zeros(values.shape, [(name, values.dtype[name]) for name in names])
        for name in names:
            packed[name] = values[name]
        return "fields=" + ",".join(names), packed, origins
    if not values.ndim or chooser.random() < 0.4:
        return "T", values.T, [axis.T for axis in origins]
    texts, indices = zip(*map(random_index, values.shape[:chooser.randint(1, values.ndim)]))
    return ",".join(texts), values[(*indices, ...)], [axis[(*indices, ...)] for axis in origins]


def check_index(path, values, origins):
    """Each line starts with the coordinates that are the same all along it."""
    rows = [line.split(b",") for line in Path(path).read_bytes().splitlines()]
    width = values.shape[-1] if values.ndim > 1 else 1
    labels = [axis.reshape(-1, width) for axis in origins]
    if width > 1:
        labels = [axis for axis in labels if axis[0, 0] == axis[0, 1]]
    elif values.ndim > 1:
        return
    expected = zip(*(axis[:, 0].tolist() for axis in labels))
    assert [tuple(map(int, row[:-width])) for row in rows] == list(expected), path


def check_chain(stem, values):
    origins = list(np.indices(values.shape, sparse=False))
    for _ in range(chooser.randint(1, 3)):
        step, values, origins = random_step(values, origins)
        stem += "@" + step
    oracle.assert_same(Path(stem + ".csv").read_bytes(), oracle.csv(values), stem)
    if 0 < values.size < 5000 and values.dtype.kind in "iuf":
        check_index(stem + "@index.csv", values, origins)
    if values.dtype == object:
        return
    oracle.assert_same(Path(stem + ".raw").read_bytes(), values.tobytes(), stem)
    loaded = np.load(io.BytesIO(Path(stem + ".npy").read_bytes()))
    assert (loaded.shape, loaded.dtype, loaded.tobytes()) == (
        values.shape, values.dtype, values.tobytes()), stem


def main(action, path, mount_point=None):
    with h5py.File(path, "w" if action == "write" else "r") as file:
        for name in map("d{}".format, range(DATASETS)):
            if action == "write":
                write_dataset(file, name)
                continue
            # A virtual dataset equals its source, which libhdf5 reads far faster.
            values = file.get(f"sources/{name}", file[name])[...]
            for _ in range(CHAINS):
                check_chain(f"{mount_point}/{name}", values)


if __name__ == "__main__":
    main(*sys.argv[1:])
