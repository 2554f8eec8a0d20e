"""A variable and its classes."""

from dataclasses import dataclass
from typing import Literal

from mastaba.clustering.tables.columns import ColumnType

Kind = Literal["numeric", "date", "ordinal", "nominal", "distribution"]

MISSING = "(missing)"
OTHER = "(other)"


@dataclass(frozen=True)
class Variable:
    """One variable of the units, with all that is needed to encode a later table the same way.

    Classes count from 0, and missing values have the code after the last class. The last class of
    a nominal variable is "(other)": rare categories, and those first seen in a later table.
    """

    name: str
    kind: Kind
    ordered: bool
    weight: float = 1.0
    levels: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()  # class i is (edges[i - 1], edges[i]]
    lows: tuple[str, ...] = ()  # the least and greatest value seen in each class; "" if none was
    highs: tuple[str, ...] = ()
    is_pooled: bool = False  # rare categories are in "(other)"
    format: str = ""  # how the column spells its numbers or dates

    @property
    def is_binned(self) -> bool:
        return self.kind in ("numeric", "date")

    @property
    def column_type(self) -> ColumnType:
        """How to read its column in a table."""
        kind = "nominal" if self.kind == "distribution" else self.kind
        return ColumnType(kind, self.levels, self.format)

    @property
    def n_classes(self) -> int:
        """The number of classes, without the missing one."""
        if self.is_binned:
            return len(self.edges) + 1
        return len(self.levels) + (self.kind == "nominal")

    @property
    def classes(self) -> list[str]:
        """The name of each class, the missing one last."""
        return [self.span(code, code) for code in range(self.n_classes + 1)]

    def span(self, first: int, last: int) -> str:
        """The classes from `first` to `last` inclusive, in the user's own units."""
        if first == self.n_classes:
            return MISSING
        if self.is_binned:
            seen = [code for code in range(first, last + 1) if self.lows[code]]
            if not seen:
                bounds = (float("-inf"), *self.edges, float("inf"))
                return f"({bounds[first]:g}, {bounds[last + 1]:g}]"
            low, high = self.lows[seen[0]], self.highs[seen[-1]]
        else:
            names = (*self.levels, OTHER)
            low, high = names[first], names[last]
        return low if low == high else f"{low} to {high}"
