"""shots.py write|query DIRECTORY: files of one row each, and the recipe's query of their mount."""
import sys
from pathlib import Path

import duckdb
import h5py
import numpy as np

SHOTS = np.rec.fromarrays([np.arange(2000) % 3, np.random.default_rng(1).permutation(2000) / 4],
                          names="gun,energy")


def write(directory):
    shots = Path(directory, "shots")
    shots.mkdir(parents=True)
    for number in range(len(SHOTS)):
        with h5py.File(shots / f"shot{number}.h5", "w") as file:
            file["result"] = SHOTS[number:number + 1]


def query(mount):
    table = f"'{mount}/shots/@each/result.parquet'"
    assert duckdb.sql(f"FROM {table}").fetchall() == [
        (f"shot{number}.h5", *row) for number, row in enumerate(SHOTS.tolist())]
    found = duckdb.sql(f"SELECT gun, avg(energy), arg_max(file, energy) FROM {table} GROUP BY gun")
    energies = [np.where(SHOTS.gun == gun, SHOTS.energy, np.nan) for gun in range(3)]
    assert sorted(found.fetchall()) == [(gun, np.nanmean(own), f"shot{np.nanargmax(own)}.h5")
                                        for gun, own in enumerate(energies)]


if __name__ == "__main__":
    {"write": write, "query": query}[sys.argv[1]](sys.argv[2])
