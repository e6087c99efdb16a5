"""The one kind of thing that a name denotes: axes, coordinates, values, and what is present."""

import itertools
import struct
from dataclasses import dataclass, field, replace
from datetime import datetime

NUMBERS = ("int", "float")
LIST = "#list"


class Refused(Exception):
    """The name must fail. The argument is the kind of reason."""


class Unsettled(Exception):
    """Neither the manual nor the laws say what the name gives."""


class Single(float):
    """A number that was stored as a float32, and so is chosen in that precision."""

    def __new__(cls, number):
        return super().__new__(cls, struct.unpack("f", struct.pack("f", number))[0])

    def as_printed(self):
        """The number with the fewest digits that is stored as this one."""
        printed = (float(f"{self:.{digits}g}") for digits in range(1, 10))
        return next((number for number in printed if Single(number) == self), self)


class Widened(float):
    """A float32 among other types, which has lost its precision for choices."""


class Category(str):
    """A label that knows the order of its own member's categories."""

    def __new__(cls, label, levels):
        self = super().__new__(cls, label)
        self.levels = levels
        return self


class TimeCell(datetime):
    """The stamp of a stretch of time from `low` to `high`."""

    @classmethod
    def of(cls, stamp, low, high):
        self = cls(*stamp.timetuple()[:6])
        self.low, self.high = low, high
        return self


def is_missing(cell):
    return cell is None or cell != cell


@dataclass(frozen=True)
class Column:
    """Cells by their position along `axes`.

    The roles axis, coordinate and data are shown. A sibling or an annotation can only be named in
    a step. The others are the position in the source, the weights of the variable `of` (area or
    length), and whether a sparse matrix stores the element.
    """

    name: str
    role: str
    kind: str
    axes: tuple
    cells: dict
    cf: str = None
    levels: tuple = None
    units: str = None
    of: str = None
    # A longitude's convention, as the least and greatest that it could hold.
    span: tuple = None
    # The last digit of a computed float is free, so nothing may hinge on it.
    rounded: bool = False
    # Some members of a join lack it.
    partial: bool = False
    # A member of its join stores it as float32, whether or not any of those cells is left.
    has_singles: bool = False

    def at(self, place):
        return self.cells[tuple(place[axis] for axis in self.axes)]

    @property
    def labels_axis(self):
        return self.role == "axis" and self.axes == (self.name,)


@dataclass(frozen=True)
class Value:
    name: str
    sizes: dict
    columns: tuple
    # A "grid" is a plain array, "labelled" has named axes, and a "table" only has rows.
    layout: str = "labelled"
    # Columns of booleans, which all hold where a value is present.
    marks: tuple = ()
    shown: tuple = None
    # The names of the axes that went into a list, or of the keys of an axis of groups.
    merged: dict = field(default_factory=dict)
    # The axes that a sparse matrix lists its entries by, the slowest first.
    stored_order: tuple = None
    order_is_free: bool = False
    # A reduction of several columns has made a table, whose fields have their own names.
    has_fields: bool = False
    # The steps @index, @header and @wide, which only shape the text.
    view: frozenset = frozenset()

    def having(self, *roles):
        return [column for column in self.columns if column.role in roles]

    def visible(self):
        if self.shown is None:
            return self.having("axis", "coordinate", "data")
        return [self.find(name) for name in self.shown]

    def find(self, name):
        named = self.having("axis", "coordinate", "data", "sibling", "annotation")
        found = [c for c in named if c.name == name] or [c for c in named if c.cf == name]
        if not found and self.layout != "table" and name in ("value", self.name):
            variables = [c for c in self.visible() if c.role == "data"] or self.having("data")
            found = variables if len(variables) == 1 else []
        if not found:
            raise Refused("no such column")
        return found[0]

    def places(self, axes=None):
        axes = list(self.sizes if axes is None else axes)
        for index in itertools.product(*(range(self.sizes[axis]) for axis in axes)):
            yield dict(zip(axes, index))

    def is_present(self, place):
        return all(mark.at(place) for mark in self.marks)

    def listed(self):
        """The places that a view shows, in its order."""
        if self.stored_order is None:
            return [place for place in self.places() if self.is_present(place)]
        stored, = self.having("stored")
        axes = [axis for axis in self.stored_order if axis in self.sizes]
        return [p for p in self.places(axes) if stored.at(p) and self.is_present(p)]

    def tabulate(self, axes, cell_at):
        return {tuple(place.values()): cell_at(place) for place in self.places(axes)}


