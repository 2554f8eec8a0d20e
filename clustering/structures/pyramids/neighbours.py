"""The hierarchy of a fixed order, in which only neighbours may join."""

import numpy as np

from mastaba.clustering.structures.leaves import Leaves
from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.structures.pyramids.pairs import Pairs


def join_neighbours(leaves: Leaves, order: np.ndarray, pairs: Pairs) -> Pyramid:
    """Join the two closest adjacent clusters until one is left, within the groups first."""
    n = len(order)
    # Border i is before position i. Its clusters run from `firsts[i]` to just before `stops[i]`.
    firsts, stops = np.arange(-1, n), np.arange(1, n + 2)
    nodes, gaps = order.copy(), np.full(n, np.inf)  # of the cluster after each border
    postponed = np.where(np.diff(leaves.groups[order], prepend=0), np.inf, 0)
    merges, heights = np.empty((n - 1, 2), np.int32), np.empty(n - 1)
    changed, n_within = np.arange(1, n), n - 1 - leaves.groups.max()
    for step in range(n - 1):
        top, right = firsts[changed], stops[changed] - 1
        means = pairs.block(top, changed, changed - 1, right)[1]
        gaps[changed] = pairs.diameters(top, right) if pairs.complete else means
        border = (gaps + postponed if step < n_within else gaps).argmin()
        first, stop = firsts[border], stops[border]
        merges[step], heights[step] = (nodes[first], nodes[border]), gaps[border]
        nodes[first], stops[first], firsts[stop], gaps[border] = n + step, stop, first, np.inf
        changed = np.array([end for end in (first, stop) if 0 < end < n], np.intp)
    return Pyramid.from_merges(merges, leaves.rising(heights))
