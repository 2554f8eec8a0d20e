"""What the estimators have in common: they take tables of any kind."""

from os import PathLike
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from mastaba.clustering.errors import InputError
from mastaba.clustering.tables.frames import as_frame
from mastaba.clustering.units.options import Options
from mastaba.clustering.units.units import Units
from mastaba.gpu_kernels.selection import on_device


class TableEstimator(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _options(self) -> Options:
        """Those of the estimator's `encoder`, or the defaults."""
        return Options(**self.encoder.get_params()) if self.encoder else Options()

    def _table(self, table: Any, fitting: bool) -> Any:
        """`Units` or a polars frame. Named columns are matched by name, and others by position."""
        if isinstance(table, Units):
            return table
        rows = table if isinstance(table, list | tuple) else ()
        is_named = (
            isinstance(table, str | PathLike | dict)
            or any(hasattr(type(table), part) for part in ("columns", "schema"))
            or getattr(getattr(table, "dtype", None), "names", None)
            or (rows and isinstance(rows[0], dict))
        )
        if not (is_named or rows or on_device(table) or np.ma.isMaskedArray(table)):
            table = check_array(table, dtype=None, ensure_all_finite=False, estimator=self)
        frame = as_frame(table)
        if fitting:
            self._columns, self.n_features_in_ = frame.columns, frame.width
            if is_named:
                self.feature_names_in_ = np.array(frame.columns, object)
            elif hasattr(self, "feature_names_in_"):
                del self.feature_names_in_
        elif not is_named and hasattr(self, "_columns"):
            if frame.width != self.n_features_in_:
                raise InputError(
                    f"X has {frame.width} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input"
                )
            frame.columns = self._columns
        return frame
