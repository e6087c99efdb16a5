"""Usage: clocks.py CHECK SOURCE MOUNT. Compares the times of fixtures/clocks.py with Python's."""
import datetime
import errno
import os
import sys
import zoneinfo
from pathlib import Path

import h5py

from instants import time_of_number
from meant import instant_text, rows_of

SOURCE, MOUNT = map(Path, sys.argv[2:4])
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
SECOND = datetime.timedelta(seconds=1)


def column(path, place=-1):
    return [row[place] for row in rows_of(path)[1:]]


def assert_same(path, ours, wanted):
    wrong = [pair for pair in zip(ours, wanted, strict=True) if pair[0] != pair[1]]
    assert wanted and not wrong, (path, wrong[:5])


def floats():
    with h5py.File(SOURCE / "floats.nc") as file:
        for name in (name for name in file if "units" in file[name].attrs):
            units, path = file[name].attrs["units"].decode(), MOUNT / f"floats.nc/{name}.csv"
            assert_same((path, units), column(path),
                        [instant_text(time_of_number(value, units, "standard"))
                         for value in file[name][:]])


def check_typed_time(stem, zone, times, prefix):
    """A typed time takes the rows at which the clock starts so, unless it does so twice."""
    path = f"{stem}@t={prefix}@count.csv"
    if "T" in prefix:
        first = datetime.datetime.fromisoformat(prefix).replace(tzinfo=zone)
        if first.utcoffset() > first.replace(fold=1).utcoffset():
            try:
                os.stat(path)
            except OSError as error:
                assert error.errno == errno.ENOENT, path
                return
            raise AssertionError(f"{path} comes twice")
    wanted = sum(time.isoformat().startswith(prefix) for time in times)
    assert_same(path, column(path), [str(wanted)])


def check_zone(stem, zone, seconds, typed):
    times = [(EPOCH + second * SECOND).astimezone(zone) for second in seconds]
    # A row holds the square of its number, so a row in the wrong group changes a sum.
    sums = {}
    for row, time in enumerate(times):
        for key in time.hour, time.date():
            sums[key] = sums.get(key, 0) + row**2
    hours = sorted({time.hour for time in times})
    path = f"{stem}@by=t.hour@sum.csv"
    assert_same(path, rows_of(path)[1:], [[str(hour), str(sums[hour])] for hour in hours])
    path = f"{stem}@per=day@sum.csv"
    days = sorted({time.date() for time in times})
    assert_same(path, column(path), [str(sums[day]) for day in days])
    for day, text in zip(days, column(path, 0)):
        start = datetime.datetime.fromisoformat(text)
        assert (start - SECOND).astimezone(zone).date() < day, (path, text)
        assert start.astimezone(zone).date() == day, (path, text)
    for second in typed:
        # On the old clock, a change is at the first time that it skips or after the last that it
        # repeats. On the new one, it is at the first time that it repeats.
        old = (EPOCH + (second - 1) * SECOND).astimezone(zone).replace(tzinfo=None) + SECOND
        new = (EPOCH + second * SECOND).astimezone(zone)
        for prefix in {time.isoformat()[:end] for time in (old, new) for end in (10, 16)}:
            check_typed_time(stem, zone, times, prefix)


def zones():
    with h5py.File(SOURCE / "zones.h5") as file:
        assert len(file) > 300
        for name, group in file.items():
            path = Path(os.environ["TZDIR"], group["index"].attrs["tz"].decode())
            with open(path, "rb") as rules:
                zone = zoneinfo.ZoneInfo.from_file(rules)
            check_zone(MOUNT / f"zones.h5/{name}", zone, group["index"][:].tolist(),
                       group.attrs["typed"].tolist())


{"floats": floats, "zones": zones}[sys.argv[1]]()
