"""The table in delimited text: typed, and without empty rows, totals and a trailing separator."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from mastaba.clustering.tables.cells import NUMBER_GAPS, is_among
from mastaba.clustering.tables.lossless import Typing, finished, is_text
from mastaba.clustering.tables.names import default_names, unique_names
from mastaba.clustering.tables.numerals import parse_numbers
from mastaba.clustering.tables.pieces import Account, Piece, Recipe
from mastaba.clustering.tables.splitting import Numeric
from mastaba.clustering.tables.text import Block, Span, Text
from mastaba.clustering.text import as_typed
from mastaba.clustering.threads import meanwhile

_TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|sum):?\s*").fullmatch


class Delimited:
    """A `File`. Inside it the columns go by their places, v1, v2, ..., which polars cannot take
    for patterns."""

    def __init__(self, text: Text) -> None:
        self.text, layout = text, text.layout
        self.notice = layout.notice
        self.decimal: str | None = layout.decimal
        self._places = default_names(self._used_width())
        names = as_typed(pl.Series(layout.names or self._places)).to_list()
        self.names = unique_names(names)[: len(self._places)]

    def estimated_rows(self) -> int:
        with self.text.container.explained():
            for block in self.text.blocks(self.text.whole):
                rows = self.text.count_rows(block)
                return max(
                    rows, rows * (self.text.container.size() - block.start) // len(block.data)
                )
        return 0

    def cells(self) -> pl.DataFrame:
        """All the text, with the names as its first row."""
        names = dict(zip(self._places, self.text.layout.names or self.names, strict=False))
        blocks = (self._cells(block, {})[0] for block in self.text.blocks(self.text.whole))
        return pl.concat([pl.DataFrame(names), *blocks])

    def pieces(self, text: Collection[str]) -> Iterator[Piece]:
        typing = self._typing(text, None)
        for piece in self._pieces(self.text.whole, lambda: typing):
            piece.frame.columns = self.names
            yield piece

    def recipes(self, text: Collection[str]) -> list[Recipe]:
        """Each starts from what the first blocks show, so that they seldom differ in types."""
        typing = self._typing(text, pl.String())
        with self.text.container.explained():
            blocks = self.text.blocks(self.text.whole)
            for block in islice(blocks, 1):
                for column in self._typed(block, typing.anew())[0]:
                    if _has_words(finished(column, self.decimal)):
                        typing.text.setdefault(column.name, None)
            for block in islice(blocks, 2):  # to meet a seldom gap, on which pieces would stumble
                self._typed(block, typing.anew())
            return [partial(self._finished, span, typing) for span in self.text.spans()]

    def _finished(self, span: Span, typing: Typing) -> Iterator[Piece]:
        typing = Typing(typing.decimal, typing.text, dict(typing.numeric))
        for frame, account in self._pieces(span, typing.anew):
            columns = {}
            for name, column in zip(self.names, frame, strict=True):
                decimal = None if column.name in typing.text else self.decimal
                is_verbatim = self.text.options.is_verbatim(name)
                columns[name] = finished(column, decimal, is_verbatim, is_whole=False)
            yield Piece(pl.DataFrame(columns), account)

    def _typing(self, text: Collection[str], dtype: pl.DataType | None) -> Typing:
        typing = Typing(self.text.layout.decimal, {})
        for place, name in zip(self._places, self.names, strict=True):
            if (is_verbatim := self.text.options.is_verbatim(name)) or name in text:
                typing.text[place] = pl.String() if is_verbatim else dtype
        return typing

    def _pieces(self, span: Span, typing: Callable[[], Typing]) -> Iterator[Piece]:
        with self.text.container.explained():
            blocks = self.text.blocks(span)
            block = next(blocks, None)
            if block is None:
                yield Piece(
                    pl.DataFrame(schema=dict.fromkeys(self._places, pl.String)),
                    Account(self.text.container.label, 0),
                )
            while block:
                with meanwhile(partial(next, blocks, None)) as following:
                    frame, empty = self._typed(block, typing())
                block = following.result()
                may_be_last = (block is None and span.stop is None) or bool(empty[-1:].any())
                has_totals = may_be_last and self._ends_with_totals(frame)
                frame, file = frame.head(-1) if has_totals else frame, self.text.container.label
                yield Piece(frame, Account(file, len(frame), np.flatnonzero(empty), has_totals))

    def _typed(self, block: Block, typing: Typing) -> tuple[pl.DataFrame, np.ndarray]:
        cells, empty = self._cells(block, typing.numeric)
        return typing.typed(cells) if cells.height else cells, empty

    def _cells(self, block: Block, numeric: dict[str, Numeric]) -> tuple[pl.DataFrame, np.ndarray]:
        cells, empty = self.text.split(block, numeric)
        cells = cells[:, : len(self._places)] if cells.width > len(self._places) else cells
        return cells.filter(~empty) if empty.any() else cells, empty

    def _ends_with_totals(self, frame: pl.DataFrame) -> bool:
        """Whether its last row is marked so, and holds the sum of a column of the whole file."""
        if frame.is_empty() or not any(_TOTAL(str(cell)) for cell in frame[-1, :3].row(0)):
            return False
        sums, n_rows, typing = np.zeros(frame.width), 0, Typing(self.text.layout.decimal, {})
        for block in self.text.blocks(self.text.whole):
            own = self._typed(block, typing.anew())[0]
            sums += [np.nansum(self._amounts(column)) for column in own]
            n_rows += len(own)
        pairs = zip(sums, (self._amounts(column)[0] for column in frame.tail(1)), strict=True)
        return n_rows > 2 and any(t and math.isclose(s, 2 * t, rel_tol=1e-4) for s, t in pairs)

    def _amounts(self, column: pl.Series) -> np.ndarray:
        if not is_text(column.dtype):
            return column.cast(pl.Float64).to_numpy()
        text = column.cast(pl.String).fill_null("").str.strip_chars()
        return parse_numbers(text, self.text.layout.decimal)

    def _used_width(self) -> int:
        """Without the columns that separators at the end of each row leave."""
        layout = self.text.layout
        if not layout.has_blank_end:
            return layout.width
        used = max((i + 1 for i, name in enumerate(layout.names or ()) if name), default=1)
        for block in self.text.blocks(self.text.whole):
            cells = self.text.split(block, {})[0].get_columns()
            filled = (
                i for i in range(used, len(cells)) if (cells[i].str.strip_chars() != "").any()
            )
            if (used := max(filled, default=used - 1) + 1) == layout.width:
                break
        return used


def _has_words(column: pl.Series) -> bool:
    if not is_text(column.dtype):
        return False
    return not is_among(column.cast(pl.String).drop_nulls(), NUMBER_GAPS).all()
