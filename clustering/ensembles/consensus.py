"""The clustering that agrees most with the members."""

import numpy as np

from mastaba.clustering.ensembles.linkage import average_tree, join_by_majority
from mastaba.clustering.ensembles.representatives import Representatives
from mastaba.gpu_kernels.backend import Backend


def consensus(objects: Representatives, n_clusters: int | None, engine: Backend) -> np.ndarray:
    if n_clusters is None:
        return join_by_majority(1 - objects.coassociation, objects.weights, engine)
    return average_tree(1 - objects.coassociation, objects.weights, engine).cut(n_clusters)
