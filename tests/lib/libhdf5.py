"""The libhdf5 that h5py loaded, for the calls that h5py does not offer."""
import ctypes

import h5py.defs

library = ctypes.CDLL(h5py.defs.__file__)
hid = ctypes.c_int64
DEFAULT = hid(0)


class Failure(OSError):
    pass


def call(name, *arguments, returns=ctypes.c_int):
    """Passes h5py's identifiers as hid_t and NumPy arrays as pointers. Raises on failure."""
    def convert(argument):
        if isinstance(argument, h5py._objects.ObjectID):
            return hid(argument.id)
        if hasattr(argument, "ctypes"):
            return ctypes.c_void_p(argument.ctypes.data)
        return argument

    function = getattr(library, name)
    function.restype = returns
    result = function(*map(convert, arguments))
    if isinstance(result, int) and result < 0:
        raise Failure(f"{name} failed")
    return result


def identifier(name, *arguments):
    return hid(call(name, *arguments, returns=hid))


def size(name, *arguments):
    return call(name, *arguments, returns=ctypes.c_size_t)


def text(name, *arguments):
    """For calls that end in a buffer and its size, and return the length."""
    length = call(name, *arguments, None, ctypes.c_size_t(0), returns=ctypes.c_ssize_t)
    buffer = ctypes.create_string_buffer(length + 1)
    call(name, *arguments, buffer, ctypes.c_size_t(length + 1), returns=ctypes.c_ssize_t)
    return buffer.value


def predefined(name):
    return hid.in_dll(library, name + "_g")
