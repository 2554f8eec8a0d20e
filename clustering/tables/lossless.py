"""Giving blocks of text the types that lose nothing: numbers, or trimmed text with nulls."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from mastaba.clustering.tables import numerals
from mastaba.clustering.tables.cells import (
    MISSING_MARKS,
    NUMBER_GAPS,
    Distinct,
    is_among,
    is_missing,
    new_categorical,
    some_rows,
)
from mastaba.clustering.tables.counts import repeats
from mastaba.clustering.tables.levels import are_numbers
from mastaba.clustering.tables.splitting import Numeric
from mastaba.clustering.text import as_typed

LONG = 10_000  # rows, from which a dictionary repays being made

_PLAIN = r"^[-+]?(?:[0-9.,]+(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))$"
_PADDED = r"^[-+]?0[0-9]+$"


@dataclass
class Typing:
    """Types blocks of text one after another, and remembers what each column has held."""

    decimal: str
    text: dict[str, pl.DataType | None]  # None until a block shows whether the values repeat
    numeric: dict[str, Numeric] = field(default_factory=dict)

    def anew(self) -> Typing:
        """For a block that stands alone, with categories of its own, so that none pile up."""
        return Typing(self.decimal, dict(self.text), self.numeric)

    def typed(self, block: pl.DataFrame) -> pl.DataFrame:
        """Plain numbers become numbers. Text stays as it is, for `finished`."""
        columns = {column.name: column for column in block.get_columns()}
        hopeful = [column for name, column in columns.items() if name not in self.text]
        unread = [column for column in hopeful if column.dtype == pl.String]
        read = _numbers(unread, self.decimal, self.numeric)
        for column in hopeful:
            numbers = read.get(column.name) if column.dtype == pl.String else _exact(column)
            if numbers is not None:
                columns[column.name] = numbers
            else:  # if it came as numbers, earlier blocks had them, so it will be read again
                self.text[column.name] = None
                self.numeric.pop(column.name, None)
        for name, dtype in self.text.items():
            if dtype is None:
                some = some_rows(columns[name])
                is_repetitive = 2 * some.n_unique() <= len(some)
                self.text[name] = new_categorical() if is_repetitive else pl.String()
        text = block.select(
            pl.col(name).cast(pl.String).cast(kind) for name, kind in self.text.items() if kind
        )
        return pl.DataFrame(columns | text.to_dict())


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def with_dictionary(column: pl.Series) -> pl.Series:
    """A long column of repeated words as categories, so that each is looked at once.

    Numbers stay text, since a dictionary would make them categories.
    """
    if len(column) < LONG or column.dtype != pl.String or not repeats(column):
        return column
    words = {cell.strip() for cell in column.head(100) if cell} - MISSING_MARKS
    return column if are_numbers(words) else column.cast(new_categorical())


def finished(
    column: pl.Series, decimal: str | None, is_verbatim: bool = False, is_whole: bool = True
) -> pl.Series:
    """Text trimmed, with nulls for missing marks, or as numbers unless `decimal` is None.

    A part of a column keeps its NA, since only the whole shows whether that is Namibia.
    """
    if not is_text(column.dtype):
        return column
    name, column = column.name, column.alias("cell")  # polars takes some names for patterns
    if is_verbatim:
        return as_typed(column.cast(pl.String).str.strip_chars()).replace("", None).alias(name)
    if (column := with_dictionary(column)).dtype == pl.String:
        return _clean(column.fill_null("").str.strip_chars(), decimal, is_whole).alias(name)
    cells = Distinct(column)
    values = _clean(cells.values, decimal, is_whole)
    if values.dtype == pl.String:
        if values.equals(cells.untrimmed):
            return column.alias(name)
        values = values.cast(new_categorical())
    positions = cells.spread(np.arange(len(values), dtype=np.uint32), len(values))
    return values.extend_constant(None, 1).gather(positions).alias(name)


def _numbers(
    columns: list[pl.Series], decimal: str, numeric: dict[str, Numeric]
) -> dict[str, pl.Series | None]:
    """As `_exact` gives them, the columns that are plain numbers. They are noted in `numeric`.

    The columns are laid end to end, so that thousands of them cost little more than one.
    """
    if not columns:
        return {}
    rows, cells = len(columns[0]), pl.concat(columns).str.strip_chars()
    if decimal == ",":  # a point may then mark thousands, which takes a closer look
        cells = cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = cells.cast(pl.Float64, strict=False).rechunk()
    doubtful = np.zeros(len(cells), dtype=bool)
    zeros = cells.str.starts_with("0").arg_true().to_numpy()
    doubtful[zeros] = cells.gather(zeros).str.contains(_PADDED).to_numpy()
    gaps = (numbers.is_null() & cells.is_not_null()).arg_true().to_numpy()
    doubtful[gaps] = ~is_among(cells.gather(gaps), NUMBER_GAPS)
    first_gaps = np.searchsorted(gaps, rows * np.arange(len(columns) + 1))
    integers, values = cells.cast(pl.Int64, strict=False).rechunk(), numbers.to_numpy()
    present = numbers.is_not_null().to_numpy()

    def any_cell(flags: np.ndarray) -> list[bool]:
        return list(map(bool, np.any(flags.reshape(-1, rows), axis=1)))

    has_number, has_fraction = any_cell(present), any_cell(values > np.floor(values))
    has_point = any_cell(present & integers.is_null().to_numpy())
    has_extreme = any_cell(present & ~(np.abs(values) < numerals.LARGEST_EXACT))
    found: dict[str, pl.Series | None] = {}
    for i, (column, is_doubtful) in enumerate(zip(columns, any_cell(doubtful), strict=True)):
        if is_doubtful or not (has_number[i] or column.name in numeric):
            continue  # without a number beside it, None is a word
        own = (numbers if has_point[i] else integers).slice(i * rows, rows).alias(column.name)
        is_settled = has_fraction[i] == has_point[i] and not has_extreme[i]
        found[column.name] = own if is_settled else _exact(own)
        dtype, mark = numeric.get(column.name, (pl.Int64, ""))
        mark = cells[int(gaps[first_gaps[i]])] if first_gaps[i] < first_gaps[i + 1] else mark
        numeric[column.name] = Numeric(pl.Float64 if has_point[i] else dtype, mark)
    return found


def _exact(numbers: pl.Series) -> pl.Series | None:
    """Whole numbers as Int64, and NaN as null. None if digits may have been lost."""
    ends: list[Any] = [numbers.min() or 0, numbers.max() or 0]
    if not max(map(abs, ends)) < numerals.LARGEST_EXACT:
        values = numbers.to_numpy()
        if np.isfinite(values[np.abs(values.astype(float)) >= numerals.LARGEST_EXACT]).any():
            return None
    return numbers if numbers.dtype == pl.Int64 else _narrow(numbers)


def _narrow(floats: pl.Series) -> pl.Series:
    if math.isnan(floats.sum()):
        floats = floats.fill_nan(None)
    if any(number and number % 1 for number in floats.slice(0, 8).to_list()):  # as nearly always
        return floats
    values = floats.to_numpy()
    if ((values > np.floor(values)) | (np.abs(values) > numerals.LARGEST_EXACT)).any():
        return floats
    return floats.cast(pl.Int64)


def _clean(values: pl.Series, decimal: str | None, is_whole: bool) -> pl.Series:
    """Trimmed values as numbers if they all are, else with nulls for the missing marks."""
    if decimal is not None:
        gaps = is_among(values, NUMBER_GAPS)
        is_hopeful = not gaps.all() and numerals.looks_like_number(values[int(gaps.argmin())])
        if is_hopeful and (mark := _plain_mark(values.filter(~gaps), decimal)):
            numbers = numerals.parse_numbers(values, mark)
            if not np.isnan(numbers[~gaps]).any():
                return _narrow(pl.Series(numbers, nan_to_null=True))
    missing = is_missing(values) if is_whole else is_among(values, MISSING_MARKS - {"NA"})
    return as_typed(values.set(pl.Series(missing), None) if missing.any() else values)


def _plain_mark(values: pl.Series, decimal: str) -> str:
    """The decimal mark of values that are surely numbers and lose nothing as such, else ""."""
    if not values.str.contains(_PLAIN).all():
        return ""
    whole = values.filter(values.str.contains(r"^[-+]?[0-9]+$"))
    integers = whole.cast(pl.Int64, strict=False)
    exact = integers.is_between(-numerals.LARGEST_EXACT, numerals.LARGEST_EXACT).fill_null(False)
    if not exact.all() or whole.str.contains(_PADDED).any():
        return ""
    if (numerals.decimal_mark(values) or decimal) == ",":
        return ","
    commas = values.filter(values.str.contains(",", literal=True))
    return "" if commas.str.contains(numerals.NUMBER["."]).any() else "."  # 1,234 is not sure
