"""Reads a dataset or attribute of any type, as an array that the oracle can render.

h5py does it where NumPy has the type. The rest (odd widths, time, sequences, references) is read
unconverted by libhdf5 and taken apart here.
"""
import ctypes
import functools
import math

import h5py
import numpy as np
from h5py import h5d, h5i, h5s, h5t

import inexact
import libhdf5
import oracle
from libhdf5 import DEFAULT, call, identifier, size

COMPLEX = 11  # the class of native complex numbers, from libhdf5 2.0
OLD_OBJECT, OLD_REGION, _, NEW_REGION, NEW_ATTRIBUTE = range(5)
NUMPY_NUMBERS = [h5t.py_create(np.dtype(order + kind)) for order in "<>"
                 for kind in "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()]
SEQUENCE_DTYPE = h5py.vlen_dtype(np.uint8)


def kind_of(datatype):
    return call("H5Tget_class", datatype)


def member_name(datatype, index):
    return call("H5Tget_member_name", datatype, index, returns=ctypes.c_char_p)


def members(datatype):
    return [(member_name(datatype, index), size("H5Tget_member_offset", datatype, index),
             identifier("H5Tget_member_type", datatype, index))
            for index in range(call("H5Tget_nmembers", datatype))]


def leaves(datatype):
    kind = kind_of(datatype)
    if kind == h5t.COMPOUND:
        return [leaf for _, _, member in members(datatype) for leaf in leaves(member)]
    if kind in (h5t.ARRAY, h5t.ENUM):
        return leaves(identifier("H5Tget_super", datatype))
    return [datatype]


def numpy_number(datatype):
    return next((number.dtype for number in NUMPY_NUMBERS if call("H5Tequal", datatype, number)),
                None)


def is_variable_string(datatype):
    return kind_of(datatype) == h5t.STRING and bool(call("H5Tis_variable_str", datatype))


def has_fixed_size(datatype):
    return not any(kind_of(leaf) in (h5t.VLEN, h5t.REFERENCE) or is_variable_string(leaf)
                   for leaf in leaves(datatype))


def h5py_is_faithful(datatype):
    return all(kind_of(leaf) == h5t.STRING or numpy_number(leaf) is not None
               for leaf in leaves(datatype))


def objects(items, dtype=object):
    array = np.empty(len(items), dtype)
    for index, item in enumerate(items):
        array[index] = item
    return array


def words(datatype, elements):
    order = call("H5Tget_order", datatype)
    if order == h5t.ORDER_VAX:
        elements = elements.reshape(len(elements), -1, 2)[:, ::-1]
    endian = "big" if order == h5t.ORDER_BE else "little"
    return [int.from_bytes(element.tobytes(), endian) for element in elements]


def integers(datatype, elements):
    kind = kind_of(datatype)
    offset, precision = call("H5Tget_offset", datatype), size("H5Tget_precision", datatype)
    signed = kind == h5t.TIME or (kind == h5t.INTEGER and call("H5Tget_sign", datatype))
    values = [inexact.bits(word, offset, precision) for word in words(datatype, elements)]
    return [value - (value >> precision - 1 << precision) if signed else value for value in values]


def floats(datatype, elements):
    fields = [ctypes.c_size_t() for _ in range(5)]
    call("H5Tget_fields", datatype, *map(ctypes.byref, fields))
    layout = ([field.value for field in fields], size("H5Tget_ebias", datatype),
              call("H5Tget_norm", datatype) == h5t.NORM_IMPLIED)
    return [inexact.float_text(word, *layout) for word in words(datatype, elements)]


def strings(datatype, elements):
    if is_variable_string(datatype):
        return [ctypes.c_char_p.from_buffer_copy(element).value or b"" for element in elements]
    padding = call("H5Tget_strpad", datatype)
    if padding == h5t.STR_NULLTERM:
        return [element.tobytes().partition(b"\0")[0] for element in elements]
    pad = b" \0" if padding == h5t.STR_SPACEPAD else b"\0"
    return [element.tobytes().rstrip(pad) for element in elements]


def enum_texts(datatype, elements):
    base = identifier("H5Tget_super", datatype)
    labels = {}
    for index in range(call("H5Tget_nmembers", datatype)):
        value = np.zeros((1, elements.shape[1]), "u1")
        call("H5Tget_member_value", datatype, index, value)
        labels[integers(base, value)[0]] = member_name(datatype, index)
    return [labels.get(value, oracle.Number(b"%d" % value)) for value in integers(base, elements)]


def sequence(base, element, owner):
    length, address = map(int, element.view(np.uintp))
    width = size("H5Tget_size", base)
    content = np.frombuffer(ctypes.string_at(address, length * width), "u1")
    return decode(base, content.reshape(length, width), owner)


@functools.lru_cache
def object_paths(file_id):
    return oracle.object_paths(h5py.File(file_id))


def wrapped(name, *arguments):
    return h5i.wrap_identifier(identifier(name, *arguments).value)


def path_of(target):
    return object_paths(h5i.get_file_id(target))[target]


def region_text(name, *arguments):
    return b" " + oracle.selection_text(h5s.SpaceID(identifier(name, *arguments).value))


def old_reference_text(element, owner):
    kind = OLD_OBJECT if len(element) == 8 else OLD_REGION
    path = path_of(wrapped("H5Rdereference2", owner, DEFAULT, kind, element))
    return path + region_text("H5Rget_region", owner, kind, element) if kind else path


def new_reference_text(element, owner):
    if not hasattr(libhdf5.library, "H5Ropen_object"):
        raise libhdf5.Failure("this libhdf5 has only the older references")
    target = wrapped("H5Ropen_object", element, DEFAULT, DEFAULT)
    text = path_of(target)
    if h5py.h5f.get_name(target) != h5py.h5f.get_name(owner):
        text = libhdf5.text("H5Rget_file_name", element) + b":" + text
    kind = call("H5Rget_type", element)
    if kind == NEW_REGION:
        return text + region_text("H5Ropen_region", element, DEFAULT, DEFAULT)
    if kind == NEW_ATTRIBUTE:
        return text + b" attribute " + libhdf5.text("H5Rget_attr_name", element)
    return text


def reference_text(element, owner):
    if not element.any() and len(element) in (8, 12, 64):
        return b""
    return (old_reference_text if len(element) <= 12 else new_reference_text)(element, owner)


def records(fields, elements, owner):
    parts = {name.decode("utf-8", "surrogateescape"):
             decode(member, elements[:, offset:offset + size("H5Tget_size", member)], owner)
             for name, offset, member in fields}
    array = np.empty(len(elements), [(name, part.dtype, part.shape[1:])
                                     for name, part in parts.items()])
    for name, part in parts.items():
        array[name] = part
    return array


def decode(datatype, elements, owner):
    """From one row of bytes per element to one value per element, along axis 0."""
    elements = np.ascontiguousarray(elements)
    kind = kind_of(datatype)
    if kind == h5t.COMPOUND:
        return records(members(datatype), elements, owner)
    if kind in (h5t.ARRAY, h5t.VLEN, COMPLEX):
        base = identifier("H5Tget_super", datatype)
        width = size("H5Tget_size", base)
        if kind == COMPLEX:
            return records([(b"r", 0, base), (b"i", width, base)], elements, owner)
        if kind == h5t.VLEN:
            return objects([sequence(base, element, owner) for element in elements], SEQUENCE_DTYPE)
        dims = np.zeros(call("H5Tget_array_ndims", datatype), "u8")
        call("H5Tget_array_dims2", datatype, dims)
        values = decode(base, elements.reshape(-1, width), owner)
        return values.reshape(len(elements), *dims.tolist(), *values.shape[1:])
    if kind == h5t.REFERENCE:
        return objects([reference_text(element, owner) for element in elements], h5py.ref_dtype)
    if kind == h5t.OPAQUE:
        return elements.view(f"V{elements.shape[1]}").reshape(-1)
    if numpy_number(datatype) is not None:
        return elements.view(numpy_number(datatype)).reshape(-1)
    if kind in (h5t.INTEGER, h5t.BITFIELD, h5t.TIME):
        return objects([oracle.Number(b"%d" % value) for value in integers(datatype, elements)])
    readers = {h5t.FLOAT: floats, h5t.STRING: strings, h5t.ENUM: enum_texts}
    return objects(readers[kind](datatype, elements))


def type_of(source):
    return identifier("H5Dget_type" if isinstance(source, h5d.DatasetID) else "H5Aget_type", source)


def element_size(source):
    return size("H5Tget_size", type_of(source))


def shape_of(source, box=None):
    if box:
        return tuple(axis.stop - axis.start for axis in box)
    return (0,) if source.shape is None else source.shape


def is_never_filled(dataset):
    """Then libhdf5 may leave the buffer as it is where nothing was written or mapped."""
    properties = dataset.get_create_plist()
    return ((properties.get_fill_time() == h5d.FILL_TIME_NEVER
             or properties.get_layout() == h5d.VIRTUAL and has_fixed_size(type_of(dataset)))
            and properties.fill_value_defined() == h5d.FILL_VALUE_USER_DEFINED)


def read_elements(source, box=None):
    """One row of unconverted bytes per element. `box` is a tuple of slices."""
    datatype, shape = type_of(source), shape_of(source, box)
    elements = np.zeros((math.prod(shape), element_size(source)), "u1")
    if not elements.size:
        return elements
    if not isinstance(source, h5d.DatasetID):
        call("H5Aread", source, datatype, elements)
        return elements
    if is_never_filled(source):
        call("H5Pget_fill_value", source.get_create_plist(), datatype, elements)
        elements[:] = elements[0]
    space = source.get_space()
    if box:
        space.select_hyperslab(tuple(axis.start for axis in box), shape)
    call("H5Dread", source, datatype, h5s.create_simple(shape), space, DEFAULT, elements)
    return elements


def read_with_h5py(source, box):
    if isinstance(source, h5d.DatasetID):
        return h5py.Dataset(source)[box or ...]
    values = np.zeros(source.shape, source.dtype)
    source.read(values, mtype=h5t.py_create(source.dtype))
    return values


def read(source, box=None):
    """The values of a low-level h5py dataset or attribute."""
    datatype, shape = type_of(source), shape_of(source, box)
    unfilled = isinstance(source, h5d.DatasetID) and is_never_filled(source)
    if math.prod(shape) and h5py_is_faithful(datatype) and not unfilled:
        try:
            return read_with_h5py(source, box)
        except (TypeError, ValueError):
            pass  # NumPy cannot lay out this compound
    values = decode(datatype, read_elements(source, box), source)
    return values.reshape(shape + values.shape[1:])
