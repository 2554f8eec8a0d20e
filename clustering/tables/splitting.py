"""Cutting delimited text into blocks of whole rows, and splitting those into cells.

A block starts with the end of the line above it, and stops short of its own last line end. polars
splits clean blocks. Anything irregular goes to the csv module, which is slower, but forgives more
and knows the line that it fails on.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from operator import ior
from typing import NamedTuple

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError
from mastaba.clustering.tables.layout import Layout, dialect
from mastaba.clustering.tables.names import default_names

BLOCK_BYTES = 1 << 24
_FIRST_BYTES = 1 << 18  # few, because the first block is split as text, to learn its types
_COLUMN_BYTES = 3000  # in a later block, to repay the fixed cost of each column
_LONGEST_ROW = 1 << 26  # bytes; past that, a quote was never closed
_IN_CACHE = 1 << 18  # bytes


class Numeric(NamedTuple):
    """How a column's numbers have been written."""

    dtype: type[pl.Int64 | pl.Float64]
    mark: str  # for a missing value


def cut_blocks(
    data: bytes, read: Callable[[int], bytes], layout: Layout, are_small: bool = False
) -> Iterator[bytes]:
    """Blocks that together are the data and all that `read` gives, but for last blank lines."""
    most = min(_IN_CACHE, BLOCK_BYTES) if are_small else BLOCK_BYTES
    size = max(min(_FIRST_BYTES, BLOCK_BYTES), _COLUMN_BYTES // 10 * layout.width)
    while more := read(size := max(size, len(data))):
        data += more
        if len(more) < size:  # the end, so a last line without its line end need not come alone
            continue
        if end := _rows_end(data, layout) or (len(data) > _LONGEST_ROW) * len(data):
            yield data[:end]
            data, size = data[end:], max(min(4 * size, most), _COLUMN_BYTES * layout.width)
    if data := data.rstrip(b"\r\n " + b"\t" * (layout.separator != "\t")):
        yield data


def _rows_end(data: bytes, layout: Layout) -> int:
    """Where the last row ends that is whole and not blank; 0 if there is none."""
    end = _last_line_end(data, len(data))
    if layout.quote and (quote := layout.quote.encode()) in data:
        characters = np.frombuffer(data, np.uint8, end)
        quotes = np.flatnonzero(characters == ord(quote))
        may_open = np.zeros(256, bool)
        may_open[list(b"\r\n" + layout.separator.encode() + quote)] = True
        if may_open[characters[np.maximum(quotes[::2] - 1, 0)]].all():
            while (count := int(np.searchsorted(quotes, end))) % 2:
                end = _last_line_end(data, quotes[count - 1])
        else:  # some stand inside a cell, as in 5" disk, so counting them will not do
            q, m = re.escape(layout.quote), re.escape(layout.separator)
            cell = rf"(?: *+{q}(?:[^{q}]++|{q}{q})*+{q}|(?! *{q}))[^{m}\r\n]*+"
            rows = re.match(rf"(?>{cell}(?>{m}{cell})*+[\r\n])*".encode(), data)
            end = rows.end() if rows else 0
    while end and data[end - 1] in b"\r\n ":
        end -= 1
    return end


def _last_line_end(data: bytes, before: int) -> int:
    feed = max(data.rfind(b"\n", 0, before), 0)
    return max(feed, data.rfind(b"\r", feed, before))


def with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def split_block(
    data: bytes, layout: Layout, numeric: Mapping[str, Numeric], first_line: Callable[[], int]
) -> tuple[pl.DataFrame, np.ndarray]:
    """The cells as text, in the columns v1, v2, ..., and which rows are empty.

    `numeric` has the columns that have held numbers so far. Where it is safe
    these come as numbers, which is faster. `first_line` gives the block's place, for a message.
    """
    data = with_line_feeds(data)
    if numeric and (block := _split_clean(data, layout, numeric)) is not None:
        empty = _empty_rows(block)  # only the text tells these from rows of missing marks
        if not empty.any() and _are_faithful(data, layout, block):
            return block, empty
    block = _split_clean(data, layout, {})
    if block is None:
        block = _split_irregular(data.decode(), layout, first_line)
    return block, _empty_rows(block)


def _empty_rows(block: pl.DataFrame) -> np.ndarray:
    empty = np.zeros(block.height, bool)
    rows = pl.int_range(block.height, eager=True)
    for column in sorted(block, key=lambda column: column.dtype == pl.String):  # quickest first
        cells = column if len(rows) == block.height else column.gather(rows)
        blank = cells.str.strip_chars() == "" if cells.dtype == pl.String else cells.is_null()
        if (rows := rows.filter(blank.fill_null(True))).is_empty():
            break
    empty[rows.to_numpy()] = block.width > 1  # in one column, an empty line is a missing value
    return empty


def _are_faithful(data: bytes, layout: Layout, block: pl.DataFrame) -> bool:
    """Whether all that a number would misread lies in the block's columns of text."""
    if not len(doubts := _doubts(data, layout)):
        return True
    starts = _unquoted(data, layout, f"\n{layout.separator}").nonzero()[0]
    columns = (starts.searchsorted(doubts) - 1) % block.width
    is_text = np.array([dtype == pl.String for dtype in block.dtypes])
    return len(starts) == block.width * block.height and bool(is_text[columns].all())


def _doubts(data: bytes, layout: Layout) -> np.ndarray:
    """The places of zeros that may lead a cell, as in 007, and of points among decimal commas."""
    characters, places = np.frombuffer(data, np.uint8), []
    may_lead = np.zeros(256, bool)
    may_lead[list(f"\n{layout.separator}{layout.quote} ".encode())] = True
    for start in range(0, len(data), _IN_CACHE):
        some = characters[start : start + _IN_CACHE + 2]
        digits = some - ord("0") < 10
        is_first = ~digits[:-2] & (some[:-2] != ord("."))  # which spares most of the look-ups
        before = (is_first & (some[1:-1] == ord("0")) & digits[2:]).nonzero()[0]
        places.append(start + 1 + before[may_lead[some[before]]])
    if layout.decimal == "," and b"." in data:
        places.append((characters == ord(".")).nonzero()[0])
    return np.concatenate(places)


def _split_clean(
    data: bytes, layout: Layout, numeric: Mapping[str, Numeric]
) -> pl.DataFrame | None:
    separator, quote = layout.separator.encode(), layout.quote.encode()
    quoted = bool(quote) and quote in data
    if separator == b" " or (quoted and separator + b" " + quote in data):
        return None
    names = default_names(layout.width)
    usual = max((own.mark for own in numeric.values()), default="")  # for those that showed none
    marks = {name: own.mark or usual for name, own in numeric.items()} if usual else None
    try:
        block = pl.read_csv(
            data,
            has_header=False,
            skip_lines=1,
            schema={name: numeric[name].dtype if name in numeric else pl.String for name in names},
            null_values=marks,
            separator=layout.separator,
            quote_char=layout.quote if quoted else None,
            decimal_comma=layout.decimal == ",",
        )
    except pl.exceptions.PolarsError:
        return None
    may_be_padded = block.to_series(-1).has_nulls()  # polars pads short rows without a word
    if may_be_padded:
        n_separators = np.count_nonzero(_unquoted(data, layout, layout.separator))
        return block if n_separators == (layout.width - 1) * block.height else None
    return block


def _unquoted(data: bytes, layout: Layout, marks: str) -> np.ndarray:
    """Which bytes are among the marks, and outside quotes."""
    characters = np.frombuffer(data, np.uint8)
    found = reduce(ior, (characters == mark for mark in marks.encode()))
    if layout.quote and layout.quote.encode() in data:
        found &= ~np.logical_xor.accumulate(characters == ord(layout.quote))
    return found


def _split_irregular(text: str, layout: Layout, first_line: Callable[[], int]) -> pl.DataFrame:
    lines, rows, done, width = io.StringIO(text), [], 0, layout.width
    lines.readline()
    reader = csv.reader(lines, strict=True, **dialect(layout.separator, layout.quote))
    try:
        for cells in reader:
            if len(cells) == width:
                rows.append(cells)
            elif len(cells) > width and not "".join(cells[width:]).strip():
                rows.append(cells[:width])
            elif "".join(cells).strip():
                raise InputError(
                    f"line {first_line() + done} has {len(cells)} cell{'s' * (len(cells) > 1)}"
                    f" where the table has {width}; mend it, or check --separator and --quote"
                )
            elif width == 1:
                rows.append([""])
            done = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"line {first_line() + done} has a quote that is not closed at the end of its cell"
            f" ({error}); mend it, or use --quote '' to read quotes as plain text"
        ) from error
    schema = dict.fromkeys(default_names(width), pl.String)
    columns = list(zip(*rows, strict=True)) or [()] * width
    return pl.DataFrame(columns, schema=schema, orient="col")
