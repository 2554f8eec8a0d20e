"""The CPU back end."""

import logging
from functools import cache
from typing import Any, cast

import numpy as np
from numba import njit
from numba.core import event

from mastaba.gpu_kernels.backend import Array, Function
from mastaba.gpu_kernels.cpu import coded
from mastaba.gpu_kernels.cpu.pairwise import pairwise
from mastaba.gpu_kernels.cpu.threads import thread_count
from mastaba.gpu_kernels.cpu.vectors import TILE_BYTES
from mastaba.gpu_kernels.reference import NumpyBackend


class CpuBackend(NumpyBackend):
    name = "cpu"

    pairwise = staticmethod(pairwise)
    lookup = staticmethod(coded.lookup)
    nearest = staticmethod(coded.nearest)
    move = staticmethod(coded.move)

    def describe(self) -> str:
        return f"Numba, {thread_count()} threads, tiles of {TILE_BYTES} bytes"

    def compile(self, function: Function) -> Function:
        return cast(Function, _compiled(function))

    def sum_rows(self, rows: Array, labels: Array, n_clusters: int) -> Array:
        sums = np.zeros((n_clusters, rows.shape[1]))
        _add_rows(rows, labels, sums)
        return sums


_compiled = cache(njit(nogil=True, cache=True, error_model="numpy"))


@njit(nogil=True, cache=True)
def _add_rows(rows: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            sums[labels[row], column] += rows[row, column]


class _Announcer(event.Listener):
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("mastaba."):
            logging.getLogger("mastaba").info("Compiling kernels for this processor (once only)")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
