"""Distinct numbers and texts with their counts, in bounded room.

They add. The sum does not depend on how the cells were divided, nor on their order.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from mastaba.clustering.tables import dates, numerals
from mastaba.clustering.tables.cells import NUMBER_GAPS, Distinct, is_among, some_rows

MOST_VALUES = 1 << 16

# One cell of any of these kinds changes how the whole column is read.
_TELLING = [*dates.SETTLING, *(f"[{sign}]" for sign in numerals.UNIT[1:-1])]


def repeats(column: pl.Series) -> bool:
    """A guess from some rows, which picks the quicker of two ways to one answer."""
    some = some_rows(column)
    counts = some.alias("").value_counts()["count"].to_numpy()
    once, twice = (np.count_nonzero(counts == n) for n in (1, 2))
    n_distinct = len(counts) + once**2 / (2 * twice + 1)  # in the whole, after Chao
    return bool(2 * len(counts) <= len(some) or n_distinct < min(len(column) / 2, MOST_VALUES))


def is_varied(column: pl.Series) -> bool:
    """Whether it is long and its cells seldom repeat, so that a dictionary would not pay."""
    is_plain = column.dtype == pl.String or column.dtype.is_integer()
    return is_plain and len(column) > MOST_VALUES and not repeats(column)


def _are_distinct(values: pl.Series) -> bool:
    """If so, their hashes show it in a fraction of the time that grouping takes."""
    hashes = np.sort(values.hash().to_numpy())
    return bool((hashes[1:] != hashes[:-1]).all())


@dataclass(frozen=True, eq=False)
class Numbers:
    """Rising buckets, each with its extremes, its number of cells and their weight.

    A bucket is one value, until there are too many. Then it is the values that agree in all but
    their last `shift` bits, and lie between the same two `cuts`.
    """

    lows: np.ndarray
    highs: np.ndarray
    counts: np.ndarray
    weights: np.ndarray
    shift: int = 0
    cuts: np.ndarray | None = None

    @staticmethod
    def of(numbers: np.ndarray, weights: np.ndarray | None) -> Numbers:
        """Every distinct value, however many. NaN is left out."""
        order = None if weights is None else numbers.argsort()
        ranked = np.sort(numbers) if order is None else numbers[order]
        n_present = ranked.searchsorted(np.nan)
        is_edge = np.ones(n_present + 1, bool)
        is_edge[1:-1] = ranked[1:n_present] != ranked[: max(n_present - 1, 0)]
        edges = is_edge.nonzero()[0]
        values, counts = ranked[edges[:-1]] + 0.0, edges[1:] - edges[:-1]  # -0 is 0
        if weights is None or order is None:
            return Numbers(values, values, counts, counts)
        return Numbers(
            values, values, counts, np.add.reduceat(weights[order[:n_present]], edges[:-1])
        )

    def bounded(self) -> Numbers:
        return self._pooled() if len(self.lows) > MOST_VALUES else self

    def __add__(self, other: Numbers) -> Numbers:
        order = np.argsort(np.append(self.lows, other.lows), kind="stable")
        both = (np.append(*pair)[order] for pair in zip(self._arrays, other._arrays, strict=True))
        lows, highs, counts, weights = both
        shift = max(self.shift, other.shift)
        return Numbers(lows, highs, counts, weights, shift, self.cuts)._pooled()

    def weighted_values(self) -> tuple[np.ndarray, np.ndarray]:
        """The values that have any weight, with it. The extremes of a bucket share its weight."""
        values, weights = self.lows, self.weights
        if self.shift:
            is_wide = self.lows < self.highs
            values = np.column_stack([self.lows, self.highs]).ravel()
            weights = np.column_stack([weights / (1 + is_wide), weights / 2 * is_wide]).ravel()
        return (values, weights) if weights.all() else (values[weights > 0], weights[weights > 0])

    def between_buckets(self, edges: np.ndarray) -> np.ndarray:
        """The edges of classes, moved so that none divides a bucket."""
        if not self.shift:
            return edges
        at = (np.searchsorted(self.lows, edges, side="right") - 1).clip(min=0)
        divides = (self.lows[at] <= edges) & (edges < self.highs[at])
        return np.unique(np.where(divides, self.highs[at.clip(max=len(self.lows) - 2)], edges))

    @property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self.lows, self.highs, self.counts, self.weights

    def _pooled(self) -> Numbers:
        """With the least shift that leaves few enough buckets."""
        if not len(self.lows):
            return self
        bits = self.lows.view(np.uint64)
        changes, shift = bits[1:] ^ bits[:-1], self.shift
        if np.count_nonzero(changes >> shift) >= MOST_VALUES:
            shift = int(np.partition(changes, -MOST_VALUES)[-MOST_VALUES]).bit_length()
        is_new = changes >> shift > 0
        if self.cuts is not None:
            is_new |= np.diff(np.searchsorted(self.cuts, self.lows)) > 0
        starts = np.append(0, np.flatnonzero(is_new) + 1)
        counts, weights = (np.add.reduceat(part, starts) for part in (self.counts, self.weights))
        lows, highs = self.lows[starts], np.maximum.reduceat(self.highs, starts)
        if not self.weights.all():  # values without weight must not stretch a bucket that has some
            own = np.where(self.weights > 0, [self.lows, self.highs], np.nan)
            lows = np.where(weights > 0, np.fmin.reduceat(own[0], starts), lows)
            highs = np.where(weights > 0, np.fmax.reduceat(own[1], starts), highs)
        return Numbers(lows, highs, counts, weights, shift, self.cuts)


@dataclass(frozen=True, eq=False)
class Texts:
    """Distinct texts, each with its number of cells and their weight.

    Of too many, a sample is kept: those with the least hashes, the marks of a gap, and one of each
    kind that settles a spelling. `frequent` then has every text with a `MOST_VALUES`th of the
    weight, among others and with too low a weight (Misra and Gries). Only it depends on the order.
    """

    values: pl.Series
    counts: np.ndarray
    weights: np.ndarray
    n_cells: int  # also those outside the sample
    weight: float
    frequent: Texts | None = None

    @staticmethod
    def of(column: pl.Series, weights: np.ndarray | None) -> Texts:
        """Every distinct text, however many."""
        if is_varied(column):
            untrimmed, counts, amounts = _grouped(column.alias("cell"), weights)
            values = untrimmed.str.strip_chars() if column.dtype == pl.String else untrimmed
        else:
            cells = Distinct(column)
            untrimmed, values, counts = cells.untrimmed, cells.values, cells.counts
            amounts, size = counts, len(values)
            if weights is not None:
                amounts = np.bincount(cells.spread(np.arange(size), size), weights, size + 1)[:size]
        texts = Texts.listed(values, counts, amounts)
        return texts if values is untrimmed or values.equals(untrimmed) else texts.united()

    @staticmethod
    def listed(values: pl.Series, counts: np.ndarray, weights: np.ndarray) -> Texts:
        return Texts(values, counts, weights, int(counts.sum()), float(weights.sum()))

    @property
    def is_sample(self) -> bool:
        return self.frequent is not None

    @property
    def n_distinct(self) -> int:
        """For a sample an estimate, from how far its hashes reach."""
        if not self.is_sample:
            return len(self.values)
        reach = np.sort(self.values.hash().to_numpy())[MOST_VALUES - 1] / 2.0**64
        return min(round(MOST_VALUES / reach), self.n_cells)

    def where(self, wanted: np.ndarray) -> Texts:
        if wanted.all() and not self.is_sample:
            return self
        return Texts.listed(self.values.filter(wanted), self.counts[wanted], self.weights[wanted])

    def united(self, *others: Texts) -> Texts:
        """With each text once, and none dropped."""
        every = (self, *others)
        frames = [
            pl.DataFrame({"text": one.values, "count": one.counts, "weight": one.weights * 1.0})
            for one in every
        ]
        rows = pl.concat(frames)
        if len(rows) < MOST_VALUES or not _are_distinct(rows["text"]):
            rows = rows.group_by("text").sum()
        else:  # a copy, since a few texts of a column hold on to all its bytes
            rows = rows.with_columns(pl.col("text") + "")
        values, counts, weights = rows.get_columns()
        totals = sum(one.n_cells for one in every), sum(one.weight for one in every)
        return Texts(values, counts.to_numpy(), weights.to_numpy(), *totals, self.frequent)

    def completed(self, counted: Texts) -> Texts:
        """The sample with the truly frequent texts, given the true counts of `frequent`."""
        lacking = ~counted.values.is_in(self.values.implode()).to_numpy()
        both = self.united(counted.where(lacking & (counted.weights * MOST_VALUES >= self.weight)))
        return replace(both, n_cells=self.n_cells, weight=self.weight)

    def bounded(self) -> Texts:
        return self._sample(self) if len(self.values) > MOST_VALUES else self

    def __add__(self, other: Texts) -> Texts:
        both = self.united(other)
        if not (self.is_sample or other.is_sample):
            return both.bounded()
        return both._sample((self.frequent or self).united(other.frequent or other))

    def _sample(self, frequent: Texts) -> Texts:
        if len(frequent.values) > MOST_VALUES:
            floor = np.partition(frequent.weights, -MOST_VALUES - 1)[-MOST_VALUES - 1]
            frequent = replace(frequent, weights=frequent.weights - floor)
            frequent = frequent.where(frequent.weights > 0)
        telling = self.values.filter(self.values.str.contains("|".join(_TELLING)))
        firsts = {telling.filter(telling.str.contains(kind)).min() for kind in _TELLING}
        hashes = self.values.hash().to_numpy()
        kept = hashes <= np.partition(hashes, MOST_VALUES - 1)[MOST_VALUES - 1]
        kept |= is_among(self.values, NUMBER_GAPS | {str(first) for first in firsts if first})
        sample = self.where(kept)
        return replace(sample, n_cells=self.n_cells, weight=self.weight, frequent=frequent)


def _grouped(
    column: pl.Series, weights: np.ndarray | None
) -> tuple[pl.Series, np.ndarray, np.ndarray]:
    """The distinct cells as text, with their counts and weights."""
    if weights is not None:
        rows = column.to_frame().with_columns(weight=weights).drop_nulls()
        cells, counts, sums = rows.group_by(column.name).agg(pl.len(), pl.sum("weight"))
        return cells.cast(pl.String), counts.to_numpy().astype(int), sums.to_numpy()
    cells = column.drop_nulls()
    sizes = np.ones(len(cells), int)
    if not _are_distinct(cells):
        cells, counts = cells.value_counts()
        sizes = counts.to_numpy().astype(int)
    return cells.cast(pl.String), sizes, sizes
