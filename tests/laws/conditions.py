"""What a typed condition says of one cell, in that cell's own precision, order and zone."""

import operator
import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone

from model import Category, Refused, Single, TimeCell, Unsettled, is_missing

SEASONS = ("DJF", "MAM", "JJA", "SON")
TIME_KEYS = ("year", "month", "day", "hour", "season")
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
CONDITION = re.compile(r"([^<>=!]+)(<=|>=|!=|==|=|<|>)(.*)")
DATE = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:T(\d\d)(?::(\d\d)(?::(\d\d))?)?)?)?)?(Z?)")
NUMBER = re.compile(r"-?\d+(\.\d*)?(e[-+]?\d+)?")


@dataclass
class Condition:
    name: str
    sign: str
    items: list


def parse(step):
    conditions = []
    for part in step.split(","):
        if match := CONDITION.fullmatch(part):
            name, sign, item = match.groups()
            conditions.append(Condition(name, "=" if sign == "==" else sign, [item]))
        else:
            conditions[-1].items.append(part)
    return conditions


def months_after(start, count):
    year, month = divmod(start.year * 12 + start.month - 1 + count, 12)
    return start.replace(year=year, month=month + 1)


def period(typed, zone=None):
    """The first instant of a typed date and the first after it, or None if it is no date."""
    match = DATE.fullmatch(re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", typed))
    if not match:
        return None
    parts = [int(part) for part in match.groups()[:6] if part]
    start = datetime(*parts, *[1] * (3 - len(parts)),
                     tzinfo=timezone.utc if match[7] and zone else zone)
    if len(parts) < 3:
        return start, months_after(start, 12 if len(parts) == 1 else 1)
    return start, start + timedelta(seconds=(86400, 3600, 60, 1)[len(parts) - 3])


def moment(cell):
    return cell.low + (cell.high - cell.low) / 2 if isinstance(cell, TimeCell) else cell


def time_key(cell, key):
    if key == "season":
        return Category(SEASONS[moment(cell).month % 12 // 3], SEASONS)
    return getattr(moment(cell), key)


def period_start(cell, length):
    at = moment(cell)
    kept = {"year": 1, "season": 2, "month": 2, "day": 3, "hour": 4}[length]
    start = datetime(*at.timetuple()[:kept], *[1] * (3 - kept), tzinfo=at.tzinfo)
    return months_after(start, -(start.month % 3)) if length == "season" else start


def mapped(column, function, **changes):
    return replace(column, **changes, cells={
        index: None if cell is None else function(cell) for index, cell in column.cells.items()})


def column_named(value, name):
    """A column, or a key of an instant such as time.month."""
    base, _, key = name.rpartition(".")
    if key not in TIME_KEYS or any(column.name == name for column in value.columns):
        return value.find(name)
    column = value.find(base)
    if column.kind != "time":
        raise Refused("a key of what is no time")
    return mapped(column, lambda cell: time_key(cell, key), name=name, cf=None,
                  role="coordinate" if column.role == "axis" else column.role,
                  kind="category" if key == "season" else "int",
                  levels=SEASONS if key == "season" else None)


def sign_of(left, right):
    return (left > right) - (left < right)


def side(cell, typed, ordering):
    """Whether a cell is below (-1), at (0) or above (1) what is typed. None is none of them."""
    if isinstance(cell, datetime):
        start, end = period(typed, cell.tzinfo)
        return (moment(cell) >= end) - (moment(cell) < start)
    if not isinstance(cell, str):
        return sign_of(cell, Single(float(typed)) if isinstance(cell, Single) else float(typed))
    if ordering and isinstance(cell, Category):
        known = typed in cell.levels
        return sign_of(cell.levels.index(cell), cell.levels.index(typed)) if known else None
    if ordering and NUMBER.fullmatch(typed):
        return sign_of(float(cell), float(typed)) if NUMBER.fullmatch(cell) else None
    if ordering and period(typed):
        return side(period(cell)[0], typed, True) if period(cell) else None
    return sign_of(cell.encode(), typed.encode())


def fits(cell, item):
    """Whether a cell is a value or lies in a range. None if the two cannot be compared."""
    low, dots, high = item.partition("..")
    high = high if dots else low
    if isinstance(cell, TimeCell) and low and high:
        if cell.low <= period(low)[0] and period(high)[1] <= cell.high:
            return True
    sides = (side(cell, low, dots) if low else 0, side(cell, high, dots) if high else 0)
    return None if None in sides else sides[0] >= 0 >= sides[1]


def is_eastward(item):
    return all(item.partition(".."))


def east_of(cell, start):
    return (cell - float(start)) % 360


def fits_longitude(cell, item):
    if ".." not in item:
        return east_of(cell, item) == 0
    if not is_eastward(item):
        return fits(cell, item)
    low, high = map(float, item.split(".."))
    return high - low >= 360 or east_of(cell, low) <= east_of(high, low)


def meets(column, cell, condition):
    if is_missing(cell):
        return False
    if condition.sign in ORDERS:
        found = side(cell, condition.items[0], True)
        return found is not None and ORDERS[condition.sign](found, 0)
    found = [(fits_longitude if column.cf == "lon" else fits)(cell, i) for i in condition.items]
    return any(found) if condition.sign == "=" else all(each is False for each in found)


def runs_backwards(column, low, high):
    if column.cf == "lon":
        return float(low) > float(high) and east_of(float(high), low) > 180
    if column.kind == "time":
        return period(low)[0] >= period(high)[1]
    if column.levels:
        return column.levels.index(low) > column.levels.index(high)
    if any(isinstance(cell, Category) for cell in column.cells.values()):
        raise Unsettled("a range of categories that members order differently")
    return side(low if column.kind == "text" else float(low), high, True) == 1


def check(column, condition):
    """Refuses what is wrong with a condition whatever the cells hold."""
    for item in condition.items:
        ends = [end for end in item.split("..") if end]
        if column.levels and not set(ends) <= set(column.levels):
            raise Refused("no such label")
        if len(ends) == 2 and runs_backwards(column, *ends):
            raise Refused("a range runs backwards")
    if column.span and condition.sign in ORDERS:
        if not column.span[0] < float(condition.items[0]) < column.span[1]:
            raise Refused("a lone comparison outside the longitudes' convention")
