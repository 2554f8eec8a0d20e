"""Joining the two closest clusters until one is left (Batagelj et al., section 1.2)."""

import numpy as np

RULES = ("single", "complete", "average", "ward", "merged l1", "merged l2")
SINGLE, COMPLETE, AVERAGE, WARD, MERGED_L1, MERGED_L2 = range(len(RULES))


def agglomerate(
    matrix: np.ndarray, sizes: np.ndarray, rule: int, features: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of nodes that are joined, and their dissimilarities. Overwrites its arguments.

    `features` (columns x units) serves MERGED_L1 only. Each of the `groups` becomes one node
    before any two of them are joined.

    Every cluster keeps its nearest later neighbour and a lower bound on the distance to it, which
    is checked only once it is the least of all (Muellner, 2011). That serves every linkage, the
    inverting ones too. The function runs as it is on small input, and compiled on large.
    """
    n = len(matrix)
    pairs, heights = np.empty((n - 1, 2), np.int32), np.empty(n - 1)
    nodes = np.arange(n)
    gone = np.zeros(n)  # infinity for a place that no cluster holds any longer
    neighbours, bounds = np.zeros(n, np.int64), np.full(n, np.inf)
    n_groups = len(np.unique(groups))

    def open_to(i: int, start: int, stop: int) -> np.ndarray:
        row = matrix[i, start:stop] + gone[start:stop]
        return row if n_groups == 1 else np.where(groups[start:stop] == groups[i], row, np.inf)

    def look(i: int) -> None:
        row = open_to(i, i + 1, n)
        nearest = row.argmin()
        neighbours[i], bounds[i] = i + 1 + nearest, row[nearest]

    for step in range(n - 1):
        if step == 0 or step == n - n_groups:
            n_groups = 1 if step == n - n_groups else n_groups
            for i in range(n - 1):
                if not gone[i]:
                    look(i)
        while True:
            a = bounds.argmin()
            b = neighbours[a]
            if not gone[b] and matrix[a, b] == bounds[a]:
                break
            look(a)
        gap, size_a, size_b = bounds[a], sizes[a], sizes[b]
        pairs[step] = min(nodes[a], nodes[b]), max(nodes[a], nodes[b])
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
            joined = np.zeros(n)
            for column in features:
                joined += np.abs(column - column[b])

        nodes[b], sizes[b] = n + step, size_a + size_b
        gone[a] = bounds[a] = np.inf
        matrix[b] = joined
        alive = np.flatnonzero(gone == 0)
        matrix[alive, b] = joined[alive]
        row = open_to(b, 0, b)
        closer = np.flatnonzero(row <= bounds[:b])
        neighbours[closer] = b
        bounds[closer] = row[closer]
        if b < n - 1:
            look(b)
    return pairs, heights
