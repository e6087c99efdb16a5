"""Compares every link, dataset and attribute of a file with its mount (default options).

    compare.py FILE MOUNTPOINT             fails unless all is equal
    compare.py --report FILE MOUNTPOINT    prints each finding as a line of JSON
"""
import errno
import json
import math
import os
import random
import re
import subprocess
import sys

import h5py
from h5py import h5, h5a, h5d, h5g, h5l, h5o, h5p

import causes
import inexact
import oracle
import paths
import stored

EQUAL, TRUE_ERROR, UNCHECKED, FAILED = "equal", "true error", "unchecked", "failed"
READER_ERRORS = (OSError, KeyError, RuntimeError, ValueError, TypeError)
NAME_MAX, XATTR_NAME_MAX, XATTR_SIZE_MAX = 255, 255, 65536
WHOLE_ELEMENTS, WHOLE_BYTES = 4 << 20, 64 << 20  # larger datasets are sampled
SAMPLE_COUNT, SAMPLE_BYTES = 8, 1 << 15


def contents(path):
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        data = file.read()
    assert size == len(data), f"fstat says {size} bytes, but {len(data)} were read"
    return data


def stated_cause(path):
    try:
        return os.getxattr(path, "user.h5.error").decode(errors="replace")
    except OSError as error:
        raise AssertionError(f"an error, but user.h5.error gives: {error.strerror}") from None


def assert_text(actual, expected, what):
    oracle.assert_same(actual, inexact.settle(expected, actual), what)


def attempt(function, *arguments):
    """The independent reader's result, or the exception that it raised."""
    try:
        return function(*arguments)
    except READER_ERRORS as error:
        return error


def failed(result):
    return isinstance(result, Exception)


def parse_json(data):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    def number(text):
        return oracle.Number(text.encode())

    return json.loads(data.decode(), parse_int=number, parse_float=number, parse_constant=refuse)


def compact_json(value):
    if isinstance(value, list):
        return b"[" + b",".join(map(compact_json, value)) + b"]"
    if isinstance(value, dict):
        return b"{" + b",".join(compact_json(key) + b":" + compact_json(item)
                                for key, item in value.items()) + b"}"
    return value if isinstance(value, bytes) else json.dumps(value, ensure_ascii=False).encode()


def identity(target):
    file = os.path.realpath(h5py.h5f.get_name(target))
    return file, h5g.get_objinfo(target).objno


def link_names(group):
    tracked = group.get_create_plist().get_link_creation_order() & h5p.CRT_ORDER_TRACKED
    names = []
    group.links.iterate(names.append, idx_type=h5.INDEX_CRT_ORDER if tracked else h5.INDEX_NAME)
    return names


def attribute_names(target):
    names = []
    h5a.iterate(target, names.append)
    return names


def suffix_of(target):
    if isinstance(target, h5g.GroupID):
        return b""
    return b".csv" if isinstance(target, h5d.DatasetID) else b".meta.json"


def assert_named(entry, name, suffix, siblings):
    name = {b".": b"%2E", b"..": b"%2E%2E"}.get(name, name)
    if len(name + suffix) > NAME_MAX:
        pattern = re.escape(name[:128]) + rb".*~\w+"
    else:
        clashes = entry != name + suffix and name + suffix in siblings
        pattern = re.escape(name) + (rb"~\d+" if clashes else b"")
    assert re.fullmatch(pattern + re.escape(suffix), entry, re.S), f"listed as {entry}"


