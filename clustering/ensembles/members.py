"""The members of an ensemble, checked and put in a form that hides their order and numbering."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from mastaba.clustering.ensembles.significance import checked_memberships
from mastaba.clustering.errors import InputError, notify
from mastaba.clustering.tables.frames import as_frame

MOST_CLUSTERS = 10_000


@dataclass(frozen=True, eq=False)
class Member:
    """One clustering. An object that it does not label has the code `n_clusters`."""

    codes: np.ndarray
    n_clusters: int
    memberships: np.ndarray | None = None

    def digest(self) -> bytes:
        digest = hashlib.sha1(self.codes.data, usedforsecurity=False)
        if self.memberships is not None:
            digest.update(self.memberships.data)
        return digest.digest()


def checked_members(given: Any) -> list[Member]:
    """The same list for any order of the members and any numbering of their clusters."""
    if isinstance(given, Mapping):
        named = [(f"member {name!r}", one) for name, one in given.items()]
    elif (
        hasattr(given, "shape") or hasattr(given, "schema") or isinstance(given, str | os.PathLike)
    ):
        named = [(f"member {column.name!r}", column) for column in _labelings(given)]
    elif np.iterable(given):
        named = [(f"member {place}", one) for place, one in enumerate(given, 1)]
    else:
        raise InputError(f"the members must be a list or a table, not {type(given).__name__}")
    if not named:
        raise InputError("there are no members to aggregate")
    members = [_member(one, what) for what, one in named]
    for (what, _), member in zip(named, members, strict=True):
        if len(member.codes) != len(members[0].codes):
            raise InputError(
                f"{what} has {len(member.codes):,} rows"
                f" but {named[0][0]} has {len(members[0].codes):,}"
            )
    if hasattr(given, "shape") and len(members) > 3 * len(members[0].codes):
        notify(
            f"each of the {len(members):,} columns is taken as a member; is the array transposed?"
        )
    members = [member for member in members if member.n_clusters]
    if not members:
        raise InputError("no member has a label for any object")
    is_bare = np.logical_and.reduce([member.codes == member.n_clusters for member in members])
    if is_bare.any():
        notify(f"no member labels {is_bare.sum():,} of the objects, so their cluster says nothing")
    return sorted(members, key=Member.digest)


def hard_member(labels: Any, what: str) -> Member:
    """Number the labels as they first appear. Gaps and -1, which is noise, are no label."""
    if not hasattr(labels, "__len__") or isinstance(labels, str) or not len(labels):
        raise InputError(f"{what} must be a label or a row of memberships for each object")
    column = as_frame({what: labels}).to_series()
    column = column if column.dtype.is_numeric() else column.cast(pl.String)
    names = column.drop_nulls().unique(maintain_order=True)
    names = names.filter(~names.cast(pl.String).is_in(["-1", "-1.0", ""]))
    if names.dtype.is_float() and len(fractions := names.filter(names != names.floor())):
        raise InputError(
            f"{what} holds {fractions[0]:g}, which is no label; memberships go in a list"
        )
    _check_width(len(names), what)
    codes = column.replace_strict(
        names, np.arange(len(names)), default=len(names), return_dtype=pl.UInt16
    )
    return Member(codes.to_numpy(), len(names))


def _labelings(table: Any) -> pl.DataFrame:
    if getattr(table, "ndim", 2) != 2:
        raise InputError("give the members as a list, or as a table with one column each")
    return as_frame(table.reset_index(drop=True) if hasattr(table, "reset_index") else table)


def _member(given: Any, what: str) -> Member:
    given = getattr(given, "memberships_", getattr(given, "labels_", given))
    given = getattr(given, "labels", given)
    is_nested = isinstance(given, list | tuple) and any(np.ndim(row) for row in given[:1])
    if not is_nested and len(getattr(given, "shape", ())) < 2:
        return hard_member(given, what)
    memberships = checked_memberships(given, what)
    _check_width(memberships.shape[1], what)
    # Whole numbers add exactly, so a column's key does not depend on its place.
    draws = np.random.default_rng(0).integers(2**31, size=len(memberships), dtype=np.uint32)
    keys = np.einsum("i,ij->j", draws, memberships.view(np.uint32))
    memberships = memberships.take(keys.argsort(), axis=1)
    return Member(memberships.argmax(axis=1).astype(np.uint16), len(keys), memberships)


def _check_width(n_clusters: int, what: str) -> None:
    if n_clusters > MOST_CLUSTERS:
        raise InputError(
            f"{what} has {n_clusters:,} clusters, and the limit is {MOST_CLUSTERS:,};"
            " is it a column of names or measurements?"
        )
