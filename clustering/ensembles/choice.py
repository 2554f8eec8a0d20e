"""Choosing the number of clusters from a sample of the data."""

from collections.abc import Iterator

import numpy as np

from mastaba.clustering.ensembles.consensus import consensus_tree, majority
from mastaba.clustering.ensembles.neighbours import neighbour_graph, squared_distances
from mastaba.clustering.ensembles.representatives import Representatives
from mastaba.clustering.errors import notify
from mastaba.gpu_kernels.backend import Backend

SAMPLE = 1000

_MOST_CLUSTERS = 64
_NO_SIMILARITY = 3e-4  # clusters less similar than this are simply apart
_DEEP, _SHALLOW = 3.0, 2.0  # valleys, in standard errors
_NEIGHBOURS, _LEAST_LINK = 12, 0.3
_WINDOWS = np.array([[0.12], [0.25]])  # half widths, as shares of the distance between centroids
_FEW_VALUES = 8
_CLEAR_LIFETIME = 2.0
_GOOD_SILHOUETTE = 0.5  # Kaufman and Rousseeuw's reasonable structure


def best_cut(
    objects: Representatives, points: np.ndarray, places: np.ndarray, engine: Backend
) -> np.ndarray:
    """A cut of the consensus tree that suits some points, whose representatives are `places`.

    A cut's lifetime is the logarithm of the rise in similarity from its last division to the next.
    Lifetime times silhouette finds the plainest structure. That is often a coarse one, so a finer
    cut is taken if deep valleys in the density part all its neighbouring clusters, or if it has the
    best silhouette, a good one, and valleys part most. None is finer than the finest member.
    """
    most = min(np.diff(objects.offsets).max(), _MOST_CLUSTERS, len(objects))
    tree, similarities = consensus_tree(objects, engine)
    _, nodes = np.unique(points, axis=0, return_index=True)
    if most < 2 or len(nodes) < 2 or similarities[most - 1] < 1e-9:
        return majority(objects, engine)
    lifetimes = np.diff(np.log(similarities[:most] + _NO_SIMILARITY))
    counts = 2 + np.flatnonzero(lifetimes > 1e-6)
    if not len(counts):
        return majority(objects, engine)
    lifetimes, cuts = lifetimes[counts - 2], [tree.cut(k)[places] for k in counts.tolist()]
    points = _blurred(points) if len(nodes) > _FEW_VALUES else points.astype(np.float64)
    squares = squared_distances(points)
    distances, links = np.sqrt(squares), neighbour_graph(squares[np.ix_(nodes, nodes)], _NEIGHBOURS)
    silhouettes = np.array([_silhouette(distances, labels) for labels in cuts], np.float32)
    plainest = (lifetimes * silhouettes.clip(min=0.01)).argmax()

    def depths(cut: int) -> Iterator[float]:
        return _valleys(points, cuts[cut], nodes, links)

    roundest = int(silhouettes.argmax())
    is_round = silhouettes[roundest] > _GOOD_SILHOUETTE
    is_round = is_round and np.median(list(depths(roundest)) or [np.inf]) > _SHALLOW
    finest_first = reversed(range(len(cuts)))
    parted = next((cut for cut in finest_first if all(d > _DEEP for d in depths(cut))), -1)
    count = counts[max(plainest, roundest * is_round, parted)]
    if parted < 0 and lifetimes[plainest] < _CLEAR_LIFETIME:
        notify(f"the data show no clear structure; the best guess is {count} clusters")
    return tree.cut(count)


def _blurred(points: np.ndarray) -> np.ndarray:
    """Spread a column of few values over its steps: the gap between yes and no is no valley."""
    gaps = np.diff(np.sort(points, axis=0), axis=0).astype(np.float64)
    is_stepped = np.isin(
        np.count_nonzero(gaps, axis=0), range(1, min(_FEW_VALUES, len(points) // 4))
    )
    steps = np.where(is_stepped, np.where(gaps > 0, gaps, np.inf).min(axis=0), 0)
    return points + steps * np.random.default_rng(0).uniform(-0.5, 0.5, points.shape)


def _silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    is_own = labels[:, None] == np.unique(labels)
    sizes, sums = is_own.sum(axis=0), distances @ is_own
    if len(sizes) < 2:
        return 0
    n_mates = is_own @ sizes - 1
    own, other = sums[is_own] / n_mates.clip(min=1), np.where(is_own, np.inf, sums / sizes).min(1)
    return float(np.mean((n_mates > 0) * (other - own) / np.maximum(own, other).clip(min=1e-300)))


def _valleys(
    points: np.ndarray, labels: np.ndarray, nodes: np.ndarray, links: np.ndarray
) -> Iterator[float]:
    """The depth between every two clusters that the graph links."""
    is_in = np.eye(labels.max() + 1)[labels[nodes]]
    if not len(np.unique(labels)) == len(is_in.T) > 1:
        yield 0  # a cluster that the sample missed is not shown to be apart
    for a, b in np.argwhere(np.triu(is_in.T @ links @ is_in > _LEAST_LINK, 1)):
        yield _valley(points[labels == a], points[labels == b])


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
