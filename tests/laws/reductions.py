"""Reductions, in two halves: samples are gathered for each result, and then summed up.

Between the two, a join can pool the samples of its members.
"""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timezone

from conditions import column_named, mapped, period_start
from model import (LIST, NUMBERS, Column, Refused, Single, TimeCell, Unsettled, Value, Widened,
                   along, indices, is_missing, table)

OPERATIONS = ("sum", "mean", "min", "max", "std", "count")


@dataclass(frozen=True)
class Request:
    """A reduction with the steps that qualify it.

    A key is ("by", name) or ("per", period). With `axes` of None, no axis is reduced.
    """

    operation: str = None
    axes: tuple = ()
    keys: tuple = ()
    weighted: bool = True
    limits: tuple = None


def summarise(operation, samples):
    """One result from pairs of a cell and its weight."""
    samples = [(cell, weight) for cell, weight in samples
               if not is_missing(cell) and weight is not None]
    cells = [cell for cell, _ in samples]
    if operation == "count":
        return len(cells)
    if not cells:
        return None
    if operation in ("min", "max"):
        found = min(cells) if operation == "min" else max(cells)
        # The least of some stamps is an instant, which has no bounds.
        return datetime(*found.timetuple()[:6]) if isinstance(found, TimeCell) else found
    if operation == "sum":
        return sum(cells) if all(isinstance(c, int) for c in cells) else math.fsum(cells)
    mean = math.fsum(c * w for c, w in samples) / math.fsum(w for _, w in samples)
    if operation == "mean":
        return mean
    return math.sqrt(math.fsum((cell - mean) ** 2 for cell in cells) / len(cells))


def has_several_zones(column):
    return len({str(cell.tzinfo) for cell in column.cells.values() if cell}) > 1


def in_utc(column):
    return mapped(column, lambda cell: cell and cell.astimezone(timezone.utc))


def widened(column, rounded=True):
    return mapped(column, lambda cell: cell if is_missing(cell) else Widened(cell),
                  rounded=column.rounded or rounded)


def in_one_type(column):
    """Groups belong to no member, so a key has the precision, order and zone they share."""
    if column.kind == "text":
        return mapped(column, str)
    if column.kind == "time" and has_several_zones(column):
        return in_utc(column)
    types = {type(cell) for cell in column.cells.values() if not is_missing(cell)}
    if Single in types and types & {int, float}:
        # Small integers fit a float32, so its width, and with it the digits shown, may stay.
        return widened(column, column.role == "data" and float not in types)
    return column


def key_column(value, kind, name):
    if kind == "by":
        return in_one_type(column_named(value, name))
    times = [c for c in value.having("axis", "coordinate") if c.kind == "time"]
    times = times or [c for c in value.visible() if c.kind == "time"]
    if len(times) != 1:
        raise Unsettled("@per with two times") if times else Refused("@per needs a time")
    starts = mapped(times[0], lambda cell: period_start(cell, name))
    return in_utc(starts) if has_several_zones(times[0]) else starts


def axes_named(value, names, kept):
    axes = set()
    for name in names:
        if name.isdigit():
            if int(name) >= len(value.sizes):
                raise Refused("no such axis")
            axes.add(list(value.sizes)[int(name)])
            continue
        if value.layout != "labelled":
            raise Refused("no such axis")
        column = value.find(name)
        if column.role != "axis" or not column.axes:
            raise Unsettled("a reduction names what is not an axis")
        if not set(value.merged.get(column.axes[0], ())) <= {*names, *kept}:
            if column.axes[0] != LIST:
                raise Unsettled("a reduction names one of several keys")
            raise Refused("only some of the axes of a list")
        axes.add(column.axes[0])
    return axes


def group_order(keys, group):
    return [(1, 0) if is_missing(cell) else (0, key.levels.index(cell) if key.levels else cell)
            for key, cell in zip(keys, group)]


def group_at(keys, place):
    # Every NaN is the one object, so that tuples that hold one are equal.
    return tuple(math.nan if cell != cell else cell for cell in (key.at(place) for key in keys))


