"""The main job: from a table to explained clusters, leaders, and a hierarchy over them."""

import heapq
from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from mastaba.clustering.errors import InputError, check_choice, check_count
from mastaba.clustering.methods.leaders import DEFAULT_LEADERS, Partition, find_leaders, space_for
from mastaba.clustering.methods.sampling import Seed, check_enough, distinct, generator, n_weighted
from mastaba.clustering.methods.spaces import Space
from mastaba.clustering.progress import report, shown
from mastaba.clustering.results.proposal import MAX_CLUSTERS, propose
from mastaba.clustering.results.result import Result
from mastaba.clustering.results.source import Source
from mastaba.clustering.structures.hierarchy import LINKAGES, Linkage, check_size, hierarchy
from mastaba.clustering.units.encoding import fit_units
from mastaba.clustering.units.layout import Metric
from mastaba.clustering.units.options import Options
from mastaba.clustering.units.units import Units
from mastaba.gpu_kernels.backend import Array

_LEADER_ITERATIONS = 15  # leaders only summarise their cluster, so they need not come to rest


def cluster(
    table: Any,
    n_clusters: int | None = None,
    structure: Literal["hierarchy"] = "hierarchy",
    *,
    n_leaders: int | None = None,
    max_clusters: int = MAX_CLUSTERS,
    metric: Metric = "l2",
    linkage: Linkage = "ward",
    sample_weight: ArrayLike | str | None = None,
    random_state: Seed = 0,
    backend: str = "auto",
    progress: bool = True,
    **encoding: Any,
) -> Result:
    """Cluster a table, explain the clusters, and build a hierarchy in which they are nodes.

    The clusters are those of `Leaders(n_clusters)`, numbered from the largest. Each is then divided
    among leaders of its own, which are the leaves of the hierarchy.

    Args:
        table: a file's path, a pandas, polars or Arrow table, an array, or `Units`.
        n_clusters: by default, the number up to `max_clusters` that scores best.
        n_leaders: by default 256, or the number of distinct rows if that is less.
        linkage: shapes the hierarchy below and above the clusters.
        sample_weight: a weight for each row, or the name of a column of them.
        encoding: any option of `Encoder`, such as `ignore`, `describe` or `weights`.

    >>> table = {"length": [1, 2, 3, 8, 9], "colour": ["red", "red", "red", "blue", "blue"]}
    >>> result = cluster(table, 2)
    >>> result.labels.tolist(), result.names
    ([0, 0, 0, 1, 1], ['colour = red; length <= 3', 'colour = blue; length >= 8'])
    """
    check_choice("structure", structure, ["hierarchy"])
    check_choice("linkage", linkage, LINKAGES)
    check_count("the most clusters", max_clusters, least=2)
    least = 1 if n_clusters is None else check_count("the number of clusters", n_clusters)
    if n_leaders is not None and check_count("the number of leaders", n_leaders) < least:
        raise InputError(f"{least:,} clusters need at least as many leaders, not {n_leaders:,}")
    for option in encoding:
        check_choice("option", option, list(Options.__dataclass_fields__))

    with shown(progress):
        source = Source.of(table) if isinstance(table, str | PathLike) else None
        units = fit_units(table, Options(**encoding), sample_weight)
        n_leaders = n_leaders or max(DEFAULT_LEADERS, least)
        space, places = distinct(space_for(units, metric, n_leaders, backend))
        n_leaders = min(n_leaders, n_weighted(space))
        check_size(n_leaders)

        proposal = None
        if n_clusters is None:
            report("Choosing the number of clusters")
            proposal = propose(space, min(max_clusters, n_leaders), generator(random_state))
            n_clusters = proposal.n_clusters
        report(f"Finding {n_clusters:,} clusters")
        rng = generator(random_state)
        partition = find_leaders(space, check_enough(space, n_clusters), rng)
        by_size = np.argsort(-units.layout.totals(partition.counts), kind="stable")

        report(f"Finding {n_leaders:,} leaders")
        leader_of, quotas = _divide(space, partition, by_size, n_leaders, rng)
        leaders = Units.from_counts(units.variables, space.count(leader_of, n_leaders))
        groups = np.repeat(np.arange(n_clusters, dtype=np.int32), quotas)
        report("Building the hierarchy")
        tree = hierarchy(leaders, linkage, metric, groups=groups, backend=backend)

    return Result(
        units=units,
        leader_labels=space.backend.to_host(leader_of[places]),
        leaders=leaders,
        leader_clusters=groups,
        structure=tree,
        centres=partition.leaders,
        centre_clusters=np.argsort(by_size).astype(np.int32),
        criterion=partition.criterion,
        metric=metric,
        linkage=linkage,
        proposal=proposal,
        source=source,
    )


def _divide(
    space: Space, clusters: Partition, order: np.ndarray, n_leaders: int, rng: np.random.Generator
) -> tuple[Array, list[int]]:
    """The leader of each unit, and the number of leaders of each cluster, taken in `order`."""
    xp = space.xp
    room = space.backend.to_host(xp.bincount(clusters.labels[space.weights > 0]))
    quotas = _apportion(clusters.costs[order], room[order], n_leaders)
    leader_of, first = xp.empty(len(space), np.int32), 0
    for cluster, quota in zip(order.tolist(), quotas, strict=True):
        rows = xp.flatnonzero(clusters.labels == cluster)
        own = find_leaders(space.subset(rows), quota, rng, 1, _LEADER_ITERATIONS)
        leader_of[rows] = first + own.labels
        first += quota
    return leader_of, quotas


def _apportion(costs: np.ndarray, room: np.ndarray, total: int) -> list[int]:
    """One leader each, and every further one to the cluster with the highest cost per leader."""
    quotas, costs = [1] * len(costs), costs.astype(np.float32)  # rounding must not break ties
    waiting = [(-cost, cluster) for cluster, cost in enumerate(costs) if room[cluster] > 1]
    heapq.heapify(waiting)
    for _ in range(total - len(costs)):
        _, cluster = heapq.heappop(waiting)
        quotas[cluster] += 1
        if quotas[cluster] < room[cluster]:
            heapq.heappush(waiting, (-costs[cluster] / quotas[cluster], cluster))
    return quotas
