"""How much of a distribution fits under one peak. Every function takes many attributes at once."""

import numpy as np

_MOST_BINS = 32


def fit(ordered: np.ndarray, steps: np.ndarray, is_categorical: np.ndarray) -> np.ndarray:
    """For rows of sorted values, NaN last: the shares of objects, and of bins, under one peak."""
    shares = np.array(unimodal_fit(*histograms(ordered, steps)[:2]))
    if is_categorical.any():
        shares[:, is_categorical] = category_fit(ordered[is_categorical])
    return shares


def unimodal_fit(counts: np.ndarray, n_bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row's first `n_bins` counts: the shares of objects and of bins under the best peak.

    From each local maximum, walk both ways until a bin is significantly above the lowest so far.
    The best peak has the most objects, and then the most bins. An empty histogram fits wholly.

    >>> unimodal_fit(np.array([[60, 90, 0, 50]]), np.array([4]))
    (array([0.75]), array([0.75]))
    """
    is_used = np.arange(counts.shape[1]) < n_bins[:, None]
    objects, bins = counts.astype(float), is_used.astype(float)
    is_peak = is_used.copy()
    roots = np.sqrt(2 * counts + 0.75)  # Anscombe: two of these differ with a standard error of 1
    noise = 2 * np.sqrt(np.log(n_bins[:, None] + 1)) + 0.25  # more bins give chance more tries
    for way in (np.s_[:, :], np.s_[:, ::-1]):
        is_peak[way][:, :-1] &= counts[way][:, :-1] >= counts[way][:, 1:]
        lowest, goes_on = roots[way], is_used[way]
        for step in range(1, counts.shape[1]):
            ahead = roots[way][:, step:]
            lowest = np.minimum(lowest[:, :-1], ahead)
            goes_on = goes_on[:, :-1] & is_used[way][:, step:] & (ahead - lowest < noise)
            objects[way][:, :-step] += goes_on * counts[way][:, step:]
            bins[way][:, :-step] += goes_on
    best = np.arange(len(counts)), (is_peak * (objects + bins / counts.shape[1])).argmax(axis=1)
    totals = counts.sum(axis=1)
    return np.where(totals, objects[best] / totals.clip(min=1), 1), bins[best] / n_bins


def category_fit(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same shares for rows of sorted codes, where each category is a peak of its own."""
    places, is_known = np.arange(ordered.shape[1]), ~np.isnan(ordered)
    is_first = (np.diff(ordered, prepend=np.nan) != 0) & is_known
    runs = (places + 1 - np.maximum.accumulate(is_first * places, axis=1)) * is_known
    objects = runs.max(axis=1, initial=1) / is_known.sum(axis=1).clip(min=1)
    return objects, 1 / is_first.sum(axis=1).clip(min=1)


def grid_steps(ordered: np.ndarray) -> np.ndarray:
    """For rows of sorted values: the typical gap between distinct ones, or 1 if there is none."""
    gaps = np.diff(ordered, prepend=np.nan)
    steps = _quantiles(np.sort(np.where(gaps > 0, gaps, np.nan)), [0.5])[0]
    return np.nan_to_num(steps, nan=1)


def histograms(ordered: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For rows of sorted values, NaN last: the counts, the number of bins in use, and the edges.

    A bin is a whole number of steps wide, or rounded values would make a comb of false peaks.
    Far outliers go into the end bins, or they would squeeze all the rest into one.
    """
    most = min(int(np.ceil(2 * ordered.shape[1] ** (1 / 3))), _MOST_BINS)  # Rice's rule
    least, low, high, greatest = np.nan_to_num(_quantiles(ordered, [0, 0.01, 0.99, 1]))
    reach = high - low + steps
    low, high = np.maximum(least, low - reach), np.minimum(greatest, high + reach)
    levels = np.rint((high - low) / steps) + 1
    per_bin = np.ceil(levels / most)
    n_bins = np.ceil(levels / per_bin).clip(max=most).astype(np.intp)
    starts, widths = (low - steps / 2)[:, None], (per_bin * steps)[:, None]
    bins = np.minimum(((ordered - starts) / widths).clip(min=0), n_bins[:, None] - 1)
    cells = np.nan_to_num(bins, nan=most).astype(np.intp)
    cells += (most + 1) * np.arange(len(ordered))[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(ordered) * (most + 1)).reshape(-1, most + 1)
    return counts[:, :most], n_bins, starts + widths * np.arange(most + 1)


def _quantiles(ordered: np.ndarray, levels: list[float]) -> np.ndarray:
    """Levels x rows, rounded down to a value that is there. NaN for a row without values."""
    last = (~np.isnan(ordered)).sum(axis=1) - 1
    return ordered[np.arange(len(ordered)), np.outer(levels, last).astype(np.intp)]
