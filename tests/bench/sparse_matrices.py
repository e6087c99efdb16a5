"""A sparse matrix that is read across the lines in which it is stored."""
import functools

import anndata
import numpy as np
import pandas as pd
import scipy.sparse

from harness import (medians, mounted, on_fresh_mount, peak_memory_while, report, report_slower,
                     shell, written)

CELLS, GENES, ENTRIES_A_CELL = 5_000, 2_000, 400
ACROSS = (("csc", "X@wide.csv"), ("csc", "X.npy"), ("csc", "X.png"), ("csr", "X@T@wide.csv"))


def write_cells(path, cells, genes=GENES, entries_a_cell=ENTRIES_A_CELL, layout="csr"):
    generator = np.random.default_rng(3)
    spacing = genes // entries_a_cell
    indices = (np.arange(0, genes, spacing, "i4")
               + generator.integers(0, spacing, (cells, entries_a_cell), "i4")).ravel()
    counts = generator.integers(1, 50, len(indices), "i1").astype("f4")
    matrix = scipy.sparse.csr_matrix((counts, indices, np.arange(cells + 1) * entries_a_cell),
                                     (cells, genes))
    anndata.AnnData(matrix.asformat(layout),
                    pd.DataFrame(index=[f"cell{number}" for number in range(cells)]),
                    pd.DataFrame(index=[f"G{number}" for number in range(genes)])).write_h5ad(path)


def cells_path(layout, cells):
    return written(f"{layout}{cells}.h5ad",
                   functools.partial(write_cells, cells=cells, layout=layout))


def across():
    for layout, name in ACROSS:
        large, small = medians(*(
            on_fresh_mount(cells_path(layout, cells), f"cat {name} >/dev/null", "interpret")
            for cells in (10 * CELLS, CELLS)))
        report_slower(f"`cat {name}` of a {layout.upper()} matrix of 20 million entries", large,
                      "a tenth of the cells", small, 12)


def past_the_cache():
    with mounted(cells_path("csc", 10 * CELLS), "interpret,cache_size=64M") as (mount_point, front):
        peak = peak_memory_while(front, shell, "cat X@wide.csv >/dev/null", mount_point)
    report("peak memory, `cat X@wide.csv` of 160 MB of CSC entries", f"{peak:.0f} MiB",
           "`cache_size`: 64 MiB", f"{peak - 64:.0f} MiB more", "128 MiB more", peak <= 64 + 128)


CASES = {"sparse across": across, "sparse memory": past_the_cache}
