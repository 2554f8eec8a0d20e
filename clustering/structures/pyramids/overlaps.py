"""Adding the overlaps that explain most, by drawing the lines of a tiling further."""

import numpy as np

from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.structures.pyramids.heights import pooled
from mastaba.clustering.structures.pyramids.pairs import Pairs
from mastaba.clustering.structures.pyramids.tiling import Tiling

_ROUNDS = 16  # the budget is spent in about so many parts, with the heights refitted between
_LOOK_AHEAD = 8  # blocks that a line may cross to reach one that pays
_PATIENCE = 0.15  # a line that gains under this share of the best waits for a later round
_WANING = 0.9  # of the patience each round, or a few good lines could drag out the rounds
_ROUNDING = 1e-14


def with_overlaps(tree: Pyramid, pairs: Pairs, max_nodes: int) -> Pyramid:
    tiling = Tiling(tree.intervals)
    heights = _heights(tiling, pairs, tree.heights)
    portion, patience = max((max_nodes - len(tiling)) // _ROUNDS, _LOOK_AHEAD), _PATIENCE
    while room := min(max_nodes - len(tiling), portion):
        added, split = _best_splits(tiling, pairs, heights, room, patience)
        if not len(added):
            break
        tiling = Tiling(np.concatenate([tiling.intervals, added]))
        heights = _heights(tiling, pairs, np.append(heights, heights[split]))
        patience *= _WANING
    return tiling.to_pyramid(tree.order, heights)


def _heights(tiling: Tiling, pairs: Pairs, guesses: np.ndarray) -> np.ndarray:
    if pairs.complete:
        return pairs.diameters(*tiling.intervals.T)
    n = tiling.n_leaves
    weights, means = np.pad(pairs.block(*tiling.blocks()[:, n:]), [(0, 0), (n, 0)])
    return pooled(means, weights, tiling.children, tiling.ranked(guesses)[n:])


def _best_splits(
    tiling: Tiling, pairs: Pairs, heights: np.ndarray, room: int, patience: float
) -> tuple[np.ndarray, np.ndarray]:
    """New intervals, from the lines that gain most a node, and the nodes that they split."""
    sides = [_ahead(tiling, pairs, heights, side, min(room, _LOOK_AHEAD)) for side in (0, 1)]
    paths, intervals, gains = map(np.concatenate, zip(*sides, strict=True))
    steps = np.arange(1, gains.shape[1] + 1)
    rates = gains.cumsum(axis=1) / steps
    lengths, rates = rates.argmax(axis=1) + 1, rates.max(axis=1)
    least = max(patience * rates.max(), _ROUNDING * pairs.total * heights.max())
    taken: set[int] = set()
    chosen = np.zeros(paths.shape, bool)
    for line in np.argsort(-rates, kind="stable")[: (rates > least).sum()]:
        path = paths[line, : lengths[line]].tolist()
        if len(taken) + len(path) <= room and taken.isdisjoint(path):
            taken.update(path)
            chosen[line, : len(path)] = True
    return intervals[chosen], paths[chosen]


def _ahead(
    tiling: Tiling, pairs: Pairs, heights: np.ndarray, side: int, n_steps: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lines x steps: the nodes whose blocks lie ahead, the intervals that split them, the gains."""
    n = tiling.n_leaves

    def turned(blocks: np.ndarray) -> np.ndarray:  # so that the lines of either side run rightwards
        return n - 1 - blocks[::-1] if side else blocks

    top, bottom, left, right = turned(tiling.blocks())
    keys = left * n + top
    by_key = n + np.argsort(keys[n:])
    keys = keys[by_key]
    tips = node = np.flatnonzero(tiling.parents[:, side] < 0)
    paths = np.empty((n, n_steps), np.intp)
    for step in range(n_steps):
        following = by_key[np.searchsorted(keys, right[node] * n + top[tips]) - 1]
        paths[:, step] = node = np.where((node >= 0) & (right[node] < n - 1), following, -1)

    ahead = paths >= 0
    node, tip = paths[ahead], tips[ahead.nonzero()[0]]
    near = turned(np.array([top[tip], bottom[node], left[node], right[node]]))
    far = turned(np.array([top[node], top[tip], left[node], right[node]]))
    intervals, gains = np.zeros((n, n_steps, 2), np.intp), np.zeros(paths.shape)
    intervals[ahead] = near[::3].T

    def gain(block: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> np.ndarray:
        weight, mean = pairs.block(*block)
        return weight * ((heights[node] - mean) ** 2 - (mean.clip(lowest, highest) - mean) ** 2)

    if pairs.complete:
        diameters = pairs.diameters(*near[::3])
        gains[ahead] = gain(near, diameters, diameters)
    else:
        floor = np.maximum(heights[tiling.children[node, 1 - side]], heights[tip])
        ceiling = np.append(heights, np.inf)[tiling.parents[node]].min(axis=1)
        gains[ahead] = gain(near, floor, heights[node]) + gain(far, heights[node], ceiling)
    return paths, intervals, gains
