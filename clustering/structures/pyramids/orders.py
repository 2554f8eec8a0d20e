"""Orders of the leaves in which dissimilarities grow away from the diagonal."""

import numpy as np

from mastaba.clustering.structures.pyramid import Pyramid


def flipped(tree: Pyramid, matrix: np.ndarray, weights: np.ndarray) -> Pyramid:
    """The same hierarchy, with each node's children turned to face what is near them outside it.

    From the root down, each leaf keeps its dissimilarity to all on the left of its node less that
    to all on the right. The child with the lower mean goes left.
    """
    n = tree.n_leaves
    merges, leaning = tree.child_nodes.reshape(-1, 2).copy(), np.zeros(n)
    members = [tree.order[first : last + 1] for first, last in tree.intervals.tolist()]
    for merge in merges[::-1]:
        a, b = members[merge[0]], members[merge[1]]
        if np.average(leaning[a], weights=weights[a]) > np.average(leaning[b], weights=weights[b]):
            merge[:], a, b = merge[::-1], b, a
        between = matrix[a[:, None], b]
        leaning[a] -= np.einsum("ij,j", between, weights[b])  # not BLAS, which rounds by thread
        leaning[b] += np.einsum("ij,i", between, weights[a])
    return Pyramid.from_merges(merges, tree.heights[n:])


def robinson_order(matrix: np.ndarray) -> np.ndarray | None:
    """An order in which no row falls away from the diagonal, if there is one.

    Similarity-first search finds it in fewer sweeps than there are leaves (Laurent and Seminaroti,
    2017). Each sweep follows from the last, so none will once an order comes round again.
    """
    order, seen = np.arange(len(matrix)), set[bytes]()
    while order.tobytes() not in seen and len(seen) <= len(matrix):
        if all(_is_valley(matrix[leaf, order], place) for place, leaf in enumerate(order)):
            return order
        seen.add(order.tobytes())
        order = _sweep(matrix, order[::-1].copy())
    return None


def _is_valley(row: np.ndarray, bottom: int) -> bool:
    slopes = np.diff(row)
    return bool((slopes[:bottom] <= 0).all() and (slopes[bottom:] >= 0).all())


def _sweep(matrix: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Visit the leaves in turn; each sorts by nearness the later ones that are still tied."""
    ties = np.zeros(len(order), np.intp)
    for place in range(len(order) - 2):
        later, tied = order[place + 1 :], ties[place + 1 :]
        if tied[-1] - tied[0] == len(tied) - 1:
            break
        row = matrix[order[place], later]
        ranked = np.lexsort((row, tied))
        later[:] = later[ranked]
        tied[:] = np.append(0, (np.diff(tied) != 0) | (np.diff(row[ranked]) != 0)).cumsum()
    return order


def reorder(matrix: np.ndarray, order: np.ndarray) -> None:
    """Put the rows and the columns in order, in place: a copy would double the peak memory."""
    moved = np.zeros(len(order), bool)
    for start in range(len(order)):
        place, held = start, matrix[start].copy()
        while not moved[place]:
            source = order[place]
            matrix[place] = (held if source == start else matrix[source])[order]
            moved[place], place = True, source
