"""workers.py FILE H5RUN: two Dask workers, each with its own mount, must sum `rows` rightly."""
import os
import subprocess
import sys

import h5py
import numpy as np
from distributed import Client, LocalCluster

ROWS_PER_TASK = 8


def column_sums(start, stop):
    root = os.environ["H5ROOT"]
    return root, np.load(f"{root}/rows@{start}:{stop}.npy").sum(axis=0)


def main(path, h5run):
    with h5py.File(path) as file:
        values = file["rows"][...]
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster, \
            Client(cluster) as client:
        command = [h5run, path, sys.executable, "-m", "distributed.cli.dask_worker", "--nthreads=1",
                   "--no-nanny", "--no-dashboard", "--host=127.0.0.1", cluster.scheduler_address]
        workers = [subprocess.Popen(command) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=90)
            starts = range(0, len(values), ROWS_PER_TASK)
            stops = [start + ROWS_PER_TASK for start in starts]
            roots, sums = zip(*client.gather(client.map(column_sums, starts, stops)))
        finally:
            for worker in workers:
                worker.terminate()
                worker.wait()
    assert len(set(roots)) == 2 and not any(map(os.path.exists, roots))
    np.testing.assert_array_equal(sum(sums), values.sum(axis=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
