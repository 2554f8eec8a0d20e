"""Kernels on coded rows: sums of table look-ups, and counting."""

import numpy as np

from mastaba.gpu_kernels.cpu.compiling import compiled
from mastaba.gpu_kernels.cpu.threads import spread, thread_count


def lookup(codes: np.ndarray, offsets: np.ndarray, table: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(codes), table.shape[1]))

    def task(start: int, stop: int) -> None:
        _add_lookups(codes[start:stop], offsets, table, sums[start:stop])

    spread(task, len(codes), 4 * len(offsets) * table.shape[1])
    return sums


@compiled
def _add_lookups(
    codes: np.ndarray, offsets: np.ndarray, table: np.ndarray, sums: np.ndarray
) -> None:
    if table.shape[1] == 1:  # the sum stays in a register
        column = table.reshape(-1)
        for row in range(len(codes)):
            total = 0.0
            for variable in range(len(offsets)):
                total += column[np.uintp(offsets[variable] + codes[row, variable])]
            sums[row, 0] = total
        return
    for row in range(len(codes)):
        for variable in range(len(offsets)):
            entry = np.uintp(offsets[variable] + codes[row, variable])
            for leader in range(table.shape[1]):
                sums[row, leader] += table[entry, leader]


def move(
    counts: np.ndarray,
    codes: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
) -> None:
    # Each part has counts of its own, so it pays only if it has many more rows than those.
    n_parts = min(thread_count(), 1 + codes.size // (8 * counts.size))
    parts = [counts, *np.zeros((n_parts - 1, *counts.shape))]

    def task(start: int, stop: int) -> None:
        rows = slice(start * len(codes) // n_parts, stop * len(codes) // n_parts)
        _move(parts[start], codes[rows], offsets, weights[rows], before[rows], after[rows])

    spread(task, n_parts, 8 * codes.size // n_parts)
    for part in parts[1:]:
        counts += part


@compiled
def _move(
    counts: np.ndarray,
    codes: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
) -> None:
    for row in range(len(codes)):
        source, target, weight = before[row], after[row], weights[row]
        if source != target:
            for variable in range(len(offsets)):
                entry = np.uintp(offsets[variable] + codes[row, variable])
                counts[np.uintp(target), entry] += weight
                if source >= 0:
                    counts[np.uintp(source), entry] -= weight
