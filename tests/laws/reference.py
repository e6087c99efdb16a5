"""What every step means, in plain Python, written from the manual and not from the C.

`answer` gives the cells of a name's CSV view. It raises Refused where the name must fail, and
Unsettled where the manual leaves the result open.
"""

import re
from dataclasses import dataclass, field, replace

import joins
from choices import choose, labels_of
from conditions import parse
from joins import Each
from model import (LIST, Refused, Single, TimeCell, Unsettled, Value, as_labelled, as_list,
                   is_missing, take, text)
from reductions import (OPERATIONS, Request, finish, gather, histogram, key_column, statistics,
                        widened)

FORMS = ("stored", "decoded", "interpreted")
WORDS = (*FORMS, *OPERATIONS, "T", "fields", "index", "long", "wide", "header", "with", "by",
         "per", "unweighted", "range", "hist", "stats")


@dataclass
class Dataset:
    """An object in each of its forms, and the datasets that @with can label it by."""

    interpreted: object
    stored: object = None
    decoded: object = None
    labels: dict = field(default_factory=dict)


@dataclass
class Join:
    """@all or @each of datasets or of other joins, by their `key`, which is file or name."""

    how: str
    key: str
    members: dict


def word_of(step):
    if re.fullmatch(r"[-\d:,.]+", step):
        return "slice"
    word = step.partition("=")[0]
    return word if word in WORDS + ("file",) else "choice"


def computes(step):
    return word_of(step) in (*OPERATIONS, "stats", "hist")


def form_of(steps, interpret):
    """The one form in which a name's values are opened."""
    words = [word_of(step) for step in steps]
    for i, word in enumerate(words):
        if word in FORMS[:2] and any(computes(step) for step in steps[:i]):
            raise Refused("@stored or @decoded after a step that computes")
        if word in FORMS and "choice" in words[:i]:
            raise Unsettled("a form after a choice")
    labelled = any(word in ("choice", "with", "by", "per", "wide", "interpreted")
                   or word in OPERATIONS and re.search("=.*[a-z]", step)
                   for word, step in zip(words, steps))
    if asked := set(words) & set(FORMS[:2]):
        if labelled or len(asked) > 1:
            raise Unsettled("steps that imply two forms")
        return asked.pop()
    if interpret or labelled:
        return "interpreted"
    return "decoded" if any(map(computes, steps)) else "stored"


def open_source(source, form, picks=()):
    if isinstance(source, Dataset):
        return getattr(source, form) or source.interpreted
    paths = sorted(source.members, key=joins.natural)
    for items in picks:
        paths = joins.pick_files(paths, items)
    members = [(path, open_source(source.members[path], "interpreted")) for path in paths]
    if source.how == "each":
        return joins.join_each(source.key, members)
    return joins.join_all([value for _, value in members])


def slice_items(step, rank):
    items = step.split(",")
    if len(items) - items.count("...") > rank:
        raise Refused("more indices than axes")
    if "..." in items:
        at = items.index("...")
        items[at:at + 1] = [":"] * (rank - len(items) + 1)
    return items


def positions(item, size):
    if ":" in item:
        return list(range(size)[slice(*(int(n) if n else None for n in item.split(":")))])
    if not -size <= int(item) < size:
        raise Refused("outside the axis")
    return [int(item) % size]


def takes_all(item, size):
    return ":" in item and positions(item, size) == list(range(size))


def narrow(value, step):
    if step in (":", "..."):
        if not value.sizes:
            raise Unsettled("all of one value")
        return value
    listed = as_list(value) if value.marks or value.stored_order and value.shown else value
    if listed is not value and listed.sizes[LIST] < 2 and "::-" in step:
        raise Unsettled("whether a list of one has been reversed")
    items = list(zip(listed.sizes, slice_items(step, len(listed.sizes))))
    if all(takes_all(item, listed.sizes[axis]) for axis, item in items):
        return value
    if value.stored_order and listed is not value:
        # The list of a sparse matrix's entries is a table of the columns that it shows.
        listed = replace(listed, layout="table", name=None, shown=None, merged={},
                         columns=tuple(replace(c, role="data") for c in listed.visible()))
    for axis, item in items:
        listed = take(listed, axis, positions(item, listed.sizes[axis]), ":" not in item)
    return listed


