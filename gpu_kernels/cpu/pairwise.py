"""All pairs, by register tiles: six rows of `a` against one vector of rows of `b`.

For "absolute" the tile adds min(x, y) in fixed point, since |x - y| = x + y - 2 min(x, y): two
instructions instead of three, and integer sums are exact.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mastaba.gpu_kernels.backend import CANCELLATION, Term
from mastaba.gpu_kernels.cpu.compiling import compiled, frozen
from mastaba.gpu_kernels.cpu.threads import spread
from mastaba.gpu_kernels.cpu.vectors import (
    CACHED_BYTES,
    TILE_BYTES,
    aligned,
    as_floats,
    load,
    lowest,
    magnitude,
    minimum,
    splat,
    store_some,
)

_ROWS = 6
_BAND = 192  # rows of `a` that share one pass over `b`; whole tiles both ways
_STRIP = 8192  # columns
_ONE = 1 << 30

# Past so many columns, 32 bits could miss the promised precision.
_NARROW: dict[Term, tuple[type[np.number], int]] = {
    "absolute": (np.int32, 2048),
    "squared": (np.float32, 2048),
    "capped": (np.float32, 64),
}
_MIRROR_FROM = 512  # bytes in a row from which copying a result is cheaper than computing it
_REFLECTED = 16  # columns at a time


class Packed(NamedTuple):
    rows: np.ndarray  # as given
    panels: np.ndarray  # panel x column x row in the panel; the last row fills the last panel
    sizes: np.ndarray  # per row: the sum in fixed point, else the sum of squares


def pairwise(
    a: np.ndarray,
    b: np.ndarray | None,
    term: Term,
    caps: np.ndarray | None,
    dtype: type[np.floating],
) -> np.ndarray:
    if a.shape[1] > _STRIP:
        return _by_strips(a, b, term, caps).astype(dtype, copy=False)
    narrow, most_columns = _NARROW[term]
    working = narrow if dtype == np.float32 and a.shape[1] <= most_columns else np.float64
    itemsize = np.dtype(working).itemsize
    lanes = TILE_BYTES // itemsize
    left, right = _packed(a, _ROWS, working), _packed(a if b is None else b, lanes, working)
    out = aligned((len(left.rows), len(right.rows)), dtype)
    limits = np.zeros(a.shape[1], working) if caps is None else caps.astype(working)
    mirror = b is None and a.shape[1] * itemsize >= _MIRROR_FROM
    kernel = _kernel("overlap" if working is np.int32 else term, lanes, itemsize == 4)

    n_bands = -(-len(a) // _BAND)
    even_height = _ROWS * -(-len(a) // (_ROWS * n_bands or 1))
    height = _BAND if mirror else even_height

    def task(start: int, stop: int) -> None:
        for band in range(start, stop):
            kernel(left, right, limits, out, band * height, height, mirror)

    spread(task, n_bands, height * right.rows.size)
    return out


def _by_strips(
    a: np.ndarray, b: np.ndarray | None, term: Term, caps: np.ndarray | None
) -> np.ndarray:
    """Very wide rows, some columns at a time, so that what is packed stays small."""
    sums = np.zeros((len(a), len(a if b is None else b)))
    for start in range(0, a.shape[1], _STRIP):
        strip = slice(start, start + _STRIP)
        others = None if b is None else b[:, strip].copy()
        limits = None if caps is None else caps[strip]
        sums += pairwise(a[:, strip].copy(), others, term, limits, np.float64)
    return sums


def _packed(rows: np.ndarray, width: int, working: type[np.number]) -> Packed:
    count = -(-len(rows) // width)
    panels = aligned((count, rows.shape[1], width), working)
    packed = Packed(frozen(rows), panels, np.empty(count * width, working))
    fixed_point = working is np.int32
    spread(lambda *span: _pack(packed, fixed_point, *span), count, 32 * width * rows.shape[1])
    return packed


@compiled
def _pack(packed: Packed, fixed_point: bool, start: int, stop: int) -> None:
    rows, panels, sizes = packed
    width, last = panels.shape[2], len(rows) - 1
    for panel in range(start, stop):
        top = panel * width
        for lane in range(0, width, 2):  # two rows at once, since a sum waits for its last term
            p, q = np.uintp(min(top + lane, last)), np.uintp(min(top + lane + 1, last))
            own, p_size, q_size = panels[panel], 0.0, 0.0
            for column in range(rows.shape[1]):
                x, y = rows[p, column], rows[q, column]
                if fixed_point:
                    x, y = np.rint(x * _ONE), np.rint(y * _ONE)
                own[column, np.uintp(lane)], own[column, np.uintp(lane + 1)] = x, y
                p_size += x if fixed_point else x * x
                q_size += y if fixed_point else y * y
            sizes[top + lane], sizes[top + lane + 1] = p_size, q_size


@cache
def _kernel(term: str, lanes: int, narrow: bool) -> Callable[..., None]:
    """The kernel for one term. Numba drops the branches on these constants before typing."""
    overlap, squared, capped = term == "overlap", term == "squared", term == "capped"
    refine = squared and narrow

    @compiled
    def band(
        a: Packed, b: Packed, caps: np.ndarray, out: np.ndarray, top: int, height: int, mirror: bool
    ) -> None:
        n_rows, n_others = out.shape
        n_columns = len(caps)
        bottom = min(top + height, n_rows)
        a_panels, a_sizes, b_panels, b_sizes = a.panels, a.sizes, b.panels, b.sizes

        def term_of(x: Any, y: Any, cap: Any) -> Any:
            if overlap:
                return minimum(splat(x, y), y)
            gap = splat(x, y) - y
            if squared:
                return gap * gap
            if capped:
                return minimum(magnitude(gap), cap)
            return magnitude(gap)

        def finish(sums: Any, row: int, left: int, sizes: Any) -> None:
            if overlap:
                exact = as_floats(splat(a_sizes[np.uintp(row)], sums) + sizes - sums - sums)
                result = exact * splat(1 / _ONE, exact)
            else:
                result = sums
            if row < n_rows:
                store_some(out, row * n_others + left, result, n_others - left)

        stretch = lanes * (1 + CACHED_BYTES // (TILE_BYTES * max(1, n_columns)))
        for first in range(top if mirror else 0, n_others, stretch):
            last = min(first + stretch, n_others)
            for row in range(top, bottom, _ROWS):
                panel, largest = np.uintp(row // _ROWS), a_sizes[row]
                if refine:
                    for step in range(1, _ROWS):
                        largest = max(largest, a_sizes[row + step])
                for left in range(max(first, row - row % lanes) if mirror else first, last, lanes):
                    sizes = load(b_sizes, left, lanes)
                    s0 = s1 = s2 = s3 = s4 = s5 = splat(0, sizes)
                    for column in range(n_columns):
                        y = load(b_panels, left * n_columns + column * lanes, lanes)
                        cap = splat(caps[column], y)
                        s0 = s0 + term_of(a_panels[panel, column, 0], y, cap)
                        s1 = s1 + term_of(a_panels[panel, column, 1], y, cap)
                        s2 = s2 + term_of(a_panels[panel, column, 2], y, cap)
                        s3 = s3 + term_of(a_panels[panel, column, 3], y, cap)
                        s4 = s4 + term_of(a_panels[panel, column, 4], y, cap)
                        s5 = s5 + term_of(a_panels[panel, column, 5], y, cap)
                    finish(s0, row, left, sizes)
                    finish(s1, row + 1, left, sizes)
                    finish(s2, row + 2, left, sizes)
                    finish(s3, row + 3, left, sizes)
                    finish(s4, row + 4, left, sizes)
                    finish(s5, row + 5, left, sizes)
                    if refine:
                        least = minimum(minimum(minimum(s0, s1), minimum(s2, s3)), minimum(s4, s5))
                        if lowest(least - (sizes + largest) * (2 * CANCELLATION)) < 0:
                            _refine(a, b, out, row, left, min(left + lanes, last))
            if mirror:
                reflect(out, top, bottom, first, last)

    return band


@compiled
def reflect(out: np.ndarray, top: int, bottom: int, left: int, right: int) -> None:
    """Copy what a rectangle holds above the diagonal to its place below.

    It passes through a small buffer: the cells of a column can all fall in one set of the cache.
    """
    buffer = np.empty((bottom - top, _REFLECTED), out.dtype)
    for first in range(left, right, _REFLECTED):
        count = min(_REFLECTED, right - first)
        for row in range(len(buffer)):
            source = out[top + row, first:]
            for column in range(np.uintp(count)):
                buffer[row, column] = source[column]
        for column in range(count):
            target = out[first + column, top:]
            for row in range(np.uintp(max(0, min(bottom, first + column) - top))):
                target[row] = buffer[row, np.uintp(column)]


@compiled
def _refine(a: Packed, b: Packed, out: np.ndarray, top: int, left: int, right: int) -> None:
    """Redo in float64 the squares of a tile's rows so alike that float32 lost their difference."""
    for row in range(np.uintp(top), np.uintp(min(top + _ROWS, len(out)))):
        for other in range(np.uintp(left), np.uintp(right)):
            if 0 < out[row, other] < CANCELLATION * (a.sizes[row] + b.sizes[other]):
                total = 0.0
                for column in range(a.rows.shape[1]):
                    total += (a.rows[row, column] - b.rows[other, column]) ** 2
                out[row, other] = total
