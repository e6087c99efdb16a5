"""Holds FILE as a SWMR writer. Each line of input, `DATASET VALUE`, adds a row full of that value.

It prints a line when it is ready, and after each row.
"""
import sys

import h5py

with h5py.File(sys.argv[1], "w", libver="latest") as file:
    file.create_dataset("rows", (0,), [("n", "i4")], maxshape=(None,))
    file.create_dataset("grid", (2, 3), "i4", maxshape=(None, 3))
    file.create_dataset("across", (3, 0), "i4", maxshape=(3, None))
    file.create_dataset("free", (2, 1), "i4", maxshape=(None, None))
    for column in "ab":
        file.create_dataset(f"g/{column}", (0,), "i4", maxshape=(None,))
    file["g/fixed"] = [8]
    file.swmr_mode = True
    print(flush=True)
    for line in sys.stdin:
        name, value = line.split()
        dataset = file[name]
        axis = 1 if name in ("across", "free") else 0
        dataset.resize(dataset.shape[axis] + 1, axis)
        dataset[(slice(None),) * axis + (-1,)] = (int(value),) if name == "rows" else int(value)
        dataset.flush()
        print(flush=True)
