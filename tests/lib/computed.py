"""Statistics and comparisons against netCDF4-python and masked NumPy: computed.py DIR MOUNT."""
import sys

import h5py
import netCDF4
import numpy as np
import pandas as pd

source, mount = sys.argv[1:]


def check(path, expected):
    for step, part in ("", expected), ("@3:20,::-2@T", expected[3:20, ::-2]):
        found = pd.read_csv(f"{mount}/{path}{step}@stats.csv").iloc[0, 1:].to_numpy(float)
        wanted = [part.count(), part.size - part.count(), part.min(), part.max(), part.mean(),
                  part.std()]
        np.testing.assert_allclose(found, wanted, 1e-6, err_msg=path + step)
    rows = pd.read_csv(f"{mount}/{path}@value=..2.csv").to_numpy()
    is_chosen = (expected <= 2).filled(False)
    np.testing.assert_array_equal(rows[:, :2], np.argwhere(is_chosen), path)
    np.testing.assert_array_equal(rows[:, 2], expected[is_chosen], path)


with netCDF4.Dataset(f"{source}/packed.nc") as file:
    for name in "scaled", "ranged", "unwritten":
        check(f"packed.nc/{name}", file[name][:])
with h5py.File(f"{source}/swath.h5") as file:
    masked = np.ma.masked_equal(file["filled"][:], -9999)
for name in "filled", "missing", "rounded", "lone":
    check(f"swath.h5/{name}", masked)
check("swath.h5/signed", masked * 0.5)
check("swath.h5/offset", masked * 0.5 + 3)
check("swath.h5/offset@stored", np.ma.array(masked.data))
