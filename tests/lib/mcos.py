"""Writes MATLAB's values and objects as its version 7.3 files hold them."""
import itertools

import h5py
import numpy as np

TAG = 0xDD000000
CLASSES = {"f8": "double", "f4": "single", "u1": "uint8", "u4": "uint32", "u8": "uint64"}


class Object:
    """`saved` is for a class that keeps its whole state in the one property `any`."""

    def __init__(self, name, saved=False, **properties):
        self.name, self.saved, self.properties = name, saved, properties


class Enumeration:
    def __init__(self, labels, indices):
        self.labels, self.indices = labels, indices


def strings(texts, lengths=None):
    texts = np.atleast_2d(np.array(texts, object))
    encoded = [None if text is None else text.encode("utf-16-le") for text in texts.ravel("F")]
    lengths = lengths or [2**64 - 1 if each is None else len(each) // 2 for each in encoded]
    units = b"".join(filter(None, encoded))
    header = np.array([1, texts.ndim, *texts.shape, *lengths], "u8")
    return Object("string", True, any=np.append(
        header, np.frombuffer(units + bytes(-len(units) % 8), "<u8")))


def column(values, kind="f8"):
    return np.array(values, kind)[:, None]


def table(rows, row_names=(), **variables):
    return Object("table", data=list(variables.values()), nrows=rows, varnames=list(variables),
                  rownames=list(row_names), props={"DimensionNames": ["Row", "Variables"]})


def timetable(rows, times, **variables):
    return Object("timetable", True, any={
        "data": list(variables.values()), "numRows": rows, "varNames": list(variables),
        "dimNames": ["Time", "Variables"], "rowTimes": times})


class Writer:
    """Lists are cell arrays, and dictionaries are structs."""

    def __init__(self, file, defaults):
        self.file, self.defaults = file, defaults
        self.names, self.classes, self.objects, self.cells = [], [], [], []
        self.lists = {True: [], False: []}
        self.numbers = {}
        self.count = itertools.count()

    @staticmethod
    def number_in(known, item):
        if item not in known:
            known.append(item)
        return known.index(item) + 1

    def register(self, value):
        if value not in self.numbers:
            entry, words = [self.number_in(self.classes, value.name), 0, 0, 0, 0, 0], []
            self.objects.append(entry)
            self.numbers[value] = len(self.objects), entry[0]
            self.lists[value.saved].append(words)
            entry[3 if value.saved else 4] = len(self.lists[value.saved])
            for name, part in value.properties.items():
                self.cells.append(self.unnamed(part, True))
                words += [self.number_in(self.names, name), 1, len(self.cells) - 1]
        return self.numbers[value]

    def unnamed(self, value, is_inner):
        return self.put(f"#refs#/{next(self.count)}", value, is_inner).ref

    def marked(self, item, kind, **more):
        item.attrs["MATLAB_class"] = np.bytes_(kind)
        item.attrs.update(more)
        return item

    def put(self, path, value, is_inner=False):
        if isinstance(value, Object):
            words = self.put(path, column([TAG, 2, 1, 1, *self.register(value)], "u4"))
            return words if is_inner else self.marked(words, value.name, MATLAB_object_decode=3)
        if isinstance(value, Enumeration):
            numbers = [self.number_in(self.names, label) for label in value.labels]
            group = self.put(path, {"EnumerationInstanceTag": column([TAG], "u4"),
                                    "ValueNames": column(numbers, "u4"),
                                    "ValueIndices": np.array(value.indices, "u4")})
            return self.marked(group, "Colour", MATLAB_object_decode=3)
        if isinstance(value, dict) and value:
            for name, field in value.items():
                self.put(f"{path}/{name}", field, is_inner)
            return self.marked(self.file[path], "struct")
        if isinstance(value, (dict, list, str)) and not value:
            kind = {dict: "struct", list: "cell", str: "char"}[type(value)]
            lengths = np.array([kind == "struct"] * 2, "u8")
            return self.marked(self.file.create_dataset(path, data=lengths), kind, MATLAB_empty=1)
        if isinstance(value, list):
            kind, data = "cell", np.array([[self.unnamed(each, is_inner) for each in value]],
                                          h5py.ref_dtype)
        elif isinstance(value, str):
            kind, data = "char", np.frombuffer(value.encode("utf-16-le"), "<u2")[:, None]
        else:
            data = np.atleast_2d(value if isinstance(value, np.ndarray) else float(value)).T
            kind = CLASSES.get(data.dtype.str[1:], "double")
        return self.marked(self.file.create_dataset(path, data=data), kind)

    def finish(self):
        defaults = self.unnamed([{}] + [self.defaults.get(name, {}) for name in self.classes], True)
        classes = [0] * 4
        for name in self.classes:
            package, _, own = name.rpartition(".")
            classes += [package and self.number_in(self.names, package) or 0,
                        self.number_in(self.names, own), 0, 0]
        saved, plain = ([0, 0] + [word for words in self.lists[kind] for word in
                                  [len(words) // 3, *words] + [0] * (len(words) % 2 == 0)]
                        for kind in (True, False))
        names = "".join(f"{name}\0" for name in self.names).encode()
        regions = [names + bytes(-len(names) % 8)] + [np.array(words, "<u4").tobytes() for words in
                                                      (classes, saved, [[0] * 6] + self.objects,
                                                       plain)] + [b""] * 3
        starts = 40 + np.cumsum([len(region) for region in regions])
        linking = np.array([4, len(self.names), *starts], "<u4").tobytes() + b"".join(regions)
        empty = self.unnamed([], True)
        cells = [self.unnamed(np.frombuffer(linking, "u1")[:, None], True), empty, *self.cells,
                 empty, empty, defaults]
        self.file["#subsystem#/MCOS"] = np.array([cells], h5py.ref_dtype)


def save(path, variables, defaults=None):
    with h5py.File(path, "w", userblock_size=512) as file:
        writer = Writer(file, defaults or {})
        for name, value in variables.items():
            writer.put(name, value)
        writer.finish()
