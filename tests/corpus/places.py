"""The value at a place, in each netCDF variable that has a latitude and a longitude."""
import csv
import functools

import netCDF4
import numpy as np

import sphere

UNITS = {"lat": ("degrees_north", "degree_north"), "lon": ("degrees_east", "degree_east")}
MOST_ELEMENTS = 4 << 20


def coordinate(variable, sense):
    """The one coordinate of that sense, spread over the variable's axes, or None."""
    others = variable.group().variables
    names = {*variable.dimensions, *str(getattr(variable, "coordinates", "")).split()}
    found = [others[name] for name in names & others.keys()
             if str(getattr(others[name], "units", "")) in UNITS[sense]]
    if len(found) != 1 or found[0] is variable or found[0].size < 2:
        return None
    axes = found[0].dimensions
    if axes != tuple(axis for axis in variable.dimensions if axis in axes):
        return None
    shape = [length if axis in axes else 1
             for axis, length in zip(variable.dimensions, variable.shape)]
    values = np.ma.filled(found[0][:].astype(float), np.nan)
    return np.broadcast_to(values.reshape(shape), variable.shape)


def compare(variable, stem, latitudes, longitudes):
    """It asks a little off one of the places, and for a longitude in the other convention."""
    known = np.flatnonzero((abs(latitudes) < 89) & (abs(longitudes) <= 360))
    place = np.unravel_index(known[len(known) * 5 // 7], variable.shape)
    lat, lon = latitudes[place] + 1e-6, longitudes[place] - np.copysign(360, longitudes[place])
    distances = sphere.distances(latitudes, longitudes, lat, lon)
    # A grid that moves has a nearest point at each time, so one time is asked for.
    moves = variable.ndim > 2 and (distances[0] > distances[-1]).any()
    when = place[0] if moves else ...
    expected = variable[:][when][distances[when] == distances.min()].astype(float)
    name = f"{stem}{f'@{place[0]}' if moves else ''}@lat={lat},lon={lon}.csv"
    try:
        with open(name, newline="") as file:
            actual = [float(row[variable.name] or "nan") for row in csv.DictReader(file)]
    except OSError as error:
        raise AssertionError(str(error))
    np.testing.assert_allclose(actual, np.ma.filled(expected, np.nan), rtol=1e-6, err_msg=name)


def checks(source, mount):
    """One variable stands for all that have the same axes and coordinates."""
    seen = set()
    with netCDF4.Dataset(source) as file:
        for name, variable in file.variables.items():
            grid = variable.dimensions, str(getattr(variable, "coordinates", ""))
            if (grid not in seen and np.dtype(variable.dtype).kind in "iuf"
                    and 0 < variable.size <= MOST_ELEMENTS
                    and " since " not in str(getattr(variable, "units", ""))):
                position = [coordinate(variable, sense) for sense in UNITS]
                if all(each is not None for each in position):
                    seen.add(grid)
                    stem = f"{mount}/{name}"
                    yield stem, functools.partial(compare, variable, stem, *position)
