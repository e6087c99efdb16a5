"""For fixtures: makes what h5py's high-level interface cannot."""
import h5py
import numpy as np
from h5py import h5a, h5d, h5p, h5s, h5t

from libhdf5 import DEFAULT, call, identifier


def space_of(shape):
    return h5s.create_simple(shape) if shape else h5s.create(h5s.SCALAR)


def store(group, name, datatype, shape, content):
    """Writes elements unconverted, as a dataset and as its attribute `copy`."""
    content = np.frombuffer(content, "u1") if isinstance(content, bytes) else content
    space = space_of(shape)
    dataset = identifier("H5Dcreate2", group.id, name.encode(), datatype, space, *[DEFAULT] * 3)
    call("H5Dwrite", dataset, datatype, *[DEFAULT] * 3, content)
    attribute = identifier("H5Acreate2", dataset, b"copy", datatype, space, DEFAULT, DEFAULT)
    call("H5Awrite", attribute, datatype, content)
    call("H5Aclose", attribute)
    call("H5Dclose", dataset)


def string_type(size, padding):
    datatype = h5t.C_S1.copy()
    datatype.set_size(size)
    datatype.set_strpad(padding)
    return datatype


def store_text_attribute(owner, name, text, padding):
    datatype = string_type(len(text), padding)
    h5a.create(owner.id, name, datatype, space_of(())).write(np.array(text), mtype=datatype)


def properties(chunks=None):
    result = h5p.create(h5p.DATASET_CREATE)
    if chunks:
        result.set_chunk(chunks)
    return result


def create(group, name, dtype, shape, creation, maxshape=None):
    space = h5s.create_simple(shape, maxshape) if shape else space_of(shape)
    datatype = h5t.py_create(np.dtype(dtype), logical=True)
    return h5py.Dataset(h5d.create(group.id, name.encode(), datatype, space, dcpl=creation))


def write(group, name, values, creation, maxshape=None):
    dataset = create(group, name, values.dtype, values.shape, creation, maxshape)
    dataset[...] = values
    return dataset


def write_encoded(group, name, values, rows, filter_spec, encode):
    """Chunks of `rows` rows, for a filter that libhdf5 here need not have: (id, parameters)."""
    creation = properties((rows, *values.shape[1:]))
    creation.set_filter(filter_spec[0], h5py.h5z.FLAG_OPTIONAL, filter_spec[1])
    dataset = create(group, name, values.dtype, values.shape, creation)
    for start in range(0, len(values), rows):
        chunk = np.zeros(dataset.chunks, values.dtype)
        chunk[:len(values) - start] = values[start:start + rows]
        dataset.id.write_direct_chunk((start,) + (0,) * (values.ndim - 1), encode(chunk))
    return dataset


def selection(shape, *slabs, maxshape=None):
    """A dataspace with the union of slabs (start, count[, stride[, block]]) selected, or all."""
    space = h5s.create_simple(shape, maxshape) if shape else space_of(shape)
    for index, slab in enumerate(slabs):
        space.select_hyperslab(*slab, op=h5s.SELECT_OR if index else h5s.SELECT_SET)
    return space


def virtual(group, name, dtype, shape, mappings, fill=None, maxshape=None):
    """Each mapping is (target selection, file name, dataset name, source selection)."""
    creation = properties()
    creation.set_layout(h5d.VIRTUAL)
    if fill is not None:
        creation.set_fill_value(np.array(fill, dtype))
    for target, file, dataset, source in mappings:
        creation.set_virtual(target, file.encode(), dataset.encode(), source)
    return create(group, name, dtype, shape, creation, maxshape)


def patch(path, offset, content):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(content)
