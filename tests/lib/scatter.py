"""scatter.py EXPECTED FILE...: seeded reads of each file, from several threads, past the kernel's
cache, must give the bytes of EXPECTED."""
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import oracle

THREADS, READS = 6, 25


def read_about(expected, paths, seed):
    chooser = random.Random(seed)
    handles = {path: os.open(path, os.O_RDONLY | os.O_DIRECT) for path in paths}
    for _ in range(READS):
        path = chooser.choice(paths)
        offset = chooser.randrange(len(expected) + 10)
        for _ in range(chooser.randint(1, 3)):
            length = chooser.choice([1, 7, 4096, 70_001, 1_500_000])
            oracle.assert_same(os.pread(handles[path], length, offset),
                               expected[offset:offset + length], f"{path} at {offset}")
            offset += length


def main(expected, *paths):
    expected = Path(expected).read_bytes()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(lambda seed: read_about(expected, paths, seed), range(THREADS)))


if __name__ == "__main__":
    main(*sys.argv[1:])
