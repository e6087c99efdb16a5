"""The laws of steps, each held against the product alone: two names must give the same.

The reference only serves to draw chains that make sense. Usage: properties.py LAW [SEED [INPUTS]]
"""

import io
import random
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import netCDF4
import numpy

import chains
import inputs
import product
import reference
from model import Refused, Unsettled
from product import Failure, name_of
from reference import computes, word_of
from run import make_input

QUALIFIERS = ("by", "per", "unweighted", "range")
VIEWS = ("index", "header", "wide")


class Trial:
    """Inputs in a mount, and a count of what has been compared."""

    def __init__(self, directory, point, seed, count):
        self.directory, self.point = directory, point
        self.seeds = [f"{seed}-{i}" for i in range(count)]
        self.held, self.broken = 0, []

    def inputs(self, kinds):
        return (make_input(self.directory, kind, seed) for kind in kinds for seed in self.seeds)

    def folders(self):
        for seed in self.seeds:
            (self.directory / seed).mkdir()
            yield seed, random.Random(seed)

    def rows(self, name, view="csv"):
        """The rows of a name that must not be refused, or None if it is."""
        data = product.read(self.point, name, view)
        if isinstance(data, Failure):
            return self.expect(False, f"{name}.{view} is refused")
        return product.rows_of(data)

    def expect(self, holds, complaint):
        self.held += bool(holds)
        if not holds:
            self.broken.append(complaint)

    def gives(self, name, rows, source, order_is_free=False, number=float):
        found = self.rows(name)
        if found is not None and rows is not None:
            how = product.difference(found, product.as_text(rows, order_is_free, number))
            self.expect(not how, f"{name} against {source}: {how}")

    def same(self, name, other, order_is_free=False):
        self.gives(name, self.rows(other), other, order_is_free)

    def verdict(self):
        print(*sorted(self.broken, key=len)[:15], sep="\n")
        print(f"{self.held} held, {len(self.broken)} broken")
        return bool(self.broken) or not self.held


def is_answered(source, steps):
    try:
        reference.answer(source, steps)
    except (Refused, Unsettled):
        return False
    return True


def some_chains(rng, source, count, suits=lambda steps: True, length=None):
    drawn = (chains.a_chain(rng, source, length=length) for _ in range(count))
    return [steps for steps in drawn if suits(steps) and is_answered(source, steps)]


def only(*words):
    return lambda steps: steps and set(map(word_of, steps)) <= set(words)


def steps_depend_only_on_what_precedes(trial):
    for base, source, rng in trial.inputs(inputs.KINDS):
        for steps in some_chains(rng, source, 6):
            at = rng.randint(0, len(steps))
            longer = steps[:at] + rng.choice([[":"], ["..."], ["T", "T"]]) + steps[at:]
            if not (at and word_of(steps[at - 1]) in QUALIFIERS) and is_answered(source, longer):
                trial.same(name_of(base, longer), name_of(base, steps))
    for base, _, rng in trial.inputs(["cf", "plain"]):
        for form in ("stored", "decoded"):
            name = name_of(base, [rng.choice(["mean", "count", "stats", "hist"]), form])
            trial.expect(isinstance(product.read(trial.point, name), Failure), f"{name} is read")


def does_not_list_entries(steps):
    """Whether a chain computes before it shows or slices a list, which leaves out the gaps."""
    words = list(map(word_of, steps))
    first = next((i for i, step in enumerate(steps) if computes(step) or step == "wide"), None)
    return first is not None and not any(
        word == "slice" and {"choice", "fields"} & set(words[:i])
        for i, word in enumerate(words[:first]))


def storage_changes_no_result(trial):
    for folder, rng in trial.folders():
        drawn = inputs.draw_matrix(rng, inputs.some_genes(rng))
        forms = {"chunked": ("dense", (2, 1)), "csr": ("csr", None), "csc": ("csc", None),
                 "contiguous": ("dense", None)}
        for name, (form, chunks) in forms.items():
            source = inputs.write_matrix(trial.directory / folder / f"{name}.h5ad", form, *drawn,
                                         chunks)
        *others, plain = (f"{folder}/{name}.h5ad/X" for name in forms)
        for steps in some_chains(rng, source, 80, does_not_list_entries) + [["value<3"]]:
            for other in others:
                trial.same(name_of(other, steps), name_of(plain, steps))
        for sparse in others[1:]:
            trial.gives(sparse, [row for row in trial.rows(plain) if row[-1] != "0"],
                        "the dense matrix less its zeros", order_is_free=True)
    for base, _, _ in trial.inputs(["cf", "csr", "csc", "all-cf", "each-plain"]):
        base = base.replace(".table", "x")
        std, stats = trial.rows(f"{base}@std"), trial.rows(f"{base}@stats")
        trial.expect(std and stats and std[1][-1] == stats[1][-1], f"{base} has two values of std")


