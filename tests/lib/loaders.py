"""loaders.py FILE MOUNTPOINT: NumPy and pandas must load what h5py reads, for every dataset."""
import sys

import h5py
import numpy as np
import pandas

import stored

loaded = set()


def assert_equal(actual, expected, name):
    assert actual.shape == expected.shape, name
    for field in expected.dtype.names or []:
        assert_equal(actual[field], expected[field], name)
    if not expected.dtype.names:
        assert actual.dtype == expected.dtype, f"{name}: {actual.dtype} for {expected.dtype}"
        np.testing.assert_array_equal(actual, expected, name)


def check_text(stem, values):
    for suffix, separator in (".csv", ","), (".tsv", "\t"):
        frame = pandas.read_csv(stem + suffix, sep=separator, header=None,
                                float_precision="round_trip", skip_blank_lines=False)
        np.testing.assert_array_equal(frame.to_numpy().astype(values.dtype).reshape(values.shape),
                                      values, stem + suffix)


def check(mount_point, name, dataset):
    if not isinstance(dataset, h5py.Dataset) or not dataset.shape:
        return
    datatype = stored.type_of(dataset.id)
    if not stored.has_fixed_size(datatype) or not stored.h5py_is_faithful(datatype):
        return
    values = dataset[...]
    stem = f"{mount_point}/{name}"
    assert_equal(np.load(stem + ".npy", mmap_mode="r" if values.size else None), values, name)
    if 0 < values.size < 1e5 and values.dtype.kind in "iuf" and not values.dtype.metadata:
        check_text(stem, values)
    loaded.add(name)


if __name__ == "__main__":
    with h5py.File(sys.argv[1]) as file:
        file.visititems(lambda name, item: check(sys.argv[2], name, item))
    assert loaded
