"""CuPy's RawModule and RawKernel, on the CPU. What a GPU would silently get wrong raises here."""

import ctypes
import os
import threading

import numpy as np

from . import toolchain
from .arrays import ndarray

DEFAULT_SHARED_BYTES = 48 << 10
MOST_SHARED_BYTES = 64 << 10  # as on the smallest supported card

# A library's shared memory and fibers are static, and ctypes releases the interpreter's lock.
ONE_LAUNCH_AT_A_TIME = threading.Lock()


class RawModule:
    def __init__(self, code, *, options=(), name_expressions=()):
        if not isinstance(options, tuple):
            raise TypeError("options must be a tuple")
        self.code, self.options, self.name_expressions = code, options, name_expressions

    def get_function(self, name):
        if name not in self.name_expressions:
            raise KeyError(f"{name} is not among the name expressions")
        sanitizer = os.environ.get(toolchain.SANITIZER_VARIABLE, "none")
        return RawKernel(toolchain.build(self.code, self.options, name, sanitizer))


class RawKernel:
    def __init__(self, path):
        self.library = ctypes.CDLL(str(path))
        self.library.signature.restype = ctypes.c_char_p
        self.library.launch.restype = ctypes.c_bool
        self.signature = self.library.signature().decode().split()
        self.max_dynamic_shared_size_bytes = DEFAULT_SHARED_BYTES

    def __call__(self, grid, block, args, *, shared_mem=0):
        (blocks,), (threads,) = grid, block
        if not (0 < blocks < 2**31 and 0 < threads <= 1024):
            raise ValueError(f"{blocks} blocks of {threads} threads cannot be launched")
        if not shared_mem <= self.max_dynamic_shared_size_bytes <= MOST_SHARED_BYTES:
            raise ValueError(f"{shared_mem} bytes of shared memory were not granted")
        if (given := list(map(type_code, args))) != self.signature:
            raise TypeError(f"the kernel takes {self.signature}, not {given}")
        values = [np.array(a.memory.ctypes.data if isinstance(a, ndarray) else a) for a in args]
        addresses = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
        with ONE_LAUNCH_AT_A_TIME:
            if not self.library.launch(blocks, threads, shared_mem, addresses):
                raise RuntimeError("only some threads of a block reached a barrier")


def type_code(argument):
    if isinstance(argument, np.ndarray):
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    if isinstance(argument, ndarray):
        return "*" + argument.dtype.str[1:]
    return "=" + np.array(argument).dtype.str[1:]
