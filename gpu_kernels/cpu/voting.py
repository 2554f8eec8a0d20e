"""Significances and votes, by tiles: a band of rows of `a` against one vector of rows of `b`.

As in `pairwise.py`, six rows at a time add min(x, y) in fixed point. `ballots.py` has the rest.
"""

from typing import NamedTuple

import numpy as np

from mastaba.gpu_kernels.ballots import ONE, whole_weights
from mastaba.gpu_kernels.cpu.compiling import compiled, frozen
from mastaba.gpu_kernels.cpu.threads import spread
from mastaba.gpu_kernels.cpu.vectors import (
    TILE_BYTES,
    aligned,
    as_floats,
    gather,
    if_equal,
    if_less,
    load,
    minimum,
    splat,
    store,
)

_LANES = TILE_BYTES // 4
_ROWS = 6
_BAND = 192  # whole tiles both ways
_TERMS_PER_VOTE = 32  # what a vote costs beside its sum
_NO_WEIGHTS = np.empty(0, np.float32)


class Ballots(NamedTuple):
    """Panel x column or member x row in the panel. Rows without labels fill the last panel."""

    shares: np.ndarray
    roots: np.ndarray  # of the margins
    labels: np.ndarray  # the first of a member's columns with the largest membership
    sizes: np.ndarray  # the sum of a member's shares: 0 without a label
    tied: np.ndarray  # panel x member: whether any row has several largest memberships
    offsets: np.ndarray


def significance(a: np.ndarray, b: np.ndarray | None) -> np.ndarray:
    offsets = np.array([0, a.shape[1]])
    return _matrices(a, a if b is None else b, offsets, _NO_WEIGHTS, 0)[0]


def votes(
    a: np.ndarray,
    b: np.ndarray | None,
    offsets: np.ndarray,
    member_weights: np.ndarray,
    threshold: float,
) -> tuple[np.ndarray, np.ndarray]:
    weights = whole_weights(member_weights)
    same, different = _matrices(a, a if b is None else b, offsets, weights, threshold)
    return same, different


