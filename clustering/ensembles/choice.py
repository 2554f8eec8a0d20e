"""Choosing the number of clusters among the cuts of the consensus tree, from a sample of the data."""

import numpy as np

from mastaba.clustering.ensembles.neighbours import neighbour_graph, squared_distances
from mastaba.clustering.errors import notify

MOST_CLUSTERS = 64
SAMPLE = 1000

_NO_SIMILARITY = 3e-4  # clusters less similar than this are simply apart
_SIGNIFICANT = 2.5  # standard errors
_NEIGHBOURS, _LEAST_LINK = 12, 0.3
_WINDOWS = np.array([[0.12], [0.25]])  # half widths, as shares of the distance between centroids
_CLEAR_LIFETIME = 2.0


def best_cut(cuts: list[np.ndarray], similarities: np.ndarray, points: np.ndarray) -> int:
    """The place of the best among cuts into 2, 3, ... clusters, each a label for every point.

    A cut's lifetime is the logarithm of the rise in similarity from its last division to the next.
    Lifetime times silhouette finds the plainest structure. That is often a coarse one, so a finer
    cut is taken if a valley in the density parts every two neighbouring clusters of it.
    """
    lifetimes = np.diff(np.log(similarities.clip(min=0) + _NO_SIMILARITY))[: len(cuts)]
    points = points.astype(np.float64)
    squares = squared_distances(points)
    distances = np.sqrt(squares)
    scores = lifetimes * np.maximum([_silhouette(distances, labels) for labels in cuts], 0.01)
    plainest = int(scores.astype(np.float32).argmax())
    _, firsts = np.unique(points, axis=0, return_index=True)
    links = neighbour_graph(squares[np.ix_(firsts, firsts)], _NEIGHBOURS)
    for place in np.flatnonzero(lifetimes > 1e-6)[::-1].tolist():
        if _is_parted(points, cuts[place], firsts, links):
            return max(place, plainest)
    if lifetimes[plainest] < _CLEAR_LIFETIME:
        notify(f"the data show no clear structure; the best guess is {plainest + 2} clusters")
    return plainest


def _silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    is_own = labels[:, None] == np.unique(labels)
    sizes, sums = is_own.sum(axis=0), distances @ is_own
    if len(sizes) < 2:
        return 0
    n_mates = is_own @ sizes - 1
    own, other = sums[is_own] / n_mates.clip(min=1), np.where(is_own, np.inf, sums / sizes).min(1)
    return float(np.mean((n_mates > 0) * (other - own) / np.maximum(own, other).clip(min=1e-300)))


def _is_parted(
    points: np.ndarray, labels: np.ndarray, nodes: np.ndarray, links: np.ndarray
) -> bool:
    is_in = np.eye(labels.max() + 1)[labels[nodes]]
    pairs = np.argwhere(np.triu(is_in.T @ links @ is_in > _LEAST_LINK, 1))
    is_sampled = len(np.unique(labels)) == len(is_in.T) > 1
    return is_sampled and all(
        _valley(points[labels == a], points[labels == b]) > _SIGNIFICANT for a, b in pairs
    )


def _valley(a: np.ndarray, b: np.ndarray) -> float:
    """The deepest dip in the counts along the clusters' discriminant, in standard errors."""
    gap, within = b.mean(axis=0) - a.mean(axis=0), np.vstack([a - a.mean(0), b - b.mean(0)])
    n, width = within.shape
    if not gap.any():
        return 0
    # With few points for the columns, some direction parts any two groups: lean to the gap itself.
    ridge = np.mean(within**2) * (0.05 * n + 3 * width) + 1e-12 * gap @ gap
    if width <= n:
        axis = np.linalg.solve(within.T @ within + ridge * np.eye(width), gap)
    else:
        axis = gap - np.linalg.solve(within @ within.T + ridge * np.eye(n), within @ gap) @ within
    positions = np.sort((np.vstack([a, b]) - a.mean(axis=0)) @ axis / (gap @ axis))
    stops = np.linspace(0, 1, 21)
    counts = positions.searchsorted(stops + _WINDOWS) - positions.searchsorted(stops - _WINDOWS)
    left, right = (np.maximum.accumulate(side, axis=1) for side in (counts, counts[:, ::-1]))
    peaks = np.minimum(left, right[:, ::-1])
    return float(((peaks - counts) / np.sqrt(peaks + counts + 1)).max())
