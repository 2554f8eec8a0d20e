"""The objects on which a figure is computed."""

import numpy as np

from mastaba.clustering.ensembles.aggregate import Aggregate


def draw(aggregate: Aggregate, rows: np.ndarray, most: int) -> tuple[np.ndarray, bool]:
    """The rows, each as often as it weighs, or a fixed sample of these; and whether it is one."""
    given = aggregate.row_weights
    weights = np.ones(len(rows)) if given is None else given[rows]
    if not weights.any():
        return rows[:most], len(rows) > most
    total = weights.sum()
    size = int(min(max(total, np.count_nonzero(weights)), most))
    # One draw from each equal stretch of the weight, which repeats whole-number weights exactly.
    marks = (np.arange(size) + np.random.default_rng(0).random(size)) * (total / size)
    is_sample = bool(size < total or (weights % 1).any())
    return rows[weights.cumsum()[:-1].searchsorted(marks, side="right")], is_sample


def coordinates(aggregate: Aggregate, rows: np.ndarray, columns: slice = slice(None)) -> np.ndarray:
    """Part of `aggregate.coordinates`, all of which may not fit in memory."""
    if aggregate.points is not None:
        return aggregate.points[rows, columns]
    return aggregate.representatives.coordinates[aggregate.places[rows], columns]
