"""Clusters that are nodes of a pyramid, and so may overlap."""

import numpy as np
import polars as pl

from mastaba.clustering.methods.leaders import space_for
from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.units.layout import Metric
from mastaba.clustering.units.units import Units

_REACH = 1 / 3  # of the way from the height of two groups to that at which they join
_MOST_SHARED = 1 / 3  # of a neighbour's weight


def cluster_nodes(tree: Pyramid, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The node of each group of leaves, where each group is one.

    In a pyramid it is the widest node that holds the group and lesser parts of its neighbours, up
    to a height a little above theirs: far below that at which the group and a neighbour join.
    """
    along = groups[tree.order]
    firsts = np.flatnonzero(np.diff(along, prepend=-1))
    lasts = np.append(firsts[1:], len(along)) - 1
    starts, stops = tree.intervals.T
    left, right = (np.searchsorted(firsts, ends, side="right") - 1 for ends in (starts, stops))
    # A node holds the groups from `low` to `high` whole, and parts of at most two more.
    low, high = left + (starts > firsts[left]), right - (stops < lasts[right])
    exact = np.flatnonzero((low == high) & (left == right))
    nodes = np.empty(len(firsts), np.int32)
    nodes[low[exact]] = exact
    apart = np.maximum(tree.heights[nodes[:-1]], tree.heights[nodes[1:]])
    joined = [tree.heights[(low <= at) & (at < high)].min() for at in range(len(apart))]
    ceilings = np.append(apart + _REACH * (joined - apart), np.inf)  # for each border, and for none
    across = np.minimum(
        ceilings[np.where(left < low, left, -1)], ceilings[np.where(high < right, high, -1)]
    )
    fits = (low == high) & (tree.heights <= across)
    before = np.append(0, weights[tree.order].cumsum())
    most = _MOST_SHARED * (before[lasts + 1] - before[firsts])
    fits &= (left == low) | (before[lasts[left] + 1] - before[starts] <= most[left])
    fits &= (right == high) | (before[stops + 1] - before[firsts[right]] <= most[right])
    for node in sorted(np.flatnonzero(fits), key=tree.sizes.__getitem__):
        nodes[low[node]] = node
    return nodes[np.argsort(along[firsts])]


def main_clusters(
    tree: Pyramid,
    nodes: np.ndarray,
    centres: Units,
    rows: Units,
    leaves: np.ndarray,
    metric: Metric,
) -> np.ndarray:
    """For each of the rows, the nearest of the nodes that hold its leaf."""
    labels, least = np.full(len(rows), -1, np.int32), np.full(len(rows), np.inf)
    space = space_for(rows, metric, 1, "auto", n_passes=2)
    positions = np.where(leaves >= 0, tree.positions[leaves], -1)
    for cluster, (first, last) in enumerate(tree.intervals[nodes]):
        held = np.flatnonzero((first <= positions) & (positions <= last))
        distances = space.backend.to_host(space.subset(held).distances(centres.shares[[cluster]]))
        nearer = distances[:, 0] < least[held]
        labels[held[nearer]], least[held[nearer]] = cluster, distances[nearer, 0]
    return labels


def other_clusters(tree: Pyramid, nodes: np.ndarray, main: np.ndarray) -> pl.Series:
    """For each leaf, the clusters that hold it besides its main one, as text such as "2;5"."""
    others: list[list[str]] = [[] for _ in main]
    for cluster, node in enumerate(nodes):
        leaves = tree.leaves(node)
        for leaf in leaves[main[leaves] != cluster]:
            others[leaf].append(str(cluster))
    return pl.Series([";".join(own) or None for own in others], dtype=pl.String)
