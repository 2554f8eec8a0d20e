"""Numbers and dates that are written as text."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError
from mastaba.clustering.tables import dates, numerals
from mastaba.clustering.tables.cells import NUMBER_GAPS, is_among, probe
from mastaba.clustering.tables.counts import Texts
from mastaba.clustering.tables.kinds import CLOCK, ColumnType, joined_notes
from mastaba.clustering.tables.tally import Tally

_OPEN_END = re.compile(r"(?i)^[<>\u2264\u2265]|\d\+$|more|less|over|under").search


def find_quantity(tally: Tally, kind: str, format: str) -> ColumnType | None:
    """The type of text that holds numbers or dates, apart from a few stray cells."""
    cells = _without_gaps(tally.cells)
    if kind == "numeric" and format not in ("", ".", ",", CLOCK):
        raise InputError(f"the decimal mark of column {tally.name!r} must be '.' or ','")
    if format:
        found: ColumnType | None = ColumnType(
            "date" if kind == "date" else "numeric", format=format
        )
    else:
        found = _spelling(tally.name, cells.values, cells.counts, kind)
    if found is None:
        return None
    stray = np.isnan(parse(cells.values, found))
    if stray.all() and len(stray):
        return None
    words, number_counts = cells.where(stray), cells.counts[~stray]
    if tally.cells.is_sample:  # which cannot tell how frequent the strays are
        if not kind and stray.mean() > 0.5:
            return None
        if not (tally.reading and tally.reading.numbers and tally.reading.rest):
            return found
        words, number_counts = _without_gaps(tally.reading.rest), tally.reading.numbers.counts
        n_gaps = tally.reading.rest.counts.sum() - words.n_cells
        words = replace(words, n_cells=int(tally.reading.rest.n_cells - n_gaps))
    if not (lost := words.n_cells):
        return found
    if not (kind or _are_strays(words, number_counts)):
        return None
    cells_lost = "1 cell is" if lost == 1 else f"{lost:,} cells are"
    note = f"{cells_lost} unreadable and taken as missing, such as {words.values.min()!r}"
    return replace(found, note=joined_notes(found.note, note))


def read_values(name: str, values: pl.Series, type: ColumnType) -> tuple[np.ndarray, np.ndarray]:
    """The number in each text, or NaN, and which texts are neither numbers nor marks of a gap."""
    numbers = parse(values, type)
    unreadable = np.isnan(numbers)
    unreadable[unreadable] = ~is_among(values.filter(unreadable), NUMBER_GAPS)
    if unreadable.any() and (other := dates.swapped(type.format)):
        rest = values.filter(unreadable)
        if np.isnan(dates.parse_dates(values, other)).sum() < np.isnan(numbers).sum():
            raise InputError(
                f"column {name!r} should be spelled {type.format}, but day and month"
                f" seem swapped in {rest.min()!r}"
            )
    return numbers, unreadable


def parse(values: pl.Series, type: ColumnType) -> np.ndarray:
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


def _without_gaps(texts: Texts) -> Texts:
    return texts.where(~is_among(texts.values, NUMBER_GAPS))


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
        note = joined_notes(
            note, f"the comma in {commas.min()!r} is taken to mark thousands ({advice})"
        )
    return ColumnType("numeric", format="," if mark == "," else "", note=note)


def _are_codes(values: pl.Series, counts: np.ndarray) -> bool:
    """Digits that a number would not keep: leading zeros, or more than a float holds."""
    odd = counts[values.str.contains(r"^(?:0\d+|\d{16,})$").to_numpy()].sum()
    if not odd:
        return False
    widths = values.str.len_bytes().unique()
    return bool(odd > counts.sum() / 10 or (len(widths) == 1 and widths[0] > 2))


def _are_strays(words: Texts, number_counts: np.ndarray) -> bool:
    """Whether the words among numbers are accidents rather than levels such as "3+"."""
    lost, rows = words.n_cells, words.n_cells + number_counts.sum()
    if len(number_counts) > 25:  # too many for levels, so a word may be frequent
        return bool(lost <= rows / (2 if len(words.values) <= 3 else 10))
    if len(number_counts) <= 12 and any(map(_OPEN_END, probe(words.values))):
        return False
    regular = words.counts.max() >= max(3, rows / 50)
    return bool(
        not regular and (lost <= rows / 10 or lost == len(words.values) <= min(3, rows / 4))
    )
