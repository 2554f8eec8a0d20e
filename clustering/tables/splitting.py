"""Splitting delimited text into cells, a block of lines at a time.

polars splits clean blocks. Anything irregular goes to the csv module, which is slower, but
forgives more and knows the line that it fails on.
"""

import csv
import io
from collections.abc import Iterator
from itertools import chain
from typing import TextIO

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError
from mastaba.clustering.tables.layout import Layout, dialect
from mastaba.clustering.tables.names import default_names

BLOCK_CHARACTERS = 1 << 21
LINES_IN_A_CELL = 100  # a block grows by at most this, so as not to end within quotes


def split_blocks(stream: TextIO, layout: Layout) -> Iterator[pl.DataFrame]:
    """Frames of text for the lines below the header. An empty line gives an empty row."""
    schema = pl.Schema(dict.fromkeys(default_names(layout.width), pl.String))
    line = layout.skip
    for _ in range(line):
        stream.readline()
    while text := stream.read(max(BLOCK_CHARACTERS, 2000 * layout.width)):
        text += stream.readline()
        if layout.quote and layout.quote in text and text.count(layout.quote) % 2:
            text += "".join(_until_quote(stream, layout.quote))
        # polars would take text that starts with "x^" for a compressed file.
        data = b"\n" + text.encode()
        block = _split_clean(data, layout, schema)
        if block is None:
            block, line = _split_irregular(text, stream, layout, schema, line)
        else:
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) - 1
        yield block


def _until_quote(stream: TextIO, quote: str) -> Iterator[str]:
    for _ in range(LINES_IN_A_CELL):
        yield (line := stream.readline())
        if line.count(quote) % 2:
            return


def _split_clean(data: bytes, layout: Layout, schema: pl.Schema) -> pl.DataFrame | None:
    separator, quote = layout.separator.encode(), layout.quote.encode()
    quoted = bool(quote) and quote in data
    if separator == b" " or (
        quoted and (separator + b" " + quote in data or b"\n " + quote in data)
    ):
        return None
    try:
        block = pl.read_csv(
            data,
            has_header=False,
            skip_lines=1,
            schema=schema,
            separator=layout.separator,
            quote_char=layout.quote if quoted else None,
        )
    except pl.exceptions.PolarsError:
        return None
    if block.to_series(-1).has_nulls():  # polars pads short rows without a word
        characters = np.frombuffer(data, np.uint8)
        marks = np.flatnonzero(characters == ord(separator))
        found = len(marks)
        if quoted:
            before = np.searchsorted(marks, np.flatnonzero(characters == ord(quote)))
            found -= int(before[1::2].sum() - before[::2].sum())
        blank = len(data) - len(data.rstrip(b"\n")) - data.endswith(b"\n")
        if found != (layout.width - 1) * (block.height - blank):
            return None
    return block


def _split_irregular(
    text: str, stream: TextIO, layout: Layout, schema: pl.Schema, line: int
) -> tuple[pl.DataFrame, int]:
    """Also gives the number of the last line read. `line` is that of the one before the text."""
    lines, rows, done, width = io.StringIO(text).readlines(), [], 0, layout.width
    # The last row may go on in the stream.
    reader = csv.reader(
        chain(lines, stream), strict=True, **dialect(layout.separator, layout.quote)
    )
    try:
        for cells in reader:
            if len(cells) == width:
                rows.append(cells)
            elif len(cells) > width and not "".join(cells[width:]).strip():
                rows.append(cells[:width])
            elif "".join(cells).strip():
                advice = "" if done + line > layout.skip else "; check --separator and --quote"
                raise InputError(
                    f"line {line + done + 1} has {len(cells)} cell{'s' * (len(cells) > 1)}"
                    f" but the table has {width} column{'s' * (width > 1)}{advice}"
                )
            elif width == 1:
                rows.append([""])
            if (done := reader.line_num) >= len(lines):
                break
    except csv.Error as error:
        raise InputError(
            f"line {line + done + 1} has a quote ({layout.quote}) that is not closed at the end of"
            f" its cell ({error}); mend it, or use --quote '' to read quotes as plain text"
        ) from error
    columns = list(zip(*rows, strict=True)) or [()] * width
    return pl.DataFrame(columns, schema=schema, orient="col"), line + done
