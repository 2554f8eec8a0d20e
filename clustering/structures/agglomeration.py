"""Joining the two closest clusters until one is left (Batagelj et al., section 1.2).

Clusters stand in places, in the order of their making. Each keeps its nearest older neighbour, and
looks for another only when that one is gone and the distance to it is the least of all (after
Muellner, 2011). A join adds no older cluster, so this serves every linkage, the inverting ones too.
Of equally close pairs, the first is joined: by the younger cluster, then by the older.
"""

import numpy as np

from mastaba.clustering.structures.sources import Compiler, Source
from mastaba.gpu_kernels.loops import each, least, measure, padded, where

RULES = ("single", "complete", "average", "ward", "merged")
SINGLE, COMPLETE, AVERAGE, WARD, MERGED = range(len(RULES))

# The tables that have a column for each place. A home is where a cluster's row starts in memory,
# and its spread is the mean square of its leaves' distances from its centre.
_SIZE, _BOUND, _SPREAD = range(3)
_GROUP, _NEIGHBOUR, _NODE, _COLUMN, _HOME = range(5)
_NONE = -1


def agglomerate(
    source: Source,
    weights: np.ndarray,
    rule: int,
    labels: np.ndarray,
    compiler: Compiler,
    is_square: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of nodes that are joined, and their dissimilarities. Overwrites `source.rows`.

    The leaves with each of the `labels`, numbered from 0, become one node before any two such nodes
    are joined. Ward's dissimilarities are squares, and it squares the leaves' unless `is_square`.
    """
    n, join, (rows, points, caps, squared) = len(weights), compiler(_join), source
    pairs, heights = np.empty((n - 1, 2), np.int32), np.empty(n - 1)
    leaves, none = np.arange(n), np.full(n, _NONE)
    homes = none if len(points) else leaves * rows.shape[1]
    numbers: np.ndarray = np.array([weights, np.zeros(n), np.zeros(n)], np.float64)
    indices: np.ndarray = np.array([labels, none, leaves, leaves, homes], np.int64)
    is_ready = is_square and bool((weights == 1).all())
    step, n_within = 0, n - 1 - int(labels.max())
    while step < n - 1:
        if step == n_within:
            indices[_GROUP], indices[_NEIGHBOUR], numbers[_BOUND] = 0, _NONE, 0
        count = min(160 + (n - step) // 20, (n_within if step < n_within else n - 1) - step)
        n_single, end = np.count_nonzero(indices[_NODE] < n), n - step + count
        free = (indices[_HOME].max() // rows.shape[1] + 1) * rows.shape[1]
        numbers, indices, points = (padded(table, count) for table in (numbers, indices, points))
        join(
            *(rule, is_square, is_ready, rows.reshape(-1), free, points, caps, squared),
            *(numbers, indices, n_single, padded(np.empty((2, 0)), end)),
            *(pairs, heights, step, step + count),
        )
        # Close the gaps, so that the rows get shorter.
        kept, places = np.flatnonzero(indices[_GROUP, :end] != _NONE), np.full(end + 1, _NONE)
        places[kept] = np.arange(len(kept))
        numbers, indices, points = (table.take(kept, 1) for table in (numbers, indices, points))
        indices[_NEIGHBOUR] = places[indices[_NEIGHBOUR]]
        step += count
    return pairs, heights


def _join(
    rule: int,
    is_square: bool,
    is_ready: bool,
    memory: np.ndarray,
    free: int,
    points: np.ndarray,
    caps: np.ndarray,
    squared: bool,
    numbers: np.ndarray,
    indices: np.ndarray,
    n_single: int,
    scratch: np.ndarray,
    pairs: np.ndarray,
    heights: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Make the joins from `first` to `last`. The first `n_single` places hold leaves.

    `is_ready` says that the leaves' dissimilarities are Ward's as they are.
    """
    sizes, bounds, spreads = numbers[_SIZE], numbers[_BOUND], numbers[_SPREAD]
    groups, neighbours, nodes = indices[_GROUP], indices[_NEIGHBOUR], indices[_NODE]
    homes, unsigned = indices[_HOME], indices.view(np.uint64)  # these index twice as fast
    columns, starts = unsigned[_COLUMN], unsigned[_HOME]
    n_leaves, by_centres = len(heights) + 1, len(memory) == 0
    row, other, end = scratch[0], scratch[1], n_leaves - first

    def read(i: int, stop: int, out: np.ndarray) -> None:
        """The dissimilarities of place i from those before `stop`."""
        is_raw = not is_ready if i < n_single else by_centres
        own = stop if by_centres else min(stop, max(i, n_single))
        size, spread = sizes[i], spreads[i]
        if homes[i] == _NONE:
            measure(points, caps, squared, i, own, out)
        else:
            stored = memory[homes[i] :]
            for k in each(0, own):
                out[k] = stored[columns[k]]
        if rule == WARD and is_raw:  # twice what the join adds to the sum of squares
            for k in each(0, own):
                square = out[k] if is_square else out[k] * out[k]
                out[k] = square * (2 * size * sizes[k] / (size + sizes[k]))
        elif rule == AVERAGE and by_centres:
            for k in each(0, own):
                out[k] += spread + spreads[k]
        column = memory[columns[i] :]  # a pair is stored with the younger, so none is written
        for k in each(own, stop):
            out[k] = column[starts[k]]

    for step in range(first, last):
        while True:
            b = least(bounds, end)
            a, group = neighbours[b], groups[b]
            if a != _NONE and groups[a] != _NONE:
                break
            read(b, b, row)
            for k in each(0, b):
                row[k] += where(groups[k] == group, 0.0, np.nan)  # a masked store is far slower
            row[b] = np.nan  # like the gone, a cluster with no neighbour is never the least
            neighbours[b] = least(row, b + 1)
            bounds[b] = row[neighbours[b]]

        gap, size_a, size_b = bounds[b], sizes[a], sizes[b]
        share_a, share_b = size_a / (size_a + size_b), size_b / (size_a + size_b)
        pairs[step, 0], pairs[step, 1], heights[step] = nodes[a], nodes[b], gap
        homes[end], columns[end] = homes[b], columns[b]
        if by_centres:
            for k in each(0, len(points)):
                points[k, end] = points[k, a] + share_b * (points[k, b] - points[k, a])
            within = share_a * share_a * spreads[a] + share_b * share_b * spreads[b]
            spreads[end] = within + share_a * share_b * gap
        else:
            for side in range(2):
                read(b if side else a, end, scratch[side])
            if rule == WARD:
                for k in each(0, end):
                    x, y, size = row[k], other[k], sizes[k]
                    total = (size_a + size) * x + (size_b + size) * y - size * gap
                    row[k] = np.maximum(total / (size_a + size_b + size), 0.0)
            elif rule in (SINGLE, COMPLETE):
                for k in each(0, end):
                    x, y = row[k], other[k]
                    row[k] = np.minimum(x, y) if rule == SINGLE else np.maximum(x, y)
            else:
                less = share_a * share_b * gap if rule == MERGED else 0.0
                for k in each(0, end):
                    row[k] = np.maximum(share_a * row[k] + share_b * other[k] - less, 0.0)
            if homes[end] == _NONE:
                homes[end], free = free, free + n_leaves
            stored = memory[homes[end] :]
            for k in each(0, end):
                stored[columns[k]] = row[k]

        nodes[end], sizes[end] = n_leaves + step, size_a + size_b
        groups[end], neighbours[end] = group, _NONE
        groups[a] = groups[b] = _NONE
        bounds[a] = bounds[b] = np.nan
        homes[a] = homes[b] = homes[end]  # the gone are still read, but from the cache
        end += 1
