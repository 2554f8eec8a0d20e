"""What the main job gives back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from mastaba.clustering.errors import check_choice
from mastaba.clustering.files import FilePath, check_output
from mastaba.clustering.methods.leaders import assign, histograms
from mastaba.clustering.progress import shown
from mastaba.clustering.results import archive
from mastaba.clustering.results.profiles import leader_table, profile_table
from mastaba.clustering.results.proposal import Proposal
from mastaba.clustering.results.report import write_report
from mastaba.clustering.results.source import Source
from mastaba.clustering.results.traits import Trait, cluster_names, find_traits
from mastaba.clustering.structures.hierarchy import Linkage
from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.tables.writing import write_table
from mastaba.clustering.units.encoding import encode
from mastaba.clustering.units.layout import Metric
from mastaba.clustering.units.units import Units

_TRAITS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Clusters, their leaders, and a hierarchy. Print it for the report.

    Attributes:
        units: the encoded rows.
        leader_labels: the leader of each row.
        leaders: the histograms of the leaders, whose weights are their sizes.
        leader_clusters: the cluster of each leader.
        structure: the hierarchy, whose leaves are the leaders.
        centres, centre_clusters: the shares that a row is compared with to find its cluster, in
            the order that settles ties, and the cluster of each.
        criterion: the weighted sum of the rows' dissimilarities from the centres of their clusters.
        proposal: the numbers of clusters that were considered, if none was given.
        source: the file that was clustered, if it was one.
    """

    units: Units
    leader_labels: np.ndarray
    leaders: Units
    leader_clusters: np.ndarray
    structure: Pyramid
    centres: np.ndarray
    centre_clusters: np.ndarray
    criterion: float
    metric: Metric
    linkage: Linkage
    proposal: Proposal | None
    source: Source | None

    @property
    def n_clusters(self) -> int:
        return len(self.centres)

    @cached_property
    def labels(self) -> np.ndarray:
        """The cluster of each row, from 0 for the largest."""
        return self.leader_clusters[self.leader_labels]

    @cached_property
    def clusters(self) -> Units:
        """The histograms of the clusters, on the descriptive variables too."""
        clusters = histograms(self.leaders, self.leader_clusters, self.n_clusters)
        if self.units.described is None:
            return clusters
        described = histograms(self.units.described, self.labels, self.n_clusters)
        return replace(clusters, described=described)

    @cached_property
    def nodes(self) -> np.ndarray:
        """The node of `structure` that each cluster is."""
        tree = self.structure
        nodes = tree.cut_nodes(self.n_clusters)
        return nodes[np.argsort(self.leader_clusters[tree.order[tree.intervals[nodes, 0]]])]

    @cached_property
    def traits(self) -> list[list[Trait]]:
        """For each cluster, what sets it apart, the strongest first."""
        return find_traits(self.clusters, _TRAITS)

    @cached_property
    def names(self) -> list[str]:
        return cluster_names(self.traits)

    def cut(self, n_clusters: int) -> np.ndarray:
        """A label for each row, from a cut of the hierarchy at another number of clusters."""
        if n_clusters == self.n_clusters:
            return self.labels
        return self.structure.cut(n_clusters)[self.leader_labels]

    def assign(self, table: Any, *, backend: str = "auto", progress: bool = True) -> np.ndarray:
        """The cluster of each row of another table. Columns are matched by name."""
        with shown(progress):
            nearest = assign(encode(table, self.units), self.centres, self.metric, backend)
        return self.centre_clusters[nearest]

    def label_table(self, table: Any = None, *, backend: str = "auto") -> pl.DataFrame:
        """Each row's name or number and its cluster: of the clustered rows, or of other ones."""
        units = self.units if table is None else encode(table, self.units)
        labels = self.labels if table is None else self.assign(units, backend=backend)
        frame = pl.DataFrame(
            {"cluster": labels, "cluster_name": pl.Series(self.names).gather(labels)}
        )
        if table is None:
            frame = frame.with_columns(leader=self.leader_labels)
        names = pl.Series("row", np.arange(len(units)) + 1) if units.names is None else units.names
        taken = names.name.casefold() in frame.columns
        return frame.insert_column(0, names.alias("id") if taken else names)

    def leader_table(self) -> pl.DataFrame:
        """Each leader's cluster, size and shares."""
        return leader_table(self.leaders, self.leader_clusters)

    def profile_table(self) -> pl.DataFrame:
        """The count and share of each cluster in each class of each variable."""
        return profile_table(self.clusters)

    def export(
        self, path: FilePath, what: Literal["labels", "leaders", "profiles"] = "labels"
    ) -> None:
        """Write one of the three tables as .csv, .tsv, .json or .parquet."""
        check_choice("table", what, ("labels", "leaders", "profiles"))
        check_output(path, self.source)
        tables = {
            "labels": self.label_table,
            "leaders": self.leader_table,
            "profiles": self.profile_table,
        }
        write_table(tables[what](), path)

    def save(self, path: FilePath) -> None:
        """Write a .mastaba file. It holds the rows' names and class codes, but not their values."""
        check_output(path, self.source)
        archive.write(path, {name: getattr(self, name) for name in self.__dataclass_fields__})

    def report(self) -> str:
        title = self.source.path.name if self.source else "The table"
        return write_report(
            title, self.units, self.clusters, self.traits, self.names, self.proposal
        )

    def __str__(self) -> str:
        return self.report()

    def __repr__(self) -> str:
        sizes = f"{len(self.units):,} rows, {self.n_clusters:,} clusters"
        return f"<Result: {sizes}, {len(self.leaders):,} leaders; print it for the report>"


def load(path: FilePath) -> Result:
    """Open a file that `Result.save` wrote."""
    return Result(**archive.read(path))
