"""Leaders under `l1`: the distributions with the least sum of distances to a cluster's units."""

import numpy as np

from mastaba.clustering.units.layout import Layout


def median_of_counts(layout: Layout, counts: np.ndarray) -> np.ndarray:
    """From histograms of coded rows: the mode if unordered, else the median. Ties are shared."""
    modal = counts == layout.per_bin(layout.per_variable(counts, np.maximum))
    modes = modal / layout.per_bin(layout.per_variable(modal.astype(float)))
    if not layout.ordered.any():
        return modes
    # A row's profile is 0, 1/2 or 1 in each bin, so its median follows from two majorities.
    half = layout.per_bin(layout.per_variable(counts)) / 2
    ones = np.where(layout.cumulated, layout.running(counts), counts)
    halves = layout.cumulated * layout.per_bin(counts[:, layout.missing_bins])
    medians = (np.sign(ones - half) + np.sign(ones + halves - half) + 2) / 4
    return np.where(layout.per_bin(layout.ordered), layout.shares(medians), modes)


def median_of_shares(layout: Layout, shares: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From one cluster's distributions."""
    profiles = layout.profiles(shares)
    order = profiles.argsort(axis=0)
    ranked = np.take_along_axis(profiles, order, axis=0)
    reached = weights[order].cumsum(axis=0)
    half, bins = reached[-1] / 2, np.arange(layout.n_bins)
    lower, upper = (reached < half).sum(axis=0), (reached <= half).sum(axis=0)
    leader = layout.shares((ranked[lower, bins] + ranked[upper, bins])[None] / 2)[0]
    for variable in np.flatnonzero(~layout.ordered).tolist():
        span = layout.bins(variable)
        leader[span] = _common_quantile(ranked[:, span], (reached - weights[order])[:, span])
    return leader


def _common_quantile(ranked: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Every class's same quantile across the units, at the level where the shares sum to 1.

    Raising a class's share by a step costs in proportion to the weight of the units below it, so
    the cheapest steps are taken until they add up to 1.
    """
    steps = np.diff(ranked, axis=0, prepend=0)
    prices, price_of_step = np.unique(below, return_inverse=True)
    supply = np.bincount(price_of_step.ravel(), steps.ravel()).cumsum()
    last = prices[np.searchsorted(supply, min(1, supply[-1]))]
    cheaper, marginal = (steps * (below < last)).sum(axis=0), (steps * (below == last)).sum(axis=0)
    return cheaper + marginal * (1 - cheaper.sum()) / marginal.sum()
