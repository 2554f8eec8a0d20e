"""Joining a tree from elsewhere to a table, by the names of its leaves."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from mastaba.clustering.errors import InputError, Notice, notify
from mastaba.clustering.methods.leaders import histograms
from mastaba.clustering.progress import shown
from mastaba.clustering.results.overlaps import main_clusters
from mastaba.clustering.results.result import Result
from mastaba.clustering.results.source import open_table
from mastaba.clustering.results.summaries import NodeCounts, leaf_moments
from mastaba.clustering.structures.exchange import read_tree
from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.tables.columns import find_column
from mastaba.clustering.units.encoding import fit_units
from mastaba.clustering.units.options import Options
from mastaba.clustering.units.units import Units

_USUAL_CLUSTERS = 8
_EXAMPLES = 5


def join(
    tree: Pyramid | str | PathLike[str],
    table: Any,
    n_clusters: int | None = None,
    *,
    sample_weight: ArrayLike | str | None = None,
    reading: Mapping[str, Any] | None = None,
    progress: bool = True,
    **encoding: Any,
) -> Result:
    """Describe the nodes of a given tree or pyramid by the rows of a table.

    Rows are matched with leaves by name, in any order, and a leaf may have several. The names are
    in the column `id`, or by default in the column that matches the most. A notice counts and
    shows the names without a match; such a row has the label -1. The clusters are the nodes of
    the cut nearest to `n_clusters`, 8 by default. The other arguments are those of `cluster`.

    >>> tree = Pyramid.from_newick("((ant:1,bee:1):2,cat:3);")
    >>> join(tree, {"animal": ["cat", "bee", "ant"], "legs": [4, 6, 6]}, 2).names
    ['legs = 6', 'legs = 4']
    """
    options = Options.of(encoding)
    with shown(progress):
        tree = tree if isinstance(tree, Pyramid) else read_tree(tree)
        names = None if tree.names is None else tree.names[: tree.n_leaves]
        if names is None or not names.count():
            raise InputError("the leaves of the tree have no names to match rows by")
        table, source, _ = open_table(table, reading, options.id)
        if not isinstance(table, Units):
            options = replace(options, id=_name_column(table, names, options.id))
        units = fit_units(table, options, sample_weight)
        leaves = _matched(units.names, names)

        nodes = _cut(tree, n_clusters)
        counts = NodeCounts(units, leaves, tree)
        nodes = nodes[np.argsort(-counts(nodes).weights, kind="stable")]
        groups = np.empty(tree.n_leaves, np.int32)
        if tree.is_hierarchy:
            for cluster, node in enumerate(nodes):
                groups[tree.leaves(node)] = cluster
        else:
            leaders = histograms(units, leaves, tree.n_leaves)
            groups = main_clusters(
                tree, nodes, counts(nodes), leaders, np.arange(len(groups)), "l2"
            )
        centres = counts(nodes)
        filled = np.flatnonzero(centres.weights).astype(np.int32)
        in_memory = source is None and not isinstance(table, Units)
        return Result(
            units=units,
            structure=tree,
            leader_labels=leaves,
            leader_clusters=groups,
            nodes=nodes.astype(np.int32),
            centres=centres.shares[filled],
            centre_clusters=filled,
            metric="l2",
            source=source,
            moments=leaf_moments(units, leaves, tree.n_leaves, table) if in_memory else None,
        )


def _cut(tree: Pyramid, n_clusters: int | None) -> np.ndarray:
    if n_clusters is not None:
        return tree.cut_nodes(n_clusters)
    with warnings.catch_warnings(action="ignore", category=Notice):  # any number near it will do
        return tree.cut_nodes(min(_USUAL_CLUSTERS, tree.n_leaves))


def _name_column(table: pl.DataFrame, leaves: pl.Series, given: str | None) -> str:
    if given is not None:
        return find_column(table.columns, given)
    keys = _loose(leaves).drop_nulls().implode()
    candidates = (c for c in table if not (c.dtype.is_float() or c.dtype.is_nested()))
    matches = {c.name: _loose(c.unique()).is_in(keys).sum() for c in candidates}
    if not any(matches.values()):
        raise InputError(f"no column holds names of the tree's leaves, such as {_some(leaves)}")
    best, *rivals = sorted(matches, key=matches.__getitem__, reverse=True)
    if rivals and 2 * matches[rivals[0]] > matches[best]:
        raise InputError(
            f"both {best!r} and {rivals[0]!r} hold names of leaves; choose one with --id"
        )
    return best


def _matched(rows: pl.Series | None, leaves: pl.Series) -> np.ndarray:
    """The leaf of each row, or -1. An exact name wins over one that is spelled another way."""
    if rows is None:
        raise InputError("the units have no names to match the leaves by")
    if len(
        twice := leaves.filter(leaves.is_duplicated() & leaves.is_in(rows.implode())).drop_nulls()
    ):
        raise InputError(f"several leaves have the name {twice[0]!r}, so its row has no one place")
    found = np.full(len(rows), -1, np.int32)
    for own, known in (_loose(rows), _loose(leaves)), (rows, leaves):
        usable = (known.is_unique() & known.is_not_null()).arg_true()
        places = own.replace_strict(known.gather(usable), usable, default=-1, return_dtype=pl.Int32)
        found = np.where(places.to_numpy() >= 0, places.to_numpy(), found)
    if found.max() < 0:
        raise InputError(f"column {rows.name!r} holds no name of a leaf, such as {_some(leaves)}")
    bare = np.bincount(found[found >= 0], minlength=len(leaves)) == 0
    for names, lost, what in (
        (rows, found < 0, "rows match no leaf"),
        (leaves, bare, "leaves have no row"),
    ):
        if lost.any():
            notify(f"{lost.sum():,} of {len(names):,} {what}: {_some(names.filter(lost))}")
    return found


def _loose(names: pl.Series) -> pl.Series:
    """Newick writes a space as an underscore, and people vary the case."""
    return names.cast(pl.String).str.replace_all("_", " ").str.strip_chars().str.to_lowercase()


def _some(names: pl.Series) -> str:
    return ", ".join(map(repr, names.head(_EXAMPLES))) + ", ..." * (len(names) > _EXAMPLES)