def a_choice_by_value_only_marks(trial):
    for base, _, rng in trial.inputs(["cf", "stations", "swath"]):
        for bound in (rng.randint(-2, 8), 999):
            chosen = f"{base}@x>{bound}"
            header, *listed = trial.rows(base)
            listed = [row for row in listed if row[-1] and float(row[-1]) > bound]
            trial.gives(chosen, [header, *listed], "the rows that match")
            trial.gives(f"{chosen}@1::2", [header, *listed[1::2]], "every other row that matches")
            for counting in ("count=time", "per=year@count", "by=time.month@count", "T@count=0"):
                whole, part = (trial.rows(f"{name}@{counting}") for name in (base, chosen))
                trial.expect(whole and part and [r[:-1] for r in whole] == [r[:-1] for r in part]
                             and sum(int(row[-1]) for row in part[1:]) == len(listed),
                             f"{chosen}@{counting} loses groups or values")
    for base, _, _ in trial.inputs(["frame", "all-frame"]):
        sites = [row[0] for row in trial.rows(f"{base}@k>4@fields=site")[1:]]
        trial.gives(f"{base}@k>4@by=site@count",
                    [["site", "count"], *([s, str(sites.count(s))] for s in sorted(set(sites)))],
                    "the rows that are left")


def a_column_is_its_dataset(trial):
    for base, _, rng in trial.inputs(["group", "all-cf", "each-cf"]):
        group = base.rpartition("/")[0]
        for name in "xq":
            for steps in ("mean", "mean=time", "count", "per=year@mean", "unweighted@mean",
                          f"{name}>2@count=time", "::-1@max=time", "stats", "hist=3"):
                alone = product.read(trial.point, f"{group}/{name}@{steps}")
                column = f"{group}/.table@fields={name}@{steps}"
                if isinstance(alone, Failure):
                    trial.expect(isinstance(product.read(trial.point, column), Failure),
                                 f"{column} is read, but not its dataset")
                else:
                    trial.gives(column, product.rows_of(alone), "its dataset")
        choice = f"q>={rng.randint(0, 6)}"
        trial.same(f"{group}/x@{choice}@fields=time,x", f"{group}/.table@{choice}@fields=time,x")


def rows_of_members(trial, base, paths, steps, labelled):
    """The rows of each member end to end, or None if one refuses or their columns differ."""
    folder, _, name = base.split("/", 2)
    read = [product.read(trial.point, name_of(f"{folder}/{path}/{name}", steps)) for path in paths]
    if any(isinstance(data, Failure) for data in read):
        return None
    texts = list(map(product.rows_of, read))
    if any(rows[0] != texts[0][0] for rows in texts):
        return None
    return [["file"] * labelled + texts[0][0],
            *([path] * labelled + row for path, rows in zip(paths, texts) for row in rows[1:])]


def stays_in_members(steps):
    return only("choice", *QUALIFIERS, *reference.OPERATIONS)(steps) and not any(
        "file" in step or computes(step) and not step.partition("=")[2][:1].isalpha()
        for step in steps)


def each_gives_what_each_member_gives(trial):
    for base, source, rng in trial.inputs(["each-cf", "each-sparse"]):
        for steps in [[], *some_chains(rng, source, 60, stays_in_members, length=2)]:
            if rows := rows_of_members(trial, base, source.members, steps, True):
                # A join may widen a member's float32, which then has more digits.
                trial.gives(name_of(base, steps), rows, "its members", number=inputs.Single)


def members_are_matched_by_label(trial):
    for folder, rng in trial.folders():
        straight, turned = (trial.directory / folder / name for name in ("straight", "turned"))
        for directory in (straight / "cells", straight / "grids"):
            directory.mkdir(parents=True)
        var, layout = inputs.some_genes(rng), inputs.Layout(rng, "grid")
        matrices = [inputs.draw_matrix(rng, var, prefix) for prefix in "ab"]
        for name, drawn, year in zip("ab", matrices, (2000, 2004)):
            inputs.write_matrix(straight / f"cells/{name}.h5ad", "csr", *drawn)
            inputs.write_netcdf(rng, straight / f"grids/{name}.nc", layout, layout.labels, year)
        shutil.copytree(straight, turned)
        dense, obs, _, types = matrices[1]
        inputs.write_matrix(turned / "cells/b.h5ad", "csr", dense[:, ::-1], obs, var[::-1], types)
        with netCDF4.Dataset(turned / "grids/b.nc", "a") as file:
            file.set_auto_maskandscale(False)
            for variable in file.variables.values():
                if "lat" in variable.dimensions:
                    variable[:] = numpy.flip(variable[:], variable.dimensions.index("lat"))
        for operation in reference.OPERATIONS:
            for name in ("cells/@each/X@{}=file,obs", "cells/@each/X@by=type@{}=file",
                         "cells/@all/X@{}=obs", "grids/@each/x@{}=file,time",
                         "grids/@each/x@by=time.month@{}=file", "grids/@all/x@{}=time"):
                name = name.format(operation)
                trial.same(f"{folder}/turned/{name}", f"{folder}/straight/{name}")


