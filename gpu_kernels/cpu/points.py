"""Kernels on points with coordinates. As a rule, a vector holds one coordinate of many points."""

from collections.abc import Callable
from functools import cache

import numpy as np

from mastaba.gpu_kernels.cpu.compiling import compiled, frozen
from mastaba.gpu_kernels.cpu.powers import power
from mastaba.gpu_kernels.cpu.threads import spread
from mastaba.gpu_kernels.cpu.vectors import (
    TILE_BYTES,
    aligned,
    if_less,
    load,
    minimum,
    prefetch,
    splat,
    store,
    total,
)

_LANES = max(32, TILE_BYTES // 4)  # enough registers to hide the latency of a sum
_WIDE = 48  # columns from which a vector lies along one point, since turning them costs too much
_MOST_PARTS = 256  # with sums of their own, so that the threads do not decide the order
_MOST_CELLS = 1 << 23  # in all these sums
_SQUARINGS = {2.0: 0, 1.5: 1, 1.25: 2}  # that raise to the power 1 / (fuzzifier - 1)
_NEGLIGIBLE = 2.0**-50  # a membership whose products could be subnormal, and so very slow


def fuzzy_step(
    points: np.ndarray,
    weights: np.ndarray,
    centres: np.ndarray,
    fuzzifier: float,
    memberships: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, float]:
    n_clusters, n_columns = centres.shape
    n_parts = max(1, min(len(points) // 1024, _MOST_PARTS, _MOST_CELLS // centres.size))
    sums, objectives = np.zeros((n_parts, n_clusters, n_columns + 1)), [0.0] * n_parts
    points, weights = frozen(points), frozen(weights)
    out = np.empty((0, n_clusters), np.float32) if memberships is None else memberships
    unit = float(weights.max(initial=0)) or 1.0
    fuzzifier, n_squarings = float(fuzzifier), _SQUARINGS.get(fuzzifier, -1)
    wide = n_columns >= _WIDE
    kernel, batch = _fuzzy_kernel(wide), _batch(wide)
    width = -(-n_columns // _LANES) * _LANES if wide else n_columns
    if wide:
        padded = aligned((n_clusters, width), np.float32)
        padded[:, :n_columns], padded[:, n_columns:] = centres, 0
    else:
        padded = centres.astype(np.float32, order="C")

    def task(start: int, stop: int) -> None:
        copies = aligned((batch, width) if wide else (width, batch), np.float32)
        pulls = aligned((n_clusters, batch), np.float32)
        for part in range(start, stop):
            rows = slice(part * len(points) // n_parts, (part + 1) * len(points) // n_parts)
            objectives[part] = kernel(
                *(points[rows], weights[rows], unit, padded, fuzzifier, n_squarings),
                *(copies, pulls, sums[part], out[rows]),
            )

    spread(task, n_parts, len(points) // n_parts * n_clusters * (2 * n_columns + 32))
    whole = sums.sum(axis=0) * unit
    return whole[:, :-1].copy(), whole[:, -1].copy(), sum(objectives) * unit


def _batch(wide: bool) -> int:
    """The points that are summed in float32, before float64 takes over."""
    return _LANES if wide else 256


@cache
def _fuzzy_kernel(wide: bool) -> Callable[..., float]:
    """Numba drops the branches on `wide`, and so compiles one pair of helpers only."""
    batch = _batch(wide)

    @compiled
    def part(
        points: np.ndarray,
        weights: np.ndarray,
        unit: float,
        centres: np.ndarray,
        fuzzifier: float,
        n_squarings: int,
        copies: np.ndarray,
        pulls: np.ndarray,
        sums: np.ndarray,
        memberships: np.ndarray,
    ) -> float:
        """With r = least square / square and s = r^(1 / (m - 1)), u^m is r s / sum(s)^m."""
        n_clusters, n_columns = len(centres), points.shape[1]
        shares, masses = np.empty((n_clusters, _LANES), np.float32), np.empty(batch, np.float32)
        least_ratio = max(_NEGLIGIBLE ** (fuzzifier - 1), 1e-37)
        copies[:], pulls[:] = 0, 0  # lanes without a point must hold numbers too
        objective = 0.0
        for top in range(0, len(points), batch):
            rows = points[top : top + batch]
            count = len(rows)
            masses[count:] = 0
            for row in range(count):
                masses[row] = weights[np.uintp(top + row)] / unit
            if wide:
                _wide_squares(rows, centres, copies, pulls)
            else:
                _narrow_squares(rows, centres, copies, pulls)

            for first in range(0, count, _LANES):
                mass = load(masses, first, _LANES)
                zero, one, least = splat(0, mass), splat(1, mass), splat(np.inf, mass)
                for cluster in range(n_clusters):
                    least = minimum(least, load(pulls, cluster * batch + first, _LANES))
                whole = zero
                for cluster in range(n_clusters):
                    square = load(pulls, cluster * batch + first, _LANES)
                    ratio = if_less(least, square, least / square, one)
                    share = ratio if n_squarings >= 0 else power(ratio, 1 / (fuzzifier - 1))
                    share = if_less(ratio, splat(least_ratio, ratio), zero, share)
                    for _ in range(n_squarings):
                        share = share * share
                    whole = whole + share
                    store(shares, cluster * _LANES, share)
                    store(pulls, cluster * batch + first, share * ratio)
                underflows = splat(2 ** min(120 / fuzzifier, 100), whole)
                factor = mass * if_less(whole, underflows, power(whole, -fuzzifier), zero)
                objective += total(factor * whole * least)
                for cluster in range(n_clusters):
                    pull = load(pulls, cluster * batch + first, _LANES) * factor
                    store(pulls, cluster * batch + first, pull)
                    sums[cluster, n_columns] += total(pull)
                if len(memberships):
                    for place in range(0, shares.size, _LANES):
                        store(shares, place, load(shares, place, _LANES) / whole)
                    for lane in range(min(_LANES, count - first)):
                        for cluster in range(n_clusters):
                            memberships[top + first + lane, cluster] = shares[cluster, lane]

            if wide:
                _add_wide_moments(count, copies, pulls, sums)
            else:
                _add_narrow_moments(count, copies, pulls, sums)
        return objective

    return part


@compiled
def _narrow_squares(
    points: np.ndarray, centres: np.ndarray, columns: np.ndarray, squares: np.ndarray
) -> None:
    """Fill `columns` with the points, turned, and `squares` with clusters x points."""
    batch = squares.shape[1]
    for column in range(points.shape[1]):
        for row in range(len(points)):
            columns[column, row] = points[row, column]
    for first in range(0, len(points), _LANES):
        for cluster in range(len(centres)):
            square = splat(0, load(columns, 0, _LANES))
            for column in range(len(columns)):
                gap = load(columns, column * batch + first, _LANES) - centres[cluster, column]
                square = square + gap * gap
            store(squares, cluster * batch + first, square)


@compiled
def _add_narrow_moments(
    count: int, columns: np.ndarray, pulls: np.ndarray, sums: np.ndarray
) -> None:
    batch = pulls.shape[1]
    for cluster in range(len(pulls)):
        for column in range(len(columns)):
            moment = splat(0, load(pulls, 0, _LANES))
            for first in range(0, count, _LANES):
                pull = load(pulls, cluster * batch + first, _LANES)
                moment = moment + pull * load(columns, column * batch + first, _LANES)
            sums[cluster, column] += total(moment)


@compiled
def _wide_squares(
    points: np.ndarray, centres: np.ndarray, copies: np.ndarray, squares: np.ndarray
) -> None:
    """Fill `copies` with the points, in whole vectors as the centres are, and `squares` too."""
    width = centres.shape[1]
    for row in range(0, len(points), 2):
        for own in range(np.uintp(row), np.uintp(min(row + 2, len(points)))):
            for column in range(points.shape[1]):
                copies[own, column] = points[own, column]
        ahead = (row + 16) * points.shape[1]  # memory should work while the processor does
        for cluster in range(len(centres)):
            first = second = splat(0, load(copies, 0, _LANES))
            for column in range(0, width, _LANES):
                prefetch(points, ahead)
                prefetch(points, ahead + 16)
                ahead += 32
                centre = load(centres, cluster * width + column, _LANES)
                gap = load(copies, row * width + column, _LANES) - centre
                first = first + gap * gap
                gap = load(copies, (row + 1) * width + column, _LANES) - centre
                second = second + gap * gap
            squares[cluster, row], squares[cluster, row + 1] = total(first), total(second)


@compiled
def _add_wide_moments(count: int, copies: np.ndarray, pulls: np.ndarray, sums: np.ndarray) -> None:
    width, room = copies.shape[1], np.empty(_LANES, np.float32)
    for column in range(0, width, _LANES):
        for cluster in range(len(pulls)):
            even = odd = splat(0, load(copies, 0, _LANES))
            for row in range(0, count, 2):
                at = row * width + column
                even = even + load(copies, at, _LANES) * pulls[cluster, np.uintp(row)]
                odd = odd + load(copies, at + width, _LANES) * pulls[cluster, np.uintp(row + 1)]
            store(room, 0, even + odd)
            own = sums[cluster, column:-1]
            for lane in range(min(_LANES, len(own))):
                own[lane] += room[lane]


def smallest_distances(points: np.ndarray, labels: np.ndarray, n_clusters: int) -> np.ndarray:
    order = np.argsort(labels)
    points, labels = np.ascontiguousarray(points[order], np.float32), labels[order]
    present, starts, runs = np.unique(labels, return_index=True, return_inverse=True)
    n_panels = -(-len(points) // _LANES)
    nearest = np.full((len(present), n_panels * _LANES), np.inf, np.float32)

    def task(start: int, stop: int) -> None:
        columns = aligned((points.shape[1], _LANES), np.float32)
        for panel in range(start, stop):
            _nearest_in_earlier_runs(points, runs, starts, panel * _LANES, columns, nearest)

    spread(task, n_panels, _LANES * points.size // 2)
    least = np.full((n_clusters, n_clusters), np.inf)
    least[np.ix_(present, present)] = np.minimum.reduceat(nearest[:, : len(points)], starts, axis=1)
    np.fill_diagonal(least, 0)
    return np.sqrt(np.minimum(least, least.T))


@compiled
def _nearest_in_earlier_runs(
    points: np.ndarray,
    runs: np.ndarray,
    starts: np.ndarray,
    first: int,
    columns: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """For one vector of the sorted points, their least squared distance to each earlier cluster."""
    last = min(first + _LANES, len(points)) - 1
    for lane in range(_LANES):
        for column in range(points.shape[1]):
            columns[column, lane] = points[min(first + lane, last), column]
    for run in range(runs[last]):
        place = run * nearest.shape[1] + first
        least = load(nearest, place, _LANES)
        for row in range(np.uintp(starts[run]), np.uintp(starts[run + 1])):
            square = splat(0, least)
            for column in range(points.shape[1]):
                gap = load(columns, column * _LANES, _LANES) - points[row, column]
                square = square + gap * gap
            least = minimum(least, square)
        store(nearest, place, least)
