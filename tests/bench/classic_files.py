"""Classic netCDF files."""
import functools
import io
import os
import tempfile
from pathlib import Path

import netCDF4
import numpy as np
import polars

import joins
from harness import (medians, mounted, on_fresh_mount, output_of, report, report_faster,
                     shell, timed, written)

FORMAT = "NETCDF3_64BIT_OFFSET"
RECORDS, ROWS, COLUMNS = 1024, 1024, 16


def write_records(path):
    """Two record variables take turns in the file."""
    generator = np.random.default_rng(7)
    with netCDF4.Dataset(path, "w", format=FORMAT) as file:
        for name, size in (("time", None), ("row", ROWS), ("column", COLUMNS)):
            file.createDimension(name, size)
        variables = [file.createVariable(name, "f4", ("time", "row", "column")) for name in "xy"]
        for variable in variables:
            variable[:] = generator.random((RECORDS, ROWS, COLUMNS), "f4")


def read_x(path):
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        return file["x"][:].reshape(-1, COLUMNS)


def record_variable():
    path = written("records.nc", write_records)
    found = polars.read_csv(output_of(path, "cat x.csv"), has_header=False,
                            schema_overrides=[polars.Float32] * COLUMNS)
    assert np.array_equal(found.to_numpy(), read_x(path))
    ours, theirs = medians(
        on_fresh_mount(path, "cat x.csv >/dev/null"),
        timed(lambda: polars.from_numpy(read_x(path), orient="row").write_csv(
            os.devnull, include_header=False)))
    report_faster("`cat x.csv`, a classic record variable", ours, "netCDF4-python + polars",
                  theirs, 3)


def bytes_read_by(process):
    return int(Path(f"/proc/{process.pid}/io").read_text().split()[1])


def through_one_file():
    path = written("records.nc", write_records)
    with mounted(path) as (mount_point, front):
        before = bytes_read_by(front)
        found = np.loadtxt(io.BytesIO(shell("cat x@:,5,7.csv", mount_point)), "f4")
        read = bytes_read_by(front) - before
    assert np.array_equal(found, read_x(path)[5::ROWS, 7])
    share = read / path.stat().st_size
    report("`cat x@:,5,7.csv`, a series through a classic file", f"reads {read / 1024:.0f} KiB",
           f"the file: {path.stat().st_size >> 20} MiB", f"{share:.2%} of it", "at most 1%",
           share <= 0.01)


def series():
    root = written("classic_year", functools.partial(joins.write_year, format=FORMAT))
    command = "cat @all/t2m@lat=49,lon=-4.csv"
    with tempfile.TemporaryDirectory() as scratch:
        ours, looped, nco = medians(
            on_fresh_mount(root, command), timed(joins.series, root),
            timed(shell, f"ncrcat -O -h -v t2m -d lat,49.0 -d lon,356.0 {root}/*.nc nco.nc",
                  scratch))
    np.testing.assert_allclose(polars.read_csv(output_of(root, command))["t2m"],
                               joins.series(root), rtol=1e-6)
    work = f"`{command}`, 365 classic files"
    report_faster(work, ours, "a loop of xarray", looped, 4)
    report_faster(work, ours, "NCO", nco, 1)


CASES = {"classic records": record_variable, "classic one file": through_one_file,
         "classic series": series}
