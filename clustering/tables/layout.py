"""Finding the table in the first lines of a text file: its separator, first row and header."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import polars as pl

from mastaba.clustering.errors import InputError
from mastaba.clustering.tables.cells import NUMBER_GAPS
from mastaba.clustering.tables.dates import day_format
from mastaba.clustering.tables.numerals import decimal_mark, looks_like_clock, looks_like_number

SEPARATORS = "\t;|^,"  # the comma comes last, as it may also be a decimal mark
JUDGED_COLUMNS = 30


@dataclass(frozen=True)
class Layout:
    separator: str
    quote: str
    skip: int  # lines above the first row of data
    width: int
    names: list[str] | None
    decimal: str  # the decimal mark, or "" if it does not show
    notice: str


class _Row(NamedTuple):
    start: int  # lines above it
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")


def dialect(separator: str, quote: str) -> dict[str, Any]:
    return {"delimiter": separator, "quotechar": quote or None, "skipinitialspace": True}


def find_layout(lines: list[str], separator: str | None, header: bool | None, quote: str) -> Layout:
    if lines and (hint := re.match(r'"?sep=(.)"?\W*$', lines[0])):
        separator, lines = separator or hint[1], ["\n", *lines[1:]]
    separator = separator or _find_separator(lines, quote)
    rows = _split(lines, separator, quote)
    if not rows:
        raise InputError("the file is empty")
    width = _usual_width(rows)[1] if _is_divided(rows) else 1
    top, has_header, guessed = _find_top(rows, width, header)
    body = [row.cells for row in rows[top + has_header :]]
    names, notice = rows[top].cells if has_header else None, ""
    if names is None:
        if guessed:
            notice = (
                "the first row looks like data, so the columns are named v1, v2, ...;"
                " if it holds names, use --header (header=True)"
            )
    elif len(names) == width - 1 and _has_row_names(body, width):
        names, notice = ["", *names], "the header is one short, so the first column names the rows"
    elif len(names) != width:
        while len(names) > width and not names[-1]:
            names = names[:-1]
        width = len(names)
    cells = [cell for row in body for cell in row[:JUDGED_COLUMNS]]
    if other := next((q for q in "~'" if q != quote and _is_quoted(body, q)), None):
        notice += f"{notice and '; '}if {other} marks text, use --quote (quote={other!r})"
    has_commas = any("," in cell and looks_like_number(cell) for cell in cells)
    decimal = decimal_mark(pl.Series(cells)) if has_commas else ""
    skip = rows[top].end if has_header else rows[top].start
    return Layout(separator, quote, skip, width, names, decimal, notice)


def _split(lines: list[str], separator: str, quote: str) -> list[_Row]:
    reader, rows, start = csv.reader(lines, **dialect(separator, quote)), [], 0
    try:
        for cells in reader:
            rows.append(_Row(start, reader.line_num, [cell.strip() for cell in cells]))
            start = reader.line_num
    except csv.Error:  # an overlong cell: the rows above it will do, or it is reported later
        rows = rows or [_Row(0, 1, [lines[0]])]
    return [row for row in rows if row.filled]


def _usual_width(rows: list[_Row]) -> tuple[int, int]:
    """The most frequent number of cells above one, after how many rows have it."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _is_divided(rows: list[_Row]) -> bool:
    """Whether these rows have columns, as opposed to one column with a comma here and there."""
    rows = [row for row in rows if not row.is_comment] or rows
    divided = [len(row.cells) > 1 for row in rows]
    return bool(rows) and (divided[0] or 2 * sum(divided) > len(rows) or all(divided[-5:]))


def _find_separator(lines: list[str], quote: str) -> str:
    text = "".join(lines)
    body = [line.strip() for line in lines[1:] if line.strip()]
    if "," not in lines[0] if lines else False:
        numbers = [line for line in body if line not in NUMBER_GAPS]
        if numbers and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in numbers):
            return ";"  # one column with decimal commas
    splits = {mark: _split(lines, mark, quote) for mark in SEPARATORS if mark in text}
    scores = {mark: _usual_width(rows)[0] for mark, rows in splits.items() if _is_divided(rows)}
    if scores:
        return max(scores, key=scores.__getitem__)
    words = [line.split() for line in body]
    spaced = words and all(len(row) == len(lines[0].split()) > 1 for row in words)
    if spaced and any(all(looks_like_number(row[i]) for row in words) for i in (0, -1)):
        return " "
    return next((mark for mark in SEPARATORS if mark not in text), "\x1f")


