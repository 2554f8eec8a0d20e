"""What a column holds, and reading it as that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError, check_choice
from mastaba.clustering.tables import numerals
from mastaba.clustering.tables.cells import Distinct, is_missing, probe
from mastaba.clustering.tables.counts import Numbers, Texts, is_varied
from mastaba.clustering.tables.kinds import CLOCK, ColumnType, Kind, joined_notes
from mastaba.clustering.tables.levels import (
    MISSING,
    UNSEEN,
    are_numbers,
    find_levels,
    match_levels,
    scale_order,
    spell,
)
from mastaba.clustering.tables.quantities import find_quantity, parse, read_values
from mastaba.clustering.tables.tally import (
    DATES,
    TIMES,
    Reading,
    Tally,
    added,
    as_names,
    is_code_name,
    is_id_name,
    is_number_name,
    plain_numbers,
)

__all__ = [
    "MISSING",
    "UNSEEN",
    "ColumnType",
    "Kind",
    "find_column",
    "infer_type",
    "read_levels",
    "read_numbers",
]

Declared = str | Sequence[object] | None


def infer_type(column: pl.Series, declared: Declared = None) -> ColumnType:
    """Decide what a column holds.

    `declared` is "numeric", "date", "ordinal" or "nominal"; a kind with its format, as in
    "date:%d/%m/%Y" or "numeric:,"; or the levels of an ordinal in order.
    """
    tally = Tally.of(column, kind=declared_kind(declared))
    type = type_of(tally, declared)
    if needs_reading(tally, type):
        type = type_of(
            replace(tally, reading=second_look(column, None, type, suspects(tally))), declared
        )
    return type


def declared_kind(declared: Declared) -> str:
    if not isinstance(declared, str):
        return "" if declared is None else "ordinal"
    kind = declared.partition(":")[0]
    check_choice("type", kind, ("numeric", "date", "ordinal", "nominal"))
    return kind


def type_of(tally: Tally, declared: Declared = None) -> ColumnType:
    """As `infer_type`. While the tally `needs_reading`, the answer is provisional."""
    if declared is not None and not isinstance(declared, str):
        return _given_order(tally, declared)
    dtype, (kind, _, format) = tally.dtype, (declared or "").partition(":")
    if kind in ("", "numeric") and dtype.is_numeric():
        return ColumnType("numeric") if kind else _number_role(tally)
    if dtype == pl.Null:
        return ColumnType("empty")
    if kind in ("", "numeric") and dtype in TIMES:
        return ColumnType("numeric", format=CLOCK, note="in seconds")
    if kind in ("", "date") and dtype in DATES:
        return ColumnType("date")
    if kind in ("", "ordinal") and isinstance(dtype, pl.Enum):
        order = dtype.categories
        levels = tuple(dict.fromkeys(map(spell, order.filter(~is_missing(order)))))
        return ColumnType("ordinal" if levels else "empty", levels)
    if kind == "numeric" and dtype == pl.Boolean:
        return ColumnType("numeric")
    if not (tally.texts or tally.numbers):
        return ColumnType("text")
    return _type_of_text(tally, kind, format)


def needs_reading(tally: Tally, type: ColumnType) -> bool:
    """Whether the column is to be used, but had too many distinct texts to keep."""
    return bool(tally.texts and tally.texts.is_sample and type.kind not in ("id", "text"))


def suspects(tally: Tally) -> pl.Series | None:
    """The texts that may be frequent, and that a second look must count."""
    return tally.texts.frequent.values if tally.texts and tally.texts.frequent else None


def second_look(
    column: pl.Series,
    weights: np.ndarray | None,
    type: ColumnType,
    suspects: pl.Series | None,
    cuts: np.ndarray | None = None,
) -> Reading:
    """Of a part of a column, what its tally left out. No bucket of numbers spans one of `cuts`."""
    numbers = plain_numbers(column, type.kind) if type.is_quantity else None
    rest = frequent = None
    if numbers is None and type.is_quantity and is_varied(column):  # spare counting all its texts
        numbers = read_numbers(column, type)[0]
        rest = _texts_of_rows(column, weights, np.isnan(numbers)).bounded()
        if suspects is not None:
            is_suspect = _as_text(column).is_in(suspects.implode()).to_numpy()
            frequent = _texts_of_rows(column, weights, is_suspect)
    elif numbers is None or suspects is not None:
        whole = as_names(column) if column.dtype.is_float() else None
        texts = Texts.of(column if whole is None else whole, weights)
        if suspects is not None:
            frequent = texts.where(texts.values.is_in(suspects.implode()).to_numpy())
        if not type.is_quantity:
            return Reading(None, None, frequent)
        if numbers is None:
            found, rest = _as_numbers(column.name, texts, type)
            return Reading(replace(found, cuts=cuts).bounded(), rest.bounded(), frequent)
    return Reading(replace(Numbers.of(numbers, weights), cuts=cuts).bounded(), rest, frequent)


def tallied_numbers(tally: Tally, type: ColumnType) -> tuple[Numbers, float]:
    """The numbers of a numeric or date column, and the weight of its rows without one."""
    numbers, rest = tally.numbers, None
    if tally.reading:
        numbers, rest = tally.reading.numbers, tally.reading.rest
    elif tally.texts:
        read, rest = _as_numbers(tally.name, tally.texts, type)
        numbers = added(numbers, read)
    assert numbers is not None
    return numbers, tally.blank + (rest.weight if rest else 0)


def read_numbers(column: pl.Series, type: ColumnType) -> tuple[np.ndarray, int]:
    """A numeric or date column as float64, and how many cells were present but unreadable.

    Missing is NaN, and dates are seconds since 1970 UTC. The array may be read-only.
    """
    if (numbers := plain_numbers(column, "date" if type.kind == "date" else "numeric")) is not None:
        return numbers, 0
    if is_varied(column):
        numbers, unreadable = read_values(column.name, _as_text(column), type)
        return numbers, int(unreadable.sum())
    cells = Distinct(column)
    numbers, unreadable = read_values(column.name, cells.values, type)
    return cells.spread(numbers, np.nan), int(cells.counts[unreadable].sum())


def read_levels(column: pl.Series, type: ColumnType) -> np.ndarray:
    """An ordinal or nominal column as int32 indices into the levels, MISSING or UNSEEN."""
    cells = Distinct(column)
    return cells.spread(match_levels(cells.values, type.levels), MISSING)


def find_column(names: Sequence[str], name: str) -> str:
    """The column that a user means, forgiving letter case and outer spaces."""
    if name in names:
        return name
    matches = [one for one in names if one.strip().casefold() == str(name).strip().casefold()]
    if len(matches) != 1:
        check_choice("column", name, names)
    return matches[0]


def _as_text(column: pl.Series) -> pl.Series:
    return column.alias("cell").cast(pl.String).str.strip_chars().fill_null("")


def _texts_of_rows(column: pl.Series, weights: np.ndarray | None, rows: np.ndarray) -> Texts:
    return Texts.of(column.filter(rows), None if weights is None else weights[rows])


def _as_numbers(name: str, texts: Texts, type: ColumnType) -> tuple[Numbers, Texts]:
    """The numbers that the texts spell, and the texts that spell none."""
    numbers = read_values(name, texts.values, type)[0]
    counts = Numbers.of(numbers, texts.counts).weights
    return replace(Numbers.of(numbers, texts.weights), counts=counts), texts.where(
        np.isnan(numbers)
    )


def _number_role(tally: Tally) -> ColumnType:
    """Whole numbers may be names rather than amounts."""
    name, rise = tally.name.strip(), tally.rise
    if tally.n_rows >= 20 and rise and rise.by_one and rise.first in (0, 1):
        return ColumnType("id", note="counts the rows")
    if tally.texts is None:
        return ColumnType("numeric")
    is_serial = is_number_name(name) and tally.n_rows >= 10 and rise
    if is_code_name(name) or is_serial or is_id_name(name):
        cells = tally.categories
        numbers = parse(cells.values, ColumnType("numeric"))
        if not (numbers > np.floor(numbers)).any():
            present = cells.where(~np.isnan(numbers))
            has_hidden_repeats = cells.is_sample and tally.cells.n_distinct < 0.9 * cells.n_cells
            if (present.counts == 1).all() and not has_hidden_repeats:
                return ColumnType("id", note="named like an id, and all distinct")
            if is_code_name(name):
                levels, _ = find_levels(present.values, present.counts)
                return ColumnType("nominal", levels, note="named like a code")
    return ColumnType("numeric")


def _type_of_text(tally: Tally, kind: str, format: str) -> ColumnType:
    name, cells = tally.name, tally.cells
    gaps = is_missing(cells.values)
    values, n_cells = cells.where(~gaps).values, cells.n_cells - cells.counts[gaps].sum()
    if not len(values):
        return ColumnType("empty")
    if not kind and isinstance(tally.dtype, pl.Categorical) and are_numbers(probe(values)):
        kind = "nominal" if are_numbers(values) else ""  # the user made these numbers categories
    if kind in ("", "numeric", "date"):
        if found := find_quantity(tally, kind, format):
            return _number_role(tally) if not kind and found == ColumnType("numeric") else found
        if kind:
            wanted = f"{kind}:{format}" if format else kind
            advice = "; give its spelling, as in 'date:%d/%m/%Y'" if wanted == "date" else ""
            raise InputError(
                f"column {name!r} cannot be read as {wanted}: it holds {values.max()!r}{advice}"
            )
    n_distinct = cells.n_distinct - gaps.sum()
    if not kind and n_distinct > max(1, n_cells / 2):
        if np.mean([len(value.split()) for value in probe(values)]) >= 6:
            return ColumnType("text")
        if n_cells >= 10 and n_distinct >= 0.9 * n_cells:
            return ColumnType("id")
    levels, note = _levels(tally)
    if kind != "nominal" and (order := scale_order(levels)):
        return ColumnType("ordinal", order, note=joined_notes("ordered " + " < ".join(order), note))
    if kind == "ordinal" and not are_numbers(levels):
        raise InputError(
            f"the order of column {name!r} is not known; list its levels, such as"
            f" {levels[-1]!r}, from lowest to highest"
        )
    words = [level for level in levels if not numerals.looks_like_number(level)]
    if not kind and 0 < len(words) < len(levels) / 2:
        note = joined_notes(f"taken as categories, since it holds {words[0]!r} among numbers", note)
    return ColumnType("ordinal" if kind == "ordinal" else "nominal", levels, note=note)


def _levels(tally: Tally) -> tuple[tuple[str, ...], str]:
    present = tally.categories.where(~is_missing(tally.categories.values))
    return find_levels(present.values, present.counts)


def _given_order(tally: Tally, order: Sequence[object]) -> ColumnType:
    levels = tuple(map(spell, order))
    if not levels or len(set(levels)) < len(levels):
        raise InputError(f"the order given for column {tally.name!r} must name each level once")
    values = tally.cells.values
    unknown = values.filter(match_levels(values, levels) == UNSEEN)
    if len(unknown):
        raise InputError(
            f"column {tally.name!r} holds {unknown.min()!r}, which is not among its levels"
            f" {', '.join(map(repr, levels))}"
        )
    return ColumnType("ordinal", levels)
