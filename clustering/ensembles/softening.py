"""Memberships for a member that gives only labels."""

import numpy as np

from mastaba.clustering.ensembles.fuzzy import soft_memberships

_FUZZIFIER = 2.0
_LEAD = 1.05  # an object's own cluster stays ahead of every other by at least this factor


def from_points(tallies: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Fuzzy memberships from the distances to the centroids of the member's clusters."""
    centroids = _means(tallies, weights, centres)
    return _keeping_labels(tallies, soft_memberships(centres, centroids, _FUZZIFIER))


def from_others(tallies: np.ndarray, weights: np.ndarray, everyone: np.ndarray) -> np.ndarray:
    """An object's mean co-association, over all members, with each of this member's clusters."""
    return _keeping_labels(tallies, everyone @ _means(tallies, weights, everyone).T)


def _means(tallies: np.ndarray, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    amounts = tallies.T * weights
    return amounts @ values / amounts.sum(axis=1, keepdims=True)


def _keeping_labels(tallies: np.ndarray, closeness: np.ndarray) -> np.ndarray:
    is_own = np.arange(tallies.shape[1]) == tallies.argmax(axis=1)[:, None]
    rival = np.where(is_own, 0, closeness).max(axis=1, keepdims=True)
    shares = np.where(is_own, np.maximum(closeness, _LEAD * rival + 1e-12), closeness)
    is_labelled = tallies.sum(axis=1, keepdims=True) >= 0.5
    return is_labelled * shares / shares.sum(axis=1, keepdims=True)
