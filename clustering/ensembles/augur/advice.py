"""Which clusters to merge, which to split and which to leave: the paper's future work."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from mastaba.clustering.ensembles.aggregate import Aggregate
from mastaba.clustering.ensembles.augur.attributes import Columns, attributes
from mastaba.clustering.ensembles.augur.border import Border, Region
from mastaba.clustering.ensembles.augur.division import LEAST_SIDE, Division, division, weakest_side
from mastaba.clustering.ensembles.representatives import rows_by_label
from mastaba.clustering.errors import InputError

COHESIVE = 0.4
"""Parts with more cohesion belong together. One limit serves both ways, so advice cannot circle."""

_PARTNERS = 3  # for each cluster, those that share most of its assignment


@dataclass(frozen=True, eq=False)
class Advice:
    """One thing to do, or to leave.

    Attributes:
        action: "merge", "split" or "stable".
        clusters: their labels; two for a merge, and otherwise one.
        score: from 0, for a close call, to 1.
        evidence: a sentence with the numbers that speak for it.
        is_estimated: whether these come from representatives or a sample.
    """

    action: str
    clusters: tuple[int, ...]
    score: float
    evidence: str
    is_estimated: bool
    _masks: tuple[np.ndarray, ...] = field(default=(), repr=False)
    _division: Division | None = field(default=None, repr=False)

    def apply(self, aggregate: Aggregate) -> Aggregate:
        """The aggregate one edit on. Other clusters may have been edited since the advice."""
        labels = aggregate.representative_labels
        clusters = [int(labels[mask.argmax() % len(labels)]) for mask in self._masks]
        if not all(map(np.array_equal, self._masks, (labels == c for c in clusters))):
            raise InputError("the advice is for clusters that have changed since; ask for it again")
        if self._division is not None:
            return self._division.apply(aggregate, *clusters)
        return aggregate.merge(clusters=clusters) if clusters else aggregate


def recommend(
    aggregate: Aggregate, columns: Columns | None = None, nominal: Collection[str] = ()
) -> list[Advice]:
    """The merges and splits that are called for, surest first, and then the stable clusters.

    Args:
        columns, nominal: as for `attributes`. A split's evidence names the least unimodal one.
    """
    rows, labels = rows_by_label(aggregate.labels), aggregate.representative_labels
    shared, edits = aggregate.centroid_memberships, []
    inner, outer = np.ones(len(rows)), np.zeros(len(rows))  # the weakest and the strongest cohesion
    is_estimated = aggregate.is_estimated

    def advise(
        action: str,
        clusters: tuple[int, ...],
        border: Border,
        evidence: str,
        how: Division | None = None,
    ) -> None:
        masks, score = tuple(labels == cluster for cluster in clusters), _margin(border.cohesion)
        edits.append(Advice(action, clusters, abs(score), evidence, is_estimated, masks, how))

    for a, b in _neighbours(shared):
        region = Region(aggregate, np.append(rows[a], rows[b]))
        border, is_estimated = region.border(labels == b), is_estimated or region.is_sample
        outer[[a, b]] = outer[[a, b]].clip(min=border.cohesion)
        if border.cohesion > COHESIVE:
            share = max(shared[a, b], shared[b, a])
            start = f"Clusters {a} and {b} share up to {share:.0%} of their assignment"
            advise("merge", (a, b), border, f"{start}, and little marks their border: {border}.")

    weak = {}
    for cluster, own in enumerate(rows):
        region = Region(aggregate, own)
        side, is_estimated = weakest_side(aggregate, region), is_estimated or region.is_sample
        inner[cluster] = 1 if side is None else region.border(side).cohesion
        if side is not None and inner[cluster] < COHESIVE:
            how = division(aggregate, cluster, side)
            if how and (border := region.border(how.side)).cohesion < COHESIVE:
                weak[cluster] = border, how
    peaks = _peaks(aggregate, columns, nominal, list(weak))
    for cluster, (border, how) in weak.items():
        sizes = np.bincount(how.side, aggregate.representatives.weights * (labels == cluster))
        start = f"Cluster {cluster} has a border between {sizes.max():,.0f} and {sizes.min():,.0f} of its objects"
        advise("split", (cluster,), border, f"{start}: {border}{peaks.get(cluster, '')}.", how)

    stable = [
        Advice(
            "stable",
            (cluster,),
            max(min(_margin(inner[cluster]), -_margin(outer[cluster])), 0),
            f"Cluster {cluster} keeps {shared[cluster, cluster]:.0%} of its assignment, with a"
            f" cohesion of at least {inner[cluster]:.2f} within and at most {outer[cluster]:.2f}"
            " with a neighbour.",
            is_estimated,
        )
        for cluster in sorted({*range(len(rows))}.difference(*(edit.clusters for edit in edits)))
    ]
    return sorted(edits + stable, key=lambda advice: (advice.action == "stable", -advice.score))


def _margin(cohesion: float) -> float:
    """From -1 for no cohesion, through 0 at the limit, to 1."""
    return float(np.interp(cohesion, [0, COHESIVE, 1], [-1, 0, 1]))


def _neighbours(shared: np.ndarray) -> list[tuple[int, int]]:
    ranks = np.argsort(2 * np.eye(len(shared)) - shared)[:, : min(_PARTNERS, len(shared) - 1)]
    return sorted({(min(a, b), max(a, b)) for a, row in enumerate(ranks.tolist()) for b in row})


def _peaks(
    aggregate: Aggregate, columns: Columns | None, nominal: Collection[str], clusters: list[int]
) -> dict[int, str]:
    """For the clusters in which a numeric attribute has several peaks, a clause that says so."""
    if columns is None:
        return {}
    view = attributes(aggregate, columns, nominal, clusters)
    numeric = view.overall.filter(~pl.col("is_categorical")).select("attribute")
    fits = view.by_cluster.join(numeric, "attribute").filter(pl.col("objects") < 1 - LEAST_SIDE)
    worst_last = fits.sort("objects", "attribute", descending=True)
    return {
        cluster: f"; only {share:.0%} fit under one peak of {name!r}"
        for cluster, name, share, _ in worst_last.rows()
    }
