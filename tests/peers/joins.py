"""joins.py TEST SOURCE MOUNTPOINT: joins against xarray, pandas and cdo."""
import io
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import xarray

LATITUDES, LONGITUDES = np.array([-70.0, -40, -5, 20, 65]), np.arange(0.0, 360, 90)
LATITUDE_EDGES = np.array([-90.0, -50, -20, 10, 40, 90])
HOURS_IN = {"days": 24, "hours": 1, "minutes": 1 / 60}


def table(path, **options):
    return pd.read_csv(io.BytesIO(subprocess.check_output(["cat", path])),
                       float_precision="round_trip", **options)


def write_grid(path, numbers, hours, calendar, lat=LATITUDES, lon=LONGITUDES, edges=None):
    """`hours` count from the year 2000. How they and the values are stored is left to chance."""
    with netCDF4.Dataset(path, "w") as file:
        unit, day = numbers.choice(list(HOURS_IN)), numbers.integers(1, 28)
        for name, units, values in (
                ("time", f"{unit} since 2000-01-{day:02}",
                 np.round((hours - 24 * (day - 1)) / HOURS_IN[unit], 2)),
                ("lat", "degrees_north", lat), ("lon", "degrees_east", lon)):
            file.createDimension(name, len(values))
            file.createVariable(name, numbers.choice(["f4", "f8"]), name).units = units
            file[name][:] = values
        file["time"].calendar = calendar
        if edges is not None:
            file.createDimension("ends", 2)
            for name, ends in ("lat", edges), ("lon", np.append(lon, 360) - lon[1] / 2):
                file[name].bounds = f"{name}_bnds"
                file.createVariable(f"{name}_bnds", "f8", (name, "ends"))[:] = np.stack(
                    [ends[:-1], ends[1:]], 1)
        shape = len(hours), len(lat), len(lon)
        kind = numbers.choice(["i2", "i4", "u2", "f4", "f8"])
        v = file.createVariable("v", kind, ("time", "lat", "lon"), zlib=numbers.random() < 0.5,
                                fill_value=numbers.integers(9000, 9999),
                                chunksizes=[numbers.integers(1, each + 1) for each in shape])
        if kind[0] != "f" and numbers.random() < 0.7:
            v.setncatts({"scale_factor": numbers.uniform(0.05, 0.2),
                         "add_offset": numbers.uniform(0, 99)})
        v[:] = np.ma.array(numbers.integers(400, 1200, shape) / 4, mask=numbers.random(shape) < 0.1)


def write_grids(folder, numbers, calendar="standard", **grid):
    """Gives the paths in the order of time, which is not that of their names."""
    lengths = numbers.integers(1, 9, numbers.integers(2, 7))
    hours = np.cumsum(numbers.integers(1, 30, lengths.sum()) * 6)
    paths = [folder / f"part{number}.nc" for number in numbers.permutation(len(lengths))]
    for path, own in zip(paths, np.split(hours, np.cumsum(lengths))):
        write_grid(path, numbers, own, calendar, **grid)
    return paths


def assert_shows(path, expected):
    found, expected = table(path, parse_dates=["time"]), expected.to_dataframe().reset_index()
    pd.testing.assert_frame_equal(found, expected[found.columns], check_dtype=False, rtol=1e-12)


def grids(folder, shown, numbers):
    members = [xarray.load_dataset(path).v for path in write_grids(folder, numbers)]
    whole = xarray.concat(members, "time")
    first, step = numbers.integers(0, len(whole)), numbers.integers(1, 5)
    assert_shows(shown / "@all/v.csv", whole)
    assert_shows(shown / f"@all/v@{first}::{step},1:4.csv", whole[first::step, 1:4])
    assert_shows(shown / "@all/v@lat=20,lon=90.csv", whole.sel(lat=[20], lon=[90]))
    np.testing.assert_allclose(np.load(shown / "@all/v.npy"), whole, rtol=1e-12)
    np.testing.assert_allclose(np.load(shown / "@all/v@T.npy"), whole.T, rtol=1e-12)
    np.testing.assert_allclose(np.load(shown / "@all/v@mean=time.npy"),
                               whole.astype("f8").mean("time"), rtol=1e-6)


def random_frame(numbers):
    length = numbers.integers(1, 30)
    labels = numbers.permutation(["ant", "bee", "cat", "dog", "eel"])[:numbers.integers(1, 5)]
    columns = {
        "count": numbers.integers(0, 99, length).astype(numbers.choice(["u1", "i2", "u4", "i8"])),
        "size": (numbers.integers(0, 99, length) / 4).astype(numbers.choice(["f4", "f8", "i4"])),
        "kind": pd.Categorical.from_codes(numbers.integers(-1, len(labels), length), labels),
        "note": ["n" * each for each in numbers.integers(1, 12, length)],
        "when": pd.to_datetime(numbers.integers(0, 10**9, length), unit="s").as_unit(
            numbers.choice(["s", "ms", "ns"]))}
    return pd.DataFrame({name: columns[name] for name in
                         numbers.permutation(list(columns))[:numbers.integers(3, 6)].tolist()})


def frames(folder, shown, numbers):
    members = {f"run{number}.h5": random_frame(numbers) for number in range(8, 13)}
    for name, frame in members.items():
        frame.to_hdf(folder / name, key="frame", format="table", index=False,
                     data_columns=bool(numbers.integers(2)) or None)
    whole = pd.concat(members, names=["file", "index"]).reset_index()
    expected = pd.read_csv(io.StringIO(whole.to_csv(index=False)), parse_dates=["when"])
    for name, columns in ("@each", expected), ("@all", expected.drop(columns="file")):
        found = table(shown / name / "frame.csv", parse_dates=["when"])
        pd.testing.assert_frame_equal(found, columns, check_like=True, check_dtype=False)
    sums = table(shown / "@all/frame@fields=kind,size@by=kind@sum.csv").dropna(subset="kind")
    np.testing.assert_equal(dict(sums.values),
                            expected.groupby("kind")["size"].sum(min_count=1).to_dict())


def cdo(operator, paths):
    """mergetime would take the fill value of the first file for that of all."""
    members = [word for path in paths for word in ("-setmissval,nan", path)]
    text = subprocess.check_output(["cdo", "-s", "-L", "--double", "-outputf,%.12g", "[", operator,
                                    "-mergetime", "[", *members, "]", "]"])
    return np.array(text.split(), float)


def means(folder, shown, numbers):
    # cdo joins a cell's corners by great circles, which are close to parallels if cells are narrow.
    grid = {"lon": np.arange(0.0, 360, 2), "edges": LATITUDE_EDGES}
    if int(folder.name) % 4 > 1:
        grid.update(lat=np.arange(-75.0, 90, 30), edges=None)
    paths = write_grids(folder, numbers, ("standard", "360_day")[int(folder.name) % 2], **grid)
    for steps, operator, tolerance in (("@mean=lat,lon", "-fldmean", 1e-5),
                                       ("@per=month@mean", "-monmean", 1e-6)):
        np.testing.assert_allclose(table(shown / f"@all/v{steps}.csv").iloc[:, -1],
                                   cdo(operator, paths), rtol=tolerance)


def main(name, source, mount_point):
    test, seeds = {"grids": (grids, 12), "frames": (frames, 8), "means": (means, 4)}[name]
    for seed in range(seeds):
        print("seed", seed, flush=True)
        Path(source, str(seed)).mkdir()
        test(Path(source, str(seed)), Path(mount_point, str(seed)), np.random.default_rng(seed))


if __name__ == "__main__":
    main(*sys.argv[1:])
