"""layers.py DOCUMENT OBJECT...: checks who uses whom, from the symbols of compiled files.

DOCUMENT's table of folders gives their order. A folder may use only those below it, and no files
may use each other in a circle. A file uses another if it names one of its functions or variables,
so a registry uses every file that one of its rows points to.
"""
import collections
import itertools
import re
import subprocess
import sys
from pathlib import Path

TABLE_HEAD = "| folder in `src/`"
# The reader is a program of its own, so its place in the table says nothing.
READER, SHARED_WITH_READER = "reader", "model"


def folders_in_order(document):
    lines = itertools.dropwhile(lambda line: not line.startswith(TABLE_HEAD),
                                Path(document).read_text().splitlines())
    rows = list(itertools.takewhile(lambda line: line.startswith("|"), lines))[2:]
    return [re.match(r"\| `(\w+)`", row)[1] for row in rows]


def source_of(compiled):
    """build/src/text/number/half.o gives text/number/half.c."""
    return f"/{compiled}".rpartition("/src/")[2].removesuffix(".o") + ".c"


def folder_of(file):
    return file.partition("/")[0]


def read_uses(objects):
    """Maps each file to the files that it uses, and each of those to the symbols in question."""
    definers, needs = collections.defaultdict(list), []
    listing = subprocess.check_output(["nm", "--extern-only", "--portability", "-A", *objects],
                                      text=True)
    for line in listing.splitlines():
        compiled, _, rest = line.rpartition(": ")
        symbol, kind = rest.split()[:2]
        if kind == "U":
            needs.append((source_of(compiled), symbol))
        else:
            definers[symbol].append(source_of(compiled))
    uses = {source_of(compiled): collections.defaultdict(list) for compiled in objects}
    for file, symbol in needs:
        # Both programs may define one name, and each then links to its own.
        in_same_program = [definer for definer in definers[symbol]
                           if (folder_of(definer) == READER) == (folder_of(file) == READER)]
        for definer in in_same_program or definers[symbol]:
            uses[file][definer].append(symbol)
    return uses


def may_use(order, user, used):
    if READER in (user, used):
        return user == READER and used in (READER, SHARED_WITH_READER)
    return order.index(user) <= order.index(used)


def order_faults(order, uses):
    present = {folder_of(file) for file in uses}
    if not present <= set(order):
        return [f"the table of folders lacks {folder}" for folder in sorted(present - set(order))]
    return [f"out of order: {user} uses {used} ({', '.join(symbols)})"
            for user in uses for used, symbols in uses[user].items()
            if not may_use(order, folder_of(user), folder_of(used))]


def shortest_circle(uses, start):
    """The files on the shortest way from `start` back to it, or None."""
    paths, seen = collections.deque([[start]]), {start}
    while paths:
        path = paths.popleft()
        if start in uses[path[-1]]:
            return path
        for used in sorted(uses[path[-1]].keys() - seen):
            seen.add(used)
            paths.append(path + [used])
    return None


def circle_faults(uses):
    circles = {}
    for file in sorted(uses):
        if circle := shortest_circle(uses, file):
            circles.setdefault(frozenset(circle), circle + [file])
    return ["a circle: " + "; ".join(f"{user} uses {used} ({', '.join(uses[user][used])})"
                                     for user, used in zip(circle, circle[1:]))
            for circle in circles.values()]


def main(document, *objects):
    uses = read_uses(objects)
    faults = order_faults(folders_in_order(document), uses) + circle_faults(uses)
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
