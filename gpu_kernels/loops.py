"""The steps of a sequential function that runs both as it is and through `Backend.compile`.

NumPy is fast on whole arrays, and Numba on loops. These are the definitions in NumPy;
`cpu/loops.py` has the compiled forms, which give the same bits.
"""

from collections.abc import Iterable
from ctypes import addressof, c_char
from typing import Any

import numpy as np

PADDING = 32
"""`measure` may read and write up to the next multiple of so many places."""

CACHE_LINE = 64  # bytes


def where(condition: Any, yes: Any, no: Any) -> Any:
    return np.where(condition, yes, no)


def each(start: int, stop: int) -> Iterable[Any]:
    """Indices for a loop whose turns are independent: here one slice, and compiled, a range."""
    return (slice(start, stop),)


def least(values: np.ndarray, stop: int) -> int:
    """The first place of the least of `values[:stop]`, which have no sign. NaN comes last."""
    return int(values[:stop].view(np.uint64).argmin())  # such floats sort as their bits do


def measure(
    points: np.ndarray, caps: np.ndarray, squared: bool, place: int, stop: int, out: np.ndarray
) -> None:
    """Write the dissimilarities of one of the `padded` points from those before `stop`.

    They are sums over the columns, in order, of the squared or absolute gaps, each up to its cap.
    The caps are all finite or all infinite.
    """
    stop = max(stop, 2)  # NumPy would sum a single point's terms in another order
    terms = points[:, :stop] - points[:, place, None]
    (np.square if squared else np.abs)(terms, out=terms)
    if caps[0] < np.inf:
        np.minimum(terms, caps[:, None], out=terms)
    np.add.reduce(terms, axis=0, out=out[:stop])


def padded(table: np.ndarray, room: int = 0) -> np.ndarray:
    """A copy of 8-byte numbers, in which each row starts a cache line and ends in `room` zeros."""
    n_rows, n_places = table.shape
    width = ((n_places + room) // PADDING + 1 | 1) * PADDING  # odd, to spread rows over the cache
    memory = np.zeros(n_rows * width * 8 + CACHE_LINE, np.uint8)
    copy: np.ndarray = np.ndarray((n_rows, width), table.dtype, memory, gap_to_line(memory))
    copy[:, :n_places] = table
    return copy


def gap_to_line(memory: np.ndarray) -> int:
    """The bytes before the first cache line that starts in it."""
    return -addressof(c_char.from_buffer(memory)) % CACHE_LINE  # far quicker than `.ctypes`
