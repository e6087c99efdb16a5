"""Appends records to a classic netCDF file under a mount.

    classic_append.py write FILE
    classic_append.py append FILE DIRECTORY    FILE is mounted at DIRECTORY, which is checked
"""
import sys
import time
from pathlib import Path

import netCDF4
import numpy as np

import oracle
from change import (PROMISED_SECONDS, RENDERERS, SHAPE, assert_old_or_stale, assert_settles,
                    values_of)

OLD = values_of(1).astype("i4")
NEW = np.concatenate([OLD, values_of(2)[:10]], dtype="i4")


def write(path):
    with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET") as file:
        file.createDimension("time", None)
        file.createDimension("x", SHAPE[1])
        for name in "ab":
            file.createVariable(name, "i4", ("time", "x"))[:] = OLD


def append(path, directory):
    views = {Path(directory, "a" + suffix): render for suffix, render in RENDERERS.items()}
    begun, untouched = ({view: open(view, "rb", buffering=0) for view in views} for _ in range(2))
    for view, render in views.items():
        oracle.assert_same(begun[view].read(4096), render(OLD)[:4096], view)

    with netCDF4.Dataset(path, "a") as file:
        for name in "ab":
            file[name][len(OLD):] = NEW[len(OLD):]
    deadline = time.monotonic() + PROMISED_SECONDS

    for view, render in views.items():
        assert_old_or_stale(begun[view], render(OLD))
    for view, render in views.items():
        assert_settles(deadline, [render(NEW)], Path.read_bytes, view)
    # By now the new records fill the caches, where these handles must not find them.
    for view, render in views.items():
        assert_old_or_stale(untouched[view], render(OLD))


if __name__ == "__main__":
    {"write": write, "append": append}[sys.argv[1]](*sys.argv[2:])
