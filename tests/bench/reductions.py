"""The sum of a detector's frames, and means by group, against what a script would do."""
import functools
import io
import tempfile

import duckdb
import h5py
import hdf5plugin
import numpy as np
import polars

from harness import (medians, mounted, on_fresh_mount, output_of, peak_memory_while, report,
                     report_faster, report_slower, seconds_of, shell, timed, written)

FRAMES, SIDE, DISTINCT_FRAMES = 400, 2048, 4
EVENTS, CHANNELS, EVENTS_AT_ONCE = 20_000_000, 64, 1_000_000
EVENT = np.dtype([("time", "f8"), ("energy", "f4"), ("channel", "i4")])
CHUNK = EVENTS_AT_ONCE // 16
LAYOUTS = {"compressed": {"chunks": (CHUNK,), "compression": "gzip", "shuffle": True},
           "contiguous": {}, "chunked": {"chunks": (CHUNK,)}}
SUM, MEANS = "cat frames@sum=0.npy", "cat events@by=channel@mean.csv"


def write_frames(path, count):
    generator = np.random.default_rng(5)
    with h5py.File(path, "w") as file:
        frames = file.create_dataset("frames", (count, SIDE, SIDE), "u2", chunks=(1, SIDE, SIDE),
                                     **hdf5plugin.Bitshuffle())
        frames[:DISTINCT_FRAMES] = generator.poisson(0.05, (DISTINCT_FRAMES, SIDE, SIDE))
        chunks = [frames.id.read_direct_chunk((n, 0, 0))[1] for n in range(DISTINCT_FRAMES)]
        for number in range(DISTINCT_FRAMES, count):
            frames.id.write_direct_chunk((number, 0, 0), chunks[number % DISTINCT_FRAMES])


def write_events(path, count, channels, layout):
    generator = np.random.default_rng(6)
    rows = np.empty(EVENTS_AT_ONCE, EVENT)
    rows["time"] = np.cumsum(generator.exponential(1, len(rows)))
    rows["energy"] = generator.exponential(10, len(rows))
    rows["channel"] = generator.permutation(len(rows)) % channels
    with h5py.File(path, "w") as file:
        events = file.create_dataset("events", (count,), EVENT, **LAYOUTS[layout])
        for first in range(0, count if not events.chunks else 1, len(rows)):
            events[first:first + len(rows)] = rows
        for first in range(len(rows), count if events.chunks else 0, CHUNK):
            chunk = events.id.read_direct_chunk((first % len(rows),))[1]
            events.id.write_direct_chunk((first,), chunk)


def write_pairs(path):
    with h5py.File(path, "w") as file:
        pairs = file.create_dataset("pairs", (8, 2, SIDE, SIDE), "u2", chunks=(1, 1, SIDE, SIDE),
                                    **hdf5plugin.Bitshuffle())
        pairs[:] = np.ones(pairs.shape, "u2")


def frames_path(count=FRAMES):
    return written(f"frames_to_sum{count}.h5", functools.partial(write_frames, count=count))


def events_path(count=EVENTS, channels=CHANNELS, layout="compressed"):
    return written(f"events{count}by{channels}{layout}.h5",
                   functools.partial(write_events, count=count, channels=channels, layout=layout))


def sum_with_numpy(path):
    with h5py.File(path) as file:
        frames = file["frames"]
        total, frame = np.zeros(frames.shape[1:], "u8"), np.empty(frames.shape[1:], frames.dtype)
        for number in range(len(frames)):
            frames.read_direct(frame, number)
            total += frame
    return total


def means_with_polars(path):
    with h5py.File(path) as file:
        return polars.DataFrame(file["events"][:]).group_by("channel").mean().sort("channel")


def frames():
    path = frames_path()
    assert np.array_equal(np.load(io.BytesIO(output_of(path, SUM))), sum_with_numpy(path))
    ours, theirs = medians(on_fresh_mount(path, f"{SUM} >/dev/null"), timed(sum_with_numpy, path))
    report_faster(f"`{SUM}`, {FRAMES} bitshuffled frames of 4 M pixels", ours, "h5py with NumPy",
                  theirs, 2)


def groups():
    for layout in LAYOUTS:
        path = events_path(layout=layout)
        assert np.allclose(polars.read_csv(output_of(path, MEANS)).to_numpy(),
                           means_with_polars(path).to_numpy(), 1e-4)
        ours, theirs = medians(on_fresh_mount(path, MEANS), timed(means_with_polars, path))
        report_faster(f"`{MEANS}`, 20 million rows, {layout}", ours, "h5py with polars", theirs, 2)


def means_with_duckdb(file):
    return duckdb.connect().sql(f"select channel, avg(time), avg(energy) from '{file}' "
                                "group by channel order by channel").fetchall()


def groups_in_parquet():
    for layout in "contiguous", "chunked":
        path = events_path(layout=layout)

        def on_mount(path=path):
            with mounted(path) as (mount_point, _):
                return seconds_of(means_with_duckdb, mount_point / "events.parquet")

        with tempfile.NamedTemporaryFile(suffix=".parquet") as copy:
            with mounted(path) as (mount_point, _):
                view = mount_point / "events.parquet"
                duckdb.sql(f"copy (from '{view}') to '{copy.name}'")
                assert np.allclose(means_with_duckdb(view), means_with_polars(path), 1e-4)
            ours, theirs = medians(on_mount, timed(means_with_duckdb, copy.name))
        report_slower(f"a DuckDB group-by on `events.parquet`, 20 million rows, {layout}", ours,
                      "a Parquet file made beforehand", theirs, 4)


def report_memory(work, path, command, cache_mebibytes):
    with mounted(path, f"cache_size={cache_mebibytes}M") as (mount_point, front):
        peak = peak_memory_while(front, shell, f"{command} >/dev/null", mount_point)
    report(f"peak memory, `{command}`, {work}", f"{peak:.0f} MiB",
           f"`cache_size`: {cache_mebibytes} MiB", f"{peak - cache_mebibytes:.0f} MiB more",
           "128 MiB more", peak <= cache_mebibytes + 128)


def past_the_cache():
    report_memory("a result of 256 MiB", written("pairs.h5", write_pairs), "cat pairs@sum=1.npy",
                  64)
    report_memory("600,000 groups", events_path(EVENTS // 10, 600_000), MEANS, 64)


def tenfold():
    for command, path_of, count in ((SUM, frames_path, FRAMES), (MEANS, events_path, EVENTS)):
        large, small = medians(*(on_fresh_mount(path_of(size), f"{command} >/dev/null")
                                 for size in (10 * count, count)))
        report_slower(f"`{command}` of ten times as much", large, "a tenth", small, 12)
        report_memory("of ten times as much", path_of(10 * count), command, 512)


CASES = {"reduce frames": frames, "reduce groups": groups, "reduce memory": past_the_cache,
         "reduce parquet": groups_in_parquet}
