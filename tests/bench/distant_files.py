"""Many files on storage where each open and each read takes 5 ms."""
import functools
import os

import h5py
import numpy as np
import polars

import joins
import surveys
from harness import output_of, written
from latency import command_at_distance, on_storage, peer_at_distance, race_at_distance


def output_at_distance(root, command):
    with on_storage(root) as (store, _):
        return output_of(store, command)


def race(work, root, command, peer, function, least):
    race_at_distance(work, command_at_distance(root, ".", command), peer,
                     peer_at_distance(root, function), least)


def open_each(directory):
    for name in sorted(os.listdir(directory)):
        with open(directory / name, "rb", buffering=0) as file:
            file.read(8)


def listing():
    root = written("year", joins.write_year)
    assert output_at_distance(root, "ls -l").count(b"\ndr") == joins.DAYS
    race("`ls -l` of 365 files", root, "ls -l", "opening each in turn", open_each, 10)


def attributes_of_each(directory):
    found = []
    for path in sorted(directory.glob("*/*.h5")):
        with h5py.File(path, locking=False) as file:
            found.extend(file.attrs.values())
            file.visititems(lambda name, item: found.extend(item.attrs.values()))
    return found


def catalogue():
    root = written("small archive", functools.partial(surveys.write_archive, count=100))
    command = "cat .attributes.csv"
    assert polars.read_csv(output_at_distance(root, command))["value"].to_list() == \
        attributes_of_each(root)
    race(f"`{command}`, 100 files", root, command, "an h5py script", attributes_of_each, 8)


def series_with_h5py(directory):
    found = []
    for path in sorted(directory.glob("*.nc")):
        with h5py.File(path, locking=False) as file:
            t2m = file["t2m"]
            found.append(t2m[:, 41, 356] * t2m.attrs["scale_factor"] + t2m.attrs["add_offset"])
    return np.concatenate(found)


def series():
    root = written("year", joins.write_year)
    command = "cat @all/t2m@lat=49,lon=-4.csv"
    np.testing.assert_allclose(polars.read_csv(output_at_distance(root, command))["t2m"],
                               series_with_h5py(root), rtol=1e-6)
    race(f"`{command}`, 365 daily files", root, command, "an h5py script", series_with_h5py, 8)


CASES = {"distant listing": listing, "distant catalogue": catalogue, "distant series": series}
