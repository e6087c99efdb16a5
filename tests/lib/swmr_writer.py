"""swmr_writer.py FILE: holds FILE as a SWMR writer until its input ends.

For each number that it reads, it extends `rows` to that many, flushes, and prints the number.
Row N is N,-N. FILE.view.h5 has a virtual dataset `rows` that follows it.
"""
import os
import sys

import h5py
import numpy as np


def write_view(path):
    unlimited = h5py.h5s.UNLIMITED
    layout = h5py.VirtualLayout((1, 2), "i8", maxshape=(None, 2))
    source = h5py.VirtualSource(os.path.basename(path), "rows", (1, 2), maxshape=(None, 2))
    layout[:unlimited] = source[:unlimited]
    with h5py.File(f"{path}.view.h5", "w") as file:
        file.create_virtual_dataset("rows", layout)


def main(path):
    write_view(path)
    with h5py.File(path, "w", libver="latest") as file:
        rows = file.create_dataset("rows", (0, 2), "i8", maxshape=(None, 2), chunks=(64, 2))
        file.swmr_mode = True
        for line in sys.stdin:
            start, stop = len(rows), int(line)
            rows.resize(stop, axis=0)
            rows[start:] = np.outer(np.arange(start, stop), [1, -1])
            rows.flush()
            print(stop, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
