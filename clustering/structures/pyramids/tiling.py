"""A pyramid as a tiling of the ordered matrix.

A node is the first to cover one block of pairs: the rows that only its left child has, by the
columns that only its right child has. The blocks tile the upper triangle, and the lines between
them start at the diagonal and run rightwards (side 0) or upwards (side 1). In a hierarchy no two
lines cross. Each crossing is one more node, and the nodes stay closed under intersection.
"""

import numpy as np

from mastaba.clustering.structures.pyramid import Pyramid


class Tiling:
    """Intervals, leaves first, with the child and the parent (or -1) that share each side's end."""

    def __init__(self, intervals: np.ndarray) -> None:
        self.intervals = intervals
        first, last = intervals.T.astype(np.int64)
        self.n_leaves, self.spans = int(last.max()) + 1, last - first
        self.children, self.parents = np.full((2, len(intervals), 2), -1, np.int32)
        for side, end in enumerate((first, last)):
            line = np.argsort(end * self.n_leaves + self.spans)
            linked = end[line[1:]] == end[line[:-1]]
            smaller, larger = line[:-1][linked], line[1:][linked]
            self.children[larger, side], self.parents[smaller, side] = smaller, larger

    def __len__(self) -> int:
        return len(self.intervals)

    def blocks(self) -> np.ndarray:
        """4 x nodes: the rows [top, bottom) and the columns (left, right] of each inner node."""
        first, last = self.intervals.T
        return np.array([first, first[self.children[:, 1]], last[self.children[:, 0]], last], int)

    def ranked(self, heights: np.ndarray) -> np.ndarray:
        """The nodes from the lowest to the highest, children before parents."""
        return np.lexsort((self.spans, heights))

    def to_pyramid(self, order: np.ndarray, heights: np.ndarray) -> Pyramid:
        n, ranked = self.n_leaves, self.ranked(heights)
        numbers = np.argsort(ranked).astype(np.int32)
        return Pyramid(
            order=order,
            intervals=self.intervals[ranked].astype(np.int32),
            heights=heights[ranked],
            child_starts=2 * np.arange(-n, len(self) - n + 1, dtype=np.int32).clip(min=0),
            child_nodes=numbers[self.children[ranked[n:]]].ravel(),
        )
