"""Whether the border between two parts runs through a gap, or through the thick of them."""

from typing import NamedTuple

import numpy as np

from mastaba.clustering.ensembles.aggregate import Aggregate
from mastaba.clustering.ensembles.augur.sampling import coordinates, draw
from mastaba.clustering.ensembles.neighbours import squared_distances

_MOST_OBJECTS, _FEWEST_OBJECTS, _BUDGET = 1000, 200, 40_000  # a region's; and all clusters'
_NEIGHBOURS = 8
_WORDS = "the members' agreement", "the density", "the neighbour links"


class Border(NamedTuple):
    """What is kept across a border, each as a share of what there is within the parts."""

    agreement: float | None
    density: float | None = None
    links: float | None = None

    @property
    def cohesion(self) -> float:
        """From 0, for parts that have nothing to do with each other, to 1, for no border at all."""
        known = [max(share, 0.01) for share in self if share is not None]
        return float(np.prod(known) ** (1 / len(known)))

    def __str__(self) -> str:
        known = [
            (share, what) for share, what in zip(self, _WORDS, strict=True) if share is not None
        ]
        *others, last = (f"{share:.0%} of {what}" for share, what in known)
        return f"{', '.join(others)} and {last}" if others else last


class Region:
    """The objects of one or two clusters. A `side` is a mask over all the representatives."""

    def __init__(self, aggregate: Aggregate, rows: np.ndarray) -> None:
        objects = aggregate.representatives
        self.inside, self.counts = np.unique(aggregate.places[rows], return_counts=True)
        self.weights = objects.weights[self.inside]
        self.together = objects.coassociation[np.ix_(self.inside, self.inside)].astype(float)
        self.places, self.is_estimated = None, aggregate.is_estimated
        if aggregate.points is not None:
            most = min(max(_BUDGET // aggregate.n_clusters, _FEWEST_OBJECTS), _MOST_OBJECTS)
            rows, is_sample = draw(aggregate, rows, most)
            self.is_estimated |= is_sample
            self.is_line = aggregate.points.shape[1] == 1
            self.places = aggregate.places[rows]
            self.squares = squared_distances(coordinates(aggregate, rows))
            self.links = _mutual_neighbours(self.squares)

    def border(self, side: np.ndarray) -> Border:
        amounts = np.array([~side, side])[:, self.inside] * self.weights
        amounts /= amounts.sum(axis=1, keepdims=True)
        together = amounts @ self.together @ amounts.T
        agreement = min(float(together[0, 1] / together.diagonal().min()), 1)
        if self.places is None or not 0 < side[self.places].sum() < len(self.places):
            return Border(agreement)
        # The place on the line through the centroids. An object is left out of its own centroid,
        # or in many dimensions any two parts would seem apart.
        parts = np.array([~side, side])[:, self.places]
        means = parts @ self.squares / (parts.sum(axis=1, keepdims=True) - parts).clip(min=1)
        along = means[0] - means[1]
        density = _density_kept(along, parts)
        if self.is_line:  # any chance gap cuts all links, and the density tells the whole story
            return Border(None, density)
        return Border(agreement, density, _links_kept(self.links, along, parts))


def _mutual_neighbours(squares: np.ndarray) -> np.ndarray:
    """Two rows of ends. Copies of a point are left out, or they would be its only neighbours."""
    distinct = np.flatnonzero(~np.triu(squares <= 1e-12 * squares.max(), 1).any(axis=0))
    squares, rank = squares[np.ix_(distinct, distinct)], min(_NEIGHBOURS, len(distinct) // 2)
    is_near = squares <= np.partition(squares, rank)[:, [rank]] * (1 + 1e-5)
    return distinct[np.array(np.nonzero(np.triu(is_near & is_near.T, 1)))]


def _density_kept(along: np.ndarray, parts: np.ndarray) -> float:
    """The density at the border, over the lower of its peaks towards the parts' medians."""
    if np.quantile(along[parts[0]], 0.75) >= np.quantile(along[parts[1]], 0.25):
        return 1.0  # the line does not tell the parts apart
    spread = np.sqrt(sum(along[part].var() * part.mean() for part in parts))
    medians = np.array([np.median(along[part]) for part in parts])
    border = np.sort(along)[parts[0].sum() - 1 :][:2].mean()
    width = max(spread * len(along) ** -0.2, np.ptp(medians) / 100) or 1
    offsets = (np.linspace(border, medians, 11)[:, :, None] - along) / width
    density = 1 + np.exp(-0.5 * offsets**2).sum(axis=2)
    peak = density.max(axis=0).min()
    doubt = (np.sqrt(peak) - 1) / 2  # about the standard error: a dip among few objects says little
    return min(float((density[0, 0] + doubt) / peak), 1)


def _links_kept(links: np.ndarray, along: np.ndarray, parts: np.ndarray) -> float:
    """The links across the border, over those across the middle of the narrower part."""
    within = []
    for part in parts:
        ends = along[links[:, part[links].all(axis=0)], None]
        beyond = ends > np.quantile(along[part], [0.3, 0.5, 0.7])
        within.append((beyond[0] != beyond[1]).sum() / 3)
    across = (parts[0, links[0]] != parts[0, links[1]]).sum()
    doubt = min(*within, 0.5)  # none for a lone object, which belongs only where it has a link
    return min(float((across + doubt) / max(min(within) + doubt, 1)), 1)