def turn(value):
    labels = value.having("axis")
    if value.layout == "labelled":
        if value.merged and list(value.sizes) != [LIST]:
            raise Unsettled("the order of merged columns after @T")
        labels.reverse()
    columns = tuple(labels.pop(0) if c.role == "axis" else c for c in value.columns)
    return replace(value, sizes=dict(reversed(value.sizes.items())), columns=columns)


def show_fields(value, names):
    if value.layout == "grid" or not set(names) <= {c.name for c in value.visible()}:
        if value.shown:
            raise Unsettled("@fields of a column that is no longer shown")
        raise Refused("no such column")
    if value.layout == "table":
        if all(value.find(name).partial for name in names):
            raise Unsettled("@fields that leaves a member out of a table that is already joined")
        return replace(value, columns=(*value.having("position"), *map(value.find, names)))
    if not value.name and all(value.find(name).role != "data" for name in names):
        raise Unsettled("a group's table of coordinates, which may have fewer axes")
    return replace(value, shown=tuple(names))


def label_with(value, source, names):
    """The first label of an axis stands for it, and the others are coordinates."""
    axes = dict(zip(value.sizes, value.having("axis")))
    more = []
    for name, _, number in (name.partition(":") for name in names):
        label = source.labels[name]
        fitting = [axis for k, (axis, size) in enumerate(value.sizes.items())
                   if size == len(label.cells) and number in ("", str(k))]
        if len(fitting) != 1:
            raise Refused("@with fits no one axis")
        if axes[fitting[0]].name == fitting[0]:
            axes[fitting[0]] = replace(label, role="axis", axes=(fitting[0],))
        else:
            more.append(replace(label, role="coordinate", axes=(fitting[0],)))
    renamed = {axis: column.name for axis, column in axes.items()}
    return replace(value, layout="labelled",
                   sizes={renamed[axis]: size for axis, size in value.sizes.items()},
                   columns=tuple(replace(c, axes=tuple(map(renamed.get, c.axes)))
                                 for c in (*axes.values(), *more, *value.having("data"))))


def apply(value, step, request):
    word, arguments = word_of(step), step.partition("=")[2].split(",")
    if value.view and word not in ("index", "header") or "wide" in value.view:
        raise Unsettled("a step after one that shapes the text")
    if any(c.kind == "any" for c in value.columns) and word not in ("slice", "fields"):
        raise Unsettled("computing with what @stats or @hist has in the type of the values")
    if word == "slice":
        return narrow(value, step)
    if word == "T":
        return turn(value)
    if word == "fields":
        return show_fields(value, arguments)
    if word == "long":
        if value.layout == "table":
            raise Unsettled("@long of a table")
        return as_labelled(value)
    if word == "wide" and value.layout != "labelled":
        raise Refused("@wide needs a labelled axis")
    if word in ("index", "header", "wide"):
        return replace(value, view=value.view | {word})
    if word in OPERATIONS:
        return finish(gather(value, request), word)
    if word in ("stats", "hist"):
        return describe([value], step, request)
    return choose(value, step)


def describe(values, step, request):
    if step == "stats":
        return statistics(values)
    return histogram(values, int(step.partition("=")[2] or 10), request.limits)


def for_members(each, function):
    """A member that a step falls outside of is left out, unless all are."""
    members = []
    for labels, value in each.members:
        try:
            members.append((labels, function(value)))
        except Refused as refusal:
            if refusal.args != ("outside the axis",):
                raise
    if not members:
        raise Refused("outside the axis")
    return replace(each, members=tuple(members))