def weights_of(value, column, reduced, request):
    if request.operation != "mean" or not request.weighted:
        return []
    over = {c.cf for c in value.columns if set(c.axes) & reduced}
    wanted = {role for role, cf in (("area", "lat"), ("length", "time")) if cf in over}
    is_coordinate = column.role != "data" or column.of is None
    weights = [c for c in value.having(*wanted) if c.of == column.of or is_coordinate]
    if any(c.cells is None or c.of != column.of or column.role != "data" for c in weights):
        raise Unsettled("weights of a coordinate, or of cells that were merged")
    return weights


def targets(value, operation, reduced, keys):
    """The columns that are reduced."""
    variables = [c for c in value.visible() if c.role == "data"]
    if operation == "count":
        if value.layout != "table" and len(value.shown or variables) == len(variables) == 1:
            return variables
        if not variables:
            raise Unsettled("@count of coordinates")
        return [Column("", "data", "int", (), {(): 1})]
    kinds = NUMBERS + ("time",) * (operation in ("min", "max"))
    found = [c for c in (value.visible() if value.shown else variables)
             if c.kind in kinds and c.name not in [key.name for key in keys]
             and (c.role == "data" or set(c.axes) & reduced)]
    if not found:
        raise Refused("nothing to reduce")
    return found


def gather(value, request):
    """The result of a reduction, but that each of its values is still a list of samples."""
    keys = [key_column(value, *key) for key in request.keys]
    if any(not key.axes or key.rounded for key in keys):
        raise Unsettled("a key that has no axis, or is rounded")
    if value.layout != "table" and any(key.role in ("data", "sibling") for key in keys):
        if len(value.having("data", "sibling")) == 1:
            raise Unsettled("an array grouped by itself")
    keyed = [axis for axis in value.sizes if any(axis in key.axes for key in keys)]
    reduced = axes_named(value, request.axes or (), [key.name for key in keys]) | set(keyed)
    if request.axes == () and not keys:
        reduced = set(value.sizes)
    groups = sorted({group_at(keys, place) for place in value.places(keyed)},
                    key=lambda group: group_order(keys, group))
    is_table = value.layout == "table"
    group_axis = LIST if is_table else ",".join(key.name for key in keys)
    sizes = {}
    for axis, size in value.sizes.items():
        if axis in keyed[:1]:
            sizes[group_axis] = len(groups)
        elif axis not in reduced:
            sizes[axis] = size
    # Places that a choice by coordinates left out stay so.
    marks = tuple(mark for mark in value.marks if mark.name and not set(mark.axes) & reduced)
    result = Value(value.name, sizes, (), value.layout, marks,
                   merged={**{a: names for a, names in value.merged.items() if a in sizes},
                           **({group_axis: tuple(k.name for k in keys)} if keys[1:] else {})})

    key_columns = [along(group_axis, key.name, "axis", key.kind, [g[k] for g in groups],
                         cf=key.cf, levels=key.levels, span=key.span)
                   for k, key in enumerate(keys)]
    columns = []
    for column in value.columns:
        if keyed and column.role == "axis" and keyed[0] in column.axes:
            columns += key_columns
            key_columns = []
        if column.role in ("area", "length") and set(column.axes) & reduced:
            columns.append(replace(column, axes=(), cells=None))
        elif column.role not in ("data", "sibling", "position", "stored"):
            if not set(column.axes) & reduced:
                columns.append(column)
    columns = key_columns + columns
    if value.layout == "grid":
        # The axes that stay keep their indices in the dataset, and are numbered anew.
        axes = [c for c in columns if c.role == "axis"]
        columns = [*(replace(c, name=new.name) for c, new in zip(axes, indices(
            dict.fromkeys(range(len(axes)), 0), "axis"))),
                   *(c for c in columns if c.role != "axis")]

    number = {group: i for i, group in enumerate(groups)}
    present = [(place, tuple(number[group_at(keys, place)] if axis == group_axis else place[axis]
                             for axis in sizes))
               for place in value.places() if value.is_present(place)]
    taken = targets(value, request.operation, reduced, keys)
    is_counted = request.operation == "count" and taken[0].name
    has_fields = len(taken) > 1 or value.has_fields and not (value.shown or is_counted)
    for column in taken:
        column = in_one_type(column) if request.operation in ("min", "max") else column
        weights = weights_of(value, column, reduced, request)
        samples = result.tabulate(sizes, lambda place: [])
        for place, index in present:
            factors = [weight.at(place) for weight in weights]
            samples[index].append((column.at(place),
                                   None if None in factors else math.prod(factors)))
        area = "area" * any(weight.role == "area" for weight in weights)
        name = "_".join(filter(None, (column.name, area, request.operation)))
        columns.append(replace(column, name=name, role="data", axes=tuple(sizes), cells=samples,
                               cf=None, span=None))
    return replace(result, columns=tuple(columns), has_fields=has_fields)


