"""Questions about a path that need no stat, which would wait for a large text to be measured."""
import os


def exists(path):
    return os.access(path, os.F_OK)


def is_link(path):
    try:
        return bool(os.readlink(path))
    except OSError:
        return False


def resolved(path):
    """As bytes."""
    if not exists(path):
        return os.path.realpath(os.fsencode(path))
    descriptor = os.open(path, os.O_PATH)
    try:
        return os.readlink(b"/proc/self/fd/%d" % descriptor)
    finally:
        os.close(descriptor)
