"""workers.py DIRECTORY H5RUN: two Dask workers, each with its own mount, reduce a share of the
files each, and together must give the mean of `tas` over all of them."""
import glob
import os
import subprocess
import sys

import netCDF4
import numpy as np
from distributed import Client, LocalCluster

SHARES = ["2020-01..2020-05", "2020-06..2020-12"]


def totals(share):
    path = f"{os.environ['H5ROOT']}/@all/tas@file={share}"
    return np.array([np.load(f"{path}@{step}=time.npy") for step in ("sum", "count")])


def mount_and_whole_mean():
    root = os.environ["H5ROOT"]
    return root, np.load(f"{root}/@all/tas@mean=time.npy")


def main(path, h5run):
    values = np.concatenate([netCDF4.Dataset(name)["tas"][:] for name in glob.glob(f"{path}/*")])
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster, \
            Client(cluster) as client:
        command = [h5run, path, sys.executable, "-m", "distributed.cli.dask_worker", "--nthreads=1",
                   "--no-nanny", "--no-dashboard", "--host=127.0.0.1", cluster.scheduler_address]
        workers = [subprocess.Popen(command) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=90)
            roots, means = zip(*client.run(mount_and_whole_mean).values())
            total, count = sum(client.gather([
                client.submit(totals, share, workers=worker)
                for share, worker in zip(SHARES, client.nthreads())]))
        finally:
            for worker in workers:
                worker.terminate()
                worker.wait()
    assert len(set(roots)) == 2 and not any(map(os.path.exists, roots))
    np.testing.assert_array_equal(count, len(values))
    for mean in total / count, *means:
        np.testing.assert_array_equal(mean, values.mean(axis=0, dtype=float))


if __name__ == "__main__":
    main(*sys.argv[1:])
