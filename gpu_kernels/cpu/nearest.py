"""The nearest leader of coded rows, by sums of table look-ups.

A *panel* is the table of as many leaders as a vector has lanes. Loading its entries is what takes
the time, so neighbouring variables of few classes may form a *group*, with one code and an entry
for each combination of their classes.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from mastaba.gpu_kernels.cpu.compiling import compiled, frozen
from mastaba.gpu_kernels.cpu.threads import spread
from mastaba.gpu_kernels.cpu.vectors import TILE_BYTES, aligned, load, lowest, splat, store, word

_LANE_BITS = 6
_NEVER = 2**32 - 1  # the sum in a lane that has no leader
_FEWEST_LANES, _MOST_LANES = 8, max(TILE_BYTES // 4, 32)
_ROW_BLOCK = 1024  # rows that meet one strip of a panel while it is in the cache
_STRIP = 24  # groups
_MOST_ENTRIES = 128  # of a group: with more, a strip outgrows the second cache
_ROWS_AN_ENTRY = 64  # that repay making it
_CODING = 40  # a group's code costs about as much as the look-ups for so many leaders


class _Groups(NamedTuple):
    """The first three end with the total."""

    bins: np.ndarray  # where each variable begins in the table
    members: np.ndarray  # where each group begins among the variables
    entries: np.ndarray  # where each group begins in a panel
    places: np.ndarray  # for each group, its variables' place values, from the top byte down


def nearest(
    codes: np.ndarray, offsets: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    n_bins, n_leaders = table.shape
    bins = *offsets.tolist(), n_bins
    groups = _groups(bins, min(len(codes) // _ROWS_AN_ENTRY, _MOST_ENTRIES))
    n_saved = len(offsets) - len(groups.places)
    is_grouped = codes.dtype == np.uint8 and n_saved * n_leaders > _CODING * len(groups.places)
    groups = groups if is_grouped else _groups(bins, 0)
    rest = n_leaders % _MOST_LANES
    narrow = max(1 << (rest - 1).bit_length(), _FEWEST_LANES)  # lanes for the last few leaders
    wide = n_leaders - rest * (narrow < _MOST_LANES)
    sweeps = [
        (_kernel(lanes), _panels(groups, table, first, stop, lanes), first)
        for lanes, first, stop in ((_MOST_LANES, 0, wide), (narrow, wide, n_leaders))
        if first < stop
    ]
    labels, least = np.empty((2, len(codes)), np.int32)

    def task(start: int, stop: int) -> None:
        own = frozen(codes[start:stop])
        if is_grouped:
            own = frozen(_grouped(own, groups.members, groups.places))
        for kernel, panels, first in sweeps:
            kernel(own, groups.entries, panels, first, labels[start:stop], least[start:stop])

    spread(task, len(codes), len(groups.places) * (n_leaders + 8) // 2)
    return labels, least


@lru_cache(32)
def _groups(bins: tuple[int, ...], most_entries: int) -> _Groups:
    members: list[int] = []
    sizes: list[int] = []
    places: list[int] = []
    for variable, size in enumerate(np.diff(bins).tolist()):
        if not members or sizes[-1] * size > most_entries or variable - members[-1] == 8:
            members.append(variable)
            sizes.append(1)
            places.append(0)
        sizes[-1] *= size
        places[-1] = places[-1] * size + (1 << 8 * (7 - variable + members[-1]))
    return _Groups(
        np.array(bins, np.intp),
        np.array([*members, len(bins) - 1], np.intp),
        np.cumsum([0, *sizes], dtype=np.intp),
        np.array(places, np.uint64),
    )


@compiled
def _grouped(codes: np.ndarray, members: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A product's top byte is the sum of code x place value. No lower one is larger, to carry."""
    n_rows, width = codes.shape
    grouped = np.empty((n_rows, len(places)), np.uint8)
    copy = np.empty(64 * width + 8, np.uint8)  # a word may reach past the last code
    for top in range(0, n_rows, 64):
        own, out = codes[top : top + 64], grouped[top : top + 64]
        for place in range(own.size):
            copy[place] = own.flat[place]
        for group in range(len(places)):
            first, factor = members[group], places[group]
            for row in range(len(out)):
                out[row, group] = word(copy, first + row * width) * factor >> 56
    return grouped