def narrow_each(each, step):
    if step in (":", "...") and not each.dropped:
        return each
    first = each.values[0]
    if each.turned or each.keys[1:] or len({tuple(v.sizes) for v in each.values}) > 1:
        raise Unsettled("a slice of members that are turned or nested, or differ in axes")
    if any(v.marks or v.stored_order and v.shown for v in each.values):
        if each.shown or each.dropped or "," in step or any(v.order_is_free for v in each.values):
            raise Unsettled("a slice of several axes of the members' list")
        if len({tuple(c.units for c in v.columns) for v in each.values}) > 1:
            raise Unsettled("a list of members that differ in units")
        rows = joins.stack_tables(each.keys, each.members)
        if rows.sizes[LIST] < 2 and "::-" in step:
            raise Unsettled("whether a list of one has been reversed")
        return each if takes_all(step, rows.sizes[LIST]) else narrow(rows, step)
    items = slice_items(step, len(first.sizes) + (not each.dropped))
    if not each.dropped:
        item = items.pop(0)
        members = tuple(each.members[i] for i in positions(item, len(each.members)))
        if not members or all(0 in value.sizes.values() for _, value in members):
            raise Unsettled("a join of no members, or of only those that lack a label")
        if ":" not in item:
            members = tuple((labels, replace(value, order_is_free=bool(value.stored_order)))
                            for labels, value in members)
        each = replace(each, members=members, dropped=":" not in item)
    return for_members(each, lambda v: narrow(v, ",".join(items))) if items else each


def reduce_each(each, request):
    if each.dropped or each.turned and any(name.isdigit() for name in request.axes):
        raise Unsettled("a reduction after the axis of members has moved")
    names = [each.keys[0] if name == "0" else name for name in request.axes]
    by_member = [name for kind, name in request.keys if kind == "by" and name in each.keys]
    over = {name for name in names if name in each.keys}
    if not names and not request.keys:
        over = set(each.keys)
    own = replace(request, keys=tuple(k for k in request.keys if k[1] not in each.keys),
                  axes=tuple(str(int(name) - 1) if name.isdigit() else name
                             for name in names if name not in each.keys))
    if (over or by_member) and (over | set(by_member) != set(each.keys) or over and by_member):
        raise Unsettled("a reduction over some of the levels of a join")
    if len({tuple(v.sizes) for v in each.values}) > 1 or each.keys[1:] and own.axes != tuple(
            name for name in names if name not in each.keys):
        raise Unsettled("members with different axes")
    if names and not own.axes and not own.keys:
        own = replace(own, axes=None)
    gathered = for_members(replace(each, shown=None), lambda value: gather(value, own))
    if not over:
        return for_members(gathered, lambda value: finish(value, request.operation))
    if any(len({key_column(v, *key).units for v in each.values}) > 1 for key in own.keys):
        raise Refused("members differ in units")
    keys = [key_column(each.values[0], *key).name for key in own.keys]
    if any(len({c.units for v in each.values for c in v.having("data") if c.name == name}) > 1
           for name in {c.name for c in each.values[0].having("data")} - set(each.shown or ())
           if each.shown and len(each.values[0].having("data")) == 1):
        raise Unsettled("members differ in the units of a variable that is not shown")
    result = finish(joins.pool(gathered.values, keys), request.operation)
    if request.operation not in ("min", "max"):
        return result
    if {Single} < {type(cell) for v in each.values for c in v.having("data")
                   for cell in c.cells.values() if not is_missing(cell)}:
        return replace(result, columns=tuple(
            widened(c) if c.role == "data" and c.kind == "float" else c for c in result.columns))
    return result


def choose_each(each, step):
    if any(condition.name in each.keys for condition in parse(step)):
        raise Unsettled("a comparison on the names of members")
    elsewhere = {}
    for column in (c for value in each.values for c in value.columns if c.labels_axis):
        elsewhere.setdefault(column.name, []).extend(labels_of(column))
    chosen = for_members(each, lambda value: choose(value, step, elsewhere))
    if parse(step)[1:] and all(0 in value.sizes.values() for value in chosen.values):
        raise Unsettled("a label that an earlier condition has taken from every member")
    return chosen


