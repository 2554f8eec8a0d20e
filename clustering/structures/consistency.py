"""Checking that arrays from outside make a pyramid."""

from collections.abc import Sequence

import numpy as np

from mastaba.clustering.errors import InputError
from mastaba.clustering.structures.pyramid import Pyramid


def check_consistency(pyramid: Pyramid, ids: Sequence[str] | None = None) -> None:
    """Raise `InputError` about the first faulty node, called by its id if there are `ids`."""

    def refuse(faulty: np.ndarray, fault: str, nodes: np.ndarray | None = None) -> None:
        if faulty.any():
            node = faulty.argmax() if nodes is None else nodes[faulty.argmax()]
            raise InputError(f"node {repr(ids[int(node)]) if ids else node} {fault}")

    _check_arrays(pyramid)
    n_leaves, n_nodes = pyramid.n_leaves, pyramid.n_nodes
    order, starts, children = pyramid.order, pyramid.child_starts, pyramid.child_nodes
    firsts, lasts = pyramid.intervals.T.copy()
    refuse(~np.isfinite(pyramid.heights), "has a height that is not a finite number")
    refuse((firsts < 0) | (lasts < firsts) | (lasts >= n_leaves), "covers no interval of the order")
    leaves = slice(n_leaves)
    misplaced = (order[firsts[leaves]] != np.arange(n_leaves)) | (firsts != lasts)[leaves]
    refuse(misplaced, "is a leaf, but not at its place in the order")
    refuse(starts[1 : n_leaves + 1] != 0, "is a leaf, but has children")
    refuse((starts[1:] <= starts[:-1]) & (np.arange(n_nodes) >= n_leaves), "has no children")

    parents = pyramid.edge_parents
    refuse((children < 0) | (children >= parents), "has a child that does not precede it", parents)
    n_parents = np.bincount(children, minlength=n_nodes)
    refuse(n_parents > 2, "has more than two parents")
    refuse(n_parents[:-1] == 0, "has no parent")

    inner = np.arange(n_leaves, n_nodes)
    lefts, rights = firsts[children], lasts[children]
    spans = (lefts[starts[n_leaves:-1]], rights[starts[n_leaves + 1 :] - 1])
    siblings = parents[1:] == parents[:-1]
    nested = (lefts[1:] <= lefts[:-1]) | (rights[1:] <= rights[:-1])
    refuse(siblings & nested, "has children that are nested or out of order", parents)
    refuse(siblings & (lefts[1:] > rights[:-1] + 1), "has a gap between its children", parents)
    wrong = (spans[0] != firsts[n_leaves:]) | (spans[1] != lasts[n_leaves:])
    refuse(wrong, "does not cover the same leaves as its children", inner)

    def descend(nodes: np.ndarray, sizes: np.ndarray, side: int) -> np.ndarray:
        """Along the first (0) or the last (1) children, down to so many leaves."""
        going = np.arange(len(nodes))
        while len(going):
            at = nodes[going]
            going = going[(node_sizes[at] > sizes[going]) | (starts[at + 1] - starts[at] == 1)]
            nodes[going] = children[starts[nodes[going] + side] - side]
        return nodes

    # Where all neighbouring children meet in one node, every other intersection is a node too.
    edges, node_sizes = np.flatnonzero(siblings & (lefts[1:] <= rights[:-1])), lasts - firsts + 1
    shared = rights[edges] - lefts[edges + 1] + 1
    apart = descend(children[edges], shared, 1) != descend(children[edges + 1], shared, 0)
    refuse(apart, "has two children whose overlap is not a node under both", parents[edges])


def _check_arrays(pyramid: Pyramid) -> None:
    n_leaves, n_nodes, n_edges = map(np.size, (pyramid.order, pyramid.heights, pyramid.child_nodes))
    expected = {
        "order": ("int32", (n_leaves,)),
        "heights": ("float64", (n_nodes,)),
        "intervals": ("int32", (n_nodes, 2)),
        "child_starts": ("int32", (n_nodes + 1,)),
        "child_nodes": ("int32", (n_edges,)),
        "names": ("String", (n_nodes,)),
        "lengths": ("float64", (n_nodes,)),
        "comments": ("String", (n_nodes,)),
    }
    for name, (dtype, shape) in expected.items():
        array = getattr(pyramid, name)
        if array is not None and (str(array.dtype), array.shape) != (dtype, shape):
            found = f"{array.dtype} of shape {array.shape}"
            raise InputError(
                f"the structure's {name} must be {dtype} of shape {shape}, not {found}"
            )
    if not 0 < n_leaves <= n_nodes:
        raise InputError(f"the structure has {n_leaves:,} leaves among {n_nodes:,} nodes")
    if pyramid.child_starts[0] != 0 or pyramid.child_starts[-1] != n_edges:
        raise InputError(f"the structure's child_starts must run from 0 to {n_edges:,}")
