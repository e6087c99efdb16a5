"""netcdf.py FILE MOUNTPOINT: compares each variable's @decoded view with netCDF4-python."""
import csv
import json
import os
import sys
import warnings

import netCDF4
import numpy as np

import meant
import oracle
import paths

WHOLE_ELEMENTS = 4 << 20  # of a larger variable, only a corner


def variables(group):
    yield from group.variables.values()
    for child in group.groups.values():
        yield from variables(child)


def stem_of(variable, mount_point):
    """A variable named like a dimension that it does not describe is stored under another name."""
    directory = mount_point + variable.group().path
    renamed = os.path.join(directory, "_nc4_non_coord_" + variable.name)
    return renamed if paths.exists(renamed + ".csv") else os.path.join(directory, variable.name)


def corner(stem):
    """Taken from the stored shape: netCDF pads a variable to its longest unlimited sibling."""
    shape = json.loads(b"[" + os.getxattr(stem + ".csv", "user.h5.shape") + b"]")
    box, room = [], WHOLE_ELEMENTS
    for length in reversed(shape):
        box.insert(0, slice(0, min(length, room)))
        room = max(room // max(length, 1), 1)
    return tuple(box)


def compare_numbers(cells, values):
    missing = np.ma.getmaskarray(values).reshape(-1)
    empty = np.array([not cell for cell in cells], bool)
    assert np.array_equal(empty, missing), f"{empty.sum()} empty cells, {missing.sum()} masked"
    expected = np.ma.getdata(values).reshape(-1)[~missing]
    parse = int if expected.dtype.kind in "iu" else float
    actual = np.array([parse(cell) for cell in cells if cell], expected.dtype)
    if parse is int:
        np.testing.assert_array_equal(actual, expected)
    else:
        # NumPy 1 scales float32 in float32 where NumPy 2 may use float64.
        np.testing.assert_array_max_ulp(*np.nan_to_num([actual, expected]), maxulp=1)
        np.testing.assert_array_equal(np.isnan(actual), np.isnan(expected))


def compare_variable(variable, stem):
    box = corner(stem)
    step = "@" + ",".join(f"0:{axis.stop}" for axis in box) if box else ""
    with open(f"{stem}{step}@decoded.csv", encoding="latin-1", newline="") as file:
        cells = [cell.encode("latin-1") for row in csv.reader(file) for cell in row]
    variable.set_auto_chartostring(False)
    values = meant.netcdf_read(variable, box or ...)
    if isinstance(variable.datatype, netCDF4.EnumType):
        labels = {value: name.encode() for name, value in variable.datatype.enum_dict.items()}
        expected = [b"" if value is None else labels.get(value, b"%d" % value)
                    for value in values.reshape(-1).tolist()]
    elif variable.dtype is str:
        markers = [getattr(variable, name, None) for name in ("_FillValue", "missing_value")]
        expected = [b"" if value in markers else oracle.as_bytes(value)
                    for value in values.reshape(-1)]
    elif variable.dtype == "S1":
        rows = np.atleast_1d(values.filled(b""))
        rows = rows.reshape(-1, rows.shape[-1]) if rows.size else []
        expected = [row.tobytes().rstrip(b"\0") for row in rows]
    elif values.dtype.kind in "iuf":
        return compare_numbers(cells, values)
    else:
        header, rows = oracle.table(values.data)
        expected = [cell for row in [header or [], *rows] for cell in row]
    assert cells == expected, f"{cells[:5]} should be {expected[:5]}"


def lacks_filter(stem):
    """compare.py has judged whether that is so."""
    try:
        return b"is missing; install" in os.getxattr(stem + ".csv", "user.h5.error")
    except OSError:
        return False


def main(source, mount_point):
    warnings.simplefilter("ignore")
    try:
        file = netCDF4.Dataset(source)
    except (OSError, TypeError) as error:
        print(json.dumps(["/", "decoded", "unchecked", f"netCDF4 cannot open it: {error}"]))
        return
    for variable in variables(file):
        stem = stem_of(variable, mount_point)
        verdict = "equal", ""
        try:
            compare_variable(variable, stem)
        except (AssertionError, OSError, ValueError) as error:
            verdict = ("true error" if lacks_filter(stem) else "failed"), str(error)
        print(json.dumps([stem[len(mount_point):], "decoded", *verdict]))


if __name__ == "__main__":
    main(*sys.argv[1:])
