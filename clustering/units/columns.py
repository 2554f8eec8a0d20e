"""From one column of a table to a variable, and to that variable's codes."""

import reprlib
from collections import defaultdict
from collections.abc import Sequence
from numbers import Integral
from operator import ne
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError
from mastaba.clustering.tables.cells import Distinct
from mastaba.clustering.tables.columns import (
    MISSING,
    UNSEEN,
    ColumnType,
    find_column,
    read_numbers,
)
from mastaba.clustering.tables.counts import Numbers
from mastaba.clustering.tables.levels import match_levels
from mastaba.clustering.tables.tally import Tally
from mastaba.clustering.units.binning import Binning, class_edges, classes_of
from mastaba.clustering.units.variable import Variable
from mastaba.clustering.units.weights import is_weighted

MAX_ORDERED_CLASSES = 1000
MAX_CATEGORIES = 65_000

Classes = int | Sequence[float]


class Quantity(NamedTuple):
    """A column of numbers or dates that is to be divided into classes."""

    name: str
    type: ColumnType
    numbers: Numbers
    classes: Classes


def binned_variable(
    column: pl.Series,
    type: ColumnType,
    weights: np.ndarray,
    classes: Classes,
    binning: Binning,
    ordered: bool,
) -> Variable:
    """The variable of a whole column."""
    numbers = Numbers.of(read_numbers(column, type)[0], weights if is_weighted(weights) else None)
    return number_variables([Quantity(column.name, type, numbers, classes)], binning, ordered)[0][0]


def number_variables(
    columns: Sequence[Quantity], binning: Binning, ordered: bool
) -> list[tuple[Variable, np.ndarray]]:
    """Each column's variable, and the weight in each of its classes but the missing one."""
    tallies = [column.numbers.weighted_values() for column in columns]
    edges, by_count = {}, defaultdict(list)
    for index, (name, type, _, classes) in enumerate(columns):
        if not isinstance(classes, Integral):
            edges[index] = given_edges(name, classes, type.kind)
        elif 2 <= int(classes) <= MAX_ORDERED_CLASSES:
            by_count[int(classes)].append(index)
        else:
            limits = f"2 to {MAX_ORDERED_CLASSES:,}"
            raise InputError(f"column {name!r} can have {limits} classes, not {classes}")
    for n_classes, indices in by_count.items():
        found = class_edges([tallies[index] for index in indices], n_classes, binning)
        for index, own in zip(indices, found, strict=True):
            edges[index] = columns[index].numbers.between_buckets(own)
    return [_binned(column, *tallies[i], edges[i], ordered) for i, column in enumerate(columns)]


def _binned(
    column: Quantity, values: np.ndarray, counts: np.ndarray, edges: np.ndarray, ordered: bool
) -> tuple[Variable, np.ndarray]:
    kind: Literal["numeric", "date"] = "date" if column.type.kind == "date" else "numeric"
    places = np.concatenate([[0], values.searchsorted(edges, side="right"), [len(values)]])
    seen = (places[1:] > places[:-1]).nonzero()[0]
    starts, stops = places[seen], places[seen + 1]
    weights = np.zeros(len(edges) + 1)
    weights[seen] = np.add.reduceat(counts, starts)
    texts = _spelled(values[np.concatenate([starts, stops - 1])], kind)
    lows, highs = [""] * len(weights), [""] * len(weights)
    for code, low, high in zip(seen.tolist(), texts, texts[len(seen) :], strict=False):
        lows[code], highs[code] = low, high
    variable = Variable(
        column.name,
        kind,
        ordered,
        edges=tuple(edges.tolist()),
        lows=tuple(lows),
        highs=tuple(highs),
        format=column.type.format,
    )
    return variable, weights


def level_variable(
    tally: Tally, type: ColumnType, most: int, ordered: bool
) -> tuple[Variable, np.ndarray]:
    """The variable, with at most `most` nominal categories, and the weight in each class."""
    cells = tally.categories
    found = match_levels(cells.values, type.levels) - UNSEEN
    rare, missing, *others = np.bincount(found, cells.weights, len(type.levels) - UNSEEN)
    counts, missing = np.array(others), missing + tally.blank
    if type.kind == "ordinal":
        if len(type.levels) > MAX_ORDERED_CLASSES:
            raise InputError(
                f"column {tally.name!r} has {n_levels(tally, type):,} ordered levels, and the "
                f"limit is {MAX_ORDERED_CLASSES:,}; make it numeric or nominal"
            )
        variable = Variable(tally.name, "ordinal", ordered, levels=type.levels)
        return variable, np.append(counts, rare + missing)
    if cells.is_sample:
        rare += max(cells.weight - cells.weights.sum(), 0)
    # Sums of fractions differ in their last bits with the order of the rows.
    ranked = np.argsort(
        -(counts / cells.weight if cells.weight else counts).round(12), kind="stable"
    )
    kept, is_pooled = np.sort(ranked[:most]), len(counts) > most or cells.is_sample
    levels = tuple(type.levels[index] for index in kept)
    variable = Variable(tally.name, "nominal", False, levels=levels, is_pooled=is_pooled)
    return variable, np.append(counts[kept], [rare + counts[ranked[most:]].sum(), missing])


