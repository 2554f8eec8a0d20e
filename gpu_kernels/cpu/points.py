"""Kernels on points with coordinates. A vector holds one coordinate of many points."""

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
    splat,
    store,
    total,
)

_LANES = max(32, TILE_BYTES // 4)  # enough registers to hide the latency of a sum
_BATCH = 256  # points that are summed in float32, before float64 takes over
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
    n_batches = -(-len(points) // _BATCH)
    n_parts = max(1, min(n_batches // 4, _MOST_PARTS, _MOST_CELLS // centres.size))
    sums, objectives = np.zeros((n_parts, n_clusters, n_columns + 1)), np.zeros(n_parts)
    points, weights, centres = frozen(points), frozen(weights), centres.astype(np.float32)
    out = np.empty((0, n_clusters), np.float32) if memberships is None else memberships
    unit = float(weights.max(initial=0)) or 1.0
    fuzzifier, n_squarings = float(fuzzifier), _SQUARINGS.get(fuzzifier, -1)

    def task(start: int, stop: int) -> None:
        columns, pulls = (aligned((n, _BATCH), np.float32) for n in (n_columns + 1, n_clusters))
        for part in range(start, stop):
            rows = slice(*(at * n_batches // n_parts * _BATCH for at in (part, part + 1)))
            objectives[part] = _fuzzy_part(
                *(points[rows], weights[rows], unit, centres, fuzzifier, n_squarings),
                *(columns, pulls, sums[part], out[rows]),
            )

    spread(task, n_parts, len(points) // n_parts * n_clusters * (2 * n_columns + 32))
    whole = sums.sum(axis=0) * unit
    return whole[:, :-1].copy(), whole[:, -1].copy(), float(objectives.sum()) * unit


@compiled
def _fuzzy_part(
    points: np.ndarray,
    weights: np.ndarray,
    unit: float,
    centres: np.ndarray,
    fuzzifier: float,
    n_squarings: int,
    columns: np.ndarray,
    pulls: np.ndarray,
    sums: np.ndarray,
    memberships: np.ndarray,
) -> float:
    """With r = least square / square and s = r^(1 / (m - 1)), u^m is r s / sum(s)^m."""
    n_clusters, n_columns = centres.shape
    shares, masses = np.empty((n_clusters, _LANES), np.float32), np.zeros(_BATCH, np.float32)
    least_ratio = max(_NEGLIGIBLE ** (fuzzifier - 1), 1e-37)
    columns[:] = 1  # the row after the coordinates stays so, and gives the totals
    objective = 0.0
    for top in range(0, len(points), _BATCH):
        count = min(_BATCH, len(points) - top)
        masses[count:] = 0
        for row in range(np.uintp(count)):
            point = np.uintp(top) + row
            masses[row] = weights[point] / unit
            for column in range(np.uintp(n_columns)):
                columns[column, row] = points[point, column]

        for first in range(0, count, _LANES):
            mass = load(masses, first, _LANES)
            zero, one, least = splat(0, mass), splat(1, mass), splat(np.inf, mass)
            for cluster in range(n_clusters):
                square = zero
                for column in range(n_columns):
                    gap = load(columns, column * _BATCH + first, _LANES) - centres[cluster, column]
                    square = square + gap * gap
                store(pulls, cluster * _BATCH + first, square)
                least = minimum(least, square)
            whole = zero
            for cluster in range(n_clusters):
                square = load(pulls, cluster * _BATCH + first, _LANES)
                ratio = if_less(least, square, least / square, one)
                share = ratio if n_squarings >= 0 else power(ratio, 1 / (fuzzifier - 1))
                share = if_less(ratio, splat(least_ratio, ratio), zero, share)
                for _ in range(n_squarings):
                    share = share * share
                whole = whole + share
                store(shares, cluster * _LANES, share)
                store(pulls, cluster * _BATCH + first, share * ratio)
            underflows = splat(2 ** min(120 / fuzzifier, 100), whole)
            factor = mass * if_less(whole, underflows, power(whole, -fuzzifier), zero)
            objective += total(factor * whole * least)
            for cluster in range(n_clusters):
                place = cluster * _BATCH + first
                store(pulls, place, load(pulls, place, _LANES) * factor)
            if len(memberships):
                for cluster in range(n_clusters):
                    store(shares, cluster * _LANES, load(shares, cluster * _LANES, _LANES) / whole)
                for lane in range(min(_LANES, count - first)):
                    for cluster in range(n_clusters):
                        memberships[top + first + lane, cluster] = shares[cluster, lane]

        for cluster in range(n_clusters):
            for column in range(n_columns + 1):
                moment = splat(0, load(masses, 0, _LANES))
                for first in range(0, count, _LANES):
                    pull = load(pulls, cluster * _BATCH + first, _LANES)
                    moment = moment + pull * load(columns, column * _BATCH + first, _LANES)
                sums[cluster, column] += total(moment)
    return objective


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
