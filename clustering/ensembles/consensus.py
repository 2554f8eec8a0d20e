"""The clustering that agrees most with the members."""

import numpy as np

from mastaba.clustering.ensembles.linkage import average_tree, join_by_majority
from mastaba.clustering.ensembles.neighbours import squared_distances
from mastaba.clustering.ensembles.representatives import Representatives
from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.gpu_kernels.backend import Backend

_TOLERANCE = 0.4  # bits of entropy for each member; Huang, Wang and Lai's theta
_MOST_SWEEPS = 20


def majority(objects: Representatives, engine: Backend) -> np.ndarray:
    """Join by majority, then move objects while that lowers the disagreement (Gionis et al.)."""
    weights = objects.weights
    labels = join_by_majority(1 - objects.coassociation, weights, engine)
    leads = objects.coassociation - np.float32(0.5)
    np.fill_diagonal(leads, 0)
    for _ in range(_MOST_SWEEPS):
        before = labels.copy()
        for row, lead in enumerate(leads):
            gains = np.bincount(labels, lead * weights)
            if gains.max() > gains[labels[row]] + 1e-6 * weights.sum():
                labels[row] = gains.argmax()
        if (labels == before).all():
            break
    return labels


def consensus_tree(objects: Representatives, engine: Backend) -> tuple[Pyramid, np.ndarray]:
    """Average linkage on a weighted co-association, and its value at each join from the root down.

    A member's cluster counts for more if the other members keep it together (Huang, Wang and Lai),
    and in inverse proportion to its size: sharing a small cluster says more than a large one.
    """
    tallies, weights = objects.tallies.astype(np.float64), objects.weights / objects.weights.sum()
    amounts, sizes = tallies.T * weights, (weights @ tallies).clip(min=1e-300)
    spread = amounts @ tallies / sizes[:, None]
    entropies = -(spread * np.log2(spread.clip(min=1e-12))).sum(axis=1)
    worths = np.exp(-entropies / (_TOLERANCE * objects.n_members)) / sizes.clip(min=1e-6)
    scaled = tallies * np.sqrt(worths / objects.n_members)
    # Single precision hides the last digits, which depend on the number of threads.
    similarities = (scaled @ scaled.T).astype(np.float32)
    greatest = np.float64(similarities.max())
    if objects.centres is not None:  # what all members label alike is parted by the data
        cells = np.unique(objects.tallies, axis=0, return_inverse=True)[1]
        lengths = np.sqrt(squared_distances(objects.centres) * (cells[:, None] == cells))
        similarities *= 1 - 1e-3 * lengths / (lengths.max() or 1)
    tree = average_tree(greatest - similarities, objects.weights, engine)
    return tree, greatest - tree.heights[len(objects) - 1 :][::-1]
