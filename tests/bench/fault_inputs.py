"""The files of faults.py. Most repeat one compressed chunk, so they are quick to write."""
import itertools
import os
import shutil
import zlib
from pathlib import Path

import h5py
import numpy as np

SCALE = float(os.environ.get("BENCH_SCALE", "1"))
MAP = 721, 1440
FRAME = 16, 16


def scaled(count):
    return max(round(count * SCALE), 2)


def repeat_chunk(file, names, shape, chunk):
    packed = zlib.compress(np.resize(np.arange(1000, dtype="f4") / 8, chunk), 1)
    for name in names:
        dataset = file.create_dataset(name, shape, "f4", chunks=chunk, compression="gzip")
        for start in itertools.product(*map(range, [0] * len(shape), shape, chunk)):
            dataset.id.write_direct_chunk(start, packed)


def tiles(file):
    repeat_chunk(file, "uv", (scaled(73), *MAP), (scaled(73), 103, 120))


def one_chunk(file):
    repeat_chunk(file, "uv", (scaled(80_000), 1000), (scaled(80_000), 1000))


def many_datasets(file):
    repeat_chunk(file, [f"d{n}" for n in range(64)], (scaled(16_000), 1000), (scaled(4000), 1000))


def series(file):
    repeat_chunk(file, ["t2m"], (scaled(8760), *MAP), (1, *MAP))


def long_strings(file):
    dataset = file.create_dataset("x", data=["short"] * 20_000, dtype=h5py.string_dtype(),
                                  chunks=(1000,), compression="gzip")
    for row in range(10_000, 10_000 + scaled(300)):
        dataset[row] = "x" * 10**6


def strings(file, count):
    file.create_dataset("x", data=[f"w{n}" for n in range(count)], dtype=h5py.string_dtype(),
                        chunks=(count,), compression="gzip")


def links(file, count, *groups):
    file["x"] = [1, 2, 3]
    for group in map(file.create_group, groups):
        for number in range(count):
            group.id.links.create_hard(b"%d" % number, file.id, b"x")


def stack(file, name, sources):
    """A virtual dataset with one frame from each of the files named."""
    layout = h5py.VirtualLayout((len(sources), *FRAME), "i4")
    for number, source in enumerate(sources):
        layout[number] = h5py.VirtualSource(source, "frame", FRAME)
    file.create_virtual_dataset(name, layout)


def write_frame(file):
    file["frame"] = np.arange(np.prod(FRAME), dtype="i4").reshape(FRAME)


def stacks(file):
    folder = Path(file.filename).parent
    with h5py.File(folder / "frame.h5", "w") as frame:
        write_frame(frame)
    for name in "ab":
        (folder / name).mkdir(exist_ok=True)
        sources = [f"{name}/{number}.h5" for number in range(scaled(10_000))]
        for source in sources:
            shutil.copyfile(folder / "frame.h5", folder / source)
        stack(file, name, sources)


def mappings(file):
    write_frame(file)
    stack(file, "x", ["."] * scaled(30_000))


def slow_texts(file):
    file.create_dataset("endless", (1 << 32, 16), "f4", chunks=(16384, 16), compression="gzip",
                        fillvalue=0.1)
    wide_exponent = h5py.h5t.IEEE_F64LE.copy()
    wide_exponent.set_fields(63, 43, 20, 0, 43)
    wide_exponent.set_ebias(2**19 - 1)
    bits = np.random.default_rng(1).integers(0, 2**63, 16_000, "u8")
    dataset = h5py.h5d.create(file.id, b"exotic", wide_exponent, h5py.h5s.create_simple(bits.shape))
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, bits, wide_exponent)


def columns(file, count, values):
    for number in range(count):
        file[f"c{number}"] = values


def nested(file):
    """The raw view of `x` is itself an HDF5 file, so that one mount can store another's source."""
    inner = Path(file.filename).with_suffix(".inner")
    with h5py.File(inner, "w") as source:
        source.create_dataset("x", data=np.random.default_rng(1).random((scaled(400), 1 << 16)),
                              chunks=(1, 1 << 16), compression="gzip", compression_opts=1)
    file["x"] = np.fromfile(inner, "u1")
    inner.unlink()


def path_of(directory, writer, *arguments):
    """Writes the file, unless it is there already. Numbers among the arguments go in its name."""
    name = "-".join([writer.__name__, *(str(each) for each in arguments if isinstance(each, int))])
    path = directory / f"faults-{SCALE:g}" / f"{name}.h5"
    if not path.with_suffix(".done").exists():
        path.parent.mkdir(exist_ok=True)
        # Older formats keep a group's links otherwise. Debian's libhdf5 reads none that is newer.
        with h5py.File(path, "w", libver=("v110", "v110")) as file:
            writer(file, *arguments)
        path.with_suffix(".done").touch()
    return path
