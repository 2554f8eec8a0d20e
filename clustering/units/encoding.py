"""From a table to units. A table in memory is a table of one part."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from mastaba.clustering.errors import InputError, notify
from mastaba.clustering.memory import check_memory
from mastaba.clustering.parts import Parts
from mastaba.clustering.progress import report
from mastaba.clustering.tables.columns import find_column, infer_type, read_numbers
from mastaba.clustering.tables.frames import as_frame
from mastaba.clustering.tables.lossless import LONG, with_dictionary
from mastaba.clustering.threads import each_column
from mastaba.clustering.units.coding import Encoding
from mastaba.clustering.units.fitting import fit_encoding, naming_column
from mastaba.clustering.units.options import LEFT_OUT, Options
from mastaba.clustering.units.survey import WEIGHTS, Survey, survey
from mastaba.clustering.units.units import Units
from mastaba.clustering.units.weights import checked_row_weights

_LABEL_BYTES = 12  # that a job holds for each row


def fit_units(table: Any, options: Options, sample_weight: ArrayLike | str | None = None) -> Units:
    """Find the variables of a table or its `Parts`, and encode its rows. `Units` pass through."""
    if isinstance(table, Units):
        if options != Options():
            raise InputError("these units are encoded already, so they take no encoding options")
        return table.with_weights(sample_weight)
    parts, weight = weighted_parts(table, sample_weight)
    report("Encoding the rows")
    return Units.joined(parts.map(affordable_encoding(survey(parts, options, weight))))


def affordable_encoding(found: Survey) -> Encoding:
    """The table's encoding, unless its codes would not fit in memory."""
    encoding = fit_encoding(found)
    check_rows(found.totals.n_rows, encoding.row_bytes)
    return encoding


def check_rows(n_rows: int, row_bytes: int, about: str = "") -> None:
    """`row_bytes` are those of a row's codes, name and weight."""
    way_out = "ignore some columns, or cluster a sample and assign the rest"
    check_memory(f"{about}{n_rows:,} rows", n_rows * (row_bytes + _LABEL_BYTES), way_out)


def weighted_parts(
    table: Any, sample_weight: ArrayLike | str | None
) -> tuple[Parts[pl.DataFrame], str | None]:
    """A table's parts, and the name of the column in them that holds the rows' weights."""
    parts = table if isinstance(table, Parts) else Parts.of(_with_dictionaries(as_frame(table)))
    if sample_weight is None or isinstance(sample_weight, str):
        return parts, sample_weight
    weights = checked_row_weights(sample_weight, parts.total(len, int.__add__))
    return Parts([partial(_with_weights, parts, weights)]), WEIGHTS


def split_weights(frame: pl.DataFrame, name: str) -> tuple[pl.DataFrame, np.ndarray]:
    """The table without its column of row weights, and those."""
    column = frame[find_column(frame.columns, name)]
    return frame.drop(column.name), read_numbers(column, infer_type(column, "numeric"))[0]


def split_labelings(
    frame: pl.DataFrame, options: Options, sample_weight: ArrayLike | str | None
) -> tuple[pl.DataFrame, pl.Series | None, ArrayLike | None]:
    """Of a table whose columns are clusterings: those, the rows' names, and their weights."""
    if isinstance(sample_weight, str):
        frame, sample_weight = split_weights(frame, sample_weight)
    if options.weights or options.describe:
        raise InputError("columns of labels are neither weighted nor described; ignore any instead")
    found = survey(Parts.of(frame), options)
    columns = [frame[plan.name] for plan in found.plans if plan.type.kind not in LEFT_OUT]
    if others := [column.name for column in columns if not _holds_labels(column)]:
        notify(f"columns of names or amounts, not labels, are left out: {', '.join(others)}")
    if len(others) == len(columns):
        raise InputError("no column holds the labels of a clustering")
    labelings = pl.DataFrame([column for column in columns if column.name not in others])
    names = naming_column(found)
    return labelings, None if names is None else frame[names].cast(pl.String), sample_weight


def encode(table: Any, like: Units) -> Units:
    """The rows of a table on the variables of `like`, whose own rows do not matter."""
    if isinstance(table, Units):
        like.check_comparable(table)
        return table
    frame = as_frame(table)
    encoding = Encoding.like(like, frame.columns)
    units, surprises = encoding.checked(frame)
    encoding.tell(surprises)
    return units


def _with_dictionaries(frame: pl.DataFrame) -> pl.DataFrame:
    """So that repeated words are looked up once for both passes."""
    is_long = len(frame) >= LONG
    return pl.DataFrame(each_column(with_dictionary, frame, len(frame))) if is_long else frame


def _with_weights(parts: Parts[pl.DataFrame], weights: np.ndarray) -> Iterator[pl.DataFrame]:
    for frame in parts:
        yield frame.hstack([pl.Series(WEIGHTS, weights[: len(frame)])])
        weights = weights[len(frame) :]


def _holds_labels(column: pl.Series) -> bool:
    is_fractional = column.dtype.is_float() and (column != column.floor()).any()
    return not is_fractional and column.n_unique() <= max(len(column) / 2, 10)
