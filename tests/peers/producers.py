"""Seeded random files from each producer: producers.py write|check PRODUCER DIRECTORY [MOUNT]."""
import datetime
import decimal
import sys
from pathlib import Path

import meant
import numpy as np
import pandas as pd

FILES = 12
WORDS = ["oak", "elm, red", 'say "hi"', "Köln", "🌳", "two\nlines", "=1+1", " pad"]


def words(rng, count):
    return np.array([WORDS[n] for n in rng.integers(len(WORDS), size=count)], object)


def instants(rng, count):
    unit = rng.choice(["s", "ms", "us", "ns"]) if int(pd.__version__[0]) > 1 else "ns"
    ticks = rng.integers(-10**9, 10**9, count) * {"s": 1, "ms": 7, "us": 1003, "ns": 999983}[unit]
    times = pd.DatetimeIndex(ticks.astype(f"M8[{unit}]"))
    return times.tz_localize("UTC").tz_convert("Asia/Tokyo") if rng.random() < 0.4 else times


def column(rng, kind, count):
    holes = rng.random(count) < 0.2
    if kind == "float":
        return np.where(holes, np.nan, rng.normal(size=count)).astype(rng.choice(["f4", "f8"]))
    if kind == "int":
        return rng.integers(0, 100, count).astype(rng.choice(["i1", "u2", "i4", "i8", "u4"]))
    if kind == "instant":
        return instants(rng, count).where(~holes)
    if kind == "duration":
        return pd.to_timedelta(rng.integers(-10**12, 10**12, count)).where(~holes)
    if kind == "category":
        labels = WORDS if rng.random() < 0.5 else [2.5, 7, -1]
        return pd.Categorical.from_codes(rng.integers(-1, len(labels), count), labels)
    if kind == "mixed":
        things = [1, 2.5, "x", None, True, [1, "a"], 10**30, np.float32(0.1), np.arange(3),
                  pd.NA, datetime.date(1815, 12, 10), datetime.time(6, 30), decimal.Decimal("0.10"),
                  *instants(rng, 2)]
        return pd.Series([things[n] for n in rng.integers(len(things), size=count)],
                         dtype=object).to_numpy()
    if kind == "nullable":
        return pd.Series(rng.integers(0, 2, count)).astype(rng.choice(["Int64", "boolean"])).mask(
            holes).array
    return holes if kind == "bool" else np.where(holes, None, words(rng, count))


def frame(rng, kinds, count):
    chosen = rng.choice(kinds, rng.integers(1, 7))
    return pd.DataFrame({f"c{n}": column(rng, kind, count) for n, kind in enumerate(chosen)})


