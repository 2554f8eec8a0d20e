"""What sets each cluster apart: the classes in which it differs most from all other rows."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mastaba.clustering.units.units import Units
from mastaba.clustering.units.variable import Variable

_MOST_CATEGORIES = 3
_NEGLIGIBLE = 0.02
_LEAST_GAP = 0.1  # of the shares; a lesser difference sets nothing apart


class Trait(NamedTuple):
    """A condition on one variable, and the share that meets it in the cluster and elsewhere."""

    variable: str
    condition: str
    share: float
    elsewhere: float

    def __str__(self) -> str:
        return f"{self.variable} {self.condition}"

    @property
    def gap(self) -> float:
        return self.share - self.elsewhere


def find_traits(clusters: Units, most: int) -> list[list[Trait]]:
    """For each cluster, up to `most` traits on different variables, the strongest first."""
    if np.count_nonzero(clusters.weights) < 2:
        return [[] for _ in clusters.weights]
    layout, counts = clusters.layout, clusters.shares * clusters.weights[:, None]
    totals, weights = counts.sum(axis=0), clusters.weights
    elsewhere = (totals - counts).clip(min=0) / (weights.sum() - weights)[:, None].clip(min=1e-300)
    bounds = layout.per_variable((clusters.shares - elsewhere).clip(min=0))
    bounds[weights == 0] = -1
    found = []
    for inside, outside, bound in zip(clusters.shares, elsewhere, bounds, strict=True):
        best: list[Trait] = []
        for index in np.argsort(-bound):
            if bound[index] + 1e-6 < (
                best[-1].gap if len(best) == most else _LEAST_GAP * bool(best)
            ):
                break
            bins = layout.bins(index)
            best.append(_trait(clusters.variables[index], inside[bins], outside[bins]))
            best = sorted(best, key=lambda t: (-round(t.gap, 6), t.variable.casefold()))[:most]
        found.append([t for t in best if t.gap >= _LEAST_GAP or (t is best[0] and t.gap > 1e-6)])
    return found


def cluster_names(traits: Sequence[Sequence[Trait]]) -> list[str]:
    """The strongest trait or two, and more where they do not tell clusters apart."""
    lengths = [1 + (len(own) > 1 and own[1].gap > own[0].gap / 3) for own in traits]
    for _ in range(max(map(len, traits)) + 1):
        names = ["; ".join(map(str, own[:n])) for own, n in zip(traits, lengths, strict=True)]
        uses = Counter(names)
        lengths = [n + (uses[name] > 1) for n, name in zip(lengths, names, strict=True)]
    if names == [""]:
        return ["all rows"]
    names = [name or "nothing distinct" for name in names]
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} ({index})" for index, name in enumerate(names)]


def _trait(variable: Variable, inside: np.ndarray, outside: np.ndarray) -> Trait:
    gaps, missing = (inside - outside).round(9), variable.n_classes

    def trait(condition: str, classes: Sequence[int]) -> Trait:
        shares = (float(shares[list(classes)].sum()) for shares in (inside, outside))
        return Trait(variable.name, condition, *shares)

    if variable.ordered or variable.is_binned:
        seen = np.flatnonzero((inside + outside)[:-1] > 1e-12).tolist()
        run = [seen[index] for index in _best_run(gaps[seen])] if seen else []
        options = [trait(_range(variable, run, seen), run)] if run else []
    else:
        common = _leading(gaps[:-1])
        options = [trait("= " + _listed(variable, common), common)]
    options.append(trait("is missing", [missing]))
    # What a cluster lacks reads less easily, so it must say clearly more.
    rare = [missing] if variable.ordered or variable.is_binned else _leading(-gaps)
    condition = "is not " + ("missing" if rare == [missing] else _listed(variable, rare))
    lacking = trait(condition, [code for code in range(missing + 1) if code not in rare])
    best = max(options, key=lambda option: option.gap)
    return lacking if lacking.gap > best.gap + 0.05 else best


def _best_run(gaps: np.ndarray) -> range:
    """The neighbouring classes whose gaps have the greatest sum."""
    reached = np.append(0, gaps.cumsum()).round(7)
    stop = 1 + int((reached[1:] - np.minimum.accumulate(reached[:-1])).argmax())
    start = stop - 1 - int(reached[:stop][::-1].argmin())
    # "At most 5" reads better than "2 to 5", where it says almost the same.
    below, above = -reached[start], reached[stop] - reached[-1]
    if start > 0 and stop < len(gaps) and min(below, above) < _NEGLIGIBLE:
        return range(stop) if below < above else range(start, len(gaps))
    return range(start, stop)


def _leading(gaps: np.ndarray) -> list[int]:
    top = np.argsort(-gaps, kind="stable")[:_MOST_CATEGORIES].tolist()
    return top[:1] + [code for code in top[1:] if gaps[code] > max(gaps[top[0]] / 5, 0)]


def _listed(variable: Variable, codes: Sequence[int]) -> str:
    *first, last = (variable.span(code, code) for code in codes)
    return f"{', '.join(first)} or {last}" if first else last


def _range(variable: Variable, run: Sequence[int], seen: Sequence[int]) -> str:
    first, last = run[0], run[-1]
    if len(run) == len(seen) > 1:
        return "is not missing"
    span = variable.span(first, last)
    if variable.is_binned and variable.lows[first] != variable.highs[last]:
        if last < seen[-1] and first == seen[0]:
            return f"<= {variable.highs[last]}"
        if first > seen[0] and last == seen[-1]:
            return f">= {variable.lows[first]}"
    return f"= {span}"