def a_join_of_one_is_its_member(trial):
    for folder, rng in trial.folders():
        for kind in ("plain", "cf", "frame", "sparse"):
            own = trial.directory / folder / kind
            own.mkdir()
            name, source = inputs.KINDS[f"all-{kind}"](rng, own, count=1)
            path, = source.members
            for steps in some_chains(rng, source, 12, lambda s: "file" not in map(word_of, s)):
                trial.same(name_of(f"{folder}/{kind}/{name}", steps),
                           name_of(f"{folder}/{kind}/{name.replace('@all', path)}", steps),
                           order_is_free=kind == "sparse")
    for base, source, rng in trial.inputs(["all-frame", "each-frame"]):
        for steps in some_chains(rng, source, 50, only("choice"), length=1):
            steps.append("fields=index,t,c")
            if rows := rows_of_members(trial, base, source.members, steps, False):
                trial.gives(name_of(base, steps), rows, "its members")
    for base, source, _ in trial.inputs(["each-nested"]):
        folder = base.split("/")[0]
        parts = [(path, name, trial.rows(f"{folder}/{path}/{name}/x@long"))
                 for path, inner in source.members.items() for name in sorted(inner.members)]
        trial.gives(base, [["file", "name", *parts[0][2][0]],
                           *([path, name, *row] for path, name, rows in parts for row in rows[1:])],
                    "every member of every level")


def names_with_rows(trial):
    """Names that have a CSV view, each with its bytes and whether it is a stored table."""
    for base, source, rng in trial.inputs(inputs.KINDS):
        for steps in some_chains(rng, source, 3):
            data = product.read(trial.point, name_of(base, steps))
            if not isinstance(data, Failure):
                layout = getattr(reference.evaluate(source, steps), "layout", None)
                yield name_of(base, steps), data, layout == "table"


def cell_of(value):
    if isinstance(value, numpy.float32):
        return inputs.Single(value)
    return value.decode() if isinstance(value, bytes) else value.item()


def views_hold_the_same(trial):
    splitters = {"tsv": lambda line: line.split("\t"), "txt": shlex.split}
    for i, (name, data, is_table) in enumerate(names_with_rows(trial)):
        rows = product.rows_of(data)
        for view, split in splitters.items():
            other = product.read(trial.point, name, view)
            if not isinstance(other, Failure):
                trial.expect(list(map(split, other.decode().splitlines())) == rows,
                             f"{name}.{view} differs from the CSV")
        other = product.read(trial.point, name, "npy")
        if is_table and not isinstance(other, Failure):
            records = numpy.load(io.BytesIO(other)).ravel()
            trial.expect(list(records.dtype.names or ()) == rows[0]
                         and len(records) == len(rows) - 1
                         and all(product.is_cell(found or "nan", cell_of(value))
                                 for row, record in zip(rows[1:], records)
                                 for found, value in zip(row, record) if value.dtype.kind == "f"),
                         f"{name}.npy differs from the CSV")
        if i % 3 == 0:
            trial.expect(product.h5cat(trial.directory, name) == data, f"h5cat differs on {name}")


LAWS = (steps_depend_only_on_what_precedes, storage_changes_no_result,
        a_choice_by_value_only_marks, a_column_is_its_dataset, each_gives_what_each_member_gives,
        members_are_matched_by_label, a_join_of_one_is_its_member, views_hold_the_same)


def hold(law, seed="1", count="2"):
    directory = Path(tempfile.mkdtemp(prefix="h5mount-laws-"))
    with product.mounted(directory) as point:
        trial = Trial(directory, point, seed, int(count))
        law(trial)
    if trial.broken:
        print(f"The inputs are in {directory}")
    else:
        shutil.rmtree(directory)
    return trial.verdict()


if __name__ == "__main__":
    sys.exit(hold(LAWS[int(sys.argv[1]) - 1], *sys.argv[2:]))
