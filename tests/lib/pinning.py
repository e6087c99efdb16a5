"""Usage: pinning.py CHECK. Tries the lines of tests/released/corrected.tsv on made-up answers."""
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "released"))
import corrections  # noqa: E402

OLD, NEW = (2, b"1\n", "a"), (2, b"2\n", "b")


def changes_of(files):
    return {source: [corrections.Change(source, f"d{number}@stats.csv", "bytes", OLD, NEW)
                     for number in range(10)]
            for source in (f"f{file}.h5" for file in range(files))}


def proposal(changes):
    unpinned, _, _ = corrections.judge([], changes, [])
    return corrections.written("# head", corrections.propose(unpinned, changes))


def approved(changes):
    return corrections.read(proposal(changes).replace("\n?\t", "\nit is meant\t"))[1]


def failures(lines, changes, unvisited=()):
    unpinned, _, stale = corrections.judge(lines, changes, unvisited)
    return {change.source for change in unpinned}, len(stale)


def compact():
    changes = changes_of(500)
    lines = approved(changes)
    assert len(lines) == 1 and "\t5000\t" in str(lines[0])
    assert failures(lines, changes) == (set(), 0)
    try:
        corrections.read(proposal(changes))
    except ValueError as fault:
        assert "lacks a reason" in str(fault)
    else:
        raise AssertionError("a line without a reason was taken")


def pinned():
    lines = approved(changes_of(20))
    for path, answer in (("d9@stats.csv", (2, b"2\n", "c")), ("d9@stats.csv", "EIO"),
                         ("other@stats.csv", NEW)):
        changes = changes_of(20)
        changes["f3.h5"][9] = corrections.Change("f3.h5", path, "bytes", OLD, answer)
        assert failures(lines, changes) == ({"f3.h5"}, 1)
        assert failures(lines, {"f3.h5": changes["f3.h5"]}, ["f4.h5"]) == ({"f3.h5"}, 0)


def stale():
    lines = approved(changes_of(20))
    assert failures(lines, {}) == (set(), 1)
    assert failures(lines, changes_of(19)) == (set(), 1)
    assert failures(lines, changes_of(19), ["f19.h5"]) == (set(), 0)


{"compact": compact, "pinned": pinned, "stale": stale}[sys.argv[1]]()
