"""chosen_elements.py TEST SOURCE MOUNTPOINT: choices by value and by place, against NumPy."""
import h5py
import netCDF4
import numpy as np

import sphere
from choosing import COMPARISONS, main


def value_questions(trial, values):
    low, high = sorted(trial.random.sample(list(np.ma.compressed(values)), 2))
    for sign, compare in COMPARISONS.items():
        yield f"{sign}{low}", compare(values, low)
    yield f"={low}..{high}", (values >= low) & (values <= high)
    yield f"={high}..", values >= high
    yield f"=..{low}", values <= low
    yield f"={high},{low}", (values == low) | (values == high)
    yield "=1000", values == 1000


def plain_values(trial):
    shapes = [(40,), (7, 9), (3, 1, 5), (2, 3, 4, 5), (3, 300, 101)]
    arrays = [trial.numbers.integers(-20, 20, shape).astype(trial.random.choice(["i2", ">f4"]))
              for shape in shapes]
    with h5py.File(trial.source / "plain.h5", "w") as file:
        for number, values in enumerate(arrays):
            file.create_dataset(f"x{number}", data=values, chunks=True)
    for number, whole in enumerate(arrays):
        for step, values in {"": whole, "@T": whole.T}.items():
            for text, chosen in value_questions(trial, values):
                # The columns of indices keep the order of the stored axes.
                indices = np.nonzero(chosen)[::-1 if step else 1]
                expected = np.column_stack([*indices, values[chosen]])
                every = 1 + len(expected) // 500
                trial.expect(f"plain.h5/x{number}{step}@value{text}@::{every}",
                             expected[::every].tolist(),
                             lambda name: [list(map(float, row)) for row in trial.rows(name)[1:]])


def labelled_values(trial):
    axes = {"z": [5, 1, 3], "y": np.arange(6) / 2, "x": np.arange(7) * -10.0}
    shape = [len(each) for each in axes.values()]
    packed = np.ma.masked_greater(trial.numbers.integers(-9, 14, shape), 9) / 4 + 300
    other = trial.numbers.integers(0, 5, shape)
    with netCDF4.Dataset(trial.source / "grid.nc", "w") as file:
        for name, values in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
        variable = file.createVariable("tas", "i2", tuple(axes), fill_value=-99)
        variable.setncatts({"scale_factor": 0.25, "add_offset": 300.0})
        variable[:] = packed
        file.createVariable("pr", "i4", tuple(axes))[:] = other
    grids = np.meshgrid(*axes.values(), indexing="ij")
    for text, masked in value_questions(trial, packed):
        chosen = masked.filled(False)
        for name, rows in {f"tas@tas{text}": chosen, f".table@tas{text}": chosen,
                           f"tas@y=1..2,tas{text}": chosen & (grids[1] >= 1) & (grids[1] <= 2),
                           f"tas@tas{text},x<-20": chosen & (grids[2] < -20),
                           f"tas@z=1@tas{text}": chosen & (grids[0] == 1),
                           f".table@pr>1,tas{text}": chosen & (other > 1)}.items():
            trial.expect_numbers(f"grid.nc/{name}", [*axes, "tas"],
                                 *(each[rows] for each in [*grids, packed]))


def write_places(path, latitudes, longitudes):
    """The value at each place is its number, and its negative at the second time."""
    with netCDF4.Dataset(path, "w") as file:
        axes = ("j", "i")[-latitudes.ndim:]
        for name, length in zip(("step", *axes), (2, *latitudes.shape)):
            file.createDimension(name, length)
        for name, units, values in (("phi", "degrees_north", latitudes),
                                    ("lam", "degrees_east", longitudes)):
            variable = file.createVariable(name, "f8", axes, fill_value=-999)
            variable.units = units
            variable[:] = np.ma.masked_invalid(values)
        variable = file.createVariable("v", "i4", ("step", *axes))
        variable.coordinates = "lam phi"
        numbers = np.arange(latitudes.size).reshape(latitudes.shape)
        variable[:] = [numbers, -numbers]


