"""Distances and nearest neighbours among points."""

import numpy as np

_BLOCK = 1 << 17  # distances held at a time: they should stay in the cache


def squared_distances(points: np.ndarray) -> np.ndarray:
    centred = points - points.mean(axis=0, dtype=np.float64)
    products = centred @ centred.T
    return (products.diagonal() + products.diagonal()[:, None] - 2 * products).clip(min=0)


def nearest(rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each row, the nearest of the targets."""
    origin = targets.mean(axis=0, dtype=np.float64)
    centred, step = targets - origin, max(1, _BLOCK // len(targets))
    halves = np.square(centred).sum(axis=1) / 2
    found = np.empty(len(rows), np.int32)
    for start in range(0, len(rows), step):
        products = (rows[start : start + step] - origin) @ centred.T
        found[start : start + step] = np.subtract(halves, products, out=products).argmin(axis=1)
    return found


def neighbour_graph(squares: np.ndarray, n_neighbours: int) -> np.ndarray:
    """Symmetric links among two or more points, scaled locally (Zelnik-Manor and Perona)."""
    # Single precision hides the rounding errors that would decide between equal distances.
    near = squares.astype(np.float32).argsort(axis=1, kind="stable")[:, 1 : n_neighbours + 1]
    gaps = np.take_along_axis(squares, near, axis=1)
    scales = np.sqrt(gaps[:, gaps.shape[1] // 2]) + 1e-100
    links = np.zeros_like(squares)
    np.put_along_axis(links, near, np.exp(-gaps / (scales[:, None] * scales[near])), axis=1)
    return (links + links.T) / 2


def sample_rows(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """All rows that have weight, or so many of them, with chances that follow the weights."""
    rows = np.flatnonzero(weights)
    if len(rows) <= size:
        return rows
    return np.sort(rng.choice(len(weights), size, replace=False, p=weights / weights.sum()))