def _panels(groups: _Groups, table: np.ndarray, first: int, stop: int, lanes: int) -> np.ndarray:
    panels = aligned((-(-(stop - first) // lanes), groups.entries[-1], lanes), np.uint32)
    _fill(*groups[:3], table, first, panels)
    return panels


@compiled
def _fill(
    bins: np.ndarray,
    members: np.ndarray,
    entries: np.ndarray,
    table: np.ndarray,
    first: int,
    panels: np.ndarray,
) -> None:
    """From a group's last variable back, the entries so far are repeated for each class.

    The first group's low bits hold the lane, so that the least sum names its leader.
    """
    lanes = panels.shape[2]
    costs = np.empty(lanes, np.uint32)
    for index in range(len(panels)):
        panel, leader = panels[index], first + index * lanes
        count = min(lanes, table.shape[1] - leader)
        for lane in range(count, lanes):
            costs[lane] = 0
        for group in range(len(members) - 1):
            start, length = entries[group] * lanes, lanes
            for lane in range(lanes):
                key = lane if lane < count else _NEVER
                panel[entries[group], lane] = 0 if group else key
            for variable in range(members[group + 1] - 1, members[group] - 1, -1):
                size = bins[variable + 1] - bins[variable]
                for code in range(size - 1, -1, -1):
                    own = table[bins[variable] + code, leader:]
                    for lane in range(count):
                        costs[lane] = own[lane] << _LANE_BITS
                    for at in range(0, length, _FEWEST_LANES):
                        so_far = load(panel, start + at, _FEWEST_LANES)
                        added = load(costs, at & (lanes - 1), _FEWEST_LANES)
                        store(panel, start + code * length + at, so_far + added)
                length *= size


@cache
def _kernel(lanes: int) -> Callable[..., None]:
    @compiled
    def kernel(
        codes: np.ndarray,
        entries: np.ndarray,
        panels: np.ndarray,
        first_leader: int,
        labels: np.ndarray,
        least: np.ndarray,
    ) -> None:
        """Four rows at a time. Later leaders must beat what `least` holds."""
        n_groups = codes.shape[1]
        sums, keys = np.empty(_ROW_BLOCK * lanes, np.uint32), np.empty(_ROW_BLOCK, np.uint32)
        strip = -(-n_groups // -(-n_groups // _STRIP))
        for top in range(0, len(codes), _ROW_BLOCK):
            n_rows = min(_ROW_BLOCK, len(codes) - top)
            last = top + n_rows - 1
            for index in range(len(panels)):
                panel, leader = panels[index], first_leader + index * lanes
                for first in range(0, n_groups, strip):
                    stop = min(first + strip, n_groups)
                    for row in range(0, n_rows, 4):
                        p, q = np.uintp(top + row), np.uintp(min(top + row + 1, last))
                        r, s = (
                            np.uintp(min(top + row + 2, last)),
                            np.uintp(min(top + row + 3, last)),
                        )
                        at = row * lanes
                        if first:
                            a, b = load(sums, at, lanes), load(sums, at + lanes, lanes)
                            c = load(sums, at + 2 * lanes, lanes)
                            d = load(sums, at + 3 * lanes, lanes)
                        else:
                            a = b = c = d = splat(0, load(sums, 0, lanes))
                        for group in range(np.uintp(first), np.uintp(stop)):
                            start = entries[group] * lanes
                            a = a + load(panel, start + codes[p, group] * lanes, lanes)
                            b = b + load(panel, start + codes[q, group] * lanes, lanes)
                            c = c + load(panel, start + codes[r, group] * lanes, lanes)
                            d = d + load(panel, start + codes[s, group] * lanes, lanes)
                        if stop < n_groups:
                            store(sums, at, a)
                            store(sums, at + lanes, b)
                            store(sums, at + 2 * lanes, c)
                            store(sums, at + 3 * lanes, d)
                        else:
                            keys[row], keys[row + 1] = lowest(a), lowest(b)
                            keys[row + 2], keys[row + 3] = lowest(c), lowest(d)
                own_labels, own_least = labels[top : last + 1], least[top : last + 1]
                for row in range(n_rows):
                    found = np.int32(keys[row] >> _LANE_BITS)
                    if not leader or found < own_least[row]:
                        own_least[row] = found
                        own_labels[row] = leader + (keys[row] & (lanes - 1))

    return kernel
