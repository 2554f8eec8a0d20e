"""Telling a row of names from a row of data."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from mastaba.clustering.tables.cells import MISSING_MARKS, NUMBER_GAPS
from mastaba.clustering.tables.dates import day_format
from mastaba.clustering.tables.numerals import looks_like_clock, looks_like_number

JUDGED_COLUMNS = 30
_UNIT = re.compile(r"-|[(\[]?[^\d\s.+-].{0,11}").fullmatch


class Judge:
    """Compares a row with the rows below it."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.columns = list(zip(*(row[:JUDGED_COLUMNS] for row in rows), strict=True))
        tallies = [Counter(filter(None, map(_shape, column[-20:]))) for column in self.columns]
        self.shapes = [max(sorted(tally), key=tally.__getitem__, default="") for tally in tallies]

    def is_all_words(self, row: list[str]) -> bool:
        misfits = self._misfits(row)
        return bool(misfits) and all(misfits)

    def is_units(self, row: list[str]) -> bool:
        """Whether it holds what stands under column names: "kg", "(mm)" or "-" over numbers."""
        over: dict[str, list[str]] = {shape: [] for shape in ("number", "word", "date", "")}
        for cell, shape in zip(row, self.shapes, strict=False):
            over[shape].append(cell)
        marks = [cell for cell in over["number"] if cell]
        is_bare = all(cell in ("", "-") for cell in over["word"])
        return (
            is_bare and len(marks) > 1 and all(map(_UNIT, marks)) and not MISSING_MARKS & {*marks}
        )

    def is_header(self, row: list[str]) -> bool | None:
        """None if nothing speaks for or against."""
        if not self.columns:
            return False if any(_shape(cell) == "number" for cell in row) else None
        misfits, cells = self._misfits(row), zip(row, self.shapes, self.columns, strict=False)
        numeric = [
            (cell, *below) for cell, shape, below in cells if shape == _shape(cell) == "number"
        ]
        labels, *rows = [_floats(cells) for cells in zip(*numeric, strict=True)] or [[]]
        rising = labels == sorted(set(labels))
        if any(misfits) and (rising or 2 * sum(misfits) >= len(misfits)):
            return True
        if _is_series(labels) and 10 * sum(map(_is_series, rows)) <= len(rows):
            return True
        corner = self.columns[0]
        if (
            not row[0]
            and labels[:1] in ([0], [1])
            and rising
            and len(set(corner) - {""}) == len(corner)
        ):
            return True  # numbered columns, and a blank above the row names
        repeats = sum(cell in below for cell, below in zip(row, self.columns, strict=False) if cell)
        return False if misfits or 2 * repeats >= len(self.columns) else None

    def _misfits(self, row: list[str]) -> list[bool]:
        """For each column of numbers or dates, whether the row has something else there."""
        pairs = zip(map(_shape, row), self.shapes, strict=False)
        return [own != usual for own, usual in pairs if own and usual in ("number", "date")]


def _shape(cell: str) -> str:
    if cell in NUMBER_GAPS:
        return ""
    if looks_like_number(cell):
        return "number"
    return "date" if day_format(cell) or looks_like_clock(cell) else "word"


def _floats(cells: Iterable[str]) -> list[float]:
    return [float(cell) for cell in cells if re.fullmatch(r"-?\d+(\.\d+)?", cell)]


def _is_series(numbers: list[float]) -> bool:
    """Whether numbers could name columns: years, or even steps such as 0, 1, 2 or wavelengths."""
    if numbers and all(1800 <= number <= 2100 and number.is_integer() for number in numbers):
        return len(set(numbers)) == len(numbers)
    steps = {round(b - a, 6) for a, b in pairwise(numbers)}
    return len(steps) == 1 and steps != {0} and len(numbers) >= (3 if numbers[0] == 0 else 5)