def apply_each(each, step, request):
    word, arguments = word_of(step), step.partition("=")[2].split(",")
    if each.values[0].view:
        raise Unsettled("a step after one that shapes the text")
    if word == "slice":
        return narrow_each(each, step)
    if word in OPERATIONS:
        return reduce_each(each, request)
    if word in ("stats", "hist"):
        # The name of the one member is a coordinate like any other, and makes a second field.
        has_fields = each.dropped and bool(set(each.keys) & set(each.shown or ()))
        return describe([replace(value, has_fields=value.has_fields or has_fields)
                         for value in each.values], step, request)
    if word == "choice":
        return choose_each(each, step)
    if word == "file":
        if each.dropped:
            raise Unsettled("a choice on what has no axis")
        paths = joins.pick_files([labels[0] for labels, _ in each.members], arguments)
        each = replace(each, members=tuple(m for m in each.members if m[0][0] in paths))
        if all(0 in value.sizes.values() for value in each.values):
            raise Unsettled("a join of no members, or of only those that lack a label")
        return each
    if word == "fields":
        own = [name for name in arguments if name not in each.keys]
        if not own or not set(arguments) <= set(each.shown or arguments):
            raise Unsettled("@fields of no column of the members, or of one no longer shown")
        return for_members(replace(each, shown=tuple(arguments)), lambda v: show_fields(v, own))
    if word == "wide" and not each.values[0].sizes:
        raise Unsettled("@wide across the members")
    if word == "index":
        raise Unsettled("@index of what has no place in a dataset")
    each = replace(each, turned=each.turned != (word == "T"))
    return for_members(each, lambda value: apply(value, step, request))


def qualify(request, step):
    word, _, argument = step.partition("=")
    if word == "unweighted":
        return replace(request, weighted=False)
    if word == "range":
        return replace(request, limits=tuple(map(float, argument.split(".."))))
    return replace(request, keys=request.keys + tuple((word, n) for n in argument.split(",")))


def is_mean_by_area(value):
    """Such a mean says so in its column, and so implies @interpreted."""
    return isinstance(value, Value) and any(c.name.endswith("_area_mean") for c in value.columns)


def evaluate(source, steps, interpret=True):
    """The value that a source has after some steps."""
    steps, picks = list(steps), []
    form = form_of(steps, interpret)
    if isinstance(source, Join):
        if {"stored", "with"} & set(map(word_of, steps)):
            raise Refused("a step that no join takes")
        while steps and word_of(steps[0]) == "file":
            picks.append(steps.pop(0).partition("=")[2].split(","))
    value, request = open_source(source, form, picks), Request()
    for i, step in enumerate(steps):
        word, argument = word_of(step), step.partition("=")[2]
        if word in ("by", "per", "unweighted", "range"):
            request = qualify(request, step)
        elif word == "with":
            if i:
                raise Unsettled("@with after another step")
            value = label_with(value, source, argument.split(","))
        elif word == "file" and not isinstance(value, Each):
            raise Unsettled("@file= after the members have become one")
        elif word not in FORMS:
            if word in OPERATIONS:
                request = replace(request, operation=word,
                                  axes=tuple(argument.split(",")) if argument else ())
                first = value.values[0] if isinstance(value, Each) else value
                if argument and any(column.name == word for column in first.columns):
                    raise Unsettled("a choice that looks like a reduction")
            has_cells = isinstance(value, Each) and any(
                isinstance(cell, TimeCell)
                for column in value.values[0].having("axis") for cell in column.cells.values())
            value = (apply_each if isinstance(value, Each) else apply)(value, step, request)
            if (has_cells and word == "slice" and not isinstance(value, Each) and
                    {"by", "per", "choice"} & set(map(word_of, steps[i:]))):
                raise Refused("a choice or a group after a slice of the members' list of cells")
            if form == "decoded" and word == "mean" and "long" in steps:
                raise Unsettled("steps that imply two forms")
            if form == "decoded" and is_mean_by_area(value):
                return evaluate(source, [step for step in steps if step != "decoded"])
            request = Request(weighted=request.weighted)
    if request != Request(weighted=request.weighted) or steps[-1:] == ["unweighted"]:
        raise Unsettled("a step that qualifies nothing")
    return value


def text_of(value):
    return joins.each_text(value) if isinstance(value, Each) else text(value)


def answer(source, steps, interpret=True):
    return text_of(evaluate(source, steps, interpret))
