"""Usage: make_sample.py FILE. Writes the small HDF5 file that `make demo` shows."""

import sys

import h5py
import numpy as np


def write_sample(path: str) -> None:
    with h5py.File(path, "w") as file:
        file.attrs["title"] = "h5mount sample"
        detector = file.create_group("detector")

        counts = detector.create_dataset(
            "counts", data=np.arange(24, dtype="i4").reshape(4, 6) ** 2, compression="gzip"
        )
        counts.attrs["units"] = "photons"
        counts.attrs["exposure"] = 0.25

        detector["events"] = np.array(
            [(0.5, 3.25, "ok"), (1.0, 14.5, "overflow"), (1.5, 7.0, "ok"), (2.0, 12.1, "overflow")],
            dtype=[("time", "f8"), ("energy", "f4"), ("status", "S8")],
        )
        file["sample/temperature"] = [293.15, 293.4, 294.0]
        file["sample/humidity"] = np.array([81, -999, 84], "i2")
        file["sample/humidity"].attrs.update(scale_factor=0.5, _FillValue=np.int16(-999))


if __name__ == "__main__":
    write_sample(sys.argv[1])
