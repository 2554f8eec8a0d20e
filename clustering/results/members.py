"""The members of a result's zip: JSON, arrays and texts, moved a block at a time.

Deflating halves codes at 100 MB/s, and storing is far faster. So members are deflated only while
a budget lasts, which also bounds what a small file can expand to.
"""

import io
import json
import math
import zipfile
from tokenize import TokenError
from typing import IO, Any

import numpy as np
import polars as pl

from mastaba.clustering import packed
from mastaba.clustering.threads import row_blocks

MOST_DEFLATED = 1 << 22  # bytes

_BLOCK = 1 << 22  # bytes
_TEXTS_A_LINE = 1 << 14


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._budget = archive, MOST_DEFLATED

    def json(self, name: str, value: Any) -> None:
        data = json.dumps(value, allow_nan=False).encode()
        with self._create(name, len(data)) as member:
            member.write(data)

    def array(self, name: str, array: np.ndarray) -> None:
        header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
        step = _BLOCK // max(array[:1].nbytes, 1) + 1
        with self._create(name, array.nbytes + 256) as member:
            np.lib.format.write_array_header_1_0(member, header)
            for start in range(0, len(array), step):
                member.write(array[start : start + step].tobytes())

    def texts(self, name: str, texts: pl.Series) -> None:
        blocks, most_bytes = row_blocks(len(texts)), 0
        for rows in blocks:
            if most_bytes <= self._budget:
                most_bytes += _most_json_bytes(texts[rows])
        with self._create(name, most_bytes) as member:
            for rows in blocks:
                for line in texts[rows].to_frame().iter_slices(_TEXTS_A_LINE):
                    listed = line.to_series().to_list()
                    member.write(f"{json.dumps(listed, ensure_ascii=False)}\n".encode())

    def _create(self, name: str, most_bytes: int) -> IO[bytes]:
        fits = most_bytes <= self._budget
        self._budget -= most_bytes * fits
        self._archive.compression = zipfile.ZIP_DEFLATED if fits else zipfile.ZIP_STORED
        return self._archive.open(name, "w", force_zip64=True)


class Reader:
    """Raises ValueError on what `Writer` would not write."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def checked_room(self, file_size: int) -> int:
        """The memory that the members will take, from sizes that can be true."""
        left, room = {zipfile.ZIP_STORED: file_size, zipfile.ZIP_DEFLATED: MOST_DEFLATED}, 0
        for member in self._archive.infolist():
            left[member.compress_type] = left.get(member.compress_type, -1) - member.file_size
            if left[member.compress_type] < 0:
                raise ValueError(f"{member.filename} expands more than it should")
            room += _room(member.filename.rpartition(".")[2], member.file_size)
        return room

    def json(self, name: str) -> Any:
        with self._archive.open(name) as member:  # without a size, zipfile inflates all there is
            return json.loads(member.read(self._archive.getinfo(name).file_size))

    def array(self, name: str) -> np.ndarray:
        with self._archive.open(name) as member:
            np.lib.format.read_magic(member)
            try:
                shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(member)
            except SyntaxError, TokenError, MemoryError:
                raise ValueError(f"{name} has no header") from None
            if is_fortran or not dtype.isnative or dtype.char not in "bBhHiIlLqQfd":
                raise ValueError(f"{name} is not an array of plain numbers")
            size = self._archive.getinfo(name).file_size - member.tell()
            if math.prod(shape) * dtype.itemsize != size:
                raise ValueError(f"{name} is not as long as its header says")
            array = np.empty(shape, dtype)
            data = array.reshape(-1).view(np.uint8).data
            for start in range(0, size, _BLOCK):  # reading the end has the checksum compared
                data[start : start + _BLOCK] = member.read(_BLOCK)
        return array

    def texts(self, name: str) -> pl.Series:
        with io.TextIOWrapper(self._archive.open(name), "utf-8") as lines:
            return packed.joined_texts(_line_of_texts(line, name) for line in lines)


def _room(kind: str, size: int) -> int:
    """The memory that a member takes. Texts are packed once they are many."""
    if kind == "jsonl":
        return max(min(4 * size, 64 * packed.MOST_PLAIN), size // 2)
    return 25 * size if kind == "json" else size


def _most_json_bytes(texts: pl.Series) -> int:
    n_escaped = texts.str.count_matches(r'[\x00-\x1f"\\]').sum()
    return int(texts.str.len_bytes().sum()) + 5 * int(n_escaped) + 6 * len(texts) + 1


def _line_of_texts(line: str, name: str) -> pl.Series:
    if not isinstance(texts := json.loads(line), list) or {*map(type, texts)} - {str, type(None)}:
        raise ValueError(f"{name} holds something else than texts")
    return pl.Series(texts, dtype=pl.String)
