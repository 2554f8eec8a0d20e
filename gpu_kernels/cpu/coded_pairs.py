"""All pairs of coded rows, in fixed point: one row of `a` against one vector of rows of `b`.

A row becomes 32-bit words. An ordered variable has one, its place on a line. A group of up to 32
unordered variables shares a few *planes*, one for each bit of their codes, from which a word tells
which of them differ. If their weights are even its bits are counted, else looked up in tables.
"""

from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mastaba.gpu_kernels.backend import CodedPairs
from mastaba.gpu_kernels.cpu.compiling import compiled, frozen
from mastaba.gpu_kernels.cpu.pairwise import reflect
from mastaba.gpu_kernels.cpu.threads import spread
from mastaba.gpu_kernels.cpu.vectors import (
    CACHED_BYTES,
    TILE_BYTES,
    aligned,
    as_floats,
    bit_counts,
    load,
    magnitude,
    minimum,
    pick,
    splat,
    store,
    store_some,
)
from mastaba.gpu_kernels.fixed_point import ONE, class_steps

_LANES = max(32, TILE_BYTES // 4)
_PICKED = 4 if TILE_BYTES > 64 else 3  # variables in a table: it fills one register
_TABLE = 1 << _PICKED
_BAND = 64  # rows of `a` that share one pass over `b`; whole panels
_MIRROR_FROM = 48  # words and look-ups, from which copying a result is cheaper than computing it


class _Plan(NamedTuple):
    """How rows become words. A term is a group of unordered variables, or an ordered one."""

    variables: np.ndarray  # term after term: even groups, uneven groups, ordered variables
    members: np.ndarray  # where each term begins among the variables, and the end
    words: np.ndarray  # where each term begins among the words, and the end
    weights: np.ndarray  # of each term's first variable, in fixed point
    steps: np.ndarray  # of each term: its weight over the number of steps between its classes
    missing: np.ndarray  # each term's code for missing
    tables: np.ndarray  # for every few variables of the uneven groups, the weight of each subset
    n_even: int
    n_groups: int


def coded_pairs(sizes: np.ndarray, ordered: np.ndarray, weights: np.ndarray) -> CodedPairs | None:
    plan = _plan(tuple(sizes.tolist()), tuple(ordered.tolist()), tuple(weights.tolist()))
    return plan and partial(_pairs, plan)


@lru_cache(8)
def _plan(
    sizes: tuple[int, ...], ordered: tuple[bool, ...], weights: tuple[float, ...]
) -> _Plan | None:
    if (steps := class_steps(*map(np.array, (sizes, ordered, weights)))) is None:
        return None
    n_steps = [size - 2 if own else 1 for size, own in zip(sizes, ordered, strict=True)]
    unordered = sorted((weights[j], sizes[j], j) for j, count in enumerate(n_steps) if count == 1)
    runs = ([j for _, _, j in run] for _, run in groupby(unordered, lambda entry: entry[0]))
    pieces = [piece for run in runs for piece in _pieces(run, 32)]
    even = [piece for piece in pieces if len(piece) > _PICKED]
    rest = [j for piece in pieces if len(piece) <= _PICKED for j in piece]
    uneven = _pieces(sorted(rest, key=sizes.__getitem__), 32)
    singles = [[j] for j, count in enumerate(n_steps) if count > 1]
    planes = [(sizes[group[-1]] - 1).bit_length() for group in even + uneven]
    terms, fixed = even + uneven + singles, np.rint(np.multiply(weights, ONE)).astype(np.int32)
    subsets = np.arange(_TABLE)[:, None] >> np.arange(_PICKED) & 1
    few = [piece for group in uneven for piece in _pieces(group[::-1], _PICKED)]
    firsts = [term[0] for term in terms]
    return _Plan(
        np.concatenate(terms).astype(np.uintp),
        np.cumsum([0, *map(len, terms)], dtype=np.uintp),
        np.cumsum([0, *planes, *[1] * len(singles)], dtype=np.uintp),
        fixed[firsts],
        steps[firsts],
        np.take(sizes, firsts) - 1,
        np.array([subsets[:, : len(piece)] @ fixed[piece] for piece in few], np.int32).ravel(),
        len(even),
        len(planes),
    )


def _pieces(variables: list[int], size: int) -> list[list[int]]:
    return [variables[start : start + size] for start in range(0, len(variables), size)]


def _pairs(plan: _Plan, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    right = _panels(plan, b)
    n_words, out = right.shape[1], aligned((len(a), len(b)), np.float32)
    left = (right if b is a else _panels(plan, a)).swapaxes(1, 2).copy().reshape(-1, n_words)
    mirror = b is a and n_words + len(plan.tables) // _TABLE >= _MIRROR_FROM

    def task(start: int, stop: int) -> None:
        top, bottom = start * _BAND, min(stop * _BAND, len(a))
        _fill(plan, left[top:bottom], right, top * mirror, out[top:bottom])
        if mirror:
            reflect(out, top, bottom, top, len(a))

    spread(task, -(-len(a) // _BAND), _BAND * len(b) * (n_words + 8))
    return out


def _panels(plan: _Plan, codes: np.ndarray) -> np.ndarray:
    """Panel x word x row in the panel. The last row fills the last panel."""
    panels = aligned((-(-len(codes) // _LANES), int(plan.words[-1]), _LANES), np.int32)
    codes = frozen(np.ascontiguousarray(codes))

    def task(start: int, stop: int) -> None:
        _encode(plan, codes[start * _LANES :], panels[start:stop])

    spread(task, len(panels), 32 * _LANES * codes.shape[1])
    return panels


@compiled
def _encode(plan: _Plan, codes: np.ndarray, panels: np.ndarray) -> None:
    variables, members, starts, weights, steps, missing, _, _, n_groups = plan
    own = np.empty(_LANES, np.int32)
    panels[:] = 0
    for panel in range(len(panels)):
        for term in range(len(weights)):
            for member in range(members[term], members[term + 1]):
                variable = variables[member]
                for lane in range(_LANES):
                    own[lane] = codes[
                        np.uintp(min(panel * _LANES + lane, len(codes) - 1)), variable
                    ]
                if term >= n_groups:  # missing is a whole weight from every class
                    for lane in range(_LANES):
                        place = np.rint(own[lane] * steps[term])
                        is_missing = own[lane] == missing[term]
                        panels[panel, starts[term], lane] = -weights[term] if is_missing else place
                    continue
                bits = load(own, 0, _LANES)
                for word in range(np.intp(starts[term]), np.intp(starts[term + 1])):
                    at = (panel * panels.shape[1] + word) * _LANES
                    store(panels, at, load(panels, at, _LANES) << 1 | bits & 1)
                    bits = bits >> 1


@compiled
def _fill(plan: _Plan, a: np.ndarray, panels: np.ndarray, start: int, out: np.ndarray) -> None:
    """The columns from `start` on."""
    _, members, starts, weights, _, _, tables, n_even, n_groups = plan
    n_rows, n_others = out.shape
    n_words = a.shape[1]
    stretch = _LANES * (1 + CACHED_BYTES // (4 * _LANES * n_words))
    for first in range(start, n_others, stretch):
        for row in range(n_rows):
            for left in range(first, min(first + stretch, n_others), _LANES):
                sums = zero = splat(0, load(panels, 0, _LANES))
                at, word, table = left * n_words, 0, 0
                for term in range(n_groups):
                    differing = zero
                    for _ in range(starts[term], starts[term + 1]):
                        y = load(panels, at + word * _LANES, _LANES)
                        differing = differing | (y ^ a[row, np.uintp(word)])
                        word += 1
                    if term < n_even:
                        sums = sums + bit_counts(differing) * weights[term]
                        continue
                    for _ in range(np.intp(members[term]), np.intp(members[term + 1]), _PICKED):
                        sums = sums + pick(load(tables, table, _TABLE), differing)
                        differing, table = differing >> _PICKED, table + _TABLE
                for term in range(np.uintp(n_groups), np.uintp(len(weights))):
                    gap = load(panels, at + word * _LANES, _LANES) - a[row, np.uintp(word)]
                    sums = sums + minimum(magnitude(gap), splat(weights[term], gap))
                    word += 1
                result = as_floats(minimum(sums, splat(ONE, sums))) * (1 / ONE)
                store_some(out, row * n_others + left, result, n_others - left)
