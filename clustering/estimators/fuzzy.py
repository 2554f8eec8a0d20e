"""The estimator for fuzzy c-means."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from mastaba.clustering.ensembles.fuzzy import fuzzy_c_means, soft_memberships
from mastaba.clustering.ensembles.points import Scaling, row_values
from mastaba.clustering.estimators.base import TableEstimator
from mastaba.clustering.estimators.encoder import Encoder
from mastaba.clustering.methods.sampling import Seed, generator
from mastaba.clustering.units.encoding import encode, fit_units
from mastaba.clustering.units.units import Units
from mastaba.gpu_kernels.selection import on_device


class FuzzyCMeans(ClusterMixin, TableEstimator):
    """Soft clusters: each row belongs to every cluster by a share (Bezdek).

    A NumPy or CuPy array of finite numbers is used as it is, unless an encoder is given. Any other
    table has its numbers standardised and its categories made one-hot, as for `ensemble`.

    Args:
        fuzzifier: above 1; the larger, the softer. The usual 2 draws the centres onto each other
            in many dimensions, so "auto" takes a value up to 2 that is safe for the data.
        init: the first centres. By default, greedy k-means++ finds them.
        tol: stop once the centres move by less than this share of the clusters' spread.
        encoder: how the columns of a table are typed, chosen and weighted.

    Attributes:
        memberships_: rows x clusters; each row sums to 1.
        labels_: the cluster of each row's largest membership.
        cluster_centers_: in the array's own units, or among a table's scaled points.
        fuzzifier_, objective_, n_iter_: of the last iteration.

    >>> model = FuzzyCMeans(2, init=[[0], [9]]).fit(np.array([[0], [1], [9], [10]]))
    >>> model.memberships_.round().tolist()
    [[1.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 1.0]]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        fuzzifier: float | Literal["auto"] = "auto",
        *,
        init: ArrayLike | None = None,
        max_iter: int = 50,
        tol: float = 1e-4,
        encoder: Encoder | None = None,
        random_state: Seed = None,
        backend: str = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzzifier = fuzzifier
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.encoder = encoder
        self.random_state = random_state
        self.backend = backend

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | str | None = None) -> Self:
        self._scaled: tuple[Units, Scaling] | None = None
        if self.encoder or not _is_plain(X):
            table = self._table(X, fitting=True)
            units = fit_units(table, self._options(), sample_weight)
            values = row_values(units, table)
            self._scaled = units[:0], Scaling.fit(units, values)
            X, sample_weight = self._scaled[1].points(units, values), units.weights
        elif not on_device(X):
            X = validate_data(self, X)
        found = fuzzy_c_means(
            X,
            self.n_clusters,
            generator(self.random_state),
            weights=sample_weight,
            fuzzifier=self.fuzzifier,
            max_iter=self.max_iter,
            tol=self.tol,
            init=self.init,
            backend=self.backend,
        )
        self.memberships_, self.cluster_centers_ = found.memberships, found.centres
        self.fuzzifier_, self.objective_, self.n_iter_ = (
            found.fuzzifier,
            found.objective,
            found.n_iter,
        )
        self.labels_ = found.memberships.argmax(axis=1)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The memberships of other rows."""
        check_is_fitted(self, "memberships_")
        if self._scaled:
            (template, scaling), table = self._scaled, self._table(X, fitting=False)
            units = encode(table, template)
            X = scaling.points(units, row_values(units, table))
        elif not on_device(X):
            X = validate_data(self, X, reset=False)
        return soft_memberships(X, self.cluster_centers_, self.fuzzifier_, self.backend)

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


def _is_plain(X: Any) -> bool:
    is_numbers = isinstance(X, np.ndarray) and X.dtype.kind in "fiu" and not np.ma.isMaskedArray(X)
    return on_device(X) or (is_numbers and bool(np.isfinite(X).all()))