def finish(gathered, operation):
    def total(column):
        kind = {"count": "int", "mean": "float", "std": "float"}.get(operation, column.kind)
        rounded = kind == "float" and (column.rounded or operation not in ("min", "max"))
        return mapped(column, lambda samples: summarise(operation, samples), kind=kind,
                      rounded=rounded, units=None if operation == "count" else column.units,
                      has_singles=column.has_singles and operation in ("min", "max"))

    columns = [total(c) if c.role == "data" else c for c in gathered.columns]
    if gathered.layout == "table":
        columns = [replace(column, role="data") for column in columns]
    return replace(gathered, columns=tuple(columns))


def pooled(members, kinds):
    """For each shown variable of those kinds, its present cells in all of the members."""
    if any(m.shown and c.role != "data" for m in members for c in m.visible()):
        raise Unsettled("statistics of coordinates")
    found = []
    for column in members[0].visible():
        if column.role == "data" and column.kind in kinds:
            own = [m.find(column.name) for m in members]
            if len({c.units for c in own}) > 1:
                raise Refused("members differ in units")
            found.append((column, [c.at(p) for m, c in zip(members, own)
                                   for p in m.places() if m.is_present(p)]))
    if not found:
        raise Refused("nothing to reduce")
    return found


def statistics(members):
    rows = []
    found = pooled(members, NUMBERS + ("time",))
    for column, cells in found:
        count, *rest = (None if column.kind == "time" and operation in ("mean", "std")
                        else summarise(operation, [(cell, 1) for cell in cells])
                        for operation in ("count", "min", "max", "mean", "std"))
        rows.append([len(found) == 1 and not members[0].has_fields and members[0].name
                     or column.name,
                     count, len(cells) - count, *rest])
    return table(dict.fromkeys(("name", "count", "missing", "min", "max", "mean", "std"), "any"),
                 rows)


def histogram(members, bins, limits):
    (column, cells), *others = pooled(members, NUMBERS)
    if others:
        raise Refused("@hist of several columns")
    cells = [cell for cell in cells if not is_missing(cell)]
    low, high = limits or (min(cells, default=0), max(cells, default=1))
    if column.rounded and not limits and high - low < 1e-6:
        raise Unsettled("a rounded value on the edge of a bin")
    if low == high:
        low, high = low - 0.5, high + 0.5
    edges = [low + (high - low) / bins * i for i in range(bins)] + [high]
    if any(abs(cell - edge) < 1e-6 and (column.rounded or cell != edge)
           for cell in cells for edge in (edges if limits else edges[1:-1])):
        raise Unsettled("a rounded value on the edge of a bin")
    stored = [cell for member in members for cell in member.find(column.name).cells.values()]
    is_single = not cells or column.has_singles or any(
        isinstance(cell, (Single, Widened)) for cell in stored)
    precision = Single if is_single else float
    return table({"low": "any", "high": "any", "count": "int"},
                 [[precision(a), precision(b), sum(a <= c < b or c == b == high for c in cells)]
                  for a, b in zip(edges, edges[1:])], rounded=True)
