"""Checks on a loaded result. The kernels trust their indices, so a file must not be trusted."""

from typing import Any

import numpy as np

from mastaba.clustering.structures.hierarchy import LINKAGES
from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.units.layout import METRICS
from mastaba.clustering.units.units import Units


def check_parts(parts: dict[str, Any]) -> None:
    """Raise ValueError, naming the part, unless the fields of a `Result` fit together."""
    units, leaders, centres = parts["units"], parts["leaders"], parts["centres"]
    n_clusters = len(centres)
    _require(parts["metric"] in METRICS and parts["linkage"] in LINKAGES, "the method")
    for some in filter(None, [units, units.described, leaders]):
        _check_units(some)
    _check_units(Units(units.variables, centres, np.ones(n_clusters)))
    _require(units.names is None or len(units.names) == len(units), "the names")
    _check_labels(parts["leader_labels"], len(units), len(leaders))
    _check_labels(parts["leader_clusters"], len(leaders), n_clusters)
    _check_labels(parts["centre_clusters"], n_clusters, n_clusters)

    tree = parts["structure"]
    pairs = tree.child_nodes.reshape(len(leaders) - 1, 2)
    _check_labels(tree.child_nodes, pairs.size, pairs.size)
    _require((len(leaders) + np.arange(len(pairs)) > pairs.T).all(), "the hierarchy")
    rebuilt = Pyramid.from_merges(pairs, tree.heights[len(leaders) :])
    same = (np.array_equal(array, getattr(rebuilt, name)) for name, array in vars(tree).items())
    _require(all(same) and len(tree.heights) == pairs.size + 1, "the hierarchy")


def _check_units(units: Units) -> None:
    for variable in units.variables:
        if variable.is_binned:
            _require(len(variable.lows) == len(variable.highs) == variable.n_classes, variable.name)
            _require((np.diff(variable.edges) > 0).all(), variable.name)
    layout, values = units.layout, units.values
    _require(layout.weights.min() > 0 and np.isclose(layout.weights.sum(), 1), "the weights")
    _require(units.weights.shape == (len(values),) and units.weights.min() >= 0, "the weights")
    if units.is_coded:
        _require(values.shape[1:] == layout.sizes.shape and values.itemsize <= 2, "the codes")
        _require((values.max(axis=0) < layout.sizes).all(), "the codes")
    else:
        _require(values.shape[1:] == (layout.n_bins,) and values.dtype == float, "the shares")
        _require(values.min() >= 0 and np.allclose(layout.per_variable(values), 1), "the shares")


def _check_labels(labels: np.ndarray, length: int, n_values: int) -> None:
    _require(labels.shape == (length,) and labels.dtype == np.int32, "the labels")
    _require(np.array_equal(np.unique(labels), np.arange(n_values)), "the labels")


def _require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"something is wrong with {part}")
