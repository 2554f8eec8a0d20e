"""A table in one file or several, read whole or in parts."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError, check_choice, notify
from mastaba.clustering.files import FilePath
from mastaba.clustering.memory import check_memory
from mastaba.clustering.parts import Parts
from mastaba.clustering.tables.containers import Container, label, locate
from mastaba.clustering.tables.delimited import Delimited
from mastaba.clustering.tables.lossless import finished, is_text
from mastaba.clustering.tables.options import ReadOptions
from mastaba.clustering.tables.pieces import File, Piece, Recipe, tell_left_out
from mastaba.clustering.tables.stacking import mixed_columns, stacked
from mastaba.clustering.tables.stored import Stored
from mastaba.clustering.tables.text import Text
from mastaba.clustering.threads import each_column
lazy from mastaba.clustering.tables.workbooks import read_sheet

Paths = FilePath | Sequence[FilePath]

_SURELY_SMALL = 100_000_000  # bytes


def read_table(
    path: Paths,
    *,
    separator: str | None = None,
    header: bool | None = None,
    quote: str = '"',
    encoding: str | None = None,
    decimal: str | None = None,
    as_text: Collection[str] = (),
    sheet: str | int | None = None,
    transpose: bool = False,
) -> pl.DataFrame:
    """Read CSV or a relative, Parquet, Arrow, Excel, ARFF, JSON or .npy, compressed or not.

    Columns of numbers in text become Int64 or Float64, all others stay text, and missing marks
    become null. See docs/tables.md.

    Args:
        path: a file, "-" for standard input, or a list of files with the same columns.
        separator, header: found unless given.
        quote: "" reads quotes as plain text.
        encoding: UTF-8 unless given.
        decimal: the mark to assume where the file does not show its own.
        as_text: columns that stay as typed.
        sheet: of a workbook, by name or by number from 1.
        transpose: the file has a row for each variable and a column for each unit.
    """
    text: dict[str, Any] = {"separator": separator, "quote": quote, "encoding": encoding}
    cells: dict[str, Any] = {"header": header, "decimal": decimal, "as_text": as_text}
    return TableFiles(path, **text, **cells, sheet=sheet, transpose=transpose).read().frame


def is_files(table: Any) -> bool:
    """Whether a table is given as a path, or as a list of them."""
    several = table if isinstance(table, list | tuple) and table else [table]
    return all(isinstance(one, str | PathLike) for one in several)


def listed(paths: Paths) -> list[FilePath]:
    return [paths] if isinstance(paths, str | PathLike) else list(paths)


class Rows(NamedTuple):
    frame: pl.DataFrame
    gaps: np.ndarray  # as `tell_left_out` gives them


class TableFiles:
    """Files opened as one table, with the options of `read_table`.

    Opening finds the columns, and gives the notices about them. Those about rows come from
    `tell_left_out`, which takes the accounts of all the pieces.
    """

    def __init__(self, paths: Paths, **options: Any) -> None:
        self.options = ReadOptions.of(options)
        located = [locate(path) for path in listed(paths)]
        if not located:
            raise InputError("no file is named")
        self.paths = [path.resolve() for path in located]
        self.labels = list(map(label, located))
        self._files: list[File] = []
        self.n_unpacked_bytes = 0
        for path, name in zip(self.paths, self.labels, strict=True):
            if self.paths.count(path) > 1:
                raise InputError(f"{name} is named twice")
            container = Container(path, name, self.options.encoding)
            with container.explained():
                self._files.append(_open(container, self.options))
                self.n_unpacked_bytes += container.size()
        self.names = self._files[0].names
        self._own_names = [
            self._matched(*own) for own in zip(self._files, self.labels, strict=True)
        ]
        self._text: frozenset[str] = frozenset()
        self.decimal = next((file.decimal for file in self._files if file.decimal), None)
        notices = [file.notice for file in self._files]
        for notice in filter(None, dict.fromkeys(notices)):
            notify(f"{self.labels[notices.index(notice)]}: {notice}")

    def estimated_rows(self) -> int:
        """Exact if the files store it, else from the length of their first rows."""
        return sum(file.estimated_rows() for file in self._files)

    def with_text(self, names: Iterable[str]) -> TableFiles:
        """The same table, in which these columns are text throughout, so that 1.10 stays."""
        other = copy(self)
        other._text = self._text.union(names)
        for name in other._text.difference(self.names):
            check_choice("column", name, self.names)
        return other

    def pieces(self) -> Parts[Piece]:
        """Frames of some tens of megabytes, with their accounts.

        Each is typed by itself: a column may be Int64 in one, Float64 in the next, and text in one
        where it holds something else. Categories are a frame's own, and the text NA is kept.
        Recipes for plain UTF-8 text, Parquet, Arrow and .npy read only their own part of a file.
        """
        recipes = [
            partial(_renamed, recipe, own, self.names)
            for file, own in zip(self._files, self._own_names, strict=True)
            for recipe in file.recipes(self._as_own(self._text, own))
        ]
        return Parts(recipes)

    def parts(self) -> Parts[pl.DataFrame]:
        """The frames of the pieces, but for those with no rows."""
        return Parts([partial(_frames, recipe) for recipe in self.pieces().recipes])

    def read(self) -> Rows:
        """The whole table. If a column's types differ among pieces, it is read again as text."""
        if self.n_unpacked_bytes > _SURELY_SMALL:
            rows = self.estimated_rows()
            what = f"{self.labels[0]}: holding about {rows:,} rows"
            way_out = "mastaba cluster and assign read such a table in parts"
            check_memory(what, 8 * rows * len(self.names), way_out)
        text = self._text
        while True:
            pieces = [
                piece
                for file, own in zip(self._files, self._own_names, strict=True)
                for piece in _renamed(
                    partial(file.pieces, self._as_own(text, own)), own, self.names
                )
            ]
            frames = [piece.frame for piece in pieces if piece.frame.height]
            if not (mixed := mixed_columns(frames) - text):
                break
            text |= mixed
        gaps = tell_left_out(piece.account for piece in pieces)
        frame = stacked(frames)
        del pieces, frames
        if any(file.decimal is not None for file in self._files):
            texts = [i for i, dtype in enumerate(frame.dtypes) if is_text(dtype)]
            columns = each_column(self._finished, map(frame.to_series, texts), len(frame))
            for place, column in zip(texts, columns, strict=True):
                frame.replace_column(place, column)
        return Rows(frame, gaps)

    def _finished(self, column: pl.Series) -> pl.Series:
        decimal = None if column.name in self._text else self.decimal or ""
        return finished(column, decimal, self.options.is_verbatim(column.name))

    def _matched(self, file: File, name: str) -> list[str]:
        """What the file calls each of the table's columns. Letter case is forgiven."""
        if {*file.names} == {*self.names}:
            return self.names
        own = {column.casefold(): column for column in file.names}
        found = [own.get(column.casefold()) for column in self.names]
        matched = list(dict.fromkeys(filter(None, found)))
        if len(matched) == len(self.names) == len(file.names):
            return matched
        lacking = [column for column, match in zip(self.names, found, strict=True) if not match]
        extra = [column for column in file.names if column not in matched]
        differences = (
            f"{verb} {', '.join(map(repr, columns[:3]))}{', ...' * (len(columns) > 3)}"
            for verb, columns in (("lacks", lacking), ("also has", extra))
            if columns
        )
        raise InputError(
            f"{name} must have the columns of {self.labels[0]}, but it {' and '.join(differences)}"
        )

    def _as_own(self, names: Collection[str], own: list[str]) -> set[str]:
        return {mine for mine, name in zip(own, self.names, strict=True) if name in names}


