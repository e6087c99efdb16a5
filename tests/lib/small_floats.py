"""small_floats.py MOUNT: every bit pattern of the floats of one byte, in each view.

The tables are those of the OCP specifications, written out a binade at a time.
"""
import json
import math
import os
import sys

import numpy as np


def binades(first, steps, count):
    return [first * 2 ** power * (1 + step / steps)
            for power in range(count) for step in range(steps)]


# The exponent bits, the mantissa bits, and the value of each pattern that has no sign.
FORMATS = {
    "e2m1": (2, 1, [0, 0.5, 1, 1.5, 2, 3, 4, 6]),
    "e2m3": (2, 3, [step / 8 for step in range(16)] + [2, 2.25, 2.5, 2.75, 3, 3.25, 3.5, 3.75,
                                                       4, 4.5, 5, 5.5, 6, 6.5, 7, 7.5]),
    "e3m2": (3, 2, [0, 0.0625, 0.125, 0.1875] + binades(0.25, 4, 6) + [16, 20, 24, 28]),
    "e4m3": (4, 3, [step / 512 for step in range(8)] + binades(1 / 64, 8, 14) +
             [256, 288, 320, 352, 384, 416, 448, math.nan]),
    # It is the upper byte of a float16.
    "e5m2": (5, 2, (np.arange(128, dtype="u2") << 8).view("f2").tolist()),
}


def values_of(name):
    half = np.array(FORMATS[name][2], "f8")
    return np.concatenate([half, -half])


def check_views(mount, name):
    def read(rest):
        with open(f"{mount}/{name}{rest}", "rb") as file:
            return file.read()

    values = values_of(name)
    texts = [b"%g" % value for value in values]
    for view in ".csv", ".tsv", ".txt":
        assert read(view).split() == texts, (name, view)
    assert os.getxattr(f"{mount}/{name}.csv", "user.all").split(b",") == texts, name
    assert read(".raw") == bytes(range(len(values))), name
    loaded = np.load(f"{mount}/{name}.npy")
    np.testing.assert_array_equal(loaded, values)
    assert (np.signbit(loaded) == np.signbit(values))[~np.isnan(values)].all(), name

    finite = values[:np.isfinite(values).sum() // 2]
    chosen = f"@0:{len(finite)}"
    assert float(read(f"{chosen}@sum.csv").split()[-1]) == finite.sum(), name
    assert float(read(f"{chosen}@max.csv").split()[-1]) == finite.max(), name
    assert json.loads(read(".meta.json"))["attributes"]["all"][len(finite) - 1] == finite.max()
    # A plain page of Parquet has its values as they lie in memory.
    assert finite.astype("<f4").tobytes() in read(f"{chosen}.parquet"), name
    for view in ".png", ".svg":
        with open(f"{mount}/as_float32/{name}_grid@0:1{view}", "rb") as file:
            assert read(f"_grid@0:1{view}").replace(b"/as_float32", b"") == \
                file.read().replace(b"/as_float32", b""), (name, view)


if __name__ == "__main__":
    for each in FORMATS:
        check_views(sys.argv[1], each)
