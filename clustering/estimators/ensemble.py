"""The estimator for ensembles."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from mastaba.clustering.estimators.base import TableEstimator
from mastaba.clustering.estimators.encoder import Encoder
from mastaba.clustering.methods.sampling import Seed
from mastaba.clustering.results.ensemble_job import ensemble


class Ensemble(ClusterMixin, TableEstimator):
    """Cluster a table in many ways and aggregate them (Hahmann et al.); see `ensemble`.

    Args:
        encoder: how the columns are typed, chosen and weighted. By default, `Encoder()`.

    Attributes:
        labels_: the cluster of each row.
        aggregate_: the `EnsembleResult`, to merge, split, examine and save.

    >>> Ensemble(2, random_state=0).fit_predict([[1], [2], [3], [21], [22]]).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        members: Sequence[Any] | None = None,
        *,
        encoder: Encoder | None = None,
        random_state: Seed = None,
        backend: str = "auto",
        progress: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.members = members
        self.encoder = encoder
        self.random_state = random_state
        self.backend = backend
        self.progress = progress

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | str | None = None) -> Self:
        self.aggregate_ = ensemble(
            self._table(X, fitting=True),
            self.n_clusters,
            members=self.members,
            sample_weight=sample_weight,
            random_state=self.random_state,
            backend=self.backend,
            progress=self.progress,
            **(self.encoder.get_params() if self.encoder else {}),
        )
        self.labels_ = self.aggregate_.labels
        return self

    def predict(self, X: Any) -> np.ndarray:
        """For each row, the cluster of the nearest representative."""
        check_is_fitted(self)
        return self.aggregate_.assign(self._table(X, fitting=False))
