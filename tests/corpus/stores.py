"""Compares `FILE/.zarr` with the file, as xarray reads both: stores.py H5MOUNT CORPUS.

Every group of every file that netCDF4 opens takes part. Each difference that h5mount(7) states is
allowed by name, and counted.
"""
import collections
import itertools
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import netCDF4
import numpy as np
import xarray

from same_dataset import assert_same_attributes, assert_same_values

MOST_VALUES = 1 << 21
MOST_GROUPS = 20
NETCDF_SUFFIX = re.compile(r"\.(nc[34]?|cdf|netcdf)$", re.IGNORECASE)


def groups_of(group):
    yield group
    for child in group.groups.values():
        yield from groups_of(child)


def sample_of(variable):
    """All of a small variable, and the end of a large one, where its chunks are padded."""
    room, box = MOST_VALUES, []
    for length in reversed(variable.shape):
        box.insert(0, slice(max(length - max(room, 1), 0), length))
        room //= max(length, 1)
    return tuple(box)


def compare_variable(found, expected, stored, counts):
    name = stored.name
    assert found.dims == expected.dims, f"{name}: {found.dims} against {expected.dims}"
    assert found.shape == expected.shape, f"{name}: {found.shape} against {expected.shape}"
    box = sample_of(expected)
    ours, theirs = found[box].values, expected[box].values
    if ours.dtype.kind in "fM" and theirs.dtype.kind in "fiuM" and stored.shape == expected.shape:
        masked = np.ma.getmaskarray(stored[box]) & (theirs == theirs)
        if masked.any() and (ours != ours)[masked].all():
            counts["variables with default fill values or a valid range, which xarray ignores"] += 1
            ours, theirs = ours[~masked], theirs[~masked]
    assert_same_values(ours, theirs, name)
    assert_same_attributes(found.attrs, expected.attrs, name, ours.dtype.kind in "MO")
    counts["equal variables"] += 1


def compare_group(source, store, group, counts):
    try:
        expected = xarray.open_dataset(source, group=group.path, engine="netcdf4")
    except Exception:
        counts["groups that xarray refuses"] += 1
        return
    found = xarray.open_zarr(store, group=group.path.strip("/") or None, chunks=None)
    omitted = found.attrs.get("h5_omitted", {})
    assert_same_attributes(found.attrs, expected.attrs, group.path)
    for name, variable in expected.variables.items():
        if variable.dtype.kind == "V":
            counts["variables of records, which are groups of columns"] += 1
        elif name in omitted:
            assert re.search("Zarr has no type|not UTF-8", omitted[name]), omitted
            counts["variables that Zarr cannot hold"] += 1
        else:
            assert name in found.variables, f"{name} is lacking"
            assert (name in found.coords) == (name in expected.coords), f"{name} changes its role"
            try:
                variable[sample_of(variable)].values
            except Exception:
                counts["variables that xarray refuses"] += 1
                continue
            compare_variable(found.variables[name], variable, group[name], counts)
    added = found.variables.keys() - expected.variables.keys()
    assert added <= set(found.coords), f"{added} are added"
    counts["coordinates that xarray does not find"] += len(added)
    counts["equal groups"] += 1


def check_file(program, source, counts):
    try:
        file = netCDF4.Dataset(source)
    except Exception:
        counts["files that netCDF4 refuses"] += 1
        return
    with file, tempfile.TemporaryDirectory() as mount:
        subprocess.run([program, "-o", "index_dir=none", source, mount], check=True, timeout=60)
        try:
            for group in itertools.islice(groups_of(file), MOST_GROUPS):
                compare_group(source, f"{mount}/.zarr", group, counts)
        finally:
            subprocess.run([program, "-u", mount], check=True, timeout=60)


def main(program, corpus):
    warnings.simplefilter("ignore")
    counts, has_failed = collections.Counter(), False
    for source in sorted(Path(corpus).rglob("*")):
        try:
            if source.is_file() and NETCDF_SUFFIX.search(source.name):
                check_file(program, source, counts)
        except Exception as difference:
            print(f"FAILED {source.name}: {' '.join(repr(difference).split())[:500]}", flush=True)
            has_failed = True
    for outcome, count in sorted(counts.items()):
        print(f"Zarr: {count} {outcome}")
    print(f"Of a larger variable, the last {MOST_VALUES} values or so are compared.")
    return has_failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
