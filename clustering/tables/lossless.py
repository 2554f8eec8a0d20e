"""Giving blocks of text the types that lose nothing: numbers, or trimmed text with nulls."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from mastaba.clustering.tables import numerals
from mastaba.clustering.tables.cells import (
    NUMBER_GAPS,
    Distinct,
    is_among,
    is_missing,
    new_categorical,
)

_PLAIN = r"^[-+]?(?:[0-9.,]+(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))$"
_PADDED = r"^[-+]?0[0-9]+$"


def typed_columns(read: Callable[[], Iterator[pl.DataFrame]], decimal: str) -> list[pl.Series]:
    """Type each block as it comes, so that the whole text is never in memory.

    If numbers turn out to be text after the first block, the blocks are read once more.
    """
    text: dict[int, pl.DataType] = {}
    while True:
        parts: list[list[pl.Series]] = []
        stale = False
        for block in read():
            columns = block.get_columns()
            hopeful = [i for i in range(len(columns)) if i not in text]
            found = _numbers([columns[i] for i in hopeful], decimal)
            for i, numbers in zip(hopeful, found, strict=True):
                if numbers is None:
                    repeated = 2 * columns[i].n_unique() <= block.height
                    text[i] = new_categorical() if repeated else pl.String()
                    stale |= bool(parts)
                else:
                    columns[i] = numbers
            parts.append([c.cast(text[i]) if i in text else c for i, c in enumerate(columns)])
        if not stale:
            break
    joined = [_join(pieces) for pieces in zip(*parts, strict=True)]
    return [_finish(c, decimal) if i in text else c for i, c in enumerate(joined)]


def _numbers(columns: list[pl.Series], decimal: str) -> list[pl.Series | None]:
    """Each column as numbers, or None if it needs a closer look.

    The columns are laid end to end, so that thousands of them cost no more than one.
    """
    if not columns:
        return []
    rows = len(columns[0])
    cell = pl.first()
    if decimal == ",":  # a point may then mark thousands
        cell = cell.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    if any(text[:1] == " " for column in columns[:30] for text in column[:2] if text):
        cell = cell.str.strip_chars()
    cells = pl.concat(columns).to_frame()
    number = cell.cast(pl.Float64, strict=False)
    numbers, zero = cells.select(number=number, zero=cell.str.starts_with("0")).get_columns()
    values = numbers.to_numpy()
    doubtful = np.abs(values) >= numerals.LARGEST_EXACT
    text = cells.select(cell).to_series()
    gaps = np.flatnonzero(np.isnan(values))
    doubtful[gaps] = ~is_among(text.gather(gaps).fill_null(""), NUMBER_GAPS)
    zeros = zero.arg_true().to_numpy()
    zeros = zeros[values[zeros] == np.floor(values[zeros])]
    doubtful[zeros] |= text.gather(zeros).str.contains(_PADDED).to_numpy()
    fractional = (values > np.floor(values)).reshape(-1, rows).any(axis=1)
    numbers = numbers.fill_nan(None)
    return [
        None if doubt else numbers.slice(i * rows, rows).cast(pl.Float64 if part else pl.Int64)
        for i, (doubt, part) in enumerate(zip(doubtful.reshape(-1, rows).any(axis=1), fractional))
    ]


def _join(pieces: tuple[pl.Series, ...]) -> pl.Series:
    if any(piece.dtype == pl.Float64 for piece in pieces):
        pieces = tuple(piece.cast(pl.Float64) for piece in pieces)
    return pl.concat(pieces) if len(pieces) > 1 else pieces[0]


def _finish(column: pl.Series, decimal: str) -> pl.Series:
    if column.dtype == pl.String:
        return _clean(column.fill_null("").str.strip_chars(), decimal)
    cells = Distinct(column)
    values = _clean(cells.values, decimal)
    if values.dtype == pl.String:
        if values.equals(cells.untrimmed):
            return column
        values = values.cast(new_categorical())
    positions = cells.spread(np.arange(len(values), dtype=np.uint32), len(values))
    return values.extend_constant(None, 1).gather(positions)


def _clean(values: pl.Series, decimal: str) -> pl.Series:
    gaps = is_among(values, NUMBER_GAPS)
    present = values.filter(~gaps)
    if (
        len(present)
        and numerals.looks_like_number(present[0])
        and present.str.contains(_PLAIN).all()
    ):
        commas = present.str.contains(",", literal=True).any()
        mark = (numerals.decimal_mark(present) if commas or decimal else ".") or decimal
        numbers = numerals.parse_numbers(values, mark)
        whole = present.filter(present.str.contains(r"^[-+]?[0-9]+$"))
        exact = (
            whole.cast(pl.Int64, strict=False).is_between(-(2**53), 2**53).fill_null(False).all()
        )
        if (
            (mark == "," or not commas)
            and exact
            and not np.isnan(numbers[~gaps]).any()
            and not whole.str.contains(_PADDED).any()
        ):
            large = (np.abs(numbers) > 2**53).any()
            series = pl.Series(numbers, nan_to_null=True)
            return series if large or (numbers > np.floor(numbers)).any() else series.cast(pl.Int64)
    missing = is_missing(values)
    return values.set(pl.Series(missing), None) if missing.any() else values
