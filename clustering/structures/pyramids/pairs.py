"""The dissimilarities in one order of the leaves, summed so that any block of them costs O(1)."""

import numpy as np


class Pairs:
    """For each interval, the weighted sum over its pairs and its diameter. Overwrites `matrix`.

    Sums run outwards from the diagonal, so that the rounding of a node's own block is relative
    to that node, and duplicates are exactly 0 apart.
    """

    def __init__(self, matrix: np.ndarray, weights: np.ndarray, complete: bool) -> None:
        sums, diameters = np.zeros((2, len(matrix)))
        for first in reversed(range(len(matrix))):  # sums go above the diagonal, diameters below
            row = matrix[first, first:]
            sums[first:] += weights[first] * (weights[first:] * row).cumsum()
            np.maximum(diameters[first:], np.maximum.accumulate(row), out=diameters[first:])
            row[:], matrix[first:, first] = sums[first:], diameters[first:]
        self.complete, self.total = complete, sums[-1]
        self._table, self._before = matrix, np.append(0, weights.cumsum())

    def diameters(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The largest dissimilarity within each interval."""
        return self._table[last, first]

    def block(
        self, top: np.ndarray, bottom: np.ndarray, left: np.ndarray, right: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weight and the mean of the pairs in rows [top, bottom) and columns (left, right]."""
        table, before = self._table, self._before
        shared = np.where(bottom < left, table[bottom, left], 0)
        total = table[top, right] - table[top, left] - table[bottom, right] + shared
        weight = (before[bottom] - before[top]) * (before[right + 1] - before[left + 1])
        return weight, np.maximum(total, 0) / weight
