"""workers.py DIRECTORY H5MOUNT: two Dask workers, each with a mount of its own under other options,
compute from its Zarr store the monthly anomalies that xarray computes from the files.

Machines would all mount on one path. Here each process works in a directory of its own, which
/proc/self/cwd stands for.
"""
import contextlib
import os
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np
import xarray
from distributed import Client, LocalCluster

STORE = "/proc/self/cwd/mnt/@all/.zarr"
OPTIONS = {"client": "ro", "first": "interpret,cache_size=16M,readers=1", "second": "header"}


def write_years(root):
    """Two years of monthly files, large enough for several chunks, each with its own scale."""
    Path(root).mkdir()
    generator = np.random.default_rng(2)
    for month in range(24):
        with netCDF4.Dataset(f"{root}/{month}.nc", "w") as file:
            for axis, values in ("time", 30.4 * month // 1 + np.arange(3, 27, 4)), (
                    "lat", np.linspace(-60, 60, 120)), ("lon", np.arange(200.0)):
                file.createDimension(axis, len(values))
                file.createVariable(axis, "f8", axis)[:] = values
            file["time"].units = "days since 2020-01-01"
            tas = file.createVariable("tas", "i2", ("time", "lat", "lon"), zlib=True, complevel=1)
            tas.scale_factor = 0.01 + month / 1000
            tas[:] = generator.integers(200, 300, tas.shape)


def anomalies(tas):
    months = tas.groupby("time.month")
    return months - months.mean()


def mount_and_work():
    stats = os.getxattr("mnt", "user.h5.stats").decode().split()
    return os.stat("mnt").st_dev, int(dict(line.split("=") for line in stats)["chunks_decoded"])


def main(path, h5mount):
    write_years(path)
    homes = {name: Path(name).absolute() for name in OPTIONS}
    with contextlib.ExitStack() as stack:
        for name, home in homes.items():
            (home / "mnt").mkdir(parents=True)
            subprocess.run([h5mount, "-o", OPTIONS[name], path, home / "mnt"], check=True)
            stack.callback(subprocess.run, [h5mount, "-u", home / "mnt"], check=True)
        with xarray.open_mfdataset(f"{path}/*.nc", data_vars="minimal") as files:
            expected = anomalies(files.tas.load())
        cluster = stack.enter_context(
            LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None))
        client = stack.enter_context(Client(cluster))
        for name in "first", "second":
            worker = stack.enter_context(subprocess.Popen(
                [sys.executable, "-m", "distributed.cli.dask_worker", "--nthreads=1", "--no-nanny",
                 "--no-dashboard", "--host=127.0.0.1", cluster.scheduler_address], cwd=homes[name]))
            stack.callback(worker.terminate)
        client.wait_for_workers(2, timeout=90)
        os.chdir(homes["client"])
        tas = xarray.open_zarr(STORE).tas
        assert len(tas.chunks[0]) > 2, tas.chunks
        xarray.testing.assert_allclose(anomalies(tas).compute(), expected, rtol=1e-12)
        devices, decoded = zip(*client.run(mount_and_work).values())
        assert len({*devices, mount_and_work()[0]}) == 3 and all(decoded), (devices, decoded)


if __name__ == "__main__":
    main(*sys.argv[1:])