def rearrange(value, old_axes, new_axis, picks):
    """Puts one axis, with the places `picks`, where some were. With no new axis they are gone."""
    def substitute(axes):
        renamed = [new_axis if axis in old_axes else axis for axis in axes]
        return tuple(axis for axis in dict.fromkeys(renamed) if axis)

    sizes = {a: len(picks) if a == new_axis else value.sizes[a] for a in substitute(value.sizes)}
    result = replace(value, sizes=sizes)

    def carry(column):
        if not set(column.axes) & set(old_axes):
            return column
        axes = substitute(column.axes)
        return replace(column, axes=axes, cells=result.tabulate(
            axes, lambda place: column.at({**place, **picks[place.get(new_axis, 0)]})))

    return replace(result, columns=tuple(map(carry, value.columns)),
                   marks=tuple(map(carry, value.marks)))


def take(value, axis, positions, drop=False):
    positions = list(positions)
    if value.stored_order and positions != sorted(positions):
        value = replace(value, order_is_free=True)
    return rearrange(value, [axis], None if drop else axis, [{axis: i} for i in positions])


def as_list(value):
    """The listed shape, in which the marked axes are one, and all of it is present."""
    marked = {axis for mark in value.marks for axis in mark.axes}
    axes = [axis for axis in value.sizes if axis in marked or value.stored_order]
    if not axes or value.order_is_free:
        raise Unsettled("a slice of a list whose order is free")
    picks = (value.listed() if value.stored_order
             else [place for place in value.places(axes) if value.is_present(place)])
    value = replace(value, columns=tuple(c for c in value.columns if c.role != "position"))
    names = tuple(name for axis in axes for name in value.merged.get(axis, (axis,)))
    return rearrange(replace(value, marks=(), stored_order=None,
                             merged={**value.merged, LIST: names}), axes, LIST, picks)


def as_labelled(value):
    if value.layout != "grid":
        return value
    # A reduction numbers the axes anew, and from here on they go by those names.
    names = {c.axes[0]: c.name for c in value.having("axis") if c.axes}
    return replace(value, layout="labelled",
                   sizes={names[axis]: size for axis, size in value.sizes.items()},
                   columns=tuple(replace(c, name="value" if c.role == "data" else c.name,
                                         axes=tuple(map(names.get, c.axes)))
                                 for c in value.columns))


def along(axis, name, role, kind, cells, **more):
    return Column(name, role, kind, (axis,), {(i,): cell for i, cell in enumerate(cells)}, **more)


def indices(sizes, role):
    names = ["index"] if len(sizes) == 1 else [f"index{k}" for k in range(len(sizes))]
    return tuple(along(axis, name, role, "int", range(sizes[axis]))
                 for axis, name in zip(sizes, names))


def table(kinds, rows, **more):
    columns = tuple(along(LIST, name, "data", kind, [row[k] for row in rows], **more)
                    for k, (name, kind) in enumerate(kinds.items()))
    return Value("", {LIST: len(rows)}, columns, "table")


@dataclass
class Text:
    """The cells of a CSV view. The header is None if there is none."""

    header: list
    rows: list
    order_is_free: bool = False


def grid_text(value):
    data, = value.having("data")
    axes = list(value.sizes)
    across = axes.pop() if len(axes) > 1 else None
    if across and not value.sizes[across]:
        raise Unsettled("lines without cells")
    leading = [c for c in value.having("axis") if "index" in value.view and across not in c.axes]
    steps = list(value.places([across] if across else []))
    names = [f"{data.name}[{i}]" for i in range(len(steps))] if across else [data.name]
    return Text([c.name for c in leading] + names if "header" in value.view else None,
                [[c.at(p) for c in leading] + [data.at({**p, **step}) for step in steps]
                 for p in value.places(axes)])


def wide_text(value):
    data = value.having("data")
    if not value.sizes:
        raise Refused("@wide needs a labelled axis")
    *down, across = value.sizes
    is_array = value.name and len(data) == 1 and not value.shown
    if not is_array or across in value.merged or not value.sizes[across]:
        raise Unsettled("@wide of a table or of a list")
    labels, = [c for c in value.having("axis") if c.axes == (across,)]
    leading = [c for c in value.having("axis", "coordinate") if across not in c.axes]
    steps = list(value.places([across]))
    return Text([c.name for c in leading] +
                [label.as_printed() if isinstance(label, Single) else label
                 for label in map(labels.at, steps)],
                [[c.at(p) for c in leading]
                 + [data[0].at(q) if value.is_present(q) else None
                    for q in ({**p, **step} for step in steps)] for p in value.places(down)])


def text(value):
    if "wide" in value.view:
        return wide_text(value)
    if value.layout == "grid":
        return grid_text(value)
    columns = value.visible()
    if "index" in value.view:
        if not value.having("position") or value.shown:
            raise Unsettled("@index of what has no place in a dataset")
        columns = value.having("position") + columns
    return Text([c.name for c in columns], [[c.at(p) for c in columns] for p in value.listed()],
                value.order_is_free)
