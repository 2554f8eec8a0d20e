"""The variables' classes side by side, and the two dissimilarities on them.

Every class of every variable, missing included, is one *bin*. A unit is a row of shares over the
bins, and its *profile* is that row with the shares of ordered variables cumulated. Either
dissimilarity is a weighted sum, over the bins, of absolute or squared differences of profiles.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mastaba.clustering.units.variable import Variable

Metric = Literal["l1", "l2"]
METRICS = ("l1", "l2")

_ROUNDING = 1e-14


class Layout:
    def __init__(self, variables: Sequence[Variable]) -> None:
        self.sizes = np.array([variable.n_classes + 1 for variable in variables], np.intp)
        self.offsets = (np.cumsum(self.sizes) - self.sizes).astype(np.int32)
        self.missing_bins = self.offsets + self.sizes - 1
        self.n_bins = int(self.sizes.sum())
        self.weights = np.array([variable.weight for variable in variables])
        self.ordered = np.array([v.ordered and v.n_classes > 1 for v in variables], bool)
        self.cumulated = self.per_bin(self.ordered)
        self.cumulated[self.missing_bins] = False

    def bins(self, variable: int) -> slice:
        return slice(self.offsets[variable], self.missing_bins[variable] + 1)

    def per_bin(self, per_variable: np.ndarray) -> np.ndarray:
        return per_variable.repeat(self.sizes, axis=-1)

    def per_variable(self, per_bin: np.ndarray, reduce: np.ufunc = np.add) -> np.ndarray:
        return reduce.reduceat(per_bin, self.offsets, axis=-1)

    def running(self, per_bin: np.ndarray) -> np.ndarray:
        """Cumulative sums that start again at each variable."""
        sums = per_bin.cumsum(axis=1)
        sums -= self.per_bin(sums[:, self.offsets] - per_bin[:, self.offsets])
        return sums

    def canonical_order(self, counts: np.ndarray) -> list[int]:
        """The variables in an order that follows from their histograms, not from the columns'."""
        return sorted(range(len(self.sizes)), key=lambda index: counts[self.bins(index)].tolist())

    def one_hot(self, codes: np.ndarray) -> np.ndarray:
        shares = np.zeros((len(codes), self.n_bins))
        np.put_along_axis(shares, self.offsets + codes, 1, axis=1)
        return shares

    def totals(self, counts: np.ndarray) -> np.ndarray:
        """The weight of each histogram: every variable counts all its units."""
        return counts[:, self.bins(0)].sum(axis=1)

    def means(self, counts: np.ndarray) -> np.ndarray:
        """Histograms as shares."""
        return counts / self.per_bin(self.per_variable(counts))

    def profiles(self, shares: np.ndarray) -> np.ndarray:
        if not self.ordered.any():
            return shares
        cumulative = self.running(shares) + self.per_bin(shares[:, self.missing_bins] / 2)
        return np.where(self.cumulated, cumulative, shares)

    def shares(self, profiles: np.ndarray) -> np.ndarray:
        """The inverse of `profiles`. The last class of an ordered variable takes the rest."""
        half_missing = profiles[:, self.missing_bins] / 2
        upper = profiles.copy()
        upper[:, self.missing_bins - 1] = 1 - half_missing
        lower = np.roll(upper, 1, axis=1)
        lower[:, self.offsets] = half_missing
        return np.where(self.cumulated, (upper - lower).clip(min=0), profiles)

    def scales(self, metric: Metric) -> np.ndarray:
        """The weight of each bin of a profile."""
        scales = self.per_bin(self.weights / np.where(self.ordered, self._steps(), 2))
        missing = self.missing_bins[self.ordered]
        scales[missing] = self.weights[self.ordered] * (1 / 2 if metric == "l1" else 3 / 4)
        scales[missing - 1] = 0  # the last cumulative share says nothing new
        return scales

    def features(self, shares: np.ndarray, metric: Metric) -> np.ndarray:
        """Rows whose plain sum of absolute or squared differences is the dissimilarity."""
        scales = self.scales(metric)
        features = self.profiles(shares).compress(scales > 0, axis=1).clip(min=0)
        features *= scales[scales > 0] if metric == "l1" else np.sqrt(scales[scales > 0])
        return features

    def positions(self, codes: np.ndarray) -> np.ndarray:
        """Points for coded rows: under both metrics, d is the sum of min(gap, variable weight)."""
        places = np.where(self.ordered, 1 / self._steps(), 2) * codes
        places[self.ordered & (codes == self.sizes - 1)] = 3
        places *= self.weights
        return places

    def table(self, leaders: np.ndarray, metric: Metric) -> np.ndarray:
        """Bins x leaders: what a row that falls in the bin adds to its distance from the leader."""
        scales, profiles = self.scales(metric), self.profiles(leaders)
        cost = np.abs if metric == "l1" else np.square
        at_zero = scales * cost(profiles)
        table = scales * cost(1 - profiles) - at_zero
        if self.ordered.any():
            # A row's profile is 1 from its class on, or 1/2 throughout if the value is missing.
            rise = table * self.cumulated
            table += self.cumulated * (self.per_bin(self.per_variable(rise)) - self.running(rise))
            at_half = self.cumulated * (scales * cost(0.5 - profiles) - at_zero)
            table[:, self.missing_bins] += self.per_variable(at_half)
        table += self.per_bin(self.per_variable(at_zero))
        table[table < _ROUNDING] = 0
        return np.ascontiguousarray(table.T)

    def _steps(self) -> np.ndarray:
        return np.maximum(self.sizes - 2, 1)
