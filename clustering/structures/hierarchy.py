"""Agglomerative hierarchies."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from mastaba.clustering.errors import InputError, check_choice, check_memory
from mastaba.clustering.methods.pairwise import array_features, pairwise
from mastaba.clustering.structures.agglomeration import RULES, agglomerate
from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.units.histograms import checked_counts
from mastaba.clustering.units.layout import METRICS, Metric
from mastaba.clustering.units.units import Units
from mastaba.clustering.units.weights import checked_row_weights
from mastaba.gpu_kernels.backend import Backend
from mastaba.gpu_kernels.selection import choose, on_device

Linkage = Literal["ward", "merged", "average", "complete", "single"]
LINKAGES = ("ward", "merged", "average", "complete", "single")

_WORTH_COMPILING = 2000


def hierarchy(
    units: Any,
    linkage: Linkage = "ward",
    metric: Metric | Literal["precomputed"] = "l2",
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    backend: str = "auto",
) -> Pyramid:
    """Join the two closest clusters until one is left.

    Time and memory grow with the square of the number of units (800 MB for 10,000), so reduce a
    large table with `Leaders` first.

    Args:
        units: `Units`, a 2-D array with one distribution a row, or, with metric="precomputed", a
            square matrix of dissimilarities.
        linkage: "ward", "average", "complete" and "single" are SciPy's; since "l2" is a square
            already, its Ward is SciPy's on its root. "merged" is the paper's: the dissimilarity of
            the clusters' histograms. Its heights may invert.
        sample_weight: the size of each unit. By default, the weights of `units`.
        groups: a label for each unit. Every group then becomes a node before any two are joined,
            and the heights above them are raised where they would otherwise fall.

    >>> tree = hierarchy([[9, 1], [1, 9], [8, 2]], "average", "l1")
    >>> tree.cut(2).tolist(), tree.heights[3:].round(2).tolist()
    ([1, 0, 1], [0.1, 0.75])
    """
    check_choice("linkage", linkage, LINKAGES)
    check_choice("metric", metric, (*METRICS, "precomputed"))
    if metric == "precomputed" and linkage == "merged":
        raise InputError("the merged linkage needs histograms, not a matrix of dissimilarities")
    if not isinstance(units, Units):
        units = units.get() if on_device(units) else np.asarray(units)
    n_units = len(units)
    if not n_units:
        raise InputError("there are no units to build a hierarchy on")
    check_size(n_units)
    if sample_weight is None and isinstance(units, Units):
        sample_weight = units.weights
    sizes = checked_row_weights(sample_weight, n_units)
    sizes = sizes.clip(min=1e-12 * sizes[sizes > 0].min())  # a weightless unit just follows
    labels = np.zeros(n_units, np.intp) if groups is None else _numbered(groups, n_units)

    width = units.values.shape[1] if isinstance(units, Units) else units.size // n_units
    engine = choose(backend, n_units**2 * (100 + 3 * width))
    matrix = _matrix(units, metric, engine)
    features = np.empty((0, n_units))
    if linkage == "ward":
        _to_ward(matrix, sizes, square=metric != "l2")
    elif linkage == "merged" and metric == "l1":
        features = _features(units).T.copy()
    rule = RULES.index(f"merged {metric}" if linkage == "merged" else linkage)
    join = engine.compile(agglomerate) if n_units > _WORTH_COMPILING else agglomerate
    pairs, heights = join(matrix, sizes, rule, features, labels)

    if linkage == "ward":
        heights = np.sqrt(heights.clip(min=0))
    if linkage != "merged":
        above = slice(n_units - labels.max() - 1, None)
        heights = np.maximum.accumulate(heights)
        heights[above] = heights[above].clip(min=heights[: above.start].max(initial=0) * (1 + 1e-9))
    return Pyramid.from_merges(pairs, heights)


def check_size(n_leaves: int) -> None:
    way_out = "reduce them to a few hundred leaders first, as cluster() does by default"
    check_memory(f"a hierarchy on {n_leaves:,} units", 8 * n_leaves**2, way_out)


def _numbered(groups: ArrayLike, n_units: int) -> np.ndarray:
    if np.shape(groups) != (n_units,):
        raise InputError(f"groups have shape {np.shape(groups)}, but there are {n_units:,} units")
    return np.unique(np.asarray(groups), return_inverse=True)[1]


def _matrix(units: Any, metric: Metric | Literal["precomputed"], engine: Backend) -> np.ndarray:
    if metric != "precomputed":
        return pairwise(units, None, metric, dtype=np.float64, backend=engine.name)
    if isinstance(units, Units) or units.ndim != 2 or units.shape[0] != units.shape[1]:
        raise InputError("with metric='precomputed', give a square matrix of dissimilarities")
    matrix = checked_counts(units, "the matrix").astype(np.float64, order="C")
    if matrix.diagonal().any():
        row = matrix.diagonal().argmax()
        raise InputError(
            f"the matrix holds {matrix[row, row]:g}, not 0, on its diagonal in row {row}"
        )
    tolerance = 1e-6 * matrix.max()
    for row in range(len(matrix)):
        gaps = np.abs(matrix[row, row:] - matrix[row:, row])
        if gaps.max() > tolerance:
            raise InputError(
                f"the matrix is not symmetric in row {row}, column {row + gaps.argmax()}"
            )
        matrix[row:, row] = matrix[row, row:]
    return matrix


def _to_ward(matrix: np.ndarray, sizes: np.ndarray, square: bool) -> None:
    """In place: twice what joining each pair adds to the sum of squares."""
    if square:
        matrix *= matrix
    if (sizes != 1).any():
        for row, size in zip(matrix, sizes, strict=True):
            row *= 2 * (size * sizes) / (size + sizes)


def _features(units: Any) -> np.ndarray:
    if isinstance(units, Units):
        return units.layout.features(units.shares, "l1")
    return array_features(units, "units", "l1", np)