def layouts(trial):
    """Yields a name, latitudes, longitudes, and a place that is far from them all, if any is."""
    uniform = trial.numbers.uniform
    yield "stations", np.degrees(np.arcsin(uniform(-1, 1, 300))), uniform(-180, 180, 300), None
    mesh = uniform(50, 54, 70000), uniform(-3, 3, 70000)
    mesh[0][::7] = np.nan
    yield "mesh", *mesh, (-50, 170)
    j, i = np.mgrid[:23, :31]
    for name, middle in ("greenwich", 0), ("dateline", 180):
        yield (name, -20 + j * 0.9 + i * 0.2 + np.sin(i / 5), middle - 12 + i - j * 0.3,
               (60, middle + 90))
    x, y = i - 15.3, j - 11.4
    yield "pole", 90 - np.hypot(x, y), np.degrees(np.arctan2(y, x)), (0, 0)


def places(trial):
    for layout, latitudes, unwrapped, far in layouts(trial):
        for start in 0, -180:
            longitudes = (unwrapped - start) % 360 + start
            write_places(trial.source / f"{layout}{start}.nc", latitudes, longitudes)
            ask_places(trial, f"{layout}{start}.nc/v", latitudes.ravel(), longitudes.ravel())
            if far:
                trial.expect_refusal(f"{layout}{start}.nc/v@lat={far[0]},lon={far[1]}")


def ask_places(trial, stem, latitudes, longitudes):
    known = list(np.flatnonzero(~np.isnan(latitudes)))
    for _ in range(12):
        near, other = trial.random.sample(known, 2)
        neighbour = np.argsort(
            sphere.distances(latitudes, longitudes, latitudes[near], longitudes[near]))[3]
        share = trial.random.random()
        eastward = (longitudes[neighbour] - longitudes[near] + 180) % 360 - 180
        lat = round(latitudes[near] + share * (latitudes[neighbour] - latitudes[near]), 5)
        lon = round((longitudes[near] + share * eastward) % 360 - trial.random.choice([0, 360]), 5)
        nearest = sphere.distances(latitudes, longitudes, lat, lon).argmin()
        step = trial.random.choice([f"lat={lat},lon={lon}", f"lam={lon},phi={lat}"])
        trial.expect_numbers(f"{stem}@{step}", ["phi", "lam", "v"], [latitudes[nearest]] * 2,
                             [longitudes[nearest]] * 2, [nearest, -nearest])

        south, north = np.sort(latitudes[[near, other]]).round(3)
        west, east = (round(longitudes[each] % 360 - trial.random.choice([0, 360]), 3)
                      for each in (near, other))
        if abs(east - west) < 360:
            inside = np.flatnonzero((latitudes >= south) & (latitudes <= north)
                                    & sphere.is_between(longitudes, west, east))
            is_backwards = west > east and (east - west) % 360 > 180
            trial.expect(f"{stem}@step=0,lat={south}..{north},lon={west}..{east}",
                         None if is_backwards else inside.tolist(),
                         lambda name: [int(value) for value, in trial.columns(name, "v")])


def moving_grid(trial):
    """It drifts east, so a place is at another point each time, and at last outside."""
    time, j, i = np.mgrid[:5, :9, :12]
    latitudes, longitudes = 20 + j + time / 7, -90 + i + time * 2.3 + 60 * (time == 4)
    values = np.arange(2 * time.size).reshape(5, 2, 9, 12)
    with netCDF4.Dataset(trial.source / "nest.nc", "w") as file:
        for name, length in zip("tzji", values.shape):
            file.createDimension(name, length)
        for name, units, each in ("y", "degree_north", latitudes), ("x", "degree_east", longitudes):
            file.createVariable(name, "f8", tuple("tji"))[:] = each
            file[name].units = units
        file.createVariable("v", "i4", tuple("tzji"))[:] = values
        file["v"].coordinates = "x y"
    for _ in range(10):
        lat, lon = trial.random.uniform(21, 27), trial.random.uniform(-83, -79)
        distances = sphere.distances(latitudes, longitudes, lat, lon).reshape(5, -1)
        trial.expect_numbers(f"nest.nc/v@lat={lat},lon={lon}", ["v"], [
            values[step].reshape(2, -1)[:, distances[step].argmin()] for step in range(4)])
    inside = (abs(latitudes - 23) <= 1.5) & sphere.is_between(longitudes, 276, 279.5)
    trial.expect_numbers("nest.nc/v@lat=21.5..24.5,lon=276..279.5", ["v"],
                         values[np.stack([inside, inside], 1)])
    trial.expect_refusal("nest.nc/v@lat=0,lon=0")


if __name__ == "__main__":
    main(plain_values, labelled_values, places, moving_grid)
