"""remote_peer.py WORK URL BLOCK_BYTES: h5py over fsspec. Prints its seconds and a checked count.

It runs in the environment `fsspec`. The time leaves out the imports.
"""
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import fsspec
import h5py

work, url, block = sys.argv[1:]
server = fsspec.filesystem("http")
start = time.perf_counter()
if work == "catalogue":
    # The files are small, so they are best fetched whole, and all at once.
    with ThreadPoolExecutor(32) as pool:
        result = sum(len(h5py.File(BytesIO(data)).attrs)
                     for data in pool.map(server.cat_file, server.ls(url, detail=False)))
else:
    with h5py.File(server.open(url, block_size=int(block), cache_type="blockcache",
                               cache_options={"maxblocks": 1024})) as file:
        result = (file["x"][:, 7, 9] if work == "series" else file["x"][...]).nbytes
print(time.perf_counter() - start, result)
