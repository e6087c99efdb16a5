"""What is truly wrong with a dataset, found without asking h5mount."""
import contextlib
import functools
import importlib
import itertools
import os

import h5py
from h5py import h5d, h5s, h5z

import stored

BUILT_IN_FILTERS = {1, 2, 3, 4, 5, 6, 32000, 32001, 32004, 32008, 32015}
MAX_VIRTUAL_DEPTH = 16
is_installed = functools.cache(h5z.filter_avail)


def filters_of(dataset):
    properties = dataset.get_create_plist()
    return [properties.get_filter(index)[0] for index in range(properties.get_nfilters())]


def borrow_filters(dataset):
    """Python packages can lend this process filters that are not installed as plugins."""
    if not all(map(is_installed, filters_of(dataset))):
        for number in (*range(256, 512), *range(32000, 32100)):
            is_installed(number)  # remembered as it is before the loan
        for package in "hdf5plugin", "tables":
            with contextlib.suppress(ImportError):
                importlib.import_module(package)


def locate(name, owner, root):
    """The file that `name` means inside the file of `owner`, or None if absent or out of reach."""
    here = os.path.realpath(os.fsdecode(h5py.h5f.get_name(owner)))
    if name == ".":
        return here
    for candidate in [name, os.path.basename(name)] if os.path.isabs(name) else [name]:
        path = os.path.realpath(os.path.join(os.path.dirname(here), candidate))
        if os.path.isfile(path):
            return path if os.path.commonpath([path, root]) == root else None
    return None


def missing_filters(dataset):
    return [str(number) for number in filters_of(dataset)
            if number not in BUILT_IN_FILTERS and not is_installed(number)]


def missing_external_files(dataset, root):
    properties = dataset.get_create_plist()
    left = dataset.get_space().get_simple_extent_npoints() * stored.element_size(dataset)
    for index in range(properties.get_external_count()):
        name, offset, length = properties.get_external(index)
        needed = min(length, left)
        left -= needed
        path = locate(os.fsdecode(name), dataset, root)
        if needed and (not path or os.path.getsize(path) < offset + needed):
            yield os.path.basename(os.fsdecode(name))


def is_unlimited(space):
    return (space.get_select_type() == h5s.SEL_HYPERSLABS and space.is_regular_hyperslab()
            and any(h5s.UNLIMITED in part for part in space.get_regular_hyperslab()))


def is_short(source, wanted, mapped):
    if is_unlimited(wanted):
        return False
    if wanted.get_select_type() == h5s.SEL_ALL:
        return not is_unlimited(mapped) and source.size < mapped.get_select_npoints()
    return any(last >= length for last, length in zip(wanted.get_select_bounds()[1], source.shape))


def missing_virtual_sources(dataset, root, depth):
    properties = dataset.get_create_plist()
    for index in range(properties.get_virtual_count()):
        patterns = properties.get_virtual_filename(index), properties.get_virtual_dsetname(index)
        is_series = any("%b" in pattern.replace("%%", "") for pattern in patterns)
        for number in itertools.count() if is_series else [0]:
            name, inner = ("%".join(part.replace("%b", str(number)) for part in pattern.split("%%"))
                           for pattern in patterns)
            path = locate(name, dataset, root)
            blamed = inner.strip("/") if name == "." else os.path.basename(name)
            try:
                source = h5py.File(path or "", "r")[inner]
            except (OSError, KeyError, ValueError):
                if not is_series:
                    yield blamed
                break
            if depth == MAX_VIRTUAL_DEPTH or is_short(
                    source, properties.get_virtual_srcspace(index),
                    properties.get_virtual_vspace(index)):
                yield blamed
            else:
                yield from true_causes(source.id, root, depth + 1)


def true_causes(dataset, root, depth=0):
    """Words of which a truthful error names one. libhdf5 reads some of these faults as fill."""
    if dataset.get_create_plist().get_layout() == h5d.VIRTUAL:
        return list(missing_virtual_sources(dataset, root, depth))
    return missing_filters(dataset) + list(missing_external_files(dataset, root))
