"""The .mastaba file: a zip of JSON and .npy arrays, with no pickle. See docs/format.md."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from mastaba.clustering.ensembles.points import Scaling
from mastaba.clustering.ensembles.representatives import Representatives
from mastaba.clustering.errors import InputError, check_memory
from mastaba.clustering.files import FilePath, replacing
from mastaba.clustering.results.proposal import Proposal
from mastaba.clustering.results.source import Source
from mastaba.clustering.results.validation import check_parts
from mastaba.clustering.structures.fit import Fit
from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.units.units import Units
from mastaba.clustering.units.variable import Variable

VERSION = 1

_MANIFEST = "mastaba.json"
_RECORDS: dict[str, Callable[..., Any]] = {
    kind.__name__: kind
    for kind in (Fit, Proposal, Pyramid, Representatives, Scaling, Source, Units, Variable)
}
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError, pl.exceptions.PolarsError),
)


def is_result(path: FilePath) -> bool:
    """Whether a file is named as a result or laid out as one."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(Path(path).expanduser()) as archive:
        if _MANIFEST in archive.namelist():
            return True
    return Path(path).suffix.lower() == ".mastaba"


def check_replaceable(path: FilePath) -> None:
    """A slip of the hand must not turn some other file into a result."""
    target = Path(path).expanduser()
    if target.is_file() and target.stat().st_size and not is_result(target):
        raise InputError(f"{path} is not a Mastaba result, so it is not replaced by one")


def write(path: FilePath, parts: dict[str, Any]) -> None:
    """Save the fields of a result, or only a structure."""
    check_replaceable(path)
    if source := parts.get("source"):
        parts = parts | {"source": replace(source, path=_relative(source.path, _folder(path)))}
    arrays: dict[str, np.ndarray] = {}
    manifest = {"version": VERSION} | {
        key: _packed(part, key, arrays) for key, part in parts.items()
    }
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(_MANIFEST, "w", force_zip64=True) as member:
            member.write(json.dumps(manifest, allow_nan=False).encode())
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: FilePath) -> dict[str, Any]:
    """What `write` was given."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
                check_memory(f"opening {path}", size, "use a machine with more")
                manifest = json.loads(archive.read(_MANIFEST))
                if manifest.pop("version") > VERSION:
                    raise InputError(f"{path} was saved by a newer Mastaba; upgrade to open it")
                parts = {key: _unpacked(part, archive) for key, part in manifest.items()}
            check_parts(parts)
            if source := parts.get("source"):
                parts["source"] = replace(source, path=(_folder(path) / source.path).resolve())
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(f"{path} is not a Mastaba result, or is damaged ({error})") from error
    return parts


def _packed(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    """The value as JSON, with its arrays set aside under names that follow their place."""
    if is_dataclass(value):
        own = {
            f.name: _packed(getattr(value, f.name), f"{name}.{f.name}", arrays)
            for f in fields(value)
        }
        return {"type": type(value).__name__, **own}
    if isinstance(value, np.ndarray):
        arrays[f"{name}.npy"] = value
        return {"type": "array", "file": f"{name}.npy"}
    if isinstance(value, pl.Series):
        return {"type": "texts", "name": value.name, "values": value.to_list()}
    if isinstance(value, dict):
        return {"type": "mapping", "items": value}
    if isinstance(value, tuple) and value and is_dataclass(value[0]):
        return [_packed(item, name, arrays) for item in value]
    return value.as_posix() if isinstance(value, Path) else value


def _unpacked(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_unpacked(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    match value.pop("type"):
        case "array":
            with archive.open(value["file"]) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # reading to the end also has the checksum compared
                    raise ValueError(f"{value['file']} is too long")
            return np.ascontiguousarray(array)
        case "texts":
            return pl.Series(value["name"], value["values"], pl.String)
        case "mapping":
            return dict(value["items"])
        case kind:
            return _RECORDS[kind](**{key: _unpacked(item, archive) for key, item in value.items()})


def _folder(path: FilePath) -> Path:
    return Path(path).expanduser().resolve().parent


def _relative(source: Path, folder: Path) -> Path:
    return Path(os.path.relpath(source, folder) if source.drive == folder.drive else source.name)
