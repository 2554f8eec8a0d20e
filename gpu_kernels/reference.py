"""The primitives in plain NumPy: their definition, the tests' oracle, and quick for small jobs."""

from collections.abc import Iterator
from types import ModuleType

import numpy as np

from mastaba.gpu_kernels.backend import Array, Function, Term

_BLOCK = 1 << 16  # elements of a temporary array: it should stay in the cache


class NumpyBackend:
    name = "numpy"
    xp: ModuleType = np

    def describe(self) -> str:
        return f"NumPy {np.__version__}"

    def to_host(self, array: Array) -> np.ndarray:
        return np.asarray(array)

    def compile(self, function: Function) -> Function:
        return function

    def free_bytes(self) -> int:
        import psutil

        return int(psutil.virtual_memory().available)

    def pairwise(
        self, a: Array, b: Array | None, term: Term, caps: Array | None, dtype: type[np.floating]
    ) -> Array:
        b = a if b is None else b
        out = np.empty((len(a), len(b)), dtype)
        for columns in _blocks(len(b), b.shape[1]):
            for rows in _blocks(len(a), b[columns].size):
                gaps = a[rows, None, :] - b[None, columns, :]
                terms = np.square(gaps, out=gaps) if term == "squared" else np.abs(gaps, out=gaps)
                if caps is not None:
                    np.minimum(terms, caps, out=terms)
                out[rows, columns] = terms.sum(axis=2)
        return out

    def lookup(self, codes: Array, offsets: Array, table: Array) -> Array:
        sums = np.zeros((len(codes), table.shape[1]), table.dtype)
        for variable, offset in enumerate(offsets):
            sums += table[offset:].take(codes[:, variable], axis=0)
        return sums

    def nearest(self, codes: Array, offsets: Array, table: Array) -> tuple[Array, Array]:
        labels, least = np.empty((2, len(codes)), np.int32)
        for rows in _blocks(len(codes), table.shape[1]):
            sums = self.lookup(codes[rows], offsets, table)
            labels[rows] = sums.argmin(axis=1)
            least[rows] = sums[np.arange(len(sums)), labels[rows]]
        return labels, least

    def move(
        self,
        counts: Array,
        codes: Array,
        offsets: Array,
        weights: Array,
        before: Array,
        after: Array,
    ) -> None:
        moved = before != after
        for labels, movers, sign in (after, moved, 1), (before, moved & (before >= 0), -1):
            everyone = np.flatnonzero(movers)
            for rows in (everyone[part] for part in _blocks(len(everyone), len(offsets))):
                cells = labels[rows, None].astype(np.intp) * counts.shape[1] + offsets + codes[rows]
                amounts = np.repeat(sign * weights[rows], len(offsets))
                np.add.at(counts.reshape(-1), cells.ravel(), amounts)

    def sum_rows(self, rows: Array, labels: Array, n_clusters: int) -> Array:
        sums = np.zeros((n_clusters, rows.shape[1]))
        np.add.at(sums, labels, rows)
        return sums


def _blocks(n_rows: int, width: int) -> Iterator[slice]:
    step = max(1, _BLOCK // max(1, width))
    return (slice(start, start + step) for start in range(0, n_rows, step))
