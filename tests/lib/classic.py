"""classic.py CHECK ARGUMENT...: classic netCDF files in a mount, against netCDF4-python."""
import errno
import json
import os
import sys
from pathlib import Path

import numpy as np

from compare import EQUAL

VIEWS = ".csv", ".npy", ".parquet", "@decoded.csv"


def is_classic(path):
    with open(path, "rb") as file:
        return file.read(4) in (b"CDF\1", b"CDF\2", b"CDF\5")


def compare_attributes(holder, path):
    shown = {name[len("user."):] for name in os.listxattr(path) if not name.startswith("user.h5.")}
    assert shown == set(holder.ncattrs()), (path, shown)
    for name in shown:
        text, value = os.getxattr(path, "user." + name), holder.getncattr(name)
        if isinstance(value, str):
            assert text.decode(errors="replace") == value, (path, name, text)
        else:
            value = np.atleast_1d(value)
            parse = float if value.dtype.kind == "f" else int
            cells = [parse(cell) for cell in text.strip(b"[]").split(b",") if cell]
            np.testing.assert_array_equal(np.array(cells, value.dtype), value, f"{path} {name}")


def stored(source, directory):
    """It has the variables and attributes of the file, and nothing else."""
    import netCDF4  # Those who only ask is_classic() may lack it.
    with netCDF4.Dataset(source) as file:
        file.set_auto_maskandscale(False)
        file.set_auto_chartostring(False)
        assert os.listdir(directory) == [name + ".csv" for name in file.variables], directory
        compare_attributes(file, directory)
        for name, variable in file.variables.items():
            values = np.load(f"{directory}/{name}.npy")
            assert (values.shape, values.dtype) == (variable.shape, variable.dtype), (source, name)
            assert values.tobytes() == np.asarray(variable[...]).tobytes(), (source, name)
            compare_attributes(variable, f"{directory}/{name}.csv")


def all_stored(sources, mount_point):
    for name in os.listdir(sources) or sys.exit("no files"):
        stored(f"{sources}/{name}", f"{mount_point}/{name}")


def report(source, mount_point):
    stored(source, mount_point)
    print(json.dumps(["/", "classic netCDF", EQUAL, ""]))


def outcome(path):
    try:
        return path.read_bytes()
    except OSError as error:
        return error.errno


def like_copies(originals, copies):
    for file in list(Path(originals).iterdir()) or sys.exit("no files"):
        copy = Path(copies, file.name)
        names = os.listdir(file)
        assert names == os.listdir(copy), (file, names, os.listdir(copy))
        for name in names:
            assert isinstance(outcome(file / name), bytes), file / name
        for name in [".table.csv"] + [name[:-4] + view for name in names for view in VIEWS]:
            assert outcome(file / name) == outcome(copy / name), file / name


def all_refused(directory, *causes):
    for file in list(Path(directory).iterdir()) or sys.exit("no files"):
        assert outcome(file / "a.csv") == errno.EIO, file
        said = os.getxattr(file, "user.h5.error").decode()
        assert any(cause in said for cause in causes), (file, said)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
