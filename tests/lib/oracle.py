"""The text rules of h5mount(7), written again over the NumPy values that h5py reads.

Every function takes an array (or a NumPy scalar) and returns bytes. `file` is the open h5py.File,
needed only to name the targets of references.
"""
import json
import math

import h5py
import numpy as np

FORMULA_STARTS = (b"=", b"+", b"-", b"@", b"\t", b"\r")
TSV_ESCAPES = ((b"\\", b"\\\\"), (b"\t", b"\\t"), (b"\n", b"\\n"), (b"\r", b"\\r"))


class Number(bytes):
    """In an object array: the text of a number that NumPy has no type for."""


def as_bytes(text):
    return text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text


def python_layout(value):
    text = repr(value)
    return text[:-2] if text.endswith(".0") else text


def number_texts(values):
    """The text of each number of a flat array."""
    if values.dtype.kind in "iu":
        return [b"%d" % value for value in values.tolist()]
    if values.itemsize == 2:
        return [b"%g" % value for value in values.tolist()]
    if values.itemsize == 4:
        # NumPy finds the shortest digits, and a double keeps so few unchanged.
        return [python_layout(float(str(value))).encode() for value in values]
    if values.itemsize == 8:
        return [python_layout(value).encode() for value in values.tolist()]
    raise TypeError(f"no single text is right for {values.dtype}")


def object_paths(file):
    """Maps each object to the first of its paths by name."""
    paths = {file["/"].id: b"/"}

    def note(name):
        paths.setdefault(h5py.h5o.open(file.id, name), b"/" + name)

    h5py.h5o.visit(file.id, note)
    return paths


def selection_text(space):
    def point(coordinates):
        return b"(" + b",".join(b"%d" % value for value in coordinates) + b")"

    if space.get_select_npoints() < 0:  # unlimited
        space.select_hyperslab((0,) * len(space.shape), space.shape, op=h5py.h5s.SELECT_AND)
    kind = space.get_select_type()
    if kind == h5py.h5s.SEL_POINTS:
        return b" ".join(map(point, space.get_select_elem_pointlist()))
    if kind == h5py.h5s.SEL_HYPERSLABS:
        blocks = space.get_select_hyper_blocklist()
        return b" ".join(point(first) + b"-" + point(last) for first, last in blocks)
    return b"all" if kind == h5py.h5s.SEL_ALL else b"none"


def reference_text(reference, file):
    if isinstance(reference, bytes):
        return reference
    if not reference:
        return b""
    path = object_paths(file)[file[reference].id]
    if isinstance(reference, h5py.RegionReference):
        return path + b" " + selection_text(h5py.h5r.get_region(reference, file.id))
    return path


def enum_labels(dtype):
    if dtype.kind == "b":
        return {0: b"FALSE", 1: b"TRUE"}
    members = h5py.check_enum_dtype(dtype)
    return members and {value: as_bytes(label) for label, value in members.items()}


def is_number(dtype):
    return dtype.kind in "iuf" and not enum_labels(dtype)


def is_sequence(dtype):
    return h5py.check_vlen_dtype(dtype) not in (None, str, bytes)


def members_of(values):
    """The (name, values) pairs of a compound or complex array, else None."""
    if values.dtype.kind == "c":
        return [(b"r", values.real), (b"i", values.imag)]
    return values.dtype.names and [(as_bytes(name), values[name]) for name in values.dtype.names]


def json_string(text):
    try:
        return json.dumps(text.decode(), ensure_ascii=False).encode()
    except UnicodeDecodeError:
        return b'{"hex":"' + text.hex().encode() + b'"}'


def json_text(values, file=None):
    """Compact JSON, as in the cell of a variable-length sequence."""
    values = np.asarray(values)
    if values.ndim:
        items = (json_text(values[index, ...], file) for index in range(len(values)))
        return b"[" + b",".join(items) + b"]"
    members = members_of(values)
    if members:
        pairs = (json_string(name) + b":" + json_text(part, file) for name, part in members)
        return b"{" + b",".join(pairs) + b"}"
    text, = cell_texts(values.reshape(1), file)
    labels = enum_labels(values.dtype)
    unlabelled = labels and int(values) not in labels
    if is_sequence(values.dtype) or isinstance(text, Number) or unlabelled:
        return text
    return text if is_number(values.dtype) and math.isfinite(values) else json_string(text)


