"""Memberships for a member that gives only labels."""

import numpy as np

from mastaba.clustering.ensembles.neighbours import squared_distances

_NEIGHBOUR = 10  # affinity fades beyond the distance to this one
_LEAD = 1.05  # an object's own cluster stays ahead of every other by at least this factor
_TYPICAL_CERTAINTY = 0.4  # of the way from even shares to a share of 1
_MOST_SQUARINGS = 5


def affinities(centres: np.ndarray) -> np.ndarray:
    """Square: heavy-tailed in the distance, so that far clusters still differ."""
    squares = squared_distances(centres)
    rank = min(_NEIGHBOUR, len(centres) - 1)
    scales = np.partition(squares, rank, axis=1)[:, [rank]] + 1e-12 * squares.max() + 1e-300
    return (1 + squares / scales) ** -2.0


def softened(tallies: np.ndarray, weights: np.ndarray, closeness: np.ndarray) -> np.ndarray:
    """Shares in the order of `closeness`, except that each object's own label comes first.

    In many dimensions all clusters are about equally close, so the shares are squared until the
    mean own share is a typical one. A threshold then means much the same for any data.
    """
    is_own = np.arange(tallies.shape[1]) == tallies.argmax(axis=1)[:, None]
    rival = np.where(is_own, 0, closeness).max(axis=1, keepdims=True)
    shares = np.where(is_own, np.maximum(closeness, _LEAD * rival + 1e-100), closeness)
    shares /= shares.sum(axis=1, keepdims=True)
    typical = _TYPICAL_CERTAINTY + (1 - _TYPICAL_CERTAINTY) / tallies.shape[1]
    for _ in range(_MOST_SQUARINGS):
        if np.average(shares[is_own], weights=weights) < typical:
            shares = shares**2 / (shares**2).sum(axis=1, keepdims=True)
    return shares * (tallies.sum(axis=1, keepdims=True) >= 0.5)