def n_levels(tally: Tally, type: ColumnType) -> int:
    """An estimate, if there were too many to keep."""
    return tally.cells.n_distinct if tally.cells.is_sample else len(type.levels)


def column_codes(column: pl.Series, variable: Variable) -> tuple[np.ndarray, int]:
    """The codes, and the number of cells that hold something the variable does not know."""
    missing = variable.n_classes
    dtype = np.min_scalar_type(missing)
    if variable.is_binned:
        numbers, unknown = read_numbers(column, variable.column_type)
        return classes_of(numbers, np.array(variable.edges)).astype(dtype), unknown
    cells = Distinct(column)
    codes = match_levels(cells.values, variable.levels)
    unseen = codes == UNSEEN
    codes[codes == MISSING] = missing
    codes[unseen] = missing - 1 if variable.kind == "nominal" else missing
    unknown = 0 if variable.is_pooled else int(cells.counts[unseen].sum())
    return cells.spread(codes.astype(dtype), missing), unknown


def column_numbers(
    variable: Variable, codes: np.ndarray, table: pl.DataFrame | None
) -> tuple[np.ndarray, np.ndarray]:
    """Bounds on each row's number: the number itself, or without the table those of its class."""
    if table is not None:
        column = table.get_column(variable.name, default=None)
        column = table[find_column(table.columns, variable.name)] if column is None else column
        return (read_numbers(column, variable.column_type)[0],) * 2
    type = ColumnType("date" if variable.kind == "date" else "numeric")
    lows, highs = (pl.Series([*texts, ""]) for texts in (variable.lows, variable.highs))
    return read_numbers(lows, type)[0][codes], read_numbers(highs, type)[0][codes]


def count_outside(column: pl.Series, variable: Variable) -> tuple[int, int]:
    """How many values of a later table are outside the range of the first, and far outside."""
    if variable.kind != "numeric":
        return 0, 0
    low, high = (
        float(next(filter(None, texts), "nan")) for texts in (variable.lows, variable.highs[::-1])
    )
    numbers, span = read_numbers(column, variable.column_type)[0], high - low
    outside = numbers[(numbers < low - span / 10) | (numbers > high + span / 10)]
    return len(outside), int(((outside < low - 10 * span) | (outside > high + 10 * span)).sum())


def given_edges(name: str, given: object, kind: str) -> np.ndarray:
    try:
        if kind == "date":
            edges = np.array(given, "datetime64[ms]").astype(np.int64) / 1000
        else:
            edges = np.array(given, np.float64)
    except TypeError, ValueError:
        edges = np.empty(0)
    if edges.ndim == 1 and (edges[1:] > edges[:-1]).all():
        edges = edges[np.isfinite(edges)]
        if len(edges) >= MAX_ORDERED_CLASSES:
            limit = f"the limit is {MAX_ORDERED_CLASSES - 1:,}; give fewer"
            raise InputError(f"column {name!r} has {len(edges):,} edges, and {limit}")
        if len(edges):
            return edges
    shown = reprlib.repr(given)
    raise InputError(f"the classes of {name!r} must be a count or rising edges, not {shown}")


def _spelled(bounds: np.ndarray, kind: str) -> list[str]:
    """The classes' lows and then their highs, with the digits that it takes to tell them apart."""
    if kind == "date":
        unit: Any = "ms" if (bounds % 1).any() else "s" if (bounds % 86_400).any() else "D"
        days = np.datetime_as_string(np.rint(bounds * 1000).astype("datetime64[ms]"), unit)
        return [day.replace("T", " ") for day in days.tolist()]
    numbers, n_classes = tuple(bounds.tolist()), len(bounds) // 2
    for digits in range(4 if any(number % 1 > 0 for number in numbers) else 15, 18):
        texts = (line := f"%.{digits}g " * len(numbers) % numbers).split()
        if all(map(ne, texts[n_classes:], texts[1:n_classes], strict=False)):
            break
    if "e" in line or digits > 15:  # 12000, not 1.2e+04; 0.1, not 0.10000000000000001
        return [repr(float(text)).removesuffix(".0") for text in texts]
    return texts
