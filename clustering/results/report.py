"""The report on a result, as plain text."""

import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from mastaba.clustering.results.profiles import READABLE, readable_counts
from mastaba.clustering.results.proposal import Proposal
from mastaba.clustering.results.traits import Trait
from mastaba.clustering.units.units import Units

_WIDTH = 100
_LISTED = 30  # columns in one line of the treatment
_RUNNERS_UP = 3


def printable(text: str) -> str:
    """Users' text must not act on the terminal, so control characters are spelled out."""
    return "".join(ascii(c)[1:-1] if _is_control(c) else c for c in text)


def write_report(
    title: str,
    units: Units,
    clusters: Units,
    traits: Sequence[Sequence[Trait]],
    names: Sequence[str],
    proposal: Proposal | None,
) -> str:
    sizes = _counted(len(units), "row"), _counted(len(units.variables), "variable")
    is_weighted = (units.weights != 1).any()
    sections = [
        [f"{title}: {', '.join(sizes)}, {_counted(len(clusters), 'cluster')}"],
        list(_treatment(units)),
        list(_choice(proposal)) if proposal else [],
        *_profiles(clusters, traits, names, is_weighted),
        *_cross_tables(clusters),
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def _treatment(units: Units) -> Iterator[str]:
    usual = max(variable.weight for variable in units.variables)
    groups: dict[str, list[str]] = defaultdict(list)
    for variable in units.variables:
        weight = "" if variable.weight == usual else f" (weight {variable.weight / usual:.2g})"
        groups[variable.kind].append(variable.name + weight)
    if units.described is not None:
        groups["described"] = [variable.name for variable in units.described.variables]
    yield "Columns"
    for kind, names in groups.items():
        yield from _wrapped(_some(names), f"  {kind + ':':<14}")
    noted = defaultdict(list)
    for name, note in units.notes.items():
        noted[note].append(name)
    for note, names in noted.items():
        yield from _wrapped(f"{_some(names)}: {note}", "  ")


def _choice(proposal: Proposal) -> Iterator[str]:
    scored = [
        f"{k} (score {s:.2f})" for k, s in zip(proposal.candidates, proposal.scores, strict=True)
    ]
    if proposal.is_clear:
        others = ", ".join(scored[1 : 1 + _RUNNERS_UP]) or "none"
        yield f"Proposed number of clusters: {scored[0]}. Runners-up: {others}."
        yield "A score of 0 is what noise gets, and 1 is perfect separation."
    else:
        yield "No clear structure: these rows divide into clusters no better than noise does."
        yield f"The rows are divided in {proposal.n_clusters} only to describe them."
        yield f"Best tried: {', '.join(scored[:_RUNNERS_UP])}."


def _profiles(
    clusters: Units, traits: Sequence[Sequence[Trait]], names: Sequence[str], is_weighted: bool
) -> Iterator[list[str]]:
    width = min(max((len(str(trait)) for own in traits for trait in own), default=0), 60)
    for number, (size, own, name) in enumerate(zip(clusters.weights, traits, names, strict=True)):
        amount = f"weight {size:,.6g}" if is_weighted else _counted(round(size), "row")
        lines = [f"Cluster {number}, {amount} ({size / clusters.weights.sum():.1%}): {name}"]
        lines += [
            f"  {t!s:<{width}}  {t.share:4.0%} here, {t.elsewhere:4.0%} elsewhere" for t in own
        ]
        yield lines


def _cross_tables(clusters: Units) -> Iterator[list[str]]:
    if clusters.described is None:
        return
    for variable, classes, counts in readable_counts(clusters.described):
        if len(classes) > READABLE + 1:
            common = np.isin(np.arange(len(classes)), np.argsort(-counts.sum(axis=0))[:READABLE])
            classes = [*np.array(classes)[common], f"{(~common).sum():,} more"]
            counts = np.column_stack([counts[:, common], counts[:, ~common].sum(axis=1)])
        cells = [["cluster", *classes]]
        cells += [[str(number), *map(_amount, row)] for number, row in enumerate(counts)]
        widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
        yield [f"{variable.name}, by cluster", *("".join(map(str.rjust, r, widths)) for r in cells)]


def _amount(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 else f"{count:.3g}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def _wrapped(text: str, lead: str) -> list[str]:
    indent = " " * max(len(lead), 4)
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )


def _is_control(character: str) -> bool:
    overrides = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
    category, direction = unicodedata.category(character), unicodedata.bidirectional(character)
    return category in ("Cc", "Cs", "Zl", "Zp") or direction in overrides
