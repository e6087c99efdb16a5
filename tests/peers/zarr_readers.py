"""zarr_readers.py ZARR_VERSION SOURCE MOUNT CHECK...: the usual readers on Zarr stores."""
import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import xarray
import zarr

from same_dataset import assert_same_dataset


def output_of(*command):
    return subprocess.check_output(list(map(str, command)), text=True)


def equals_xarray(source, mount):
    for name in "grid.nc", "model.nc":
        assert_same_dataset(xarray.open_zarr(f"{mount}/{name}/.zarr", chunks=None),
                            xarray.open_dataset(f"{source}/{name}"))
    for store in "/.zarr", "/tas.zarr":
        for name in "days", "mixed":
            members = [xarray.open_dataset(path).sortby("y", ascending=False)
                       for path in Path(source, name).iterdir()]
            expected = xarray.combine_by_coords(members, data_vars="minimal", coords="minimal",
                                                compat="override")
            found = xarray.open_zarr(f"{mount}/{name}/@all{store}", chunks=None)
            xarray.testing.assert_equal(found.tas.drop_vars("crs", errors="ignore"), expected.tas)
    with h5py.File(f"{source}/plain.h5") as file:
        group = zarr.open_group(f"{mount}/plain.h5/.zarr", mode="r")
        for name in "cube", "small", "wave", "flags", "g/one":
            np.testing.assert_array_equal(group[name][...], file[name][()])
        assert group["g/words"][:].tolist() == file["g/words"].asstr()[:].tolist()
        assert group["small"].attrs["note"] == file["small"].attrs["note"]


def equals_mfdataset(source, mount):
    assert_same_dataset(xarray.open_zarr(f"{mount}/days/@all/.zarr"),
                        xarray.open_mfdataset(f"{source}/days/*.nc", data_vars="minimal"))


def frames(source, mount):
    import dask.array
    found = dask.array.from_zarr(f"{mount}/detector/master.h5/entry/data/@all.zarr/value")
    with h5py.File(f"{source}/detector/master.h5") as file:
        expected = np.concatenate([part[:] for part in file["entry/data"].values()])
    np.testing.assert_array_equal(found.compute(), expected, strict=True)


def by_gdal(store, name):
    """It tells of an error, and gives no values, but its status is 0."""
    run = subprocess.run(["gdalmdiminfo", "-detailed", "-array", name, store], check=True,
                         capture_output=True, text=True)
    values = np.array(json.loads(run.stdout)["values"], float)
    if "ERROR" in run.stderr and not values.size:
        raise OSError(run.stderr)
    return values


def by_ncdump(store, name):
    text = output_of("ncdump", "-v", name, f"file://{store}#mode=zarr,file")
    cells = re.search(rf"\n {name} =([^;]*);", text.split("\ndata:")[1])[1].split(",")
    return np.array([np.nan if cell.strip() == "_" else float(cell) for cell in cells])


def by_gdal_and_ncdump(source, mount):
    expected = np.concatenate([netCDF4.Dataset(f"{source}/days/{n}.nc")["tas"][:] for n in "123"])
    for store in "@all/.zarr", "@all/tas.zarr":
        np.testing.assert_array_equal(by_gdal(f"{mount}/days/{store}", "tas"), expected)
        np.testing.assert_array_equal(by_ncdump(f"{mount}/days/{store}", "tas"), expected.ravel())
    output_of("gdal_translate", f"{mount}/days/@all/tas@mean=time.zarr", "mean.tif")
    about = json.loads(output_of("gdalinfo", "-json", "mean.tif"))
    assert about["geoTransform"] == [499500, 1000, 0, 6002500, 0, -1000], about
    assert "UTM zone 33N" in about["coordinateSystem"]["wkt"]
    found = output_of("gdallocationinfo", "-valonly", "-geoloc", "mean.tif", 502000, 6001000)
    assert float(found) == expected.mean(axis=0)[1, 2]


def by_zarr(store, name):
    return zarr.open_array(f"{store}/{name}", mode="r")[...]


def by_xarray(store, name):
    return xarray.open_zarr(store, chunks=None)[name].values


def refuses(read, *arguments):
    try:
        print(read, arguments, read(*arguments))
    except (OSError, KeyError, ValueError, subprocess.CalledProcessError):
        return True
    return False


def faults(source, mount, *programs):
    """`source` is a copy, which this changes."""
    readers = [by_zarr, by_xarray, *programs]
    for read in readers:
        np.testing.assert_array_equal(read(f"{mount}/broken.h5/sound.zarr", "sound"), 1)
        for name in "damaged", "virtual":
            for store in ".zarr", f"{name}.zarr":
                assert refuses(read, f"{mount}/broken.h5/{store}", name)
    changes = {"earlier": "0.nc", "shifted": "2.nc", "later": "4.nc", "revised": "2.nc"}
    opened = {}
    for change, name in changes.items():
        store = f"{mount}/{change}/@all/.zarr"
        opened[change] = (zarr.open_array(f"{store}/tas", mode="r"),
                          xarray.open_zarr(store, chunks=None).tas,
                          by_zarr(store, "tas"))
        shutil.move(f"{source}/spare/{change}.nc", f"{source}/{change}/{name}")
    time.sleep(2)  # the manual's bound on how long a change goes unseen
    for change, (array, variable, before) in opened.items():
        store = f"{mount}/{change}/@all/.zarr"
        if change in ("earlier", "shifted"):
            assert refuses(array.__getitem__, ...) and refuses(np.asarray, variable)
            assert all(refuses(read, store, "tas") for read in readers)
            continue
        before[2:4] += 0.5 * (change == "revised")
        for found in array[...], variable.values, *(read(store, "tas") for read in readers):
            np.testing.assert_array_equal(found.ravel()[:before.size], before.ravel())
            assert not np.isnan(found).any()


def faults_with_programs(source, mount):
    faults(source, mount, by_gdal, by_ncdump)


if __name__ == "__main__":
    assert zarr.__version__.startswith(f"{sys.argv[1]}."), zarr.__version__
    for check in sys.argv[4:]:
        globals()[check](*sys.argv[2:4])
