"""Reading a table from a file."""

import codecs
import gzip
import io
import math
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple, TextIO

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError, notify
from mastaba.clustering.files import FilePath
from mastaba.clustering.tables.layout import Layout, find_layout
from mastaba.clustering.tables.lossless import typed_columns
from mastaba.clustering.tables.names import default_names, unique_names
from mastaba.clustering.tables.splitting import split_blocks

HEAD_LINES = 60
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?").fullmatch
_SAVE_AS = "save the table as CSV or Parquet"
_ENCODING = "name its encoding with --encoding (encoding=), such as cp1252 or utf-16"
_OTHER_FORMATS = {
    **dict.fromkeys((".xls", ".xlsx", ".xlsm", ".xlsb", ".ods"), "Excel and other spreadsheet"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "JSON"),
    ".arff": "ARFF",
}


def read_table(
    path: FilePath,
    *,
    separator: str | None = None,
    header: bool | None = None,
    quote: str = '"',
    encoding: str | None = None,
    decimal: str | None = None,
    as_text: Collection[str] = (),
) -> pl.DataFrame:
    """Read CSV or one of its relatives (plain, gzipped or zipped), or Parquet.

    The separator and the header are found unless given. `quote=""` reads quotes as plain text.
    The encoding is UTF-8 unless given. Columns of numbers become Int64 or Float64, all others
    stay text, and missing marks become null. `decimal` is the mark to assume where the file does
    not show its own. The columns named in `as_text` stay as typed. See docs/tables.md.
    """
    return read_rows(path, separator, header, quote, encoding, decimal, as_text).frame


class Rows(NamedTuple):
    frame: pl.DataFrame
    numbers: np.ndarray | None = None  # from 1, if empty rows between them were left out
    decimal: str | None = None


