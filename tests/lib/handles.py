"""Opens files by handles, as NFS does, after the kernel has forgotten them: handles.py MOUNT."""
import ctypes
import errno
import os
import struct
import subprocess
import sys

libc = ctypes.CDLL(None, use_errno=True)
mount = sys.argv[1]


def handle_of(path):
    handle = ctypes.create_string_buffer(struct.pack("Ii", 128, 0), 136)
    assert libc.name_to_handle_at(-100, path.encode(), handle, ctypes.byref(ctypes.c_int()), 0) == 0
    return handle


handles = {number: handle_of(f"{mount}/wide/c{number:04}.csv") for number in range(200)}
subprocess.run(["mount", "--internal-only", "--no-mtab", "--options-mode", "ignore", "-o",
                "remount,ro,nodev,nosuid", mount], check=True)
for number in range(200, 1200):
    os.stat(f"{mount}/wide/c{number:04}.csv")
root, stale = os.open(mount, os.O_RDONLY), 0
for number, handle in handles.items():
    descriptor = libc.open_by_handle_at(root, handle, os.O_RDONLY)
    if descriptor < 0:
        assert ctypes.get_errno() == errno.ESTALE
        stale += 1
    else:
        assert os.read(descriptor, 99) == b"%d\n" % number
assert stale > 0
