"""Weights of rows and of variables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from mastaba.clustering.errors import InputError
from mastaba.clustering.units.variable import Variable

_NUMERIC_STRENGTH = 0.07  # about what `balanced_weight` finds for a bell-shaped numeric variable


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


def check_variable_weights(weights: Mapping[str, object]) -> None:
    for name, weight in weights.items():
        if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
            raise InputError(f"the weight of {name!r} is {weight!r}; it must be 0 or more")


def normalised(variables: Sequence[Variable]) -> tuple[Variable, ...]:
    total = math.fsum(variable.weight for variable in variables)
    return tuple(replace(variable, weight=float(variable.weight) / total) for variable in variables)


def balanced_weight(counts: np.ndarray) -> float:
    """The weight that lets unordered classes with these counts pull as hard as a number does.

    A variable's pull is its variance along its principal axis: what a clustering gains from
    splitting on it alone. An even yes/no has over three times that of a number, so that at equal
    weights the clusters of a mixed table merely repeat its categories.
    """
    shares = np.sort(counts)[-64:] / counts.sum()  # rarer classes do not reach the principal axis
    strength = np.linalg.eigvalsh(np.diag(shares) - np.outer(shares, shares))[-1] / 2
    return round(float(_NUMERIC_STRENGTH / max(strength, _NUMERIC_STRENGTH)), 2)
