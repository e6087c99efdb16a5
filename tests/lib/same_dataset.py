"""Whether xarray gets from a Zarr store what it gets from the files, as h5mount(7) promises."""
import numpy as np

APPLIED = {"valid_range", "valid_min", "valid_max", "_Unsigned", "coordinates"}


def comparable(values):
    """Dates of any kind and texts of any kind become text, which is how they are compared."""
    values = np.asarray(values)
    if values.dtype.kind == "M":
        return np.datetime_as_string(values.astype("M8[us]"))
    if values.dtype.kind not in "OSU":
        return values

    def text(value):
        if hasattr(value, "calendar"):
            return f"{value.year:04}{value.strftime('-%m-%dT%H:%M:%S')}.{value.microsecond:06}"
        if isinstance(value, float):
            return ""
        return (value.decode(errors="replace") if isinstance(value, bytes) else value).rstrip()

    return np.array([text(value) for value in values.ravel()], str).reshape(values.shape)


def assert_same_values(found, expected, name):
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.shape == expected.shape, f"{name}: {found.shape} against {expected.shape}"
    if found.dtype.kind in "Mm" and expected.dtype.kind == found.dtype.kind:
        np.testing.assert_array_equal(np.isnat(found), np.isnat(expected), name)
        apart = abs(found - expected)[~np.isnat(found)]
        assert (apart <= np.timedelta64(1, "us")).all(), f"{name}: times {apart.max()} apart"
    elif found.dtype.kind == "f" and expected.dtype.kind == "f":
        digit = max(np.finfo(found.dtype).eps, np.finfo(expected.dtype).eps)
        np.testing.assert_allclose(found, expected, rtol=2 * digit, err_msg=name)
    else:
        np.testing.assert_array_equal(comparable(found), comparable(expected), name)


def assert_same_attributes(found, expected, name, is_time=False):
    for key in expected.keys() - APPLIED - ({"actual_range"} if is_time else set()):
        if key.lower().startswith("_nc"):
            continue  # xarray takes these for NCZarr's own.
        assert key in found, f"{name} lacks the attribute {key}"
        value = np.asarray(expected[key])
        if isinstance(found[key], dict) or not value.size:
            continue  # Text that is not UTF-8 is given as hex.
        own = np.asarray(found[key], value.dtype if value.dtype.kind in "fiu" else None)
        np.testing.assert_array_equal(comparable(own).ravel(), comparable(value).ravel(),
                                      f"{name}:{key}")


def assert_same_dataset(found, expected):
    assert set(found.data_vars) == set(expected.data_vars), (found, expected)
    assert set(found.coords) == set(expected.coords), (found, expected)
    for name, variable in expected.variables.items():
        assert found[name].dims == variable.dims, (name, found[name].dims, variable.dims)
        assert_same_values(found[name].values, variable.values, name)
        assert_same_attributes(found[name].attrs, variable.attrs, name, variable.dtype.kind in "MO")
    assert_same_attributes(found.attrs, expected.attrs, "the group")