def write_pandas(rng, path):
    for key in range(6):
        is_table = key % 2
        count = int(rng.integers(is_table, 40))
        kinds = ["float", "int", "bool", "text", "instant", "duration"]
        data = frame(rng, kinds + ["category" if is_table else "mixed"], count)
        levels = [instants(rng, count), words(rng, count), rng.normal(size=count), np.arange(count)]
        shape = rng.integers(4) if count else 0
        data.index = pd.Index(levels[rng.integers(4)], name=rng.choice([None, "key"]))
        if count and rng.random() < 0.2:
            data.index = pd.period_range("1969-12-30", periods=count,
                                         freq=rng.choice(["Q", "M", "W-TUE", "D", "min", "ms"]))
        if shape == 1:
            data.index = pd.MultiIndex.from_arrays(levels[1::2], names=rng.choice([None, "a"], 1)
                                                   .tolist() + ["b"])
        if shape == 2:
            data.columns = pd.MultiIndex.from_product([["top"], data.columns])
        options = {"data_columns": True, "index": False} if is_table and shape == 0 else {}
        (data.iloc[:, 0].rename(rng.choice([None, "own"])) if shape == 3 else data).to_hdf(
            path, key=f"k{key}", format="table" if is_table else "fixed",
            complevel=int(rng.integers(2)), complib=["zlib", "blosc"][key // 3], **options)


def write_netcdf(rng, path):
    import netCDF4
    calendars = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
    with netCDF4.Dataset(path, "w") as root:
        for name, length in ("time", None), ("y", 3), ("x", 2), ("letters", 4):
            root.createDimension(name, length)
        root.createVariable("y", "f4", "y")[:] = [60.1, 52.5, 45]
        root.createVariable("height", "f8")[...] = 2
        root.createVariable("x", "f8", ("y", "x"))[:] = rng.normal(size=(3, 2))
        root.createVariable("name", "S1", ("y", "letters"))[:] = np.array(
            [b"oak", b"elms", b""], "S4").view("S1").reshape(3, 4)
        for number, calendar in enumerate(calendars * 3):
            times = root.createVariable(f"t{number}" if number else "time",
                                        rng.choice(["i4", "i8", "f4", "f8"]), "time")
            times.calendar = calendar
            times.units = "{} since {}{}".format(
                rng.choice(["microseconds", "milliseconds", "seconds", "minutes", "hours", "days"]),
                rng.choice(["1970-01-01", "1582-10-20", "0850-2-28", "2000-03-01"]),
                rng.choice(["", " 06:30:00", "T12:00:00Z", " 00:00:00 +05:30", " 01:02:03.25"]))
            times[:] = rng.uniform(-1e5, 1e5, rng.integers(1, 5)).astype(times.dtype)
        inner = root.createGroup("inner")
        for group in root, inner:
            packed = group.createVariable("tas", "i2", ("time", "y", "x"), fill_value=-1, zlib=True)
            packed.setncatts({"scale_factor": 0.5, "add_offset": 200.0,
                              "coordinates": "height name gone"})
            packed[:2] = np.ma.masked_less(rng.integers(190, 300, (2, 3, 2)), 220)


def write_anndata(rng, path):
    import anndata
    import scipy.sparse
    shape = rng.integers(1, 30, 2)
    axes = [frame(rng, ["float", "int", "bool", "category", "nullable"], count) for count in shape]
    for axis, prefix in zip(axes, "cg"):
        axis.index = pd.Index([f"{prefix}{n}" for n in range(len(axis))], dtype=object,
                              name=rng.choice([None, "key"]))
    forms = [scipy.sparse.csr_matrix, scipy.sparse.csc_matrix, np.asarray]
    matrices = [forms[n](rng.poisson(0.3, shape).astype("f4")) for n in rng.permutation(3)]
    if hasattr(anndata, "settings"):
        anndata.settings.allow_write_nullable_strings = True
    anndata.AnnData(matrices[0], *axes, layers={"a": matrices[1], "b": matrices[2] / 7},
                    obsm={"X_umap": rng.random((shape[0], 2)), "few": matrices[1]},
                    varm={"PCs": rng.random((shape[1], 3))}).write_h5ad(
        path, compression=rng.choice([None, "gzip"]))


def write_nwb(rng, path):
    import hdmf.common
    import pynwb
    file = pynwb.NWBFile("test", "id", datetime.datetime(2020, 1, 1, tzinfo=datetime.timezone.utc))
    file.add_unit_column("bursts", "lists of lists", index=2)
    file.add_unit_column("w", "two numbers")
    for row in range(rng.integers(1, 9)):
        file.add_unit(spike_times=rng.random(rng.integers(row == 0, 99)), w=rng.random(2),
                      bursts=[rng.random(n).tolist() for n in rng.integers(1, 4, 2)])
        file.add_trial(start_time=float(row), stop_time=row + 0.5,
                       tags=words(rng, rng.integers(row == 0, 3)).tolist())
    for number, shape in enumerate([(5,), (4, 3), (3, 2, 2)]):
        timing = rng.choice([{"rate": 30000.0, "starting_time": 1.5},
                             {"timestamps": np.sort(rng.random(shape[0]))}])
        file.add_acquisition(pynwb.TimeSeries(
            name=f"s{number}", data=rng.integers(-99, 99, shape).astype("i2"), unit="V",
            conversion=rng.random(), offset=rng.random(), **timing))
    group = file.create_electrode_group("shank", "", "CA1", file.create_device("probe"))
    for number in rng.permutation(50)[:5]:
        file.add_electrode(id=int(number), group=group, location="CA1")
    region = file.create_electrode_table_region(rng.permutation(5)[:3].tolist(), "some")
    file.add_acquisition(pynwb.ecephys.ElectricalSeries(
        name="lfp", data=rng.random((4, 3)), electrodes=region, rate=10.0))
    own, beside = ([hdmf.common.VectorData(name="x", description="", data=rng.random(2))]
                   for _ in range(2))
    file.add_acquisition(hdmf.common.AlignedDynamicTable(
        name="aligned", description="", columns=own,
        category_tables=[hdmf.common.DynamicTable(name="more", description="", columns=beside)]))
    with pynwb.NWBHDF5IO(path, "w") as writer:
        writer.write(file)


action, producer, directory, *mount = sys.argv[1:]
for seed in range(FILES):
    source = str(Path(directory, f"{seed}.h5"))
    if action == "write":
        globals()[f"write_{producer.lower()}"](np.random.default_rng(seed), source)
    else:
        assert [check() for _, check in meant.CHECKS[producer](source, f"{mount[0]}/{seed}.h5")]