def _find_top(rows: list[_Row], width: int, header: bool | None) -> tuple[int, bool, bool]:
    """The table's first row, whether that is a header, and whether this had to be guessed."""
    fitting = [i for i, row in enumerate(rows) if len(row.cells) == width]
    while len(fitting) > 1 and rows[fitting[0]].cells[0].startswith("# "):
        del fitting[0]
    if not fitting:
        return 0, header is not False, False
    fullest = max(rows[i].filled for i in fitting)
    dense = next(i for i in fitting if 2 * rows[i].filled > fullest)
    judge = _Judge([rows[i].cells for i in fitting if i > dense])
    if header is not False:
        top = dense
        # Of several rows of words above the numbers, group names and details come first.
        for i in range(dense + 1, len(rows) - 1):
            above, row = rows[i - 1], rows[i]
            if not judge.is_all_words(row.cells):
                break
            if row.start > above.end or len(set(row.cells) - {""}) > len(set(above.cells) - {""}):
                top = i
        verdict = _Judge([rows[i].cells for i in fitting if i > top]).is_header(rows[top].cells)
        if verdict:
            return top, True, False
        # A row of names right above, but of another length, must not pass for a title.
        first = fitting[0]
        while first and _adjoins(rows[first - 1], rows[first]):
            first -= 1
        if first < fitting[0]:
            return first, True, False
        if verdict is None or (header and rows[first].filled < 2 < width):
            return top, True, False
        if header or judge.is_header(rows[first].cells) and rows[first].filled * 2 >= width:
            return first, True, False
    return fitting[0], False, header is None


def _adjoins(above: _Row, row: _Row) -> bool:
    return above.filled > 1 and not above.is_comment and above.end == row.start


def _has_row_names(body: list[list[str]], width: int) -> bool:
    """Whether the extra cell of each row is a name that comes first, as R writes it."""
    names = [row[0] for row in body]
    if len(set(names)) < max(2, len(names)) or not any(row[width - 1 :] != [""] for row in body):
        return False
    return names[:2] == ["1", "2"] or not any(map(looks_like_number, names))


def _is_quoted(body: list[list[str]], mark: str) -> bool:
    return any(
        all(len(cell) > 2 and cell[0] == cell[-1] == mark for cell in column)
        for column in zip(*body, strict=False)
    )


def _shape(cell: str) -> str:
    if cell in NUMBER_GAPS:
        return "gap"
    if looks_like_number(cell):
        return "number"
    return "date" if day_format(cell) or looks_like_clock(cell) else "word"


class _Judge:
    """Tells names from data by comparing a row with the rows below it."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.columns = list(zip(*(row[:JUDGED_COLUMNS] for row in rows), strict=True))
        tallies = (Counter(map(_shape, column[-20:])) for column in self.columns)
        self.shapes = [
            max(("number", "date", "word"), key=t.__getitem__) if t.total() > t["gap"] else "gap"
            for t in tallies
        ]

    def _misfits(self, row: list[str]) -> list[bool]:
        """For each column of numbers or dates, whether the row has something else there."""
        pairs = zip(map(_shape, row), self.shapes, strict=False)
        return [
            own != usual for own, usual in pairs if usual in ("number", "date") and own != "gap"
        ]

    def is_all_words(self, row: list[str]) -> bool:
        misfits = self._misfits(row)
        return bool(misfits) and all(misfits)

    def is_header(self, row: list[str]) -> bool | None:
        """None if nothing speaks for or against."""
        if not self.columns:
            return None
        misfits = self._misfits(row)
        places = [i for i, shape in enumerate(self.shapes) if shape == _shape(row[i]) == "number"]
        labels = _floats([row[i] for i in places])
        below = [_floats(cells) for cells in zip(*(self.columns[i] for i in places), strict=True)]
        if any(misfits) and (2 * sum(misfits) >= len(misfits) or labels == sorted(set(labels))):
            return True
        if _is_series(labels) and sum(map(_is_series, below)) <= len(below) / 10:
            return True
        corner = self.columns[0]
        if (
            not row[0]
            and all(row[1:])
            and len(set(corner) - {""}) == len(corner)
            and _is_rising(labels)
        ):
            return True  # the blank corner above row names
        repeats = sum(
            cell in column for cell, column in zip(row, self.columns, strict=False) if cell
        )
        return False if misfits or 2 * repeats >= len(self.columns) else None


def _floats(cells: "list[str] | tuple[str, ...]") -> list[float]:
    return [float(cell) for cell in cells if re.fullmatch(r"-?\d+(\.\d+)?", cell)]


def _is_rising(numbers: list[float]) -> bool:
    return bool(numbers) and all(a < b for a, b in pairwise(numbers)) and numbers[0] in (0, 1)


def _is_series(numbers: list[float]) -> bool:
    """Whether numbers could name columns: years, or even steps such as 0, 1, 2 or wavelengths."""
    if numbers and all(1800 <= number <= 2100 and number.is_integer() for number in numbers):
        return len(set(numbers)) == len(numbers)
    steps = {round(b - a, 6) for a, b in pairwise(numbers)}
    return len(steps) == 1 and steps != {0} and len(numbers) >= (3 if numbers[0] == 0 else 5)