def _open(container: Container, options: ReadOptions) -> File:
    format = container.format()
    if options.sheet is not None and format != "workbook":
        raise InputError("only a workbook has sheets")
    file: Delimited | Stored
    if format == "workbook":
        sheet = read_sheet(container.read(), options.sheet)
        file = _of_cells(sheet.cells, container, options, sheet.decimal)
        if sheet.notice:
            notify(f"{container.label}: {sheet.notice}")
    elif format == "text":
        file = Delimited(Text(container, options))
    else:
        file = Stored(container, format, options.transpose)
    if not options.transpose or format == "npy":
        return file
    decimal = "." if file.decimal is None else file.decimal
    return _of_cells(
        file.cells().transpose(), container, replace(options, transpose=False), decimal
    )


def _of_cells(
    cells: pl.DataFrame, container: Container, options: ReadOptions, decimal: str
) -> Delimited:
    """The table in a grid of text, by the rules of any other text."""
    text = cells.write_csv(include_header=False, quote_style="non_numeric").encode()
    options = replace(options, separator=",", quote='"', encoding=None)
    return Delimited(Text(Container(text, container.label), options, decimal))


def _frames(recipe: Recipe) -> Iterator[pl.DataFrame]:
    return (piece.frame for piece in recipe() if piece.frame.height)


def _renamed(recipe: Recipe, own: list[str], names: list[str]) -> Iterator[Piece]:
    for frame, account in recipe():
        if frame.columns != names:
            frame = pl.DataFrame({new: frame[old] for new, old in zip(names, own, strict=True)})
        yield Piece(frame, account)
