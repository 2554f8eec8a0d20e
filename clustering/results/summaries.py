"""Histograms, means and ranges of any node.

A node's rows are one run of the rows in leaf order, so a row in an overlap counts once.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from mastaba.clustering.methods.leaders import space_for
from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.units.columns import column_numbers
from mastaba.clustering.units.units import Units
from mastaba.clustering.units.variable import Variable

_BLOCKS = 512


class NodeCounts:
    """Prefix sums over blocks of rows: a node costs two blocks at most, whatever its size."""

    def __init__(self, units: Units, leaves: np.ndarray, tree: Pyramid) -> None:
        rows = np.flatnonzero(leaves >= 0)
        positions = tree.positions[leaves[rows]]
        self._variables, self._intervals = units.variables, tree.intervals
        self._starts = np.append(0, np.bincount(positions, minlength=tree.n_leaves).cumsum())
        self._space = space_for(units, "l2", 0, "numpy").subset(rows[np.argsort(positions)])
        self._step = -(-len(rows) // _BLOCKS)
        blocks = (self._count(at, at + self._step) for at in range(0, len(rows), self._step))
        self._sums = np.cumsum([self._count(0, 0), *blocks], axis=0)

    def __call__(self, nodes: Sequence[int] | np.ndarray) -> Units:
        counts = np.empty((len(nodes), self._sums.shape[1]))
        for row, (first, last) in enumerate(self._intervals[list(nodes)]):
            counts[row] = self._before(self._starts[last + 1]) - self._before(self._starts[first])
        return Units.from_counts(self._variables, counts.clip(min=0))

    def _before(self, row: int) -> np.ndarray:
        block = row // self._step
        return self._sums[block] + self._count(block * self._step, row)

    def _count(self, start: int, stop: int) -> np.ndarray:
        some = self._space.subset(np.arange(start, min(stop, len(self._space))))
        return some.count(np.zeros(len(some), np.int32), 1)[0]


def leaf_moments(
    units: Units, leaves: np.ndarray, n_leaves: int, table: pl.DataFrame | None
) -> np.ndarray:
    """Leaves x numeric variables x (weight, sum, least, greatest).

    Without the table, each value is taken to lie midway in its class, and to span it.
    """
    moments = []
    for variable, codes in _numeric(units):
        lows, highs = column_numbers(variable, codes, table)
        rows = ~np.isnan(lows) & (leaves >= 0) & (units.weights > 0)
        own, weights, lows, highs = leaves[rows], units.weights[rows], lows[rows], highs[rows]
        least, greatest = np.full(n_leaves, np.inf), np.full(n_leaves, -np.inf)
        np.minimum.at(least, own, lows)
        np.maximum.at(greatest, own, highs)
        sums = np.bincount(own, weights * (lows / 2 + highs / 2), n_leaves)
        moments.append([np.bincount(own, weights, n_leaves), sums, least, greatest])
    return np.reshape(moments, (-1, 4, n_leaves)).transpose(2, 0, 1)


def mean_table(units: Units, moments: np.ndarray) -> pl.DataFrame:
    """The paper's mean with range, from the moments of a node's leaves."""
    counts, sums, least, greatest = moments.transpose(2, 0, 1)
    with np.errstate(invalid="ignore"):
        count = counts.sum(axis=0)
        figures = {
            "min": least.min(axis=0),
            "mean": sums.sum(axis=0) / count,
            "max": greatest.max(axis=0),
        }
    names = pl.Series([variable.name for variable, _ in _numeric(units)], dtype=pl.String)
    figures = {name: np.where(count > 0, values, np.nan) for name, values in figures.items()}
    return pl.DataFrame({"variable": names, "count": count, **figures}, nan_to_null=True)


def _numeric(units: Units) -> Iterator[tuple[Variable, np.ndarray]]:
    for part in filter(None, [units, units.described]):
        if part.is_coded:
            yield from (
                pair for pair in zip(part.variables, part.codes.T, strict=True) if pair[0].is_binned
            )
