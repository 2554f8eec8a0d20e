"""From nodes in any numbering, each with its children, to a pyramid's flat arrays."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError
from mastaba.clustering.structures.consistency import check_consistency
from mastaba.clustering.structures.pyramid import Pyramid

Children = Sequence[Sequence[int]]
Texts = Sequence[str | None]


def assemble(
    children: Children,
    root: int,
    *,
    heights: Sequence[float] | None = None,
    lengths: Sequence[float] | None = None,
    positions: Sequence[float] | None = None,
    names: Texts | None = None,
    comments: Texts | None = None,
    ids: Sequence[str] | None = None,
) -> Pyramid:
    """A checked pyramid, whose leaves keep their sequence. The options have a value per node.

    Without `heights`, they follow from `lengths`. Without `positions`, which sort the leaves,
    children are listed from left to right. Messages call the nodes by their `ids`.
    """
    upward = _upward(children, root, ids)
    order = [node for node in upward if not children[node]]
    if positions is not None:
        order.sort(key=positions.__getitem__)
    given = _reaches(children, upward, lengths) if heights is None else heights
    firsts = [0] * len(children)
    for position, leaf in enumerate(order):
        firsts[leaf] = position
    # Sorting by the greatest height and number under a node keeps it after its children.
    lasts, peaks, ranks = firsts.copy(), list(given), list(range(len(children)))
    inner = [node for node in upward if children[node]]
    for node in inner:
        firsts[node] = len(order)
        for child in children[node]:
            firsts[node] = min(firsts[node], firsts[child])
            lasts[node] = max(lasts[node], lasts[child])
            peaks[node] = max(peaks[node], peaks[child])
            ranks[node] = max(ranks[node], ranks[child])
    nodes = sorted(order) + sorted(inner, key=lambda node: (peaks[node], ranks[node]))
    numbers = np.argsort(nodes).astype(np.int32)
    edges = chain.from_iterable(sorted(children[node], key=firsts.__getitem__) for node in nodes)
    pyramid = Pyramid(
        order=numbers[order],
        intervals=np.column_stack([firsts, lasts])[nodes].astype(np.int32),
        heights=np.array(peaks if heights is None else heights, float)[nodes],
        child_starts=np.cumsum([0] + [len(children[node]) for node in nodes], dtype=np.int32),
        child_nodes=numbers[np.fromiter(edges, np.intp)],
        names=None if names is None else pl.Series(names, dtype=pl.String)[nodes],
        lengths=None if lengths is None else np.array(lengths)[nodes],
        comments=pl.Series(comments, dtype=pl.String)[nodes] if any(comments or ()) else None,
    )
    check_consistency(pyramid, ids and [ids[node] for node in nodes])
    return pyramid


def _upward(children: Children, root: int, ids: Sequence[str] | None) -> list[int]:
    """Every node once, after its children, and the leaves from left to right."""
    finished: dict[int, None] = {}
    entered, stack = bytearray(len(children)), [root]
    while stack:
        node = stack.pop()
        if node < 0:
            finished[~node] = None
        elif not entered[node]:
            entered[node] = True
            stack.append(~node)
            stack += reversed(children[node])
        elif ids and node not in finished:
            raise InputError(f"node {ids[node]!r} lies on a cycle")
    if ids and not all(entered):
        raise InputError(f"node {ids[entered.index(0)]!r} is not under the root {ids[root]!r}")
    return list(finished)


def _reaches(children: Children, upward: list[int], lengths: Sequence[float] | None) -> list[float]:
    """The longest way from each node to a leaf. Branches count 1 if none has a length."""
    reaches = [0.0] * len(children)
    if lengths is None or np.isnan(np.delete(lengths, upward[-1])).all():
        steps = [1.0] * len(children)
    else:
        steps = np.nan_to_num(lengths).tolist()
    for node in upward:
        if children[node]:
            reaches[node] = max([reaches[child] + steps[child] for child in children[node]])
    return reaches
