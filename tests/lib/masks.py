"""Random packed and masked variables: masks.py write FILE, and masks.py check FILE MOUNTPOINT."""
import sys
import warnings

import netCDF4
import numpy as np

TYPES = "i1 u1 i2 u2 i4 u4 i8 u8 f4 f8".split()


def add_variable(file, name, random):
    code = random.choice(TYPES)
    kind = np.dtype(code).type
    pool = np.array([0, 1, 2, 5, 7, 11, netCDF4.default_fillvals[code]], object).astype(code)
    if code[0] != "u":
        pool = np.append(pool, [kind(-3), kind(-127)])
    if code[0] == "f":
        pool = np.append(pool, kind("nan"))
    fill = [None, False, random.choice(pool)][random.integers(3)]
    variable = file.createVariable(name, code, "row", fill_value=fill)
    variable.set_auto_maskandscale(False)
    variable[:] = random.choice(pool, 40)
    optional = {"missing_value": random.choice(pool, random.integers(1, 3)), "valid_min": kind(1),
                "valid_max": kind(7),
                "valid_range": np.array([2, 11, 12][:random.integers(2, 4)], code)}
    if code[0] == "i":
        optional["_Unsigned"] = "true"
    for attribute, value in optional.items():
        if random.random() < 0.25:
            variable.setncattr(attribute, value)
    factor = np.dtype(code if code[0] == "f" else random.choice(["f4", "f8"])).type
    if random.random() < 0.4 and code[1] != "8":
        variable.scale_factor, variable.add_offset = factor(0.25), factor(random.integers(3))


def write(path):
    random = np.random.default_rng(17)
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("row", 40)
        for number in range(400):
            add_variable(file, f"v{number}", random)
        whole = file.createVariable("whole", "i8", "row")
        whole[:] = 2**53 + np.arange(40)
        whole.scale_factor = 3


def check(path, mount):
    # Bytes have no default fill value, so netCDF4-python gets one that no variable holds.
    netCDF4.default_fillvals.update(i1=99, u1=99)
    with netCDF4.Dataset(path) as file:
        for name, variable in file.variables.items():
            try:
                expected = variable[:]
            except TypeError:  # It cannot put a negative fill value in an unsigned mask.
                continue
            with open(f"{mount}/{name}@decoded.csv") as text:
                cells = text.read().split()
            missing = np.ma.getmaskarray(expected)
            assert [cell == '""' for cell in cells] == missing.tolist(), (variable, cells, expected)
            present = np.array([cell for cell in cells if cell != '""'], object)
            values = np.ma.getdata(expected)[~missing]
            if values.dtype.kind == "f":
                np.testing.assert_allclose(present.astype(float), values, 1e-7, err_msg=name)
            else:
                assert [int(cell) for cell in present] == values.tolist(), name
            if values.dtype.kind != "f" and any(float(value) != value for value in values.tolist()):
                with np.testing.assert_raises(OSError):  # A float64 would round it.
                    np.load(f"{mount}/{name}@decoded.npy")
                continue
            loaded = np.load(f"{mount}/{name}@decoded.npy")
            assert np.isnan(loaded[missing]).all(), name
            np.testing.assert_allclose(loaded[~missing], values, 1e-7, err_msg=name)


warnings.simplefilter("ignore")
{"write": write, "check": check}[sys.argv[1]](*sys.argv[2:])
