"""What `-i` shows, against each producer's own reader with polars to write the CSV."""
import functools
import io
import os

import anndata
import h5py
import netCDF4
import numpy as np
import pandas as pd
import polars
import xarray

import mcos
import sparse_matrices
from harness import (medians, mounted, on_fresh_mount, output_of, peak_memory_while, report,
                     report_faster, report_slower, seconds_of, shell, timed, written)

FRAME_ROWS, CELLS, GENES, ENTRIES_A_CELL = 5_000_000, 20_000, 10_000, 1000


def write_climate(path, days=125):
    with netCDF4.Dataset(path, "w") as root:
        for name, values in (("time", np.arange(days)), ("lat", np.arange(180) - 89.5),
                             ("lon", np.arange(360) + 0.5)):
            root.createDimension(name, len(values))
            root.createVariable(name, "f8", name)[:] = values
        root["time"].units = "days since 2020-01-01"
        tas = root.createVariable("tas", "f4", ("time", "lat", "lon"), zlib=True, complevel=1)
        tas[:] = np.random.default_rng(1).normal(288, 10, tas.shape)


def write_frame(path, layout):
    generator = np.random.default_rng(2)
    words = np.array([f"star-{number}" for number in range(100_000)], object)
    frame = pd.DataFrame({
        "value": generator.normal(size=FRAME_ROWS),
        "count": generator.integers(0, 100_000, FRAME_ROWS),
        "when": pd.date_range("2020-01-01", periods=FRAME_ROWS, freq="s"),
        "name": generator.choice(words, FRAME_ROWS),
        "kind": pd.Categorical.from_codes(generator.integers(0, 3, FRAME_ROWS), ["a", "b", "c"])})
    # The fixed format has no categories.
    frame = frame.astype({"kind": str}) if layout == "fixed" else frame
    frame.to_hdf(path, key="df", mode="w", format=layout, index=False)


def write_cells(path, cells=CELLS):
    sparse_matrices.write_cells(path, cells, GENES, ENTRIES_A_CELL)


def race(work, path, name, peer_name, peer, least):
    """The peer gives a frame, whose last column must be ours."""
    ours = polars.read_csv(io.BytesIO(output_of(path, f"cat {name}", "interpret")))[:, -1]
    theirs = peer()[:, -1]
    assert ours.cast(theirs.dtype).to_list() == theirs.to_list(), name
    ours, theirs = medians(on_fresh_mount(path, f"cat {name} >/dev/null", "interpret"),
                           timed(lambda: peer().write_csv(os.devnull)))
    report_faster(f"`cat {name}`, {work}", ours, peer_name, theirs, least)


def climate():
    path = written("climate.nc", write_climate)

    def peer():
        with xarray.open_dataset(path) as dataset:
            return polars.from_pandas(dataset["tas"].to_dataframe().reset_index())

    race("8 million values with their coordinates", path, "tas.csv", "xarray + polars", peer, 4)


def frame_path(layout):
    return written(f"frame-{layout}.h5", functools.partial(write_frame, layout=layout))


def frame(layout):
    path = frame_path(layout)
    race(f"5 million rows in pandas' {layout} format", path, "df.csv", "`read_hdf` + polars",
         lambda: polars.from_pandas(pd.read_hdf(path).reset_index()), 3)


def write_matlab_table(path):
    frame = pd.read_hdf(frame_path("fixed"))
    codes, kinds = pd.factorize(frame["kind"])
    milliseconds = frame["when"].to_numpy("datetime64[ms]").astype("i8")
    mcos.save(path, {"df": mcos.table(
        FRAME_ROWS, index=mcos.column(frame.index), value=mcos.column(frame["value"]),
        count=mcos.column(frame["count"]),
        when=mcos.Object("datetime", data=mcos.column(milliseconds)),
        name=mcos.strings(frame[["name"]].to_numpy(object)),
        kind=mcos.Object("categorical", categoryNames=list(kinds),
                         codes=mcos.column(codes + 1, "u1")))})


