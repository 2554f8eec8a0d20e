"""Adding the overlaps that explain most, by drawing the lines of a tiling further."""

from itertools import count

import numpy as np

from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.structures.pyramids.heights import pooled
from mastaba.clustering.structures.pyramids.pairs import Pairs
from mastaba.clustering.structures.pyramids.tiling import Tiling

_ROUNDS = 16  # the budget is spent in about so many parts, with the heights refitted between
_PRUNED_ROUNDS = 4 * _ROUNDS  # after these, nodes are only added, so that the work must end
_LOOK_AHEAD = 8  # blocks that a line may cross to reach one that pays
_WORTH_WAITING = 0.1  # a line that gains under this share of the best waits for a later round
_ROUNDING = 1e-14


def with_overlaps(tree: Pyramid, pairs: Pairs, max_nodes: int) -> Pyramid:
    tiling = Tiling(tree.intervals)
    heights = _heights(tiling, pairs, tree.heights)
    max_nodes = min(max_nodes, tree.n_leaves * (tree.n_leaves + 1) // 2)
    portion = max((max_nodes - len(tiling)) // _ROUNDS, _LOOK_AHEAD)
    for turn in count():
        while turn < _PRUNED_ROUNDS and len(idle := _idle(tiling, heights, tree.n_nodes)):
            tiling, heights = Tiling(np.delete(tiling.intervals, idle, 0)), np.delete(heights, idle)
        if not (room := min(max_nodes - len(tiling), portion)):
            break
        added, split = _best_splits(tiling, pairs, heights, room)
        if not len(added):
            break
        tiling = Tiling(np.concatenate([tiling.intervals, added]))
        heights = _heights(tiling, pairs, np.append(heights, heights[split]))
    return tiling.to_pyramid(tree.order, heights)


def _heights(tiling: Tiling, pairs: Pairs, guesses: np.ndarray) -> np.ndarray:
    if pairs.complete:
        return pairs.diameters(*tiling.intervals.T)
    n = tiling.n_leaves
    weights, means = np.pad(pairs.block(*tiling.blocks()[:, n:]), [(0, 0), (n, 0)])
    return pooled(means, weights, tiling.children, tiling.ranked(guesses)[n:])


def _idle(tiling: Tiling, heights: np.ndarray, n_kept: int) -> np.ndarray:
    """Added nodes that end a line, have come level with their parent, and can go together."""
    node, side = np.nonzero(tiling.parents[n_kept:] < 0)
    node += n_kept
    child = tiling.children[node, side]
    is_level = heights[node] == heights[tiling.parents[node, 1 - side]]
    idle = is_level & (tiling.parents[child, 1 - side] >= 0)  # no other line ends on it
    return node[idle][np.unique(child[idle], return_index=True)[1]]


def _best_splits(
    tiling: Tiling, pairs: Pairs, heights: np.ndarray, room: int
) -> tuple[np.ndarray, np.ndarray]:
    """New intervals, from the lines that gain most a node, and the nodes that they split."""
    sides = [_ahead(tiling, pairs, heights, side, min(room, _LOOK_AHEAD)) for side in (0, 1)]
    paths, intervals, gains = map(np.concatenate, zip(*sides, strict=True))
    steps = np.arange(1, gains.shape[1] + 1)
    rates = gains.cumsum(axis=1) / steps
    lengths, rates = rates.argmax(axis=1) + 1, rates.max(axis=1)
    least = max(_WORTH_WAITING * rates.max(), _ROUNDING * pairs.total * heights.max())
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
    node, line = paths[ahead], top[tips][ahead.nonzero()[0]]
    near = turned(np.array([line, bottom[node], left[node], right[node]]))
    far = turned(np.array([top[node], line, left[node], right[node]]))
    intervals, gains = np.zeros((n, n_steps, 2), np.intp), np.zeros(paths.shape)
    intervals[ahead] = near[::3].T

    def gain(block: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> np.ndarray:
        weight, mean = pairs.block(*block)
        return weight * ((heights[node] - mean) ** 2 - (mean.clip(lowest, highest) - mean) ** 2)

    if pairs.complete:
        diameters = pairs.diameters(*near[::3])
        gains[ahead] = gain(near, diameters, diameters)
    else:
        floor = heights[tiling.children[node, 1 - side]]
        ceiling = np.append(heights, np.inf)[tiling.parents[node, 1 - side]]
        gains[ahead] = gain(near, floor, heights[node]) + gain(far, heights[node], ceiling)
    return paths, intervals, gains
