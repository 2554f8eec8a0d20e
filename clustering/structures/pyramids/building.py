"""Pyramids from units or from a matrix of dissimilarities."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from mastaba.clustering.errors import InputError, check_choice, check_count
from mastaba.clustering.structures.leaves import Leaves, Measure
from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.structures.pyramids.classical import check_full_size, full_pyramid
from mastaba.clustering.structures.pyramids.neighbours import join_neighbours
from mastaba.clustering.structures.pyramids.orders import flipped, reorder, robinson_order
from mastaba.clustering.structures.pyramids.overlaps import with_overlaps
from mastaba.clustering.structures.pyramids.pairs import Pairs

LINKAGES = ("average", "complete")

_NODES_PER_LEAF = 3
_LIGHTEST = 1e-6  # of the mean weight; a lighter leaf would be lost in the rounding of the sums


def pyramid(
    units: Any,
    linkage: Literal["average", "complete"] = "average",
    metric: Measure = "l2",
    max_nodes: int | Literal["auto"] | None = "auto",
    *,
    order: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    backend: str = "auto",
) -> Pyramid:
    """A hierarchy and the overlapping clusters that it lacks, all intervals of one order.

    Every node of the hierarchy, which is kept as `underlying`, is a node of the pyramid. Time and
    memory grow with the square of the number of units, so reduce a large table to leaders first.

    Args:
        units: as for `hierarchy`.
        linkage: with "average", a node's height is the mean over the pairs that it is the first
            to hold, pooled with its children's if they would be higher. With "complete" it is the
            node's diameter.
        max_nodes: the most nodes, with the n leaves; at least 2n - 1. "auto" is 3n. None gives
            the full pyramid, of up to n(n + 1) / 2, which reproduces a Robinson matrix exactly.
        order: the numbers of the units from left to right. By default an order is found.
        sample_weight: the size of each unit; a pair counts with the product. By default, the
            weights of `units`.
        groups: a label for each unit. Every group becomes a node, and overlaps may cross them.

    >>> matrix = [[0, 1, 4], [1, 0, 2], [4, 2, 0]]
    >>> found = pyramid(matrix, metric="precomputed")
    >>> [sorted(found.leaves(node).tolist()) for node in found.parents(1)], found.heights[3:]
    ([[0, 1], [1, 2]], array([1., 2., 4.]))
    """
    check_choice("pyramid linkage", linkage, LINKAGES)
    leaves = Leaves.of(units, metric, sample_weight, groups, backend)
    budget = _budget(max_nodes, len(leaves))
    if budget is None:
        check_full_size(len(leaves), linkage)
    weights = (leaves.weights / leaves.weights.mean()).clip(min=_LIGHTEST)

    if order is not None:
        order = _checked_order(order, leaves.groups)
    elif budget is None:
        order = robinson_order(leaves.matrix())
        order = order if order is not None and _keeps(order, leaves.groups) else None
    if order is None:
        joined, matrix = leaves.join(linkage), leaves.matrix()  # in turn, to hold one matrix only
        tree = flipped(joined, matrix, weights)
        order = tree.order
    else:
        tree, matrix = None, leaves.matrix()
    reorder(matrix, order)
    pairs = Pairs(matrix if budget else matrix.copy(), weights[order], linkage == "complete")
    tree = tree or join_neighbours(leaves, order, pairs)
    if budget is None:
        grown = full_pyramid(tree, pairs, matrix, weights[order])
    else:
        grown = with_overlaps(tree, pairs, budget)
    return leaves.named(replace(grown, underlying=tree))


def _budget(max_nodes: object, n_leaves: int) -> int | None:
    """The limit on the nodes, or None if even the full pyramid keeps to it."""
    if max_nodes is None:
        return None
    if isinstance(max_nodes, str):
        check_choice("max_nodes", max_nodes, ["auto"])
        max_nodes = _NODES_PER_LEAF * n_leaves
    most = check_count(f"max_nodes for {n_leaves:,} leaves", max_nodes, least=2 * n_leaves - 1)
    return most if most < n_leaves * (n_leaves + 1) // 2 else None


def _checked_order(order: ArrayLike, groups: np.ndarray) -> np.ndarray:
    order, n = np.asarray(order), len(groups)
    if order.shape != (n,) or order.dtype.kind not in "iu":
        raise InputError(f"the order must be {n:,} whole numbers: the units from left to right")
    if len(absent := np.setdiff1d(np.arange(n), order)):
        raise InputError(f"the order lacks unit {absent[0]}; it must hold 0 to {n - 1} once each")
    if not _keeps(order, groups):
        raise InputError("the order parts a group; the units of each must be side by side")
    return order.astype(np.int32)


def _keeps(order: np.ndarray, groups: np.ndarray) -> bool:
    return np.count_nonzero(np.diff(groups[order])) == groups.max()
