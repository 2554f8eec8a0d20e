"""A bounded number of distinct units that stand in for a table, whatever the order of its rows.

This is priority sampling (Duffield, Lund and Thorup), with a hash of a unit's values for its random
number. A unit's weight is that of all its copies, which no part knows. So a first pass adds the
weights into buckets by hash, and a unit counts as heavy as far as both of its buckets stand out.
"""

from dataclasses import dataclass, replace
from functools import partial
from operator import add
from types import ModuleType

import numpy as np

from mastaba.clustering.methods.blocks import Block
from mastaba.clustering.methods.leaders import space_on
from mastaba.clustering.methods.rows import Rows
from mastaba.clustering.methods.shortlists import Shortlist, scrambled
from mastaba.clustering.methods.spaces import Space
from mastaba.gpu_kernels.backend import Array

_SIZE = 1 << 17
_PER_LEADER = 64
_BUCKETS = 1 << 16
_SPARE = 1024  # units that a block offers beyond twice its share of the sample


@dataclass(frozen=True)
class StandIns:
    space: Space  # with the weights of the rows that they stand for
    n_copies: np.ndarray  # and the numbers of those rows
    are_all: bool  # of the distinct units that have some weight
    keys: np.ndarray  # rising
    overall: np.ndarray  # the table's histogram, for the keys of other units


def stand_ins(rows: Rows, n_leaders: int) -> StandIns:
    size = max(_SIZE, _PER_LEADER * n_leaders) if rows.adds_up else len(rows)
    overall = rows.blocks.total(lambda block: block.space.histogram(), add)
    heaviness = None
    if len(rows) > size:
        heaviness = _excess(rows.blocks.total(partial(_buckets, overall), add))

    def shortlist(per_row: float) -> Shortlist:
        offer = partial(_offer, overall, heaviness, size, per_row)
        return rows.blocks.total(offer, partial(Shortlist.merged, size=size))

    found = shortlist(2 * size / len(rows))
    if found.floor and len(np.unique(found.priorities)) < size:  # some block had more to offer
        found = shortlist(size)
    raised = np.ones(len(found.keys))
    if heaviness is not None:
        raised = (found.floor / _heft(np, heaviness, scrambled(found.keys)[0])).clip(min=1)
    units = replace(rows.like, values=found.values, weights=found.weights * raised, described=None)
    space = space_on(units, rows.metric, rows.backend, rows.work)
    return StandIns(space, np.rint(found.n_copies * raised), not found.floor, found.keys, overall)


def _buckets(overall: np.ndarray, block: Block) -> np.ndarray:
    space = block.space
    if not len(space):
        return np.zeros((2, _BUCKETS))
    buckets, weights = scrambled(space.keys(overall))[0], space.xp.ascontiguousarray(space.weights)
    sums = [space.xp.bincount(own.astype(np.intp), weights, _BUCKETS) for own in buckets.T]
    return space.backend.to_host(space.xp.stack(sums))


def _excess(buckets: np.ndarray) -> np.ndarray:
    """What each bucket holds beyond the usual, but no less than they differ by chance."""
    low, usual, high = np.quantile(buckets, [0.25, 0.5, 0.75])
    least = max(high - low, buckets[buckets > 0].min() / 2**20)
    return ((buckets - usual).clip(min=least) / buckets.max()).astype(np.float32)


def _heft(xp: ModuleType, heaviness: np.ndarray, buckets: Array) -> Array:
    first, second = xp.asarray(heaviness)
    return xp.minimum(first.take(buckets[:, 0]), second.take(buckets[:, 1])).astype(float)


def _offer(
    overall: np.ndarray, heaviness: np.ndarray | None, size: int, per_row: float, block: Block
) -> Shortlist:
    space, keys = block.space, block.space.keys(overall)
    if heaviness is None:
        return Shortlist.of(space, keys, space.xp.ones(len(space)), size)
    buckets, chances = scrambled(keys)
    priorities = _heft(space.xp, heaviness, buckets) / chances
    return Shortlist.of(space, keys, priorities, min(int(per_row * len(space)) + _SPARE, size))