def read_rows(
    path: FilePath,
    separator: str | None = None,
    header: bool | None = None,
    quote: str = '"',
    encoding: str | None = None,
    decimal: str | None = None,
    as_text: Collection[str] = (),
) -> Rows:
    separator = "\t" if separator in ("tab", "\\t") else separator
    for option, value in ("separator", separator), ("quote", quote or None):
        if value is not None and not re.fullmatch(r"[\t -~]", value):
            raise InputError(f"the {option} must be one ASCII character, not {value!r}")
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if separator == quote or quote == " ":
        raise InputError("the quote must be neither the separator nor a space")
    try:
        file = _locate(path)
        frame, numbers, notices = _read_parquet(file), None, []
        if frame is None:
            with _open_text(file, encoding) as stream:
                layout = find_layout(_read_head(stream), separator, header, quote, decimal)
            frame, numbers = _read_text(file, encoding, layout, as_text)
            decimal, notices = layout.decimal, [layout.notice]
            if numbers is not None:
                notices.append(
                    f"rows with no cell filled were left out ({numbers[-1] - len(numbers):,})"
                )
            if _ends_with_totals(frame):
                frame = frame.head(-1)
                notices.append("the last row holds totals and was left out")
        if frame.is_empty():
            raise InputError("the table has no rows of data")
    except UnicodeError as error:
        cause = f"the file is binary or is not {encoding or 'UTF-8'} text; if text, {_ENCODING}"
        raise InputError(f"{path}: {cause}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or f"the file is damaged ({error})"
        raise InputError(f"{path}: {' '.join(cause.split())}") from error
    for notice in filter(None, notices):
        notify(f"{path}: {notice}")
    return Rows(frame, None if numbers is None else numbers[: len(frame)], decimal or None)


def _read_parquet(file: Path) -> pl.DataFrame | None:
    with _open_bytes(file) as stream:
        if not re.match(rb"PAR1[^ -~\t\r\n]", stream.read(5)):  # PAR1 is also a gene
            return None
        stream.seek(0)
        return pl.read_parquet(stream)


def _locate(path: FilePath) -> Path:
    file = Path(path).expanduser()
    if str(path) == "-" or file.is_fifo() or file.is_char_device():
        raise InputError("standard input and pipes cannot be read; save the table to a file")
    if re.match(r"\w\w+://", str(path)):
        raise InputError("addresses are not fetched; download the file first")
    return file


@contextmanager
def _open_bytes(file: Path) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(file.open("rb"))
        magic = stream.read(4)
        stream.seek(0)
        _refuse_other_formats(file.name.removesuffix(".gz"))
        if magic.startswith(b"\x1f\x8b"):
            stream = stack.enter_context(gzip.open(stream))  # type: ignore[arg-type]
        elif magic in (b"PK\x03\x04", b"PK\x05\x06"):
            stream = stack.enter_context(_open_member(stack.enter_context(zipfile.ZipFile(stream))))
        yield stream


def _refuse_other_formats(name: str) -> None:
    if format := _OTHER_FORMATS.get(Path(name).suffix.lower()):
        raise InputError(f"{format} files cannot be read; {_SAVE_AS}")


def _open_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [
        name for name in archive.namelist() if not re.search(r"(^|/)(\.[^./]|__MACOSX)|/$", name)
    ]
    if "xl/workbook.xml" in names:
        _refuse_other_formats("workbook.xlsx")
    tables = [
        name for name in names if name.lower().endswith((".csv", ".tsv", ".parquet"))
    ] or names
    if len(tables) != 1:
        raise InputError(f"the archive holds {len(tables)} files; unpack the table that you want")
    _refuse_other_formats(tables[0])
    try:
        return archive.open(tables[0])
    except RuntimeError as error:  # a password, or an unknown compression
        raise InputError(f"unpack the archive first: {error}") from error


@contextmanager
def _open_text(file: Path, encoding: str | None) -> Iterator[TextIO]:
    with _open_bytes(file) as stream:
        try:
            name = codecs.lookup(encoding or "utf-8").name
            text = io.TextIOWrapper(stream, "utf-8-sig" if name == "utf-8" else name)
        except LookupError:
            raise InputError(f"there is no text encoding {encoding!r}") from None
        with text:
            yield text


def _read_head(stream: TextIO) -> list[str]:
    head = list(islice(stream, 10))
    head += islice(stream, HEAD_LINES - 10 if len("".join(head[-1:])) < 10_000 else 0)
    if any("\0" in line for line in head):
        raise UnicodeError
    if any(line.lower().startswith("@relation") for line in head):
        _refuse_other_formats("table.arff")
    return head


def _read_text(
    file: Path, encoding: str | None, layout: Layout, as_text: Collection[str]
) -> tuple[pl.DataFrame, np.ndarray | None]:
    """The table, and the numbers of its rows if some between them were left out."""
    places = default_names(layout.width)
    names = unique_names(layout.names) if layout.names else places
    wanted = {name.strip().casefold() for name in as_text}
    verbatim = {
        place for place, name in zip(places, names, strict=True) if name.casefold() in wanted
    }
    empty: list[np.ndarray] = []

    def read(numeric: dict[str, str]) -> Iterator[pl.DataFrame]:
        empty.clear()
        with _open_text(file, encoding) as stream:
            for block in split_blocks(stream, layout, numeric):
                empty.append(_empty_rows(block))
                yield block

    columns = typed_columns(read, layout.decimal, verbatim)
    if not columns:
        return pl.DataFrame(), None
    for name in reversed(layout.names or [""] * layout.width):
        if name or len(columns) == 1 or columns[-1].count():
            break
        columns.pop()  # left by a separator at the end of each row
    is_empty = np.concatenate(empty)
    is_empty = is_empty[: len(np.trim_zeros(~is_empty, "b"))]
    frame = pl.DataFrame(dict(zip(names, columns, strict=False))).head(len(is_empty))
    if layout.width == 1 or not is_empty.any():  # in one column, an empty line is a missing value
        return frame, None
    return frame.filter(~is_empty), np.flatnonzero(~is_empty) + 1


def _empty_rows(block: pl.DataFrame) -> np.ndarray:
    empty = np.full(block.height, pl.Float64 not in block.dtypes)  # see `split_blocks`
    for column in block:
        if not empty.any():
            break
        empty &= column.str.strip_chars().eq("").fill_null(True).to_numpy()
    return empty


def _ends_with_totals(frame: pl.DataFrame) -> bool:
    if frame.height < 3 or not any(_TOTAL(str(cell)) for cell in frame.row(-1)[:3]):
        return False
    numbers = (column for column in frame if column.dtype.is_numeric() and column[-1])
    return any(math.isclose(column.sum(), 2 * column[-1], rel_tol=1e-4) for column in numbers)
