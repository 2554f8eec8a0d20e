"""Weights of rows and of variables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from mastaba.clustering.errors import InputError
from mastaba.clustering.units.variable import Variable

_NUMERIC_PULL = 0.07  # about that of a bell-shaped number; see `balanced`


def checked_row_weights(weights: ArrayLike | None, n_rows: int) -> np.ndarray:
    if weights is None:
        return np.ones(n_rows)
    try:
        checked = np.array(weights, np.float64)
    except (TypeError, ValueError):
        raise InputError("row weights must be numbers") from None
    if checked.shape != (n_rows,):
        raise InputError(f"row weights have shape {checked.shape}, but there are {n_rows:,} rows")
    if (wrong := ~np.isfinite(checked) | (checked < 0)).any():
        row = wrong.argmax()
        found = "missing" if np.isnan(checked[row]) else f"{checked[row]:g}"
        raise InputError(f"the weight of row {row + 1:,} is {found}; it must be 0 or more")
    if not checked.any():
        raise InputError("every row weight is zero")
    return checked


def positive(weights: np.ndarray) -> np.ndarray:
    """With a trace of weight for the rows that have none, so that they follow the others."""
    return weights.clip(min=1e-12 * weights[weights > 0].min())


def check_variable_weights(weights: Mapping[str, object]) -> None:
    for name, weight in weights.items():
        if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
            raise InputError(f"the weight of {name!r} is {weight!r}; it must be 0 or more")


def normalised(variables: Sequence[Variable]) -> tuple[Variable, ...]:
    greatest = max(float(variable.weight) for variable in variables)
    weights = [float(variable.weight) / greatest for variable in variables]
    total = math.fsum(weights)
    return tuple(replace(v, weight=w / total) for v, w in zip(variables, weights, strict=True))


def balanced(variables: Sequence[Variable], counts: Sequence[np.ndarray]) -> list[Variable]:
    """Lower the weights of categories, and of numbers with many gaps, to pull as numbers do.

    A variable's pull is its variance along its principal axis: what a clustering gains from
    splitting on it alone. An even yes/no has over three times that of a number, so that at equal
    weights the clusters of a mixed table merely repeat its categories or its gaps.
    """
    pairs = list(zip(variables, counts, strict=True))
    graded = [variable.ordered and np.count_nonzero(own[:-1]) > 2 for variable, own in pairs]
    if not any(graded):
        return list(variables)
    return [
        replace(
            v, weight=v.weight * _damping(np.array([own[:-1].sum(), own[-1]]) if is_graded else own)
        )
        for (v, own), is_graded in zip(pairs, graded, strict=True)
    ]


def _damping(counts: np.ndarray) -> float:
    shares = np.sort(counts)[-64:] / counts.sum()  # rarer classes do not reach the principal axis
    pull = np.linalg.eigvalsh(np.diag(shares) - np.outer(shares, shares))[-1] / 2
    return round(float(_NUMERIC_PULL / max(pull, _NUMERIC_PULL)), 2)
