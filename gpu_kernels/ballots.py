"""What the votes of a member are computed from, on every back end.

A cluster's margin is how far its membership lies from the largest of the others. For objects u and
v that choose the clusters a and b, both formulas of the significance then begin with
sqrt(margin_u[b]) sqrt(margin_v[a]). With tied choices each factor is lowest on its own, and one of
them is 0 if the two objects have a choice in common.

Memberships and weights are summed as whole numbers, so the order of the clusters and that of the
members cannot tip a vote.
"""

from types import ModuleType

import numpy as np

from mastaba.gpu_kernels.backend import Array

ONE = 1 << 29
"""A membership of 1. The sums of two rows then fit in an int32 with room to spare."""


def margins(memberships: Array, xp: ModuleType = np) -> Array:
    """Objects x clusters. At an object's own cluster this is its decidability."""
    is_own = xp.arange(memberships.shape[1]) == memberships.argmax(axis=1)[:, None]
    largest = memberships.max(axis=1, keepdims=True)
    second = (memberships * ~is_own).max(axis=1, keepdims=True)
    return largest - xp.where(is_own, second, memberships)


def whole_shares(memberships: np.ndarray) -> np.ndarray:
    return np.rint(memberships * np.float32(ONE)).astype(np.int32)


def whole_weights(weights: np.ndarray) -> np.ndarray:
    """In proportion, and whole numbers whose halves float32 adds exactly."""
    largest = 2.0 ** (23 - len(weights).bit_length())
    return np.rint(weights / weights.max() * largest).astype(np.float32)
