"""Splitting delimited text into cells, a block of lines at a time.

polars splits clean blocks. Anything irregular goes to the csv module, which is slower, but
forgives more and knows the line that it fails on.
"""

import csv
import io
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import TextIO

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError
from mastaba.clustering.tables.layout import Layout, dialect
from mastaba.clustering.tables.names import default_names

BLOCK_CHARACTERS = 1 << 20
LINES_IN_A_CELL = 100  # a block grows by at most this, so as not to end within quotes


def split_blocks(
    stream: TextIO, layout: Layout, numeric: Mapping[str, str]
) -> Iterator[pl.DataFrame]:
    """The rows below the header, as frames with the columns v1, v2, ...

    Cells are text. `numeric`, which may change between blocks, maps the columns that have held
    numbers so far to their missing mark. Where it is safe these come as Float64, which is faster;
    such a block has no empty rows.
    """
    line = layout.skip
    for _ in range(line):
        stream.readline()
    while text := stream.read(max(BLOCK_CHARACTERS, 2000 * layout.width)):
        text += _rest_of_row(text, stream, layout.quote)
        data = f"\n{text}".encode()  # polars takes text that starts with "x^" for compressed
        block = _split_numbers(data, layout, numeric)
        if block is None:
            block = _split_clean(data, layout, {})
        if block is None:
            block, line = _split_irregular(text, stream, layout, line)
        else:
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) - 1
        if block.height:
            yield block


def _rest_of_row(text: str, stream: TextIO, quote: str) -> str:
    lines = [stream.readline()]
    quotes = text.count(quote) if quote and quote in text else 0
    while (
        quote and (quotes := quotes + lines[-1].count(quote)) % 2 and len(lines) < LINES_IN_A_CELL
    ):
        lines.append(stream.readline())
    return "".join(lines)


def _split_numbers(data: bytes, layout: Layout, numeric: Mapping[str, str]) -> pl.DataFrame | None:
    if not numeric or layout.decimal == "," or _has_leading_zero(data, layout):
        return None
    block = _split_clean(data, layout, numeric)
    if block is not None and all(block[name].has_nulls() for name in numeric):
        # Only the text tells a row of missing marks from an empty one.
        gaps = block.select(pl.all_horizontal(pl.col(list(numeric)).is_null()).any())
        return None if gaps.item() else block
    return block


def _has_leading_zero(data: bytes, layout: Layout) -> bool:
    """Whether a cell may start as 007 does."""
    characters = np.frombuffer(data, np.uint8)
    zeros = (characters[1:-1] == ord("0")) & (characters[2:] - ord("0") < 10)
    before = characters[:-2]
    padded = zeros[1:] & (before[1:] == ord(" "))
    if padded.any() and (padded & (before[:-1] == ord(layout.separator))).any():
        return True
    return any((zeros & (before == ord(c))).any() for c in "\n" + layout.separator + layout.quote)


def _split_clean(data: bytes, layout: Layout, numeric: Mapping[str, str]) -> pl.DataFrame | None:
    separator, quote = layout.separator.encode(), layout.quote.encode()
    quoted = bool(quote) and quote in data
    if separator == b" " or (quoted and separator + b" " + quote in data):
        return None
    names = default_names(layout.width)
    try:
        block = pl.read_csv(
            data,
            has_header=False,
            skip_lines=1,
            schema={name: pl.Float64 if name in numeric else pl.String for name in names},
            null_values={name: mark for name, mark in numeric.items() if mark} or None,
            separator=layout.separator,
            quote_char=layout.quote if quoted else None,
        )
    except pl.exceptions.PolarsError:
        return None
    if block.to_series(-1).has_nulls():  # polars pads short rows without a word
        blank = len(data) - len(data.rstrip(b"\n")) - data.endswith(b"\n")
        if _count_separators(data, layout) != (layout.width - 1) * (block.height - blank):
            return None
    return block


def _count_separators(data: bytes, layout: Layout) -> int:
    characters = np.frombuffer(data, np.uint8)
    marks = characters == ord(layout.separator)
    if layout.quote and layout.quote.encode() in data:
        marks &= ~np.logical_xor.accumulate(characters == ord(layout.quote))
    return int(np.count_nonzero(marks))


def _split_irregular(
    text: str, stream: TextIO, layout: Layout, above: int
) -> tuple[pl.DataFrame, int]:
    """Split text that has `above` lines above it. Also gives that number for the next text."""
    lines, rows, done, width = io.StringIO(text).readlines(), [], 0, layout.width
    source = chain(lines, stream)  # the last row may go on in the stream
    reader = csv.reader(source, strict=True, **dialect(layout.separator, layout.quote))
    try:
        for cells in reader:
            if len(cells) == width:
                rows.append(cells)
            elif len(cells) > width and not "".join(cells[width:]).strip():
                rows.append(cells[:width])
            elif "".join(cells).strip():
                raise InputError(
                    f"line {above + done + 1} has {len(cells)} cell{'s' * (len(cells) > 1)} where"
                    f" the table has {width}; mend it, or check --separator and --quote"
                )
            elif width == 1:
                rows.append([""])
            if (done := reader.line_num) >= len(lines):
                break
    except csv.Error as error:
        raise InputError(
            f"line {above + done + 1} has a quote that is not closed at the end of its cell"
            f" ({error}); mend it, or use --quote '' to read quotes as plain text"
        ) from error
    schema = dict.fromkeys(default_names(width), pl.String)
    columns = list(zip(*rows, strict=True)) or [()] * width
    return pl.DataFrame(columns, schema=schema, orient="col"), above + done