def sample_boxes(shape, element_size):
    """Runs along the last axis: the first, the last, and some between."""
    length = min(shape[-1], max(SAMPLE_BYTES // element_size, 1))
    extent = (1,) * (len(shape) - 1) + (length,)
    lasts = [whole - part for whole, part in zip(shape, extent)]
    chooser = random.Random(1)
    starts = [[0] * len(shape), lasts]
    starts += [[chooser.randint(0, last) for last in lasts] for _ in range(SAMPLE_COUNT - 2)]
    return [tuple(slice(at, at + part) for at, part in zip(start, extent)) for start in starts]


def compare_whole(dataset, stem, values):
    assert_text(contents(stem + b".csv"), oracle.csv(values), "csv")
    datatype = stored.type_of(dataset)
    if stored.has_fixed_size(datatype):
        oracle.assert_same(contents(stem + b".raw"), stored.read_elements(dataset).tobytes(), "raw")
    elif stored.is_variable_string(datatype) and values.size == 1:
        oracle.assert_same(contents(stem + b".raw"), oracle.as_bytes(values.item()), "raw")
    elif values.size != 1 or stored.kind_of(datatype) != h5py.h5t.VLEN:
        assert not os.path.lexists(stem + b".raw"), "variable-length data has a raw view"


def compare_samples(dataset, stem, boxes, samples):
    start = oracle.csv(samples[0])[:-1]
    head = subprocess.run(["head", "-c", str(len(start)), stem + b".csv"], capture_output=True)
    if head.returncode:
        raise OSError(errno.EIO, head.stderr)
    oracle.assert_same(head.stdout, inexact.settle(start, head.stdout)[:len(start)], "head")
    for box, values in zip(boxes, samples):
        step = b"@" + b",".join(b"%d:%d" % (axis.start, axis.stop) for axis in box)
        assert_text(contents(stem + step + b".csv"), oracle.csv(values), step)
        if stored.has_fixed_size(stored.type_of(dataset)):
            elements = stored.read_elements(dataset, box)
            first = sum(axis.start * math.prod(dataset.shape[index + 1:])
                        for index, axis in enumerate(box))
            with open(stem + b".raw", "rb") as file:
                file.seek(first * elements.shape[1])
                oracle.assert_same(file.read(elements.size), elements.tobytes(), f"raw at {step}")


def compare_dataset(dataset, stem, root):
    faults = causes.true_causes(dataset, root)
    causes.borrow_filters(dataset)
    shape, element_size = stored.shape_of(dataset), stored.element_size(dataset)
    sampled = shape and math.prod(shape) > min(WHOLE_ELEMENTS, WHOLE_BYTES // element_size)
    boxes = sample_boxes(shape, element_size) if sampled else [None]
    samples = attempt(lambda: [stored.read(dataset, box) for box in boxes])
    try:
        if failed(samples):
            with open(stem + b".csv", "rb") as file:
                file.read(WHOLE_BYTES)
            return UNCHECKED, f"the mount reads it, h5py does not: {samples}"
        if sampled:
            compare_samples(dataset, stem, boxes, samples)
        else:
            compare_whole(dataset, stem, samples[0])
    except OSError as error:
        assert error.errno == errno.EIO, error
        cause = stated_cause(stem + b".csv")
        if faults:
            assert failed(samples) or not all(map(str.isdigit, faults)), \
                f"h5py reads it with its plugins, but the mount says: {cause}"
            assert any(fault in cause for fault in faults), f"'{cause}' names none of {faults}"
        else:
            assert failed(samples), f"h5py reads it, but the mount says: {cause}"
            assert all(map(h5py.h5z.filter_avail, causes.filters_of(dataset))), \
                f"its filters are built in, but the mount says: {cause}"
        return TRUE_ERROR, cause
    absent = [fault for fault in faults if not fault.isdigit()]
    assert not absent or not math.prod(shape), f"reads without an error, though it lacks {absent}"
    return EQUAL, "sampled" if sampled else ""


def compare_attribute(target, name, path, meta):
    key = b"user." + (b"h5.attr." if name.startswith(b"h5.") else b"") + name
    attribute = attempt(h5a.open, target, name)
    values = attribute if failed(attribute) else attempt(stored.read, attribute)
    text = attempt(os.getxattr, path, key)
    if failed(values):
        if not failed(text):
            return UNCHECKED, f"the mount reads it, h5py does not: {values}"
        assert text.errno == errno.EIO, text
        return TRUE_ERROR, meta[name.decode(errors="replace")]["error"]
    if oracle.json_string(name).startswith(b'"'):
        expected = b"null" if attribute.shape is None else oracle.json_text(values)
        assert_text(compact_json(meta[name.decode()]), expected, "in .meta.json")
    expected = oracle.xattr(values)
    if len(key) > XATTR_NAME_MAX:
        return EQUAL, "in .meta.json alone"
    if failed(text):
        assert text.errno == errno.E2BIG and len(expected) > XATTR_SIZE_MAX, text
        return EQUAL, "in .meta.json alone"
    assert_text(text, expected, "xattr")
    return EQUAL, ""


class Comparison:
    def __init__(self, source, mount_point):
        self.root = os.path.dirname(os.path.realpath(source))
        self.mount_point = os.path.realpath(os.fsencode(mount_point))
        self.findings = []
        self.identities = {}
        self.symlinks = []
        self.meta_paths = []

    def judge(self, path, what, function, *arguments):
        try:
            verdict = function(*arguments)
        except (AssertionError, *READER_ERRORS) as error:
            verdict = FAILED, f"{type(error).__name__}: {error}"
        if verdict:
            inside = os.fsdecode(path[len(self.mount_point):] or b"/")
            self.findings.append((inside, what, *verdict))

    def attributes(self, target, path, meta_path):
        names = attempt(attribute_names, target)
        meta = attempt(contents, meta_path)
        if failed(names):
            if failed(meta):
                return TRUE_ERROR, stated_cause(meta_path)
            return UNCHECKED, f"h5py cannot list them: {names}"
        assert not failed(meta), meta
        self.meta_paths.append(meta_path)
        meta = parse_json(meta)["attributes"]
        assert len(meta) == len(names), f".meta.json has {len(meta)} of {len(names)} attributes"
        for name in names:
            self.judge(path, "attribute " + os.fsdecode(name),
                       compare_attribute, target, name, path, meta)
        return None

    def group(self, group, path):
        names = attempt(link_names, group)
        if failed(names):
            return self.unopenable(path, names)
        entries = os.listdir(path)
        assert len(entries) == len(names), f"{len(entries)} entries for {len(names)} links"
        siblings = set(entries)
        for name, entry in zip(names, entries):
            child = os.path.join(path, entry)
            self.judge(child, "object", self.link, group, name, child, siblings)
        return EQUAL, ""

    def unopenable(self, path, reason):
        result = attempt(os.listdir if os.path.isdir(path) else contents, path)
        if not failed(result):
            return UNCHECKED, f"the mount reads it, h5py does not: {reason}"
        assert result.errno == errno.EIO, result
        assert os.stat(path).st_size > 0, "tar would skip it, as its size is 0"
        return TRUE_ERROR, stated_cause(path)

    def link(self, group, name, path, siblings):
        kind = group.links.get_info(name).type
        target = attempt(h5o.open, group, name)
        if kind == h5l.TYPE_EXTERNAL:
            file = os.fsdecode(group.links.get_val(name)[0])
            if not causes.locate(file, group, self.root):
                target = FileNotFoundError(file)
        if paths.is_link(path):
            self.symlinks.append((path, None if failed(target) else identity(target)))
        if failed(target):
            dangles = kind != h5l.TYPE_HARD and paths.is_link(path)
            return None if dangles else self.unopenable(path, target)
        assert_named(os.path.basename(path), name, suffix_of(target), siblings)
        parents = (path[:at] for at, byte in enumerate(path) if byte == ord("/"))
        loops = identity(target) in map(self.identities.get, parents)
        assert paths.is_link(path) == (loops or kind == h5l.TYPE_SOFT), "wrong kind of entry"
        if not paths.is_link(path):
            self.object(target, path)
        return None

    def object(self, target, path):
        self.identities[path] = identity(target)
        if isinstance(target, h5g.GroupID):
            self.judge(path, "group", self.group, target, path)
            meta_path = path + b"/.meta.json"
        elif isinstance(target, h5d.DatasetID):
            stem = path.removesuffix(b".csv")
            self.judge(path, "dataset", compare_dataset, target, stem, self.root)
            meta_path = stem + b".meta.json"
        else:
            meta_path = path
        self.judge(path, "attributes", self.attributes, target, path, meta_path)

    def symlink(self, path, wanted):
        resolved = paths.resolved(path)
        assert (resolved + b"/").startswith(self.mount_point + b"/"), f"leads out, to {resolved}"
        found = self.identities.get(resolved) if paths.exists(path) else None
        assert found == wanted, f"leads to {resolved}"
        return EQUAL, ""

    def jq(self):
        jq = subprocess.run(["xargs", "-0r", "jq", "-e", ".attributes | length"],
                            input=b"\0".join(self.meta_paths), capture_output=True)
        assert not jq.returncode and not jq.stderr, jq.stderr
        return EQUAL, ""


def findings(source, mount_point):
    """(path in the mount, what, verdict, note) for everything in the file."""
    comparison = Comparison(source, mount_point)
    source = os.path.realpath(source)
    os.chdir(comparison.root)  # libhdf5 looks here for external storage
    top = comparison.mount_point
    file = attempt(h5py.File, source, "r")
    if failed(file):
        return [("/", "object", UNCHECKED, f"it mounts, but h5py cannot open it: {file}")]
    comparison.object(h5o.open(file.id, b"/"), top)
    for path, wanted in comparison.symlinks:
        comparison.judge(path, "symlink", comparison.symlink, path, wanted)
    comparison.judge(top, "jq", comparison.jq)
    return comparison.findings


def main(arguments):
    if arguments[0] == "--report":
        for finding in findings(*arguments[1:]):
            print(json.dumps(finding))
        return
    wrong = [finding for finding in findings(*arguments) if finding[2] != EQUAL]
    sys.exit("\n".join(map(str, wrong)) or None)


if __name__ == "__main__":
    main(sys.argv[1:])
