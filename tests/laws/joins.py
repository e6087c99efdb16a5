"""@all, which is one value, and @each, which is a list of values under the axis `file`."""

import fnmatch
import re
from dataclasses import dataclass, replace

from choices import labels_of
from model import (LIST, NUMBERS, Category, Refused, Single, Text, Unsettled, Value, along,
                   as_labelled, take, text)
from reductions import group_at, group_order


@dataclass(frozen=True)
class Each:
    """Members, each as a pair of its labels under `keys` and its value."""

    keys: tuple
    members: tuple
    turned: bool = False
    # An integer in a slice has dropped the axis of members.
    dropped: bool = False
    shown: tuple = None

    @property
    def values(self):
        return [value for _, value in self.members]


def natural(name):
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def is_picked(path, item):
    low, dots, high = item.partition("..")
    if dots:
        return natural(low) <= natural(path) and (natural(path) <= natural(high)
                                                  or is_picked(path, high))
    return any(fnmatch.fnmatchcase(path[:end], item) and not path[end - 1:end + 1].isdigit()
               for end in range(1, len(path))) or fnmatch.fnmatchcase(path, item)


def pick_files(paths, items):
    if not all(any(is_picked(path, item) for path in paths) for item in items):
        raise Refused("no such member")
    return [path for path in paths if any(is_picked(path, item) for item in items)]


def common(columns):
    """The column that can hold the cells of all of these."""
    if len({c.units for c in columns}) > 1:
        raise Refused("members differ in units")
    first, kinds = columns[0], {c.kind for c in columns}
    if len(kinds) > 1 and kinds <= set(NUMBERS):
        first = replace(first, kind="float")
    if len({c.levels for c in columns}) > 1:
        first = replace(first, kind="text", levels=None)
    return replace(first, rounded=any(c.rounded for c in columns), has_singles=any(
        c.has_singles or Single in map(type, c.cells.values()) for c in columns))


def aligned(first, member, but):
    """A member with the labels of every axis but one in the order of the first member's."""
    if set(first.sizes) != set(member.sizes):
        raise Unsettled("members with different axes")
    for axis in first.sizes.keys() - {but}:
        if axis in first.merged:
            raise Unsettled("members matched along a list")
        ours, theirs = (labels_of(next(c for c in v.having("axis") if c.axes == (axis,)))
                        for v in (first, member))
        if len(ours) != len(theirs) or set(ours) != set(theirs):
            raise Refused("members differ in labels")
        if ours != theirs:
            member = take(member, axis, map(theirs.index, ours))
    return member


def end_to_end(values, axis):
    first = values[0]
    values = [aligned(first, value, axis) for value in values]
    sources = [(k, i) for k, value in enumerate(values) for i in range(value.sizes[axis])]
    result = replace(first, sizes={**first.sizes, axis: len(sources)},
                     order_is_free=bool(first.stored_order))

    def join(columns):
        def cell_at(place):
            k, i = sources[place[axis]]
            return columns[k].at({**place, axis: i})

        if axis not in columns[0].axes:
            return columns[0]
        return replace(common(columns), cells=result.tabulate(columns[0].axes, cell_at))

    return replace(result, columns=tuple(
        join(columns) for columns in zip(*(value.columns for value in values))
        if columns[0].role != "position"))


def stack_tables(keys, members):
    """Stored tables as one. A column that a member lacks is empty there."""
    places = [(labels, value, place) for labels, value in members for place in value.listed()]
    columns = []
    for k, key in enumerate(keys):
        order = tuple(dict.fromkeys(labels[k] for labels, _ in members))
        columns.append(along(LIST, key, "data", "category",
                             [Category(labels[k], order) for labels, _, _ in places], levels=order))
    for name in dict.fromkeys(c.name for _, value in members for c in value.visible()):
        own = {id(v): c for _, v in members for c in v.visible() if c.name == name}
        cells = {(i,): own[id(value)].at(place) if id(value) in own else None
                 for i, (_, value, place) in enumerate(places)}
        columns.append(replace(common(list(own.values())), role="data", axes=(LIST,), cells=cells,
                               partial=len(own) < len(members)))
    return Value("", {LIST: len(places)}, tuple(columns), "table")


def join_all(values):
    first = values[0]
    if first.layout == "table":
        return stack_tables((), [((), value) for value in values])
    if "time" in first.sizes:
        values = [aligned(first, value, "time") for value in values]
        return end_to_end(sorted(values, key=lambda v: labels_of(v.find("time"))[0]), "time")
    axis = next(iter(first.sizes))
    result = end_to_end(values, axis)
    if first.layout != "grid":
        return result
    index, *rest = result.columns
    return replace(result, columns=(along(axis, index.name, "axis", "int",
                                          range(result.sizes[axis])), *rest))


def join_each(key, members):
    if isinstance(members[0][1], Each):
        return Each((key, *members[0][1].keys), tuple(
            ((label, *labels), value)
            for label, inner in members for labels, value in inner.members))
    members = tuple(((label,), as_labelled(value)) for label, value in members)
    return stack_tables((key,), members) if members[0][1].layout == "table" else Each((key,),
                                                                                      members)


def pool(gathered, keys):
    """Unites the samples of several members by label. `keys` are the names of the groups' keys."""
    first, axis = gathered[0], ",".join(keys)
    gathered = [aligned(first, member, axis) for member in gathered]
    if len({tuple(c.name for c in member.visible()) for member in gathered}) > 1:
        raise Unsettled("members with different columns")
    key_columns = [common([member.find(key) for member in gathered]) for key in keys]
    own_groups = [[group_at([m.find(key) for key in keys], p) for p in m.places([axis])]
                  if keys else [()] for m in gathered]
    groups = sorted({group for own in own_groups for group in own},
                    key=lambda group: group_order(key_columns, group))
    result = replace(first, sizes={**first.sizes, axis: len(groups)}) if keys else first

    def unite(column):
        if column.name in keys:
            k = keys.index(column.name)
            return replace(key_columns[k], cells={(i,): g[k] for i, g in enumerate(groups)})
        if column.role not in ("axis", "coordinate", "data"):
            return column
        columns = [member.find(column.name) for member in gathered]
        if column.role != "data":
            if any(other.cells != column.cells for other in columns):
                raise Unsettled("members differ in a coordinate that is no axis")
            return column

        def samples(place):
            group = groups[place.get(axis, 0)]
            return [sample for c, own in zip(columns, own_groups) if group in own
                    for sample in c.at({**place, axis: own.index(group)})]

        return replace(common(columns), cells=result.tabulate(column.axes, samples))

    return replace(result, columns=tuple(map(unite, first.columns)))


def each_text(each):
    """The rows of every member after its labels. Columns of @wide are matched by label."""
    texts = [(labels, text(value)) for labels, value in each.members]
    is_wide = "wide" in each.values[0].view
    if is_wide and (each.turned or len({tuple(v.sizes) for v in each.values}) > 1):
        raise Unsettled("@wide of members that are turned, or have different axes")
    if not is_wide and len({tuple(own.header) for _, own in texts}) > 1:
        raise Unsettled("members with different columns")
    names = [*each.keys, *(n for _, t in texts for n in t.header)]
    header = list(each.shown or dict.fromkeys(names))
    rows = [dict(zip([*each.keys, *own.header], [*labels, *row]))
            for labels, own in texts for row in own.rows]
    return Text(header, [[row.get(name) for name in header] for row in rows],
                each.turned or any(own.order_is_free for _, own in texts))
