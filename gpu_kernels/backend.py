"""What every back end provides. `reference.py` is the readable definition of each primitive."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, Literal, Protocol, TypeVar

import numpy as np

Array = Any
"""A C-contiguous array of the back end's `xp`: NumPy's, or CuPy's on the device."""

Term = Literal["absolute", "squared", "capped"]
Function = TypeVar("Function", bound=Callable[..., Any])

SUM_BITS = 26
"""The sums of `nearest` fit in this many bits, which leaves six to carry a leader's number."""

CANCELLATION = 1e-5
"""A float32 sum of squared differences under this share of |a|^2 + |b|^2 has too few digits."""


class BackendError(RuntimeError):
    """A back end cannot run. The message says why."""


class BackendAbsent(BackendError):
    """The machine lacks what the back end needs, as opposed to having it in a broken state."""


class Backend(Protocol):
    """The primitives.

    `codes` is rows x variables, uint8 or uint16. The bin of a row's variable j is
    `offsets[j] + codes[row, j]`, and `offsets` is int32. Any number of rows is allowed, even 0.
    """

    name: str
    xp: ModuleType

    def describe(self) -> str:
        """What it runs on, in a few words."""

    def to_host(self, array: Array) -> np.ndarray:
        """The array in main memory."""

    def compile(self, function: Function) -> Function:
        """A sequential function of NumPy arrays, in the fastest form that runs on the host."""

    def free_bytes(self) -> int:
        """The memory at hand for arrays of `xp`."""

    def pairwise(
        self, a: Array, b: Array | None, term: Term, caps: Array | None, dtype: type[np.floating]
    ) -> Array:
        """For every row of `a` and of `b` (`a` again if None), the sum of a term over the columns.

        The terms are |x - y|, (x - y)^2 and min(|x - y|, caps[column]). The inputs are float64
        and not negative, and the sums are at most about 1. The result is `dtype`. In float32,
        "squared" is within a relative 1e-4 above 1e-12, and the others are within 2e-6. The result
        is 0 for equal rows, symmetric, and the same whatever other rows are in the call.
        """

    def lookup(self, codes: Array, offsets: Array, table: Array) -> Array:
        """Rows x leaders: the sum of `table[bin]` over a row's bins, in order. All float64."""

    def nearest(self, codes: Array, offsets: Array, table: Array) -> tuple[Array, Array]:
        """The column of each row's least `lookup` sum, the first if tied, and that sum.

        The table and both results are int32, so that every back end gives the same answer.
        Entries are not negative, and every sum is under 2 ** SUM_BITS.
        """

    def move(
        self,
        counts: Array,
        codes: Array,
        offsets: Array,
        weights: Array,
        before: Array,
        after: Array,
    ) -> None:
        """Move each row's weight, in all its bins, from `counts[before]` to `counts[after]`.

        `counts` is clusters x bins. Labels are int32, and a `before` of -1 is no cluster. Counts
        and weights are float64 on a grid that makes every sum exact, so the order is free.
        """

    def sum_rows(self, rows: Array, labels: Array, n_clusters: int) -> Array:
        """Clusters x columns: the sum of the float64 rows with each label, on such a grid too."""
