"""What `gpu_kernels/loops.py` becomes inside a compiled function."""

from typing import Any

import numpy as np
from numba.extending import overload, register_jitable

from mastaba.gpu_kernels import loops
from mastaba.gpu_kernels.cpu.vectors import load, lowest, magnitude, minimum, splat, store
from mastaba.gpu_kernels.loops import PADDING

_BLOCK = 16 * PADDING


@overload(loops.each, strict=False)
def _each(start: Any, stop: Any) -> Any:
    return lambda start, stop: range(np.uintp(start), np.uintp(stop))  # no test for negatives


@overload(loops.where, strict=False)
def _where(condition: Any, yes: Any, no: Any) -> Any:
    return lambda condition, yes, no: yes if condition else no


@overload(loops.least, strict=False)
def _least(values: Any, stop: Any) -> Any:
    def least(values: np.ndarray, stop: int) -> int:
        best, place, whole = np.inf, 0, stop - stop % PADDING
        for start in range(0, whole, _BLOCK):
            own = _lowest_of(values, start, min(start + _BLOCK, whole))
            if own < best:
                best, place = own, start
        for other in range(whole, stop):
            if values[other] < best:
                best, place = values[other], other
        while place + PADDING <= whole and _lowest_of(values, place, place + PADDING) != best:
            place += PADDING
        while place < stop and values[place] != best:
            place += 1
        return place if place < stop else 0

    return least


@register_jitable
def _lowest_of(values: np.ndarray, start: int, stop: int) -> Any:
    lanes = splat(np.inf, load(values, start, PADDING))
    for left in range(start, stop, PADDING):
        lanes = minimum(load(values, left, PADDING), lanes)  # in this order it skips NaN
    return lowest(lanes)


@overload(loops.measure, strict=False)
def _measure(points: Any, caps: Any, squared: Any, place: Any, stop: Any, out: Any) -> Any:
    def measure(
        points: np.ndarray, caps: np.ndarray, squared: bool, place: int, stop: int, out: np.ndarray
    ) -> None:
        n_columns, width = points.shape
        for left in range(0, stop, PADDING):
            sums = splat(0, load(out, left, PADDING))
            for column in range(n_columns):
                gaps = load(points, column * width + left, PADDING) - points[column, place]
                terms = gaps * gaps if squared else magnitude(gaps)
                # Even an infinite cap serves: it keeps the product from being fused with the sum.
                sums = sums + minimum(terms, splat(caps[column], terms))
            store(out, left, sums)

    return measure
