"""Seeded chains of steps. Each step is drawn to suit the value before it, so most make sense."""

from datetime import datetime

import reference
from conditions import TIME_KEYS, column_named
from joins import Each
from model import NUMBERS, Refused, Unsettled, is_missing
from reductions import OPERATIONS

COMPARISONS = ("<", "<=", ">", ">=")


def a_slice(rng, sizes):
    def item(size):
        if rng.random() < 0.3:
            return str(rng.randint(-size, size - (rng.random() < 0.9)) if size else 0)
        return rng.choice([":", ":", "::-1", "::2", "1:", ":-1", "-2:", f":{rng.randint(1, 4)}"])

    if len(sizes) > 1 and rng.random() < 0.15:
        return "...," + item(sizes[-1])
    return ",".join(map(item, sizes[:rng.randint(1, len(sizes) or 1)])) or ":"


def typed(rng, column, cell, exact):
    if isinstance(cell, datetime):
        return cell.strftime(rng.choice(["%Y", "%Y-%m", "%Y-%m", "%Y-%m-%d", "%Y%m%d",
                                         "%Y-%m-%dT%H"]))
    if isinstance(cell, str):
        return str(cell)
    if column.rounded:
        return f"{cell + 0.01371:.5f}"
    return f"{cell + (0 if exact else rng.choice([0, 0, 1, -1])):.6g}"


def a_longitude(rng, name, cell):
    west = cell + rng.choice([-360, 0, 0]) - rng.choice([0, 10, 100])
    east = west + rng.choice([20, 90, 170, 250])
    return rng.choice([f"{name}={west:g}..{east:g}", f"{name}={west % 360:g}..{east % 360:g}",
                       f"{name}>{west:g},{name}<={east:g}",
                       f"{name}={cell + rng.choice([0, 360, -360]):g}",
                       f"{name}{rng.choice(COMPARISONS)}{rng.choice([cell, cell, -200]):g}"])


def a_condition(rng, value):
    columns = [c for c in value.columns if c.axes and c.kind != "any" and (
        c.role in ("data", "sibling", "annotation", "coordinate")
        or c.role == "axis" and value.layout != "grid") and (c.name or c.role == "data")]
    if value.layout == "grid":
        columns = value.having("data")
    if not columns:
        return ":"
    column = rng.choice(columns)
    name = column.name
    if value.layout == "grid" or name == value.name and rng.random() < 0.3:
        name = "value"
    if column.kind == "time" and rng.random() < 0.35:
        name = f"{name}.{rng.choice(TIME_KEYS)}"
        column = column_named(value, name)
    cells = [cell for cell in column.cells.values() if not is_missing(cell)]
    if not cells or reference.word_of(f"{name}=") != "choice":
        return ":"
    if column.cf == "lon":
        return a_longitude(rng, name, rng.choice(cells))
    if rng.random() < 0.02 and column.kind != "time":
        return f"{name}={9999 if column.kind in NUMBERS else 'absent'}"
    exact = column.kind == "int" and column.labels_axis
    pair = sorted(rng.choices(cells, k=2), key=column.levels.index if column.levels else None)
    low, high = (typed(rng, column, cell, exact) for cell in pair)
    forms = [f"{rng.choice(COMPARISONS)}{low}", f"{rng.choice(COMPARISONS)}{high}", f"={low}..",
             f"=..{high}", f"={low}", f"!={high}"]
    # The two ends of a range of text must be read in the same way, and a list has no repeats.
    if column.kind != "text" or low[0].isdigit() == high[0].isdigit():
        forms += [f"={low}..{high}"] * 2
    if low != high or rng.random() < 0.1:
        forms += [f"={high},{low}"]
    return name + rng.choice(forms)


def a_choice(rng, value):
    place = [c for c in value.having("coordinate") if c.cf in ("lat", "lon") and c.axes]
    if len(place) == 2 and place[0].cells and rng.random() < 0.25:
        index = rng.choice(list(place[0].cells))
        lat, lon = (column.cells[index] for column in place)
        return rng.choice([f"lat={lat + 0.02:g},lon={lon - 0.02:g}",
                           f"lat={lat - 20:g}..{lat + 20:g},lon={lon - 80:g}..{lon + 80:g}"])
    first, second = a_condition(rng, value), a_condition(rng, value)
    distinct = ":" not in (first, second) and first[:2] != second[:2]
    is_place = {first[:3], second[:3]} == {"lat", "lon"}
    return f"{first},{second}" if distinct and not is_place and rng.random() < 0.2 else first


