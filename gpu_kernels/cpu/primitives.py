"""The CPU back end."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import config

from mastaba.gpu_kernels.backend import Array, BackendAbsent
from mastaba.gpu_kernels.cpu import coded, loops, points, voting  # noqa: F401 (loops registers)
from mastaba.gpu_kernels.cpu.coded_pairs import coded_pairs
from mastaba.gpu_kernels.cpu.compiling import compiled
from mastaba.gpu_kernels.cpu.nearest import nearest
from mastaba.gpu_kernels.cpu.pairwise import pairwise
from mastaba.gpu_kernels.cpu.threads import thread_count
from mastaba.gpu_kernels.cpu.vectors import TILE_BYTES
from mastaba.gpu_kernels.reference import NumpyBackend


class CpuBackend(NumpyBackend):
    name = "cpu"

    pairwise = staticmethod(pairwise)
    coded_pairs = staticmethod(coded_pairs)
    lookup = staticmethod(coded.lookup)
    nearest = staticmethod(nearest)
    move = staticmethod(coded.move)
    fuzzy_step = staticmethod(points.fuzzy_step)
    significance = staticmethod(voting.significance)
    votes = staticmethod(voting.votes)
    significance_histogram = staticmethod(voting.significance_histogram)
    smallest_distances = staticmethod(points.smallest_distances)

    def __init__(self) -> None:
        if config.DISABLE_JIT:
            raise BackendAbsent("Numba is switched off by NUMBA_DISABLE_JIT")
        thread_count()  # fails now on a bad setting

    def describe(self) -> str:
        return f"Numba, {thread_count()} threads, tiles of {TILE_BYTES} bytes"

    def compile[Function: Callable[..., Any]](self, function: Function) -> Function:
        return compiled(function)

    def sum_rows(self, rows: Array, labels: Array, n_clusters: int) -> Array:
        sums = np.zeros((n_clusters, rows.shape[1]))
        _add_rows(rows, labels, sums)
        return sums


@compiled
def _add_rows(rows: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            sums[labels[row], column] += rows[row, column]
