"""Joining the two closest clusters until one is left (Batagelj et al., section 1.2)."""

import numpy as np

RULES = ("single", "complete", "average", "ward", "merged l1", "merged l2")
SINGLE, COMPLETE, AVERAGE, WARD, MERGED_L1, MERGED_L2 = range(len(RULES))

_FULL_ENOUGH = 0.6


def agglomerate(
    matrix: np.ndarray, sizes: np.ndarray, rule: int, features: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of nodes that are joined, and their dissimilarities. Overwrites its arguments.

    `features` (columns x units) serves MERGED_L1 only. Each of the `groups`, numbered from 0,
    becomes one node before any two of them are joined.

    Every cluster keeps its nearest later neighbour and a lower bound on the distance to it, which
    is checked only once it is the least of all (Muellner, 2011). That serves every linkage, the
    inverting ones too. The function runs as it is on small input, and compiled on large.
    """
    n_leaves = len(matrix)
    pairs, heights = np.empty((n_leaves - 1, 2), np.int32), np.empty(n_leaves - 1)
    memory = matrix.reshape(-1)
    nodes = alive = np.arange(n_leaves)  # the node in each place, and the places that hold one
    gone = np.zeros(n_leaves)  # infinity in the other places
    neighbours, bounds = np.zeros(n_leaves, np.int64), np.full(n_leaves, np.inf)
    n_groups = groups.max() + 1

    def least(values: np.ndarray) -> int:
        return int(values.view(np.int64).argmin())  # floats sort as their bits do, and faster so

    def open_to(i: int, start: int, stop: int) -> np.ndarray:
        row = matrix[i, start:stop] + gone[start:stop]
        return row if n_groups == 1 else np.where(groups[start:stop] == groups[i], row, np.inf)

    def look(i: int) -> None:
        row = open_to(i, i + 1, len(matrix))
        nearest = least(row)
        neighbours[i], bounds[i] = i + 1 + nearest, row[nearest]

    for step in range(n_leaves - 1):
        n = n_leaves - step
        if step == 0 or n == n_groups or n < _FULL_ENOUGH * len(matrix):
            if n < len(matrix):  # close the gaps, so that the rows get shorter
                for i in range(n):
                    np.positive(matrix[alive[i]][alive], memory[i * n : (i + 1) * n])
                matrix, features = memory[: n * n].reshape(n, n), features[:, alive].copy()
                nodes, sizes, groups = nodes[alive], sizes[alive], groups[alive]
            alive, gone, bounds = np.arange(n), np.zeros(n), np.full(n, np.inf)
            n_groups = 1 if n == n_groups else n_groups
            for i in range(n - 1):
                look(i)
        while True:
            a = least(bounds)
            b = neighbours[a]
            if not gone[b] and matrix[a, b] == bounds[a]:
                break
            look(a)
        gap, size_a, size_b = bounds[a], sizes[a], sizes[b]
        pairs[step, 0], pairs[step, 1] = min(nodes[a], nodes[b]), max(nodes[a], nodes[b])
        heights[step] = gap

        share_a, share_b = size_a / (size_a + size_b), size_b / (size_a + size_b)
        from_a, from_b = matrix[a], matrix[b]
        if rule == SINGLE:
            joined = np.minimum(from_a, from_b)
        elif rule == COMPLETE:
            joined = np.maximum(from_a, from_b)
        elif rule == AVERAGE:
            joined = share_a * from_a + share_b * from_b
        elif rule == WARD:
            joined = ((size_a + sizes) * from_a + (size_b + sizes) * from_b - sizes * gap) / (
                size_a + size_b + sizes
            )
        elif rule == MERGED_L2:
            joined = np.maximum(share_a * from_a + share_b * from_b - share_a * share_b * gap, 0)
        else:
            features[:, b] = share_a * features[:, a] + share_b * features[:, b]
            joined = np.zeros(len(matrix))
            for column in features:
                joined += np.abs(column - column[b])

        nodes[b], sizes[b] = n_leaves + step, size_a + size_b
        gone[a] = bounds[a] = np.inf
        np.positive(joined, from_b)  # a copy; assigning to a slice takes seconds more to compile
        alive = alive[alive != a]
        matrix[:, b][alive] = joined[alive]
        row = open_to(b, 0, b)
        closer = np.flatnonzero(row <= bounds[:b])
        neighbours[closer] = b
        bounds[closer] = row[closer]
        if b < len(matrix) - 1:
            look(b)
    return pairs, heights
