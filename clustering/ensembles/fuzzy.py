"""Fuzzy c-means (Bezdek) on points with coordinates."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from mastaba.clustering.ensembles.neighbours import checked_points, nearest
from mastaba.clustering.errors import InputError, check_count
from mastaba.clustering.memory import check_memory
from mastaba.clustering.units.weights import checked_row_weights
from mastaba.gpu_kernels.backend import Array, Backend
from mastaba.gpu_kernels.selection import choose, holding, on_host

_POOL = 2048  # points that stand for all in choosing the first centres and the fuzzifier
_FOR_MEDIAN = 128  # points enough to tell where most of them lie
_BLOCK = 1 << 15  # elements of a temporary array: it should stay in the cache
_TERMS_PER_POWER = 32  # what a membership costs beside its distance
_TINIEST = 5e-324
_NUMBERS = int, float, np.integer, np.floating


@dataclass(frozen=True)
class Fuzzy:
    """The float32 memberships, points x clusters, and the objective are those of these centres."""

    centres: np.ndarray
    memberships: np.ndarray
    fuzzifier: float
    objective: float
    n_iter: int


def fuzzy_c_means(
    points: Any,
    n_clusters: int,
    rng: np.random.Generator,
    *,
    weights: Any = None,
    fuzzifier: float | Literal["auto"] = "auto",
    max_iter: int = 50,
    tol: float = 1e-4,
    init: Any = None,
    backend: str = "auto",
) -> Fuzzy:
    """Minimise the sum of weight * membership ** fuzzifier * squared distance to the centre.

    Args:
        points: n x d finite numbers. The result is in main memory, wherever they are.
        fuzzifier: above 1; the larger, the softer. The usual 2 draws the centres onto each other
            in many dimensions, so "auto" takes a value up to 2 that is safe for these points.
        tol: stop once no centre's squared move exceeds this share of the mean squared distance
            from a point to its centres.
        init: the first centres, n_clusters x d. By default greedy k-means++ finds them.

    An iteration costs n x d x n_clusters terms, and only the last stores the memberships.
    """
    points, reach = checked_points(points, "points")
    n_clusters = check_count("the number of clusters", n_clusters)
    check_count("max_iter", max_iter)
    if not isinstance(tol, _NUMBERS) or not tol >= 0:
        raise InputError(f"tol must be a number of at least 0, not {tol!r}")
    weights = _checked_weights(weights, len(points))
    if init is not None:
        init, init_reach = checked_points(init, "init", points.shape[1])
        reach = max(reach, init_reach)
        if len(init) != n_clusters:
            raise InputError(f"init has {len(init):,} centres, not {n_clusters:,}")

    if init is None or fuzzifier == "auto":
        pool, masses = _pool(points, weights, n_clusters, rng)
        frame = _Frame(pool, np.arange(len(pool)), reach)  # the same for weights as for repeats
        pool = frame.enter(pool, np.float64)
    else:
        frame = _Frame(points, np.flatnonzero(weights), reach)
    if init is not None:
        centres = frame.enter(init, np.float64)
    elif len(pool) >= n_clusters:
        centres = seeds(pool, masses, n_clusters, rng)
    else:
        raise InputError(
            f"cannot make {n_clusters:,} clusters: the number of distinct points is {len(pool):,}"
        )
    if fuzzifier == "auto":
        fuzzifier = _safe_fuzzifier(pool, masses, centres)
    fuzzifier = _checked_fuzzifier(fuzzifier)

    engine = _engine(backend, points, n_clusters, max_iter)
    xp = engine.xp
    points, weights, centres = map(xp.asarray, (frame.enter(points), weights, centres))
    n_iter, settled = 0, False
    while n_iter < max_iter and not settled:
        sums, totals, objective = engine.fuzzy_step(points, weights, centres, fuzzifier)
        totals = totals[:, None]  # a centre that no point pulls stays where it is
        moved = xp.where(totals, sums / xp.maximum(totals, _TINIEST), centres)
        largest_move = xp.square(moved - centres).sum(axis=1).max()
        settled = bool(largest_move * totals.sum() <= tol * objective)
        centres, n_iter = moved, n_iter + 1
    memberships, objective = _memberships(engine, points, weights, centres, fuzzifier)
    centres = engine.to_host(centres) * frame.unit + frame.origin
    return Fuzzy(centres, memberships, fuzzifier, objective * frame.unit * frame.unit, n_iter)


def soft_memberships(
    points: Any, centres: Any, fuzzifier: float, backend: str = "auto"
) -> np.ndarray:
    """Points x centres in float32: the memberships that fuzzy c-means gives for these centres."""
    fuzzifier = _checked_fuzzifier(fuzzifier)
    points, reach = checked_points(points, "points")
    centres, centres_reach = checked_points(centres, "centres", points.shape[1])
    check_count("the number of centres", len(centres))
    frame = _Frame(centres, np.arange(len(centres)), max(reach, centres_reach))
    engine = _engine(backend, points, len(centres), 1)
    arrays = frame.enter(points), np.ones(len(points)), frame.enter(centres)
    points, weights, centres = map(engine.xp.asarray, arrays)
    return _memberships(engine, points, weights, centres, fuzzifier)[0]


class _Frame:
    """Coordinates in which float32 keeps the points' differences, and no square overflows."""

    def __init__(self, points: np.ndarray, rows: np.ndarray, reach: float) -> None:
        """Around the median of some of these rows, for coordinates no larger than `reach`."""
        some = points[rows[:: 1 + len(rows) // _FOR_MEDIAN]]
        self.origin = np.sort(some, axis=0)[len(some) // 2].astype(np.float64)
        self.unit = float(np.ldexp(1.0, np.frexp(reach)[1] - 16)) or 1.0  # scales exactly

    def enter(self, rows: np.ndarray, dtype: type = np.float32) -> np.ndarray:
        entered: np.ndarray = np.empty(rows.shape, dtype)
        step = max(1, _BLOCK // rows.shape[1])
        for top in range(0, len(rows), step):
            gaps = rows[top : top + step] - self.origin
            gaps /= self.unit
            entered[top : top + step] = gaps
        return entered


def _engine(name: str, points: np.ndarray, n_clusters: int, n_steps: int) -> Backend:
    cells = len(points) * n_clusters
    check_memory(f"{len(points):,} x {n_clusters:,} memberships", 4 * cells, "take fewer clusters")
    engine = choose(name, n_steps * cells * (2 * points.shape[1] + _TERMS_PER_POWER))
    return holding(engine, 4 * points.size + 32 * len(points) + cells * (8 + points.shape[1] / 32))


def _memberships(
    engine: Backend, points: Array, weights: Array, centres: Array, fuzzifier: float
) -> tuple[np.ndarray, float]:
    memberships = engine.xp.empty((len(points), len(centres)), np.float32)
    _, _, objective = engine.fuzzy_step(points, weights, centres, fuzzifier, memberships)
    return engine.to_host(memberships), objective


def _pool(
    points: np.ndarray, weights: np.ndarray, n_clusters: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Distinct points and their weights: a sample, unless that has too few for the clusters."""
    rows, size = np.flatnonzero(weights), max(_POOL, 8 * n_clusters)
    if len(rows) > size:
        drawn = rng.choice(len(points), size, p=weights / weights.sum())
        pool, places = _distinct(points[drawn])
        if len(pool) >= n_clusters:
            return pool, np.bincount(places).astype(np.float64)
    pool, places = _distinct(points[rows])
    return pool, np.bincount(places, weights[rows])


def _distinct(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` along the rows, and its inverse, but by bytes that sort as the numbers do."""
    bits = np.add(points, 0.0, dtype=np.float64, order="C").view(np.int64)  # without -0.0
    bits ^= bits >> 63 | np.int64(-(2**63))
    keys = bits.astype(">i8").view(f"V{8 * points.shape[1]}").ravel()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return points[firsts], places


def seeds(
    pool: np.ndarray, masses: np.ndarray, n_clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """Greedy k-means++ (Arthur and Vassilvitskii), then the mean of the points nearest to each."""
    n_trials = 4 + 2 * int(np.log(n_clusters))
    chosen: list[int] = []
    least, chances = np.full(len(pool), np.inf), masses
    for _ in range(n_clusters):
        trials = rng.choice(len(pool), n_trials if chosen else 1, p=chances / chances.sum())
        squares = np.minimum(_squares(pool[trials], pool), least)
        best = (squares @ masses).argmin()
        chosen.append(trials[best])
        least = squares[best]
        # In many dimensions the covered groups together outweigh one that is still without a seed,
        # so half the trials go by the fourth power of the distance.
        far = np.maximum(least, 1e-100)  # rounding may hide a distinct point
        far[chosen] = 0
        chances = masses * sum(power / (masses @ power or 1) for power in (far, far**2))
    labels = nearest(pool, pool[chosen])
    labels[chosen] = np.arange(n_clusters)
    return means(pool, masses, labels)


def _safe_fuzzifier(pool: np.ndarray, masses: np.ndarray, centres: np.ndarray) -> float:
    """Halfway from 1 to where centres begin to collapse, in the whole or within clusters.

    Coinciding centres stay together above 1 / (1 - 2 s), where s is the largest eigenvalue of the
    second moments of the directions from there to the points (Yu, Cheng and Huang).
    """
    _, nearest = np.unique(_squares(pool, centres).argmin(axis=1), return_inverse=True)
    shares = []
    for labels in np.zeros_like(nearest), nearest:
        gaps = pool - means(pool, masses, labels)[labels]
        lengths = np.linalg.norm(gaps, axis=1)
        away = (lengths > 0) & (np.bincount(labels)[labels] > 1)
        if away.any():
            factors = np.sqrt(masses[away] / masses[away].sum()) / lengths[away]
            scaled = gaps[away] * factors[:, None]
            moments = scaled.T @ scaled if len(scaled) > scaled.shape[1] else scaled @ scaled.T
            shares.append(np.linalg.eigvalsh(moments)[-1])
    share = min([*shares, 1 / 3])
    return 1 + float(f"{share / (1 - 2 * share):.2g}")


def _squares(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * (a @ b.T)


def means(pool: np.ndarray, masses: np.ndarray, labels: np.ndarray) -> np.ndarray:
    cells = labels[:, None] * pool.shape[1] + np.arange(pool.shape[1])
    sums = np.bincount(cells.ravel(), (masses[:, None] * pool).ravel()).reshape(-1, pool.shape[1])
    return sums / np.bincount(labels, masses)[:, None]


def _checked_weights(weights: Any, n_points: int) -> np.ndarray:
    if not n_points:
        raise InputError("there are no points to cluster")
    return checked_row_weights(on_host(weights), n_points)


def _checked_fuzzifier(fuzzifier: object) -> float:
    if not isinstance(fuzzifier, _NUMBERS) or not 1 < float(fuzzifier) < np.inf:
        raise InputError(f"the fuzzifier must be a number above 1, not {fuzzifier!r}")
    return float(fuzzifier)
