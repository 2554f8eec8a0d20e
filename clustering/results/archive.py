"""The .mastaba file: a zip of JSON and .npy arrays, with no pickle. See docs/format.md."""

import json
import os
import zipfile
import zlib
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError, check_memory
from mastaba.clustering.files import FilePath, replacing
from mastaba.clustering.results.proposal import Proposal
from mastaba.clustering.results.source import Source
from mastaba.clustering.results.validation import check_parts
from mastaba.clustering.structures.pyramid import Pyramid
from mastaba.clustering.units.units import Units
from mastaba.clustering.units.variable import Variable

VERSION = 1

_MANIFEST = "mastaba.json"
_PLAIN = ("criterion", "metric", "linkage")
_ARRAYS = ("leader_labels", "leader_clusters", "centres", "centre_clusters")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, AttributeError, TypeError)


def write(path: FilePath, parts: dict[str, Any]) -> None:
    """Save the fields of a `Result`."""
    units, source, proposal = parts["units"], parts["source"], parts["proposal"]
    described, names = units.described, units.names
    manifest = {
        "version": VERSION,
        **{name: parts[name] for name in _PLAIN},
        "source": source and {"path": _relative(source.path, path), "sha256": source.sha256},
        "proposal": proposal and asdict(proposal),
        "variables": list(map(vars, units.variables)),
        "described": described and list(map(vars, described.variables)),
        "notes": dict(units.notes),
        "names": None if names is None else {"column": names.name, "values": names.to_list()},
    }
    arrays = {
        "values": units.values,
        "weights": units.weights,
        "leader_shares": parts["leaders"].shares,
        "leader_weights": parts["leaders"].weights,
        **({"described": described.values} if described else {}),
        **{name: parts[name] for name in _ARRAYS},
        **{field.name: getattr(parts["structure"], field.name) for field in fields(Pyramid)[:5]},
    }
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(_MANIFEST, "w", force_zip64=True) as member:
            member.write(json.dumps(manifest, allow_nan=False).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: FilePath) -> dict[str, Any]:
    """The fields of a `Result`."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
                check_memory(f"opening {path}", size, "use a machine with more")
                manifest = json.loads(archive.read(_MANIFEST))
                if manifest["version"] > VERSION:
                    raise InputError(f"{path} was saved by a newer Mastaba; upgrade to open it")
                parts = _parts(archive, manifest, Path(path).expanduser().resolve().parent)
            check_parts(parts)
        except InputError:
            raise
        except (*_DAMAGE, ValueError, OSError, RuntimeError, MemoryError) as error:
            raise InputError(f"{path} is not a Mastaba result, or is damaged ({error})") from error
    return parts


def _parts(archive: zipfile.ZipFile, manifest: dict[str, Any], folder: Path) -> dict[str, Any]:
    def array(name: str) -> np.ndarray:
        with archive.open(f"{name}.npy") as member:
            found = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # reading to the end also has the checksum compared
                raise ValueError(f"{name} is too long")
        return np.ascontiguousarray(found)

    def variables(name: str) -> tuple[Variable, ...]:
        return tuple(Variable(**_frozen(variable)) for variable in manifest[name])

    weights, own = array("weights"), variables("variables")
    names, source, proposal = manifest["names"], manifest["source"], manifest["proposal"]
    described = manifest["described"] and Units(variables("described"), array("described"), weights)
    names = names and pl.Series(names["column"], names["values"], pl.String)
    return {
        **{name: manifest[name] for name in _PLAIN},
        **{name: array(name) for name in _ARRAYS},
        "units": Units(own, array("values"), weights, names, described, dict(manifest["notes"])),
        "leaders": Units(own, array("leader_shares"), array("leader_weights")),
        "structure": Pyramid(*(array(field.name) for field in fields(Pyramid)[:5])),
        "proposal": proposal and Proposal(**_frozen(proposal)),
        "source": source and Source((folder / source["path"]).resolve(), source["sha256"]),
    }


def _frozen(record: dict[str, Any]) -> dict[str, Any]:
    return {
        key: tuple(value) if isinstance(value, list) else value for key, value in record.items()
    }


def _relative(source: Path, result: FilePath) -> str:
    folder = Path(result).expanduser().resolve().parent
    if source.drive != folder.drive:
        return source.name
    return Path(os.path.relpath(source, folder)).as_posix()
