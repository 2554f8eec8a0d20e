"""Column names."""

from collections.abc import Sequence


def default_names(count: int) -> list[str]:
    return [f"v{position}" for position in range(1, count + 1)]


def unique_names(names: Sequence[str]) -> list[str]:
    """Call blank names "unnamed", and number repeats: a, a_2, a_3."""
    given = set(names)
    repeats: dict[str, int] = {}
    unique: dict[str, None] = {}
    for name in names:
        stem = candidate = name if name.strip() else "unnamed"
        while candidate in unique or (candidate != name and candidate in given):
            repeats[stem] = repeats.get(stem, 1) + 1
            candidate = f"{stem}_{repeats[stem]}"
        unique[candidate] = None
    return list(unique)
