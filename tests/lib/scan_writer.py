"""Writes a NeXus scan as a SWMR writer. Each line of input is a dataset and its next value."""
import sys

import h5py

with h5py.File(sys.argv[1], "w", libver="latest") as file:
    file.attrs.update(NX_class="NXdata", signal="d", axes="x")
    for name, values in {"x": [10, 20], "d": [1]}.items():
        file.create_dataset(name, data=values, maxshape=(None,), chunks=(4,))
    file.swmr_mode = True
    print(flush=True)
    for line in sys.stdin:
        name, value = line.split()
        file[name].resize(len(file[name]) + 1, 0)
        file[name][-1] = int(value)
        file[name].flush()
        print(flush=True)
