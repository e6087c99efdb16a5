"""Choosing by label, by value and by place."""

import math
from dataclasses import replace

from conditions import (Condition, check, column_named, east_of, is_eastward, meets, parse)
from model import LIST, NUMBERS, Column, Refused, Unsettled, as_labelled, is_missing, take


def labels_of(column):
    return [column.cells[i,] for i in range(len(column.cells))]


def nearest(column, typed):
    cells, wanted = labels_of(column), float(typed)
    away = [abs(cell - wanted) for cell in cells if not is_missing(cell)]
    if column.cf == "lon":
        away = [min(distance % 360, -distance % 360) for distance in away]
    if len(away) < len(cells) or not cells or len(cells) == 1 and away[0] > 1e-6:
        raise Unsettled("the nearest on an axis that has no spacing")
    ordered = sorted(cells)
    gaps = [b - a for a, b in zip(ordered, ordered[1:])] or [1]
    inside = ordered[0] <= wanted <= ordered[-1]
    if not inside and min(away) > min(gaps):
        if min(away) <= max(gaps) or column.cf == "lon":
            raise Unsettled("the spacing of an uneven axis")
        raise Refused("outside the axis")
    return away.index(min(away))


def positions_of(column, item, elsewhere):
    """Where one item of a list lies on an axis. Other members have the labels `elsewhere`."""
    cells, alone = labels_of(column), Condition(column.name, "=", [item])
    is_label = ".." not in item and column.kind != "time"
    if is_label and column.kind == "float":
        return [nearest(column, item)]
    found = [i for i, cell in enumerate(cells) if meets(column, cell, alone)]
    if is_label and not found and not any(meets(column, cell, alone) for cell in elsewhere):
        raise Refused("no such label")
    if column.cf == "lon" and is_eastward(item):
        found.sort(key=lambda i: east_of(cells[i], item.split("..")[0]))
    return found


def choose_on_axis(value, column, condition, elsewhere):
    found = [i for item in condition.items for i in positions_of(column, item, elsewhere)]
    single = all(".." not in item for item in condition.items) and column.kind != "time"
    if len(set(found)) < len(found):
        if single and column.kind == "float":
            raise Refused("two items on one coordinate")
        raise Unsettled("ranges overlap, or a label is repeated")
    drop = single and column.kind in NUMBERS and len(condition.items) == len(found) == 1
    return take(value, column.axes[0], found, drop)


def keep(value, column, holds):
    """Keeps where a column's cell passes: as a subset of its one axis, or else by a mark."""
    is_variable = column.role in ("data", "sibling") and value.layout != "table"
    if len(column.axes) == 1 and not is_variable:
        return take(value, column.axes[0],
                    [i for i, cell in enumerate(labels_of(column)) if holds(cell)])
    if not column.axes:
        raise Unsettled("a choice on what has no axis")
    if value.stored_order and is_variable:
        free = value.order_is_free or bool(value.marks)
        value = (replace(value, stored_order=None, order_is_free=bool(value.marks)) if holds(0)
                 else replace(value, order_is_free=free))
    mark = Column("" if is_variable else column.name, "mark", "bool", column.axes,
                  {index: holds(cell) for index, cell in column.cells.items()})
    return replace(value, marks=(*value.marks, mark))


def arc(lat1, lon1, lat2, lon2):
    a, b, turn = map(math.radians, (lat1, lat2, lon2 - lon1))
    return math.sin((b - a) / 2) ** 2 + math.cos(a) * math.cos(b) * math.sin(turn / 2) ** 2


def choose_place(value, lat, lon, wanted):
    away = sorted((arc(lat.at(p), lon.at(p), *wanted), tuple(p.items()))
                  for p in value.places(lat.axes))
    if value.marks or value.merged or not away or away[0][0] > arc(0, 0, 0.08, 0):
        raise Unsettled("a place that is not close to a point")
    for axis, position in away[0][1]:
        value = take(value, axis, [position], drop=True)
    return value


def choose_between(value, column, above, below):
    """Two comparisons on a longitude are a range, less the ends that they leave out."""
    whole = Condition(column.name, "=", [f"{above.items[0]}..{below.items[0]}"])
    value = choose_one(value, whole, {})
    ends = [c.items[0] for c in (above, below) if "=" not in c.sign]
    return choose_one(value, Condition(column.name, "!=", ends), {}) if ends else value


def choose_one(value, condition, elsewhere):
    column = column_named(value, condition.name)
    check(column, condition)
    if column.cf in ("lat", "lon") and column.axes[1:] and condition.sign == "=":
        if any(".." not in item for item in condition.items):
            raise Unsettled("half of a place")
    if (column.role == "axis" and column.axes == (LIST,) and column.kind == "float"
            and condition.sign == "=" and ".." not in condition.items[0]
            and not condition.items[1:]):
        raise Refused("the nearest coordinate in a list")
    if column.role == "axis" and not column.labels_axis and condition.sign == "=" and not all(
            ".." in item or any(meets(column, cell, Condition(column.name, "=", [item]))
                                for cell in column.cells.values()) for item in condition.items):
        raise Unsettled("a label that a list no longer has")
    if column.kind == "category" and not column.cells:
        raise Unsettled("the order of categories of which no row is left")
    if column.labels_axis and condition.sign == "=":
        return choose_on_axis(value, column, condition, elsewhere.get(column.name, ()))
    return keep(value, column, lambda cell: meets(column, cell, condition))


def choose(value, step, elsewhere=None):
    if value.layout == "grid" and any(value.find(c.name).role != "data" for c in parse(step)):
        raise Refused("no such column")
    value = as_labelled(value)
    value = replace(value, columns=tuple(c for c in value.columns if c.role != "position"))
    conditions = parse(step)
    lats, lons = ([c for c in conditions if column_named(value, c.name).cf == cf]
                  for cf in ("lat", "lon"))
    pair = lats + lons
    if len(lats) == len(lons) == 1:
        lat, lon = (value.find(c.name) for c in pair)
        if lat.axes == lon.axes and all(
                c.sign == "=" and len(c.items) == 1 and ".." not in c.items[0] for c in pair):
            value = choose_place(value, lat, lon, [float(c.items[0]) for c in pair])
            conditions = [c for c in conditions if c not in pair]
    if sorted(c.sign[0] for c in lons) == ["<", ">"]:
        below, above = sorted(lons, key=lambda c: c.sign)
        value = choose_between(value, value.find(above.name), above, below)
        conditions = [c for c in conditions if c not in lons]
    for condition in conditions:
        value = choose_one(value, condition, elsewhere or {})
    return value
