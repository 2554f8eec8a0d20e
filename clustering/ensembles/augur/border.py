"""Whether the border between two parts runs through a gap, or through the thick of them."""

from typing import NamedTuple

import numpy as np

from mastaba.clustering.ensembles.aggregate import Aggregate
from mastaba.clustering.ensembles.augur.sampling import coordinates, draw
from mastaba.clustering.ensembles.neighbours import squared_distances

_MOST_OBJECTS = 1000
_NEIGHBOURS = 8


class Border(NamedTuple):
    """What is kept across a border, each as a share of what there is within the parts."""

    agreement: float
    density: float | None = None
    links: float | None = None

    @property
    def cohesion(self) -> float:
        """From 0, for parts that have nothing to do with each other, to 1, for no border at all."""
        known = [max(share, 0.01) for share in self if share is not None]
        return float(np.prod(known) ** (1 / len(known)))

    def __str__(self) -> str:
        votes = f"the members pair objects across it {self.agreement:.0%} as often as within a part"
        if self.density is None:
            return votes
        kept = f"{self.density:.0%} of the density and {self.links:.0%} of the neighbour links"
        return f"it keeps {kept}, and {votes}"


class Region:
    """The objects of one or two clusters. A `side` is a mask over all the representatives."""

    def __init__(self, aggregate: Aggregate, rows: np.ndarray) -> None:
        objects = aggregate.representatives
        self.inside = np.flatnonzero(np.bincount(aggregate.places[rows]))
        self.weights = objects.weights[self.inside]
        self.together = objects.coassociation[np.ix_(self.inside, self.inside)].astype(float)
        self.places, self.is_sample = None, False
        if aggregate.points is not None:
            rows, self.is_sample = draw(aggregate, rows, _MOST_OBJECTS)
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
        return Border(agreement, _density_kept(along, parts), _links_kept(self.links, along, parts))


def _mutual_neighbours(squares: np.ndarray) -> np.ndarray:
    """Two rows of ends. Copies of a point are left out, or they would be its only neighbours."""
    distinct = np.flatnonzero(~np.triu(squares <= 1e-12 * squares.max(), 1).any(axis=0))
    squares, rank = squares[np.ix_(distinct, distinct)], min(_NEIGHBOURS, len(distinct) // 2)
    is_near = squares <= np.partition(squares, rank)[:, [rank]] * (1 + 1e-5)
    return distinct[np.array(np.nonzero(np.triu(is_near & is_near.T, 1)))]


def _density_kept(along: np.ndarray, parts: np.ndarray) -> float:
    """The density in the deepest dip between the parts' medians, over that of its lower rim."""
    spread = np.sqrt(sum(along[part].var() * part.mean() for part in parts))
    start, end = (np.median(along[part]) for part in parts)
    width = max(spread * len(along) ** -0.2, abs(end - start) / 100) or 1
    offsets = (np.linspace(start, end, 21)[:, None] - along) / width
    density = 1 + np.exp(-0.5 * offsets**2).sum(axis=1)  # a dip among few objects says little
    rims = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    return float((density / rims).min())


def _links_kept(links: np.ndarray, along: np.ndarray, parts: np.ndarray) -> float:
    """The links across the border, over those across the middle of the narrower part."""
    within = []
    for part in parts:
        beyond = along[links[:, part[links].all(axis=0)], None] > np.quantile(
            along[part], [0.3, 0.5, 0.7]
        )
        within.append((beyond[0] != beyond[1]).sum() / 3)
    across = (parts[0, links[0]] != parts[0, links[1]]).sum()
    return min(float((across + 0.5) / (min(within) + 1)), 1)
