"""choices.py TEST SOURCE MOUNTPOINT: choices against anndata's indexing, and against cdo."""
import itertools
import subprocess

import netCDF4
import numpy as np

from choosing import main

STARTS = 0, -180, 3.75  # the lowest longitude of a grid


def cells(trial):
    import anndata
    import pandas as pd
    import scipy.sparse

    numbers = trial.numbers
    counts = (numbers.integers(1, 99, (40, 25)) * (numbers.random((40, 25)) < 0.4)).astype("f4")
    clusters = [str(number) for number in range(12)]
    obs = pd.DataFrame({"leiden": pd.Categorical(numbers.choice(clusters, 40), clusters, True),
                        "depth": numbers.choice([0.1, 0.5, 2, np.nan], 40).astype("f4"),
                        "n": numbers.integers(0, 4, 40)}, [f"c{i}" for i in range(40)])
    var = pd.DataFrame({"symbol": [f"S{i}" for i in range(25)], "mito": numbers.random(25) < 0.3,
                        "n": numbers.integers(0, 4, 25)}, [f"g{i}" for i in range(25)])
    some_cells, some_genes = (trial.random.sample(list(each.index), 6) for each in (obs, var))
    by_cell = {"": obs.index, "obs=" + ",".join(some_cells): some_cells,
               "leiden=2..10": obs.leiden.between("2", "10"), "obs.n=1": obs.n == 1,
               "leiden!=" + obs.leiden.iloc[0]: obs.leiden != obs.leiden.iloc[0],
               "depth=0.1": obs.depth == np.float32(0.1), "depth>0.1,obs.n<3":
               (obs.depth > np.float32(0.1)) & (obs.n < 3)}
    by_gene = {"": var.index, "var=" + ",".join(some_genes): some_genes, "mito=False": ~var.mito,
               "symbol=S20,S3,S11": ["g20", "g3", "g11"], "var.n>=2": var.n >= 2}
    for layout in np.array, scipy.sparse.csr_matrix, scipy.sparse.csc_matrix:
        name = f"{layout.__name__}.h5ad"
        data = anndata.AnnData(layout(counts), obs.copy(), var.copy(),
                               layers={"twice": layout(2 * counts)})
        data.write_h5ad(trial.source / name)
        for pair in itertools.product(by_cell, by_gene):
            steps = trial.random.sample(list(filter(None, pair)), sum(map(bool, pair)))
            layer = trial.random.choice([None, "twice"])
            if steps:
                matrix = f"layers/{layer}" if layer else "X"
                expect_matrix(trial, f"{name}/{matrix}@{trial.random.choice(',@').join(steps)}",
                              data[by_cell[pair[0]], :][:, by_gene[pair[1]]].to_df(layer))
        for step in "n=1", "leiden=12", "var=g1,g99":
            trial.expect_refusal(f"{name}/X@{step}")


def expect_matrix(trial, name, frame):
    trial.expect(f"{name}@wide", [["obs", *frame.columns]] + [
        [cell, *(f"{value:g}" for value in row)] for cell, row in frame.iterrows()], trial.rows)
    entries = sorted((*key, f"{value:g}") for key, value in frame.stack().items() if value)
    trial.expect(name, entries, lambda name: sorted(
        row for row in trial.columns(name, "obs", "var", "value") if row[2] != "0"))


def write_grids(trial, start):
    """One global grid with each axis rising and falling. Each cell holds its own number."""
    latitudes, longitudes = np.arange(-85, 90, 10), start + np.arange(48) * 7.5
    norths = {}
    for north, east in itertools.product([1, -1], [1, -1]):
        name = f"grid{start}_{north}_{east}.nc"
        norths[name] = north
        with netCDF4.Dataset(trial.source / name, "w") as file:
            for axis, units, values in (("lat", "degrees_north", latitudes[::north]),
                                        ("lon", "degrees_east", longitudes[::east])):
                file.createDimension(axis, len(values))
                file.createVariable(axis, "f8", axis)[:] = values
                file[axis].units = units
            numbers = np.arange(18 * 48).reshape(18, 48)
            file.createVariable("v", "f4", ("lat", "lon"))[:] = numbers[::north, ::east]
    return norths


def cdo(trial, operator, start):
    """Latitudes, longitudes and values. cdo needs longitudes that rise, so it gets that copy."""
    text = subprocess.check_output(["cdo", "-s", "outputtab,lat,lon,value,nohead", f"-{operator}",
                                    trial.source / f"grid{start}_1_1.nc"])
    return np.array(text.split(), float).reshape(-1, 3).T


def boxes(trial):
    for start in STARTS:
        grids = write_grids(trial, start)
        wests = [trial.random.randrange(-180, 360) for _ in range(3)]
        for west, east in [(-30, 30), (350, 30), (170, -170), (150, 210),
                           *((west, west + trial.random.randrange(10, 340)) for west in wests)]:
            south = trial.random.randrange(-90, 50)
            box = west, east + 360 * (east < west), south, south + 35
            lat, lon, value = cdo(trial, "sellonlatbox,%d,%d,%d,%d" % box, start)
            stored = (lon - start) % 360 + start
            for name, north in grids.items():
                order = np.argsort(lat * north, kind="stable")
                trial.expect_numbers(f"{name}/v@lon={west}..{east},lat={south}..{south + 35}",
                                     ["lat", "lon", "v"], lat[order], stored[order], value[order])


def nearest(trial):
    for start in STARTS:
        grids = write_grids(trial, start)
        for lon in -74, 359, -0.4, 179.2, -179.2, round(trial.random.uniform(-180, 360), 2):
            # Axes are chosen one by one, which is the same as cdo's search only away from the
            # line halfway between two latitudes.
            lat = trial.random.randrange(-75, 80, 10) + trial.random.randrange(-3, 4)
            value = cdo(trial, f"remapnn,lon={lon}_lat={lat}", start)[2]
            for name in grids:
                trial.expect_numbers(f"{name}/v@lat={lat},lon={lon}", ["v"], value)


if __name__ == "__main__":
    main(cells, boxes, nearest)