def significance_histogram(memberships: np.ndarray, weights: np.ndarray, n_bins: int) -> np.ndarray:
    offsets, weights = np.array([0, memberships.shape[1]]), weights.astype(np.float64)
    a, b = (_packed(memberships, offsets, width) for width in (_ROWS, _LANES))
    histograms = np.zeros((-(-len(weights) // _BAND), n_bins))

    def task(start: int, stop: int) -> None:
        tile = aligned((1, _BAND, _LANES), np.float32)
        for band in range(start, stop):
            _count_band(a, b, weights, band * _BAND, tile, histograms[band])

    spread(task, len(histograms), _BAND * len(weights) * _TERMS_PER_VOTE)
    return histograms.sum(axis=0)


def _matrices(
    a: np.ndarray, b: np.ndarray, offsets: np.ndarray, weights: np.ndarray, threshold: float
) -> np.ndarray:
    """The two shares of the votes or, without weights, the significances."""
    left, right = _packed(a, offsets, _ROWS), _packed(b, offsets, _LANES)
    out = np.empty((2 if len(weights) else 1, len(a), len(b)), np.float32)
    mirror = a is b and len(weights) > 1

    def task(start: int, stop: int) -> None:
        tile = aligned((len(out), _BAND, _LANES), np.float32)
        for band in range(start, stop):
            _write_band(left, right, weights, float(threshold), band * _BAND, mirror, tile, out)

    terms = a.shape[1] + _TERMS_PER_VOTE * (len(offsets) - 1)
    spread(task, -(-len(a) // _BAND), _BAND * len(b) * terms)
    return out


def _packed(rows: np.ndarray, offsets: np.ndarray, width: int) -> Ballots:
    n_panels, n_members = -(-len(rows) // width), len(offsets) - 1
    by_column, by_member = (n_panels, rows.shape[1], width), (n_panels, n_members, width)
    ballots = Ballots(
        *(aligned(by_column, np.int32), aligned(by_column, np.float32)),
        *(aligned(by_member, np.int32), aligned(by_member, np.int32)),
        *(np.zeros((n_panels, n_members), bool), offsets.astype(np.uintp)),
    )
    rows = frozen(np.ascontiguousarray(rows, np.float32))
    spread(lambda *span: _pack(rows, ballots, *span), n_panels, 64 * width * rows.shape[1])
    return ballots


@compiled
def _pack(rows: np.ndarray, ballots: Ballots, start: int, stop: int) -> None:
    shares, roots, labels, sizes, tied, offsets = ballots
    width, nothing = shares.shape[2], np.float32(0)
    for panel in range(start, stop):
        for member in range(len(offsets) - 1):
            for lane in range(width):
                row = panel * width + lane
                label, size, largest, second = offsets[member], 0, nothing, nothing
                for column in range(offsets[member], offsets[member + 1]):
                    value = roots[panel, column, lane] = (
                        rows[row, column] if row < len(rows) else nothing
                    )
                    shares[panel, column, lane] = np.rint(value * np.float32(ONE))
                    size += shares[panel, column, lane]
                    label = column if value > largest else label
                    largest, second = max(largest, value), max(second, min(largest, value))
                roots[panel, label, lane] = second
                for column in range(offsets[member], offsets[member + 1]):
                    roots[panel, column, lane] = np.sqrt(largest - roots[panel, column, lane])
                labels[panel, member, lane], sizes[panel, member, lane] = label, size
                tied[panel, member] |= largest == second > 0


@compiled
def _fill(
    a: Ballots,
    b: Ballots,
    weights: np.ndarray,
    threshold: float,
    top: int,
    panel: int,
    tile: np.ndarray,
) -> None:
    """The weights of the two votes or, without weights, the significances."""
    a_shares, a_roots, a_labels, a_sizes, a_tied, offsets = a
    b_shares, b_roots, b_labels, b_sizes, b_tied, _ = b
    n_columns, n_members = a_shares.shape[1], len(offsets) - 1
    origin = panel * n_columns * _LANES
    if len(weights):
        tile[:] = 0
    for group in range(np.uintp(top // _ROWS), np.uintp(min((top + _BAND) // _ROWS, len(a_tied)))):
        for member in range(n_members):
            labels = load(b_labels, (panel * n_members + member) * _LANES, _LANES)
            sizes = load(b_sizes, (panel * n_members + member) * _LANES, _LANES)
            s0 = s1 = s2 = s3 = s4 = s5 = splat(0, sizes)
            for column in range(offsets[member], offsets[member + 1]):
                y = load(b_shares, origin + np.intp(column) * _LANES, _LANES)
                s0 = s0 + minimum(splat(a_shares[group, column, 0], y), y)
                s1 = s1 + minimum(splat(a_shares[group, column, 1], y), y)
                s2 = s2 + minimum(splat(a_shares[group, column, 2], y), y)
                s3 = s3 + minimum(splat(a_shares[group, column, 3], y), y)
                s4 = s4 + minimum(splat(a_shares[group, column, 4], y), y)
                s5 = s5 + minimum(splat(a_shares[group, column, 5], y), y)
            overlaps = (s0, s1, s2, s3, s4, s5)

            for step in range(_ROWS):
                label, size = a_labels[group, member, step], a_sizes[group, member, step]
                apart = as_floats(sizes + size - (overlaps[step] << 1)) * (0.5 / ONE)
                zero, one = splat(0, apart), splat(1, apart)
                own = gather(a_roots, np.intp(group) * n_columns * _ROWS + step, labels * _ROWS)
                other = load(b_roots, origin + label * _LANES, _LANES)
                if a_tied[group, member] or b_tied[panel, member]:
                    for column in range(offsets[member], offsets[member + 1]):
                        v = load(b_roots, origin + np.intp(column) * _LANES, _LANES)
                        u = splat(a_roots[group, column, step], v)
                        own = if_equal(v, zero, minimum(own, u), own)
                        other = if_equal(u, zero, minimum(other, v), other)
                distance = minimum(apart, one)
                signed = if_equal(labels, splat(label, labels), one, zero) - distance
                signed = own * other * signed

                place = (np.intp(group) * _ROWS + step - top) * _LANES
                if not len(weights):
                    store(tile, place, signed)
                    continue
                weight, limit = splat(weights[member], zero), splat(threshold, zero)
                least_size = minimum(sizes, splat(size, sizes))
                half = if_equal(least_size, splat(0, sizes), weight * 0.5, zero)
                for score in signed, zero - signed:
                    vote = if_less(limit, score, weight, half)
                    store(tile, place, load(tile, place, _LANES) + vote)
                    place += _BAND * _LANES


@compiled
def _write_band(
    a: Ballots,
    b: Ballots,
    weights: np.ndarray,
    threshold: float,
    top: int,
    mirror: bool,
    tile: np.ndarray,
    out: np.ndarray,
) -> None:
    n_matrices, n_rows, n_others = out.shape
    height = min(_BAND, n_rows - top)
    whole = weights.sum() if len(weights) else np.float32(1)
    for left in range(top if mirror else 0, n_others, _LANES):
        _fill(a, b, weights, threshold, top, left // _LANES, tile)
        width = min(_LANES, n_others - left)
        for matrix in range(n_matrices):
            for row in range(height):
                values = load(tile, (matrix * _BAND + row) * _LANES, _LANES) / whole
                store(tile, (matrix * _BAND + row) * _LANES, values)
                if width == _LANES:
                    store(out, (matrix * n_rows + top + row) * n_others + left, values)
                else:
                    for lane in range(width):
                        out[matrix, top + row, left + lane] = tile[matrix, row, lane]
            if mirror and left >= top + height:
                for lane in range(width):
                    for row in range(height):
                        out[matrix, left + lane, np.uintp(top + row)] = tile[matrix, row, lane]


@compiled
def _count_band(
    a: Ballots, b: Ballots, weights: np.ndarray, top: int, tile: np.ndarray, histogram: np.ndarray
) -> None:
    n_bins, no_weights = len(histogram), np.empty(0, np.float32)
    cells = np.zeros((n_bins, _LANES))  # a column for each lane, so that no sum waits for the last
    for left in range(top, len(weights), _LANES):
        _fill(a, b, no_weights, 0.0, top, left // _LANES, tile)
        others = weights[left : left + _LANES]
        for row in range(min(_BAND, len(weights) - top)):
            weight = weights[top + row]
            for lane in range(np.uintp(max(0, top + row + 1 - left)), np.uintp(len(others))):
                entry = min(int(abs(tile[0, row, lane]) * np.float32(n_bins)), n_bins - 1)
                cells[np.uintp(entry), lane] += weight * others[lane]
    for entry in range(n_bins):
        histogram[entry] = cells[entry].sum()