def cell_texts(values, file=None):
    """The unquoted text of each value of a flat array that is not a compound."""
    dtype = values.dtype
    labels = enum_labels(dtype)
    if labels:
        return [labels.get(value, b"%d" % value) for value in values.tolist()]
    if is_number(dtype):
        return number_texts(values)
    if dtype.kind == "V":
        return [value.tobytes().hex().encode() for value in values]
    if is_sequence(dtype):
        return [json_text(value, file) for value in values]
    if h5py.check_ref_dtype(dtype):
        return [reference_text(value, file) for value in values]
    return [as_bytes(value) for value in values]


def columns_of(values, name=b""):
    """Flattens the records along axis 0 to (header, flat array) pairs."""
    if values.ndim > 1:
        parts = [(name + b"[%d]" % index, values[:, index]) for index in range(values.shape[1])]
    elif members_of(values):
        parts = [(name + b"." + field if name else field, part)
                 for field, part in members_of(values)]
    else:
        return [(name, values)]
    return [column for label, part in parts for column in columns_of(part, label)]


def guarded(texts):
    return [b"'" + text if text.startswith(FORMULA_STARTS) else text for text in texts]


def table(values, file=None, guard=False):
    """The header (None without one) and the rows, as unquoted cells."""
    def cells(column):
        texts = cell_texts(column, file)
        return guarded(texts) if guard and not is_number(column.dtype) else texts

    values = np.asarray(values)
    if members_of(values):
        names, columns = zip(*columns_of(values.reshape(-1)))
        return guarded(names) if guard else names, list(zip(*map(cells, columns)))
    texts = cells(values.reshape(-1))
    width = values.shape[-1] if values.ndim > 1 and texts else 1
    return None, [texts[start:start + width] for start in range(0, len(texts), width)]


def csv_cell(text):
    plain = len(text.translate(None, b',"\r\n')) == len(text)
    return text if plain else b'"' + text.replace(b'"', b'""') + b'"'


def csv_line(cells):
    return (b",".join(map(csv_cell, cells)) or b'""') + b"\n"


def tsv_cell(text):
    for character, escape in TSV_ESCAPES:
        text = text.replace(character, escape)
    return text


def tsv_line(cells):
    return b"\t".join(map(tsv_cell, cells)) + b"\n"


def render(write_line, values, file, header, guard):
    names, rows = table(values, file, guard)
    return b"".join(map(write_line, [names] + rows if names and header else rows))


def csv(values, file=None, header=True, guard=False):
    return render(csv_line, values, file, header, guard)


def tsv(values, file=None, header=True, guard=False):
    return render(tsv_line, values, file, header, guard)


def xattr(values, file=None):
    values = np.asarray(values)
    names, rows = table(values, file)
    if not names and values.size == 1 and values.dtype.kind in "SUO" \
            and not is_sequence(values.dtype) and not h5py.check_ref_dtype(values.dtype):
        return rows[0][0]
    if not names and values.ndim == 1 and rows:
        rows = [[cell for cell, in rows]]
    return b"".join(map(csv_line, rows))[:-1]


def read(dataset):
    """All of an h5py dataset, as an array that keeps its dtype even if it is a scalar."""
    if dataset.shape is None:
        return np.empty(0, dataset.dtype)
    return dataset[...]


def assert_same(actual, expected, what):
    """Compares bytes, and on a difference shows only its surroundings."""
    if actual == expected:
        return
    common = min(len(actual), len(expected))
    differs = np.frombuffer(actual, "u1", common) != np.frombuffer(expected, "u1", common)
    at = int(differs.argmax()) if differs.any() else common
    around = slice(max(at - 40, 0), at + 40)
    raise AssertionError(f"{what}: {len(actual)} bytes for {len(expected)}, differing at {at}: "
                         f"{actual[around]!r} should be {expected[around]!r}")