def matlab_table():
    paths = written("table.mat", write_matlab_table), frame_path("fixed")
    assert len({output_of(path, "cat df.csv | cksum", "interpret") for path in paths}) == 1
    ours, theirs = medians(*(on_fresh_mount(path, "cat df.csv >/dev/null", "interpret")
                             for path in paths))
    report_slower("`cat df.csv`, 5 million rows in a MATLAB table", ours, "in pandas' fixed format",
                  theirs, 2)
    with mounted(paths[0], "interpret,cache_size=16M") as (mount_point, front):
        peak = peak_memory_while(front, shell, "cat df.csv >/dev/null", mount_point)
    report("its peak memory", f"{peak:.0f} MiB", "`cache_size`: 16 MiB", "", "128 MiB more",
           peak <= 16 + 128)


def entries_of(data):
    entries = data.X.tocoo()
    return polars.DataFrame({"obs": polars.Series(list(data.obs_names)).gather(entries.row),
                             "var": polars.Series(list(data.var_names)).gather(entries.col),
                             "value": entries.data})


def cells():
    path = written("cells.h5ad", write_cells)
    race("20 million entries", path, "X.csv", "anndata + polars",
         lambda: entries_of(anndata.read_h5ad(path)), 3)
    race("one gene of those", path, "X@var=G77.csv", "anndata's backed mode",
         lambda: entries_of(anndata.read_h5ad(path, backed="r")[:, "G77"].to_memory()), 1)


def listing():
    def write(path):
        with netCDF4.Dataset(path, "w") as root:
            root.createDimension("time", 10)
            root.createVariable("time", "f8", "time")[:] = range(10)
            for number in range(300):
                root.createVariable(f"v{number}", "f4", "time")[:] = range(10)

    path = written("variables.nc", write)
    ours, plain = medians(on_fresh_mount(path, "ls", "interpret"), on_fresh_mount(path, "ls"))
    report_slower("`ls` of 300 netCDF variables with `-i`", ours, "without", plain, 1.5)


def write_matlab_cell(path, count):
    with h5py.File(path, "w") as file:
        def variable(name, value, kind):
            dataset = file.create_dataset(name, data=value)
            dataset.attrs["MATLAB_class"] = np.bytes_(kind)
            return dataset.ref

        numbers = [variable(f"#refs#/{number}", [[1.0]], "double") for number in range(count)]
        variable("cell", np.array([numbers], h5py.ref_dtype), "cell")


def beside_matlab_cell():
    paths = [written(f"cell{count}.mat", functools.partial(write_matlab_cell, count=count))
             for count in (40_000, 4000)]
    assert output_of(paths[0], "ls", "interpret") == b"cell.csv\n"
    large, small = medians(*(on_fresh_mount(path, "ls", "interpret") for path in paths))
    report_slower("`ls` beside a MATLAB cell of 40,000 numbers", large, "of 4,000", small, 1.5)


def tenfold():
    for path, name in ((written("climate10.nc", lambda path: write_climate(path, 1250)), "tas.csv"),
                       (written("cells10.h5ad", lambda path: write_cells(path, 10 * CELLS)),
                        "X.csv")):
        with mounted(path, "interpret,cache_size=64M") as (mount_point, front):
            first = seconds_of(shell, f"head -n 2 {name}", mount_point)
            peak = peak_memory_while(front, shell, f"cat {name} >/dev/null", mount_point)
        report(f"peak memory, `cat {name}` at ten times the size", f"{peak:.0f} MiB",
               "`cache_size`: 64 MiB", f"`head` takes {first * 1000:.0f} ms", "128 MiB more",
               peak <= 64 + 128)


CASES = {
    "interpret netcdf": climate,
    "interpret fixed": functools.partial(frame, "fixed"),
    "interpret table": functools.partial(frame, "table"),
    "interpret anndata": cells,
    "interpret listing": listing,
    "interpret objects": matlab_table,
    "interpret matlab": beside_matlab_cell,
    **sparse_matrices.CASES,
}
