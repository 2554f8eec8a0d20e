"""Variable weights learnt from a clustering, as Batagelj et al. suggest."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mastaba.clustering.errors import InputError
from mastaba.clustering.methods.leaders import histograms
from mastaba.clustering.tables.columns import find_column, infer_type, read_levels
from mastaba.clustering.tables.frames import as_frame
from mastaba.clustering.units.encoding import fit_units
from mastaba.clustering.units.options import Options
from mastaba.clustering.units.units import Units

_LEAST = 0.01  # of the greatest weight, so that no variable drops out of a later run


def learn_weights(
    table: Any, classes: Any, *, sample_weight: ArrayLike | str | None = None, **encoding: Any
) -> dict[str, float]:
    """Weights for a later run, by how well each variable tells the classes apart.

    A variable's weight is the share of its `l2` spread that lies between the classes, less what
    chance gives. The greatest is 1. Pass the result as `weights=`.

    Args:
        table: a table or `Units`.
        classes: a label for each row, a result or estimator that has labels, or the name of a
            column. Rows without a label, or with -1, take no part.
        encoding: any option of `Encoder`.

    >>> learn_weights({"a": list("xxxyyy"), "b": list("uvuvuv")}, [0, 0, 0, 1, 1, 1])
    {'a': 1.0, 'b': 0.01}
    """
    if isinstance(classes, str) and not isinstance(table, Units):
        table = as_frame(table)
        classes = table[find_column(table.columns, classes)]
        table = table.drop(classes.name)
    units = fit_units(table, Options.of(encoding), sample_weight)
    labels = _numbered(getattr(classes, "labels", getattr(classes, "labels_", classes)))
    if len(labels) != len(units):
        raise InputError(f"there are {len(labels):,} labels for {len(units):,} rows")
    counted = (labels >= 0) & (units.weights > 0)
    n_rows, n_classes = int(counted.sum()), len(np.unique(labels[counted]))
    if not 2 <= n_classes < n_rows:
        raise InputError(
            "weights are learnt from two or more classes, with fewer classes than rows"
        )

    explained = _explained(units[counted], histograms(units, labels, labels.max() + 1))
    weights = explained - (n_classes - 1) / (n_rows - 1)
    weights = (weights / weights.max()).clip(min=_LEAST) if weights.max() > 0 else weights * 0 + 1
    return {v.name: round(w, 3) for v, w in zip(units.variables, weights.tolist(), strict=True)}


def _explained(rows: Units, groups: Units) -> np.ndarray:
    """For each variable, the share of the rows' spread that lies between the groups."""
    layout, total = rows.layout, groups.weights.sum()
    mean = (groups.shares * groups.weights[:, None]).sum(axis=0, keepdims=True) / total

    def spreads(units: Units) -> np.ndarray:
        squares = (layout.profiles(units.shares) - layout.profiles(mean)) ** 2
        return layout.per_variable(layout.scales("l2") * np.average(squares, 0, units.weights))

    if rows.is_coded:
        overall = layout.per_variable(mean[0] * layout.table(mean, "l2")[:, 0])
    else:
        overall = spreads(rows)
    return spreads(groups) / overall.clip(min=1e-14)


def _numbered(labels: Any) -> np.ndarray:
    column = as_frame({"classes": labels}).to_series()
    if column.dtype.is_numeric():
        column = column.set(column == -1, None)
    return read_levels(column, infer_type(column, "nominal"))
