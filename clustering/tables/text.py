"""Delimited text as blocks of cells, whole or by spans of its bytes."""

import codecs
import io
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np
import polars as pl

from mastaba.clustering.tables import splitting
from mastaba.clustering.tables.containers import Container
from mastaba.clustering.tables.layout import find_layout
from mastaba.clustering.tables.options import ReadOptions

HEAD_LINES = 60


class Block(NamedTuple):
    start: int  # among the bytes of the text in UTF-8
    data: bytes


class Span(NamedTuple):
    start: int
    stop: int | None = None


class Text:
    """`decimal` is a mark that is known, whatever the text suggests."""

    def __init__(self, container: Container, options: ReadOptions, decimal: str = "") -> None:
        self.container, self.options = container, options
        head = self._head()
        lines = [splitting.with_line_feeds(line).decode() for line in head]
        if any("\0" in line for line in lines):
            raise UnicodeError
        layout = find_layout([line.removeprefix("\ufeff") for line in lines], options)
        self.layout = replace(layout, decimal=decimal or layout.decimal)
        if above := head[: layout.skip]:
            self.whole = Span(len(b"".join(above[:-1]) + above[-1].rstrip(b"\r\n")))
        else:  # a block starts with a line end, so one stands in for the byte before the first
            self.whole = Span(len(codecs.BOM_UTF8) * head[0].startswith(codecs.BOM_UTF8) - 1)

    def blocks(self, span: Span, are_small: bool = False) -> Generator[Block]:
        start, stop = span
        prefix = b"\n" * (start == self.whole.start and not self.layout.skip)
        with self._reader(start + len(prefix)) as read:
            if stop is None:
                blocks = splitting.cut_blocks(prefix, read, self.layout, are_small)
            else:
                blocks = iter([prefix + read(stop - start - len(prefix))])
            for data in blocks:
                yield Block(start, data)
                start += len(data)

    def spans(self) -> list[Span]:
        """Which can be read apart. It takes a pass, since a line may end within quotes."""
        edges = [self.whole.start]
        if self.options.is_utf8 and self.container.plain_path():
            for start, _ in self.blocks(self.whole, are_small=True):  # they stay in the cache
                if start - edges[-1] >= splitting.BLOCK_BYTES:
                    edges.append(start)
        return [*(Span(*pair) for pair in pairwise(edges)), Span(edges[-1])]

    def split(
        self, block: Block, numeric: Mapping[str, splitting.Numeric]
    ) -> tuple[pl.DataFrame, np.ndarray]:
        """As `split_block`."""
        first_line = partial(self._first_line, block.start)
        return splitting.split_block(block.data, self.layout, numeric, first_line)

    def count_rows(self, block: Block) -> int:
        if self.layout.quote and self.layout.quote.encode() in block.data:
            return self.split(block, {})[0].height
        return splitting.with_line_feeds(block.data).count(b"\n")

    def _first_line(self, start: int) -> int:
        above = takewhile(lambda block: block.start < start, self.blocks(self.whole))
        texts = (splitting.with_line_feeds(data[: start - own]) for own, data in above)
        return self.layout.skip + 1 + sum(text.count(b"\n") for text in texts)

    def _head(self) -> list[bytes]:
        """The first lines, and fewer of them if they are long."""
        data = b""
        with self._reader(0) as read:
            while b"\0" not in data and (more := read(max(len(data), 1 << 16))):
                lines = (data := data + more).splitlines(keepends=True)
                count = 10 if len(lines) > 10 and len(lines[9]) > 10_000 else HEAD_LINES
                if len(lines) > count:
                    return lines[:count]
        return data.splitlines(keepends=True)

    @contextmanager
    def _reader(self, start: int) -> Iterator[Callable[[int], bytes]]:
        """A function that reads on from there, in UTF-8."""
        with self.container.open() as stream:
            if self.options.is_utf8:
                stream.seek(start)
                yield stream.read
                return
            with io.TextIOWrapper(stream, self.options.encoding, newline="") as text:
                while start > 0 and (character := text.read(1)):
                    start -= len(character.encode())
                yield lambda size: text.read(size).encode()
