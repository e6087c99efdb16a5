"""For fixtures/probe.c, which HDF5_PLUGIN_PATH must lead to.

    probe.py write FILE "ACT ARGUMENT"...    one dataset for each act, named after it
    probe.py read FILE ACT...                prints what each answers outside any sandbox
    probe.py without-landlock COMMAND...     runs it as on a kernel that has no Landlock
"""
import ctypes
import errno
import os
import sys

import h5py
import numpy as np

import lowlevel

FILTER_ID = 444
ALLOW, FAIL_WITH = 0x7fff0000, 0x50000


def hide_landlock():
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
    call = seccomp.seccomp_syscall_resolve_name(b"landlock_create_ruleset")
    assert not seccomp.seccomp_rule_add(rules, FAIL_WITH | errno.ENOSYS, call, 0)
    assert not seccomp.seccomp_load(rules)


def main(action, path, *acts):
    if action == "without-landlock":
        hide_landlock()
        os.execv(path, [path, *acts])
    with h5py.File(path, "w" if action == "write" else "r") as file:
        for act in acts:
            if action == "write":
                lowlevel.write_encoded(file, act.split()[0], np.array([act], "S300"), 1,
                                       (FILTER_ID, ()), np.ndarray.tobytes)
            else:
                print(file[act][0].decode(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
