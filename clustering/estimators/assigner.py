"""What the estimators that find leaders have in common: comparing further rows with them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from mastaba.clustering.estimators.base import TableEstimator
from mastaba.clustering.estimators.encoder import Encoder
from mastaba.clustering.methods.leaders import assign, space_for
from mastaba.clustering.methods.pairwise import pairwise
from mastaba.clustering.units.encoding import encode
from mastaba.clustering.units.layout import Metric
from mastaba.clustering.units.units import Units


class Assigner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, TableEstimator):
    works_on_units = True  # as a member of an ensemble
    metric: Metric
    backend: str
    encoder: Encoder | None
    leaders_: Units

    def predict(self, X: Any) -> np.ndarray:
        """The nearest leader of each row."""
        return assign(self._units(X), self.leaders_.shares, self.metric, self.backend)

    def transform(self, X: Any) -> np.ndarray:
        """Rows x leaders: the dissimilarities."""
        units = self._units(X)
        return pairwise(units, self.leaders_, self.metric, dtype=np.float64, backend=self.backend)

    def score(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the criterion of these rows."""
        units = self._units(X).with_weights(sample_weight)
        space = space_for(units, self.metric, len(self.leaders_), self.backend, n_passes=2)
        leaders = self.leaders_.shares
        labels = space.nearest(leaders)[0]
        return -float(space.costs(leaders, space.count(labels, len(leaders)), labels).sum())

    @property
    def _n_features_out(self) -> int:
        return len(self.leaders_)

    def _units(self, X: Any) -> Units:
        check_is_fitted(self)
        return encode(self._table(X, fitting=False), self.leaders_)
