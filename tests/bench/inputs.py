"""The benchmark's files. Each is written once, from a fixed seed, and holds a dataset `x`."""
import functools

import h5py
import hdf5plugin
import numpy as np

ROWS, COLUMNS = 1 << 20, 16
PACKED = {"chunks": (16384, COLUMNS), "compression": "gzip", "shuffle": True}
WIDE_CHUNK = 360, 364


def normal(shape=(ROWS, COLUMNS)):
    return np.random.default_rng(1).normal(size=shape)


def uniform_int32():
    return np.random.default_rng(1).integers(-2**31, 2**31, (ROWS, COLUMNS), "i4")


def matrix(make, **options):
    return lambda file: file.create_dataset("x", data=make(), **options)


def table(file):
    generator = np.random.default_rng(2)
    rows = np.zeros(4 * ROWS, [("id", "i8"), ("value", "f8"), ("count", "i4"), ("name", "S12")])
    rows["id"] = np.arange(len(rows))
    rows["value"] = generator.normal(size=len(rows))
    rows["count"] = generator.integers(0, 100_000, len(rows))
    rows["name"] = np.char.add(b"star-", generator.integers(0, 10**6, len(rows)).astype("S6"))
    file["x"] = rows


def virtual(file):
    layout = h5py.VirtualLayout((ROWS, COLUMNS), "f4")
    for number, part in enumerate(np.split(normal().astype("f4"), 4)):
        with h5py.File(f"{file.filename}.{number}", "w") as source:
            dataset = source.create_dataset("x", data=part, **PACKED)
            layout[number * len(part):(number + 1) * len(part)] = h5py.VirtualSource(dataset)
    file.create_virtual_dataset("x", layout)


def wide(file, columns, written):
    """As PyTables lays out an array that grows along its last axis."""
    dataset = file.create_dataset("x", (360, columns), "f8", chunks=WIDE_CHUNK,
                                  maxshape=(360, None))
    chunk = normal(WIDE_CHUNK)
    for start in range(0, written, WIDE_CHUNK[1]):
        dataset.id.write_direct_chunk((0, start), chunk.tobytes())


def crowd(file, count):
    for number in range(count):
        file[f"d{number}"] = np.arange(number, number + 10)


def long(file, chunks):
    dataset = file.create_dataset("x", (chunks * 16384, COLUMNS), "f4", **PACKED)
    dataset[:16384] = normal((16384, COLUMNS))
    packed = dataset.id.read_direct_chunk((0, 0))[1]
    for number in range(1, chunks):
        dataset.id.write_direct_chunk((number * 16384, 0), packed)


def busy(file):
    file["small"] = [1, 2, 3]
    long(file, 512)
    for number in range(10):
        file.create_dataset(f"endless{number}", (1 << 32, COLUMNS), "f4", **PACKED, fillvalue=0.1)


WRITERS = {
    "float64": matrix(normal),
    "float16": matrix(lambda: normal().astype(">f2")),
    "int32": matrix(uniform_int32),
    "float32": matrix(lambda: normal().astype("f4"), **PACKED),
    "large": matrix(lambda: normal((8 * ROWS, COLUMNS)).astype("f4"), **PACKED),
    "int16": matrix(lambda: (normal() * 1000).astype("i2"), **PACKED),
    "zstd": matrix(lambda: normal().astype("f4"), chunks=PACKED["chunks"], shuffle=True,
                   **hdf5plugin.Zstd()),
    "blosc": matrix(lambda: normal().astype("f4"), chunks=PACKED["chunks"], **hdf5plugin.Blosc()),
    "strings": matrix(lambda: [f"star-{number * 7919}" for number in range(4 * ROWS)],
                      chunks=(16384,)),
    "table": table,
    "virtual": virtual,
    "by_rows": matrix(lambda: normal((4000, 4000)), chunks=(1, 4000), compression="gzip"),
    "by_columns": matrix(lambda: normal((4000, 4000)), chunks=(4000, 1), compression="gzip"),
    "narrow": functools.partial(wide, columns=6000, written=6000),
    "wide": functools.partial(wide, columns=6_109_666, written=6000),
    "huge": functools.partial(wide, columns=6_109_666, written=6_109_666),
    "crowd": functools.partial(crowd, count=100_000),
    "few": functools.partial(crowd, count=10_000),
    "long": functools.partial(long, chunks=128),
    "longer": functools.partial(long, chunks=1280),
    "busy": busy,
}


def path_of(directory, name):
    path = directory / f"{name}.h5"
    done = path.with_suffix(".done")
    if not done.exists():
        with h5py.File(path, "w") as file:
            WRITERS[name](file)
        done.touch()
    return path