def some_keys(rng, value, member_keys):
    columns = [c for c in value.columns if c.axes and not c.rounded and (
        c.role in ("axis", "coordinate", "annotation", "sibling") or value.layout == "table"
        and c.role == "data")]
    steps = [f"by={key}" for key in member_keys]
    times = [column for column in columns if column.kind == "time"]
    others = [column for column in columns if column.kind != "time"]
    for column in times[:1] + rng.sample(others, min(len(others), rng.randint(1, 2))):
        steps.append(f"by={column.name}" if column.kind != "time" else rng.choice(
            [f"by={column.name}.{rng.choice(TIME_KEYS)}", f"per={rng.choice(TIME_KEYS)}"]))
    steps = rng.sample(steps, min(len(steps), rng.choice([1, 1, 1, 2])))
    if len(steps) == 2 and all(step.startswith("by=") for step in steps) and rng.random() < 0.7:
        return [f"{steps[0]},{steps[1][3:]}"]
    return steps


def a_reduction(rng, value, member_keys):
    steps = some_keys(rng, value, member_keys) if (
        value.layout != "grid" and rng.random() < 0.4) else []
    operation = rng.choice(OPERATIONS + ("mean",))
    if operation == "mean" and rng.random() < 0.2:
        steps.append("unweighted")
    names = [*member_keys, *(c.name for c in value.having("axis") if c.axes)]
    if value.layout == "grid" or rng.random() < 0.1:
        names = [str(k) for k in range(len(value.sizes) + bool(member_keys))]
    if names and rng.random() < 0.65:
        operation += "=" + ",".join(rng.sample(names, rng.randint(1, len(names))))
    return [*steps, operation]


def some_files(rng):
    return "file=" + rng.choice(["run1", "run2", "run1,run2", "run2..run10", "run*", "*0", "run7"])


def some_steps(rng, value):
    """One step, after any that qualify it."""
    keys, sizes = (), []
    if isinstance(value, Each):
        if rng.random() < 0.05:
            return [some_files(rng)]
        keys, sizes, value = value.keys, [len(value.members)], rng.choice(value.values)
    sizes = [len(value.listed())] if value.marks else sizes + list(value.sizes.values())
    names = [*keys, *(column.name for column in value.visible())]
    makers = [(18, lambda: [a_slice(rng, sizes)]), (6, lambda: ["T"]),
              (30, lambda: [a_choice(rng, value)]), (26, lambda: a_reduction(rng, value, keys)),
              (3, lambda: ["stats"]), (2, lambda: ["long"]), (2, lambda: ["index"]),
              (2, lambda: ["header"]), (1, lambda: [rng.choice(reference.FORMS)]),
              (3, lambda: [*rng.choice([[], ["range=-1..7"]]), rng.choice(["hist", "hist=3"])]),
              (4 * (value.layout == "labelled"), lambda: ["wide"]),
              (8 * (value.layout != "grid"), lambda: [
                  "fields=" + ",".join(rng.sample(names, rng.randint(1, min(3, len(names)))))])]
    return rng.choices([maker for _, maker in makers], [weight for weight, _ in makers])[0]()


def first_steps(rng, source):
    if isinstance(source, reference.Join):
        return [some_files(rng)] if rng.random() < 0.1 else []
    if source.labels and rng.random() < 0.3:
        names = rng.sample(list(source.labels), rng.randint(1, len(source.labels)))
        return ["with=" + ",".join(f"{name}:{'abc'.index(name)}" if rng.random() < 0.8 else name
                                   for name in names)]
    return [rng.choice(reference.FORMS)] if source.stored and rng.random() < 0.15 else []


def is_allowed(source, steps):
    """Whether the manual says what a form means for this source: a table has no other shape."""
    has_forms = isinstance(source, reference.Dataset) and (
        source.stored or source.interpreted.layout == "grid")
    return has_forms or not {"stored", "decoded"} & set(steps)


def a_chain(rng, source, interpret=True, length=None):
    """Steps whose outcome is settled. A step that is refused is mostly drawn again."""
    steps = first_steps(rng, source)
    try:
        value = reference.evaluate(source, steps, interpret)
    except Refused:
        return steps if rng.random() < 0.2 else a_chain(rng, source, interpret, length)
    remaining = length or rng.randint(1, 5)
    for _ in range(4 * remaining):
        longer = steps + some_steps(rng, value)
        try:
            if is_allowed(source, longer):
                after = reference.evaluate(source, longer, interpret)
                reference.text_of(after)
                steps, value, remaining = longer, after, remaining - 1
        except Unsettled:
            continue
        except Refused:
            if rng.random() < 0.06:
                return longer
        if not remaining or not getattr(value, "sizes", True) and rng.random() < 0.8:
            break
    return steps
