"""What a column holds, and reading it as that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError, check_choice
from mastaba.clustering.tables import dates, numerals
from mastaba.clustering.tables.cells import (
    NUMBER_GAPS,
    Distinct,
    holds_objects,
    is_among,
    is_missing,
    probe,
)
from mastaba.clustering.tables.levels import (
    MISSING,
    UNSEEN,
    are_numbers,
    find_levels,
    match_levels,
    scale_order,
    spell,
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

Kind = Literal["numeric", "date", "ordinal", "nominal", "id", "text", "empty"]

CLOCK = "h:mm:ss"  # the format of times of day and durations
_LAST_WORD = r"(?:(?:^|[\W_])(?i:{0})|[a-z](?=[A-Z])(?i:{0}))\.?$"
_CODE_NAME = re.compile(
    _LAST_WORD.format("id|key|code|zip|zipcode|postcode|fips") + r"|^(?i:id)[\W_]"
).search
_ID_NAME = re.compile(
    _LAST_WORD.format("no|nr") + r"|^(?i:|#|row|(?:row.?)?(?:index|idx)|unnamed[\W_\d]*)$"
).search
_NUMBER_NAME = re.compile(_LAST_WORD.format("number")).search  # of a case, or of things
_OPEN_END = re.compile(r"(?i)^[<>\u2264\u2265]|\d\+$|more|less|over|under").search


@dataclass(frozen=True)
class ColumnType:
    """How a column is read. It is stored in result files and used again on new tables."""

    kind: Kind
    levels: tuple[str, ...] = ()  # ordinal: in order; nominal: sorted
    format: str = (
        ""  # date: as in strftime; numeric: CLOCK, or "," for a decimal comma and " kg" for a unit
    )
    note: str = ""  # for the report, where something was decided or repaired


def infer_type(column: pl.Series, declared: str | Sequence[object] | None = None) -> ColumnType:
    """Decide what a column holds.

    `declared` is "numeric", "date", "ordinal" or "nominal"; a kind with its format, as in
    "date:%d/%m/%Y" or "numeric:,"; or the levels of an ordinal in order.
    """
    if declared is not None and not isinstance(declared, str):
        return _given_order(column, declared)
    kind, _, format = (declared or "").partition(":")
    if declared is not None:
        check_choice("type", kind, ("numeric", "date", "ordinal", "nominal"))
    if _is_empty(column):
        return ColumnType("empty")
    if kind in ("", "numeric") and column.dtype.is_numeric():
        return ColumnType("numeric") if kind else _number_role(column)
    if kind in ("", "numeric") and column.dtype in (pl.Time, pl.Duration):
        return ColumnType("numeric", format=CLOCK, note="in seconds")
    if kind in ("", "date") and column.dtype in (pl.Date, pl.Datetime):
        return ColumnType("date")
    if kind in ("", "ordinal") and isinstance(column.dtype, pl.Enum):
        order = column.dtype.categories
        levels = tuple(dict.fromkeys(map(spell, order.filter(~is_missing(order)))))
        return ColumnType("ordinal" if levels else "empty", levels)
    if kind == "numeric" and column.dtype == pl.Boolean:
        return ColumnType("numeric")
    if not kind and holds_objects(column):
        return ColumnType("text")
    return _type_of_text(column, kind, format)


def read_numbers(column: pl.Series, type: ColumnType) -> tuple[np.ndarray, int]:
    """A numeric or date column as float64, and how many cells were present but unreadable.

    Missing is NaN, and dates are seconds since 1970 UTC. The array may be read-only.
    """
    if type.kind == "numeric" and (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        return column.cast(pl.Float64).to_numpy(), 0
    if column.dtype in ((pl.Date, pl.Datetime) if type.kind == "date" else (pl.Time, pl.Duration)):
        return dates.to_seconds(column), 0
    cells = Distinct(column)
    numbers = _parse(cells.values, type)
    unreadable = np.isnan(numbers) & ~is_among(cells.values, NUMBER_GAPS)
    if unreadable.any() and (other := dates.swapped(type.format)):
        rest = cells.values.filter(unreadable)
        if np.isnan(dates.parse_dates(cells.values, other)).sum() < np.isnan(numbers).sum():
            raise InputError(
                f"column {column.name!r} should be spelled {type.format}, but day and month"
                f" seem swapped in {rest.min()!r}"
            )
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


def _is_empty(column: pl.Series) -> bool:
    if column.null_count() == len(column):
        return True
    starts_with_gap = column.dtype.is_float() and (column[0] is None or np.isnan(column[0]))
    return starts_with_gap and bool(np.isnan(column.to_numpy()).all())


def _number_role(column: pl.Series) -> ColumnType:
    """Whole numbers may be names rather than amounts."""
    name, rows = column.name.strip(), len(column)
    is_code = _CODE_NAME(name)
    if rows >= 20 and column[0] in (0, 1) and column[-1] == column[0] + rows - 1:
        steps = np.diff(column.cast(pl.Float64).to_numpy())
        if (steps == 1).all():
            return ColumnType("id", note="counts the rows")
    is_serial = _NUMBER_NAME(name) and rows >= 10 and column.is_sorted()
    if is_code or is_serial or _ID_NAME(name):
        numbers = column.cast(pl.Float64).to_numpy()
        present = column.alias("").filter(~np.isnan(numbers))
        if not (numbers > np.floor(numbers)).any():
            if present.n_unique() == len(present):
                return ColumnType("id", note="named like an id, and all distinct")
            if is_code:
                cells = Distinct(present)
                levels, _ = find_levels(cells.values, cells.counts)
                return ColumnType("nominal", levels, note="named like a code")
    return ColumnType("numeric")


def _type_of_text(column: pl.Series, kind: str, format: str) -> ColumnType:
    cells = Distinct(column)
    values, counts = cells.without(is_missing(cells.values))
    if not len(values):
        return ColumnType("empty")
    if not kind and isinstance(column.dtype, pl.Categorical) and are_numbers(probe(values)):
        kind = "nominal" if are_numbers(values) else ""  # the user made these numbers categories
    if kind in ("", "numeric", "date"):
        if found := _quantity(cells, kind, format):
            if not kind and found == ColumnType("numeric"):
                numbers = cells.spread(_parse(cells.values, found), np.nan)
                return _number_role(pl.Series(column.name, numbers))
            return found
        if kind:
            wanted = f"{kind}:{format}" if format else kind
            advice = "; give its spelling, as in 'date:%d/%m/%Y'" if wanted == "date" else ""
            raise InputError(
                f"column {column.name!r} cannot be read as {wanted}:"
                f" it holds {values.max()!r}{advice}"
            )
    if not kind and len(values) > max(1, counts.sum() / 2):
        if np.mean([len(value.split()) for value in probe(values)]) >= 6:
            return ColumnType("text")
        if counts.sum() >= 10 and len(values) >= 0.9 * counts.sum():
            return ColumnType("id")
    levels, note = find_levels(values, counts)
    if kind != "nominal" and (order := scale_order(levels)):
        return ColumnType("ordinal", order, note=_join("ordered " + " < ".join(order), note))
    if kind == "ordinal" and not are_numbers(levels):
        raise InputError(
            f"the order of column {column.name!r} is not known; list its levels, such as"
            f" {levels[-1]!r}, from lowest to highest"
        )
    words = [level for level in levels if not numerals.looks_like_number(level)]
    if not kind and 0 < len(words) < len(levels) / 2:
        note = _join(f"taken as categories, since it holds {words[0]!r} among numbers", note)
    return ColumnType("ordinal" if kind == "ordinal" else "nominal", levels, note=note)


def _quantity(cells: Distinct, kind: str, format: str) -> ColumnType | None:
    """The type of text that holds numbers or dates, apart from a few stray cells."""
    values, counts = cells.without(is_among(cells.values, NUMBER_GAPS))
    if kind == "numeric" and format not in ("", ".", ",", CLOCK):
        raise InputError(f"the decimal mark of column {cells.name!r} must be '.' or ','")
    if format:
        found: ColumnType | None = ColumnType(
            "date" if kind == "date" else "numeric", format=format
        )
    else:
        found = _spelling(cells.name, values, counts, kind)
    if found is None:
        return None
    stray = np.isnan(_parse(values, found))
    if not stray.any():
        return found
    words, lost = values.filter(stray), int(counts[stray].sum())
    if stray.all() or not (kind or _are_strays(words, counts[stray], counts[~stray])):
        return None
    cells_lost = "1 cell is" if lost == 1 else f"{lost:,} cells are"
    note = f"{cells_lost} unreadable and taken as missing, such as {words.min()!r}"
    return ColumnType(found.kind, format=found.format, note=_join(found.note, note))


def _spelling(name: str, values: pl.Series, counts: np.ndarray, kind: str) -> ColumnType | None:
    """The way of writing numbers or dates that the values suggest, if any."""
    sample = probe(values)
    numbers = sum(map(bool, map(numerals.looks_like_number, sample)))
    if kind != "date" and 2 * sum(map(bool, map(numerals.looks_like_clock, sample))) > len(sample):
        return ColumnType("numeric", format=CLOCK, note="hours and minutes, read as seconds")
    if kind != "date" and (unit := numerals.common_unit(sample)):
        mark = numerals.decimal_mark(values.str.strip_suffix(unit).str.strip_chars())
        return ColumnType("numeric", format=f"{mark.strip('.')} {unit}", note=f"in {unit}")
    if kind == "date" or (not kind and 2 * numbers <= len(sample)):
        format = dates.find_date_format(name, values)
        if format or kind:
            return ColumnType("date", format=format) if format else None
    if not numbers or (not kind and _are_codes(values, counts)):
        return None
    if not values.cast(pl.Float64, strict=False).has_nulls():
        return ColumnType("numeric")
    typed = values.filter(values.str.contains("|".join(numerals.NUMBER.values())))
    units = typed.str.extract(f"({numerals.UNIT})").drop_nulls().unique()
    if len(units) > 1 and not kind:
        return None  # dollars and euros are not one scale
    mark, note = numerals.decimal_mark(typed), f"in {units[0]}" if len(units) == 1 else ""
    if not mark and len(commas := typed.filter(typed.str.contains(",", literal=True))):
        advice = "give the type as 'numeric:,' if it is a decimal comma"
        note = _join(note, f"the comma in {commas.min()!r} is taken to mark thousands ({advice})")
    return ColumnType("numeric", format="," if mark == "," else "", note=note)


def _are_codes(values: pl.Series, counts: np.ndarray) -> bool:
    """Digits that a number would not keep: leading zeros, or more than a float holds."""
    odd = counts[values.str.contains(r"^(?:0\d+|\d{16,})$").to_numpy()].sum()
    if not odd:
        return False
    widths = values.str.len_bytes().unique()
    return bool(odd > counts.sum() / 10 or (len(widths) == 1 and widths[0] > 2))


def _are_strays(words: pl.Series, word_counts: np.ndarray, number_counts: np.ndarray) -> bool:
    """Whether the words among numbers are accidents rather than levels such as "3+"."""
    lost, rows = word_counts.sum(), word_counts.sum() + number_counts.sum()
    if len(number_counts) > 25:  # too many for levels, so a word may be frequent
        return bool(lost <= rows / (2 if len(words) <= 3 else 10))
    if len(number_counts) <= 12 and any(map(_OPEN_END, probe(words))):
        return False
    regular = word_counts.max() >= max(3, rows / 50)
    return bool(not regular and (lost <= rows / 10 or lost == len(words) <= min(3, rows / 4)))


def _parse(values: pl.Series, type: ColumnType) -> np.ndarray:
    if type.format == CLOCK:
        return numerals.parse_clock(values)
    if type.kind == "numeric":
        mark, _, unit = type.format.partition(" ")
        bare = values.str.strip_suffix(unit).str.strip_chars() if unit else values
        return numerals.parse_numbers(bare, mark)
    try:
        return dates.parse_dates(values, type.format or "%Y-%m-%d")
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{type.format!r} is not a date format like '%d/%m/%Y'") from error


def _given_order(column: pl.Series, order: Sequence[object]) -> ColumnType:
    levels = tuple(map(spell, order))
    if not levels or len(set(levels)) < len(levels):
        raise InputError(f"the order given for column {column.name!r} must name each level once")
    values = Distinct(column).values
    unknown = values.filter(match_levels(values, levels) == UNSEEN)
    if len(unknown):
        raise InputError(
            f"column {column.name!r} holds {unknown.min()!r}, which is not among its levels"
            f" {', '.join(map(repr, levels))}"
        )
    return ColumnType("ordinal", levels)


def _join(*notes: str) -> str:
    return "; ".join(filter(None, notes))
