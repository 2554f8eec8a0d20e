"""The one structure: nodes that are intervals of one order of the leaves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mastaba.clustering.errors import InputError, check_count, check_memory


@dataclass(frozen=True, eq=False, repr=False)
class Pyramid:
    """A pyramid, or a hierarchy: a pyramid in which no node has two parents.

    Nodes 0 to n - 1 are the leaves, in input order. Inner nodes follow in the order in which they
    were joined, so a child precedes its parent and the root is last.

    Attributes:
        order: the leaves from left to right.
        intervals: nodes x 2; the first and the last position in `order` that a node covers.
        heights: the dissimilarity at which each node was joined; 0 for a leaf.
        child_starts, child_nodes: node i has the children
            `child_nodes[child_starts[i]:child_starts[i + 1]]`, from left to right.
    """

    order: np.ndarray
    intervals: np.ndarray
    heights: np.ndarray
    child_starts: np.ndarray
    child_nodes: np.ndarray

    @classmethod
    def from_merges(cls, pairs: np.ndarray, heights: np.ndarray) -> "Pyramid":
        """The hierarchy in which node n + i joins the nodes `pairs[i]` at `heights[i]`."""
        n_leaves, merges = len(pairs) + 1, pairs.tolist()
        sizes = [1] * n_leaves
        for left, right in merges:
            sizes.append(sizes[left] + sizes[right])
        firsts = [0] * len(sizes)
        for node, (left, right) in reversed(list(enumerate(merges, n_leaves))):
            firsts[left], firsts[right] = firsts[node], firsts[node] + sizes[left]
        return cls(
            order=np.argsort(firsts[:n_leaves]).astype(np.int32),
            intervals=np.column_stack([firsts, np.add(firsts, sizes) - 1]).astype(np.int32),
            heights=np.concatenate([np.zeros(n_leaves), heights]),
            child_starts=2 * np.arange(-n_leaves, n_leaves, dtype=np.int32).clip(min=0),
            child_nodes=pairs.ravel().astype(np.int32),
        )

    @property
    def n_leaves(self) -> int:
        return len(self.order)

    @property
    def n_nodes(self) -> int:
        return len(self.heights)

    @property
    def root(self) -> int:
        return self.n_nodes - 1

    @property
    def sizes(self) -> np.ndarray:
        """The number of leaves under each node."""
        return self.intervals[:, 1] - self.intervals[:, 0] + 1

    def children(self, node: int) -> np.ndarray:
        self._check(node)
        return self.child_nodes[self.child_starts[node] : self.child_starts[node + 1]]

    def parents(self, node: int) -> np.ndarray:
        self._check(node)
        children, parents = self._edges_by_child
        return parents[slice(*np.searchsorted(children, [node, node + 1]))]

    def leaves(self, node: int) -> np.ndarray:
        """The node's range: the leaves that it covers, from left to right."""
        first, last = self.intervals[self._check(node)]
        return self.order[first : last + 1]

    def cut_nodes(self, k: int) -> np.ndarray:
        """The k nodes, from left to right, that are left when the last joins are undone."""
        n_kept = self.n_nodes - check_count("the number of clusters", k, most=self.n_leaves) + 1
        released = self.child_nodes[self.child_starts[n_kept] :]
        nodes = released[released < n_kept] if k > 1 else np.array([self.root])
        return nodes[np.argsort(self.intervals[nodes, 0])]

    def cut(self, k: int | None = None, *, height: float | None = None) -> np.ndarray:
        """A label for each leaf: exactly `k` clusters, or the clusters joined up to `height`.

        Clusters are numbered from left to right, as in `cut_nodes`.
        """
        if height is not None and k is None:
            reached = np.maximum.accumulate(self.heights[self.n_leaves :])
            k = 1 + int((reached > height).sum())
        elif height is not None or k is None:
            raise InputError("give either a number of clusters or a height")
        labels = np.empty(self.n_leaves, np.int32)
        labels[self.order] = np.repeat(np.arange(k), self.sizes[self.cut_nodes(k)])
        return labels

    def induced(self) -> np.ndarray:
        """Leaves x leaves, in input order: the height of the lowest node that holds both."""
        check_memory(
            f"the induced dissimilarities of {self.n_leaves:,} leaves",
            8 * self.n_leaves**2,
            "build the hierarchy on leaders",
        )
        induced = np.zeros((self.n_leaves, self.n_leaves))
        for node in range(self.n_leaves, self.n_nodes):
            left, right = map(self.leaves, self.children(node))
            induced[left[:, None], right] = induced[right[:, None], left] = self.heights[node]
        return induced

    def to_linkage(self) -> np.ndarray:
        """The linkage matrix of `scipy.cluster.hierarchy`."""
        inner = slice(self.n_leaves, None)
        pairs = self.child_nodes.reshape(-1, 2)
        return np.column_stack([pairs, self.heights[inner], self.sizes[inner]])

    def __repr__(self) -> str:
        return f"<Pyramid: {self.n_leaves:,} leaves, {self.n_nodes:,} nodes>"

    @cached_property
    def _edges_by_child(self) -> tuple[np.ndarray, np.ndarray]:
        parents = np.repeat(np.arange(self.n_nodes, dtype=np.int32), np.diff(self.child_starts))
        by_child = np.argsort(self.child_nodes, kind="stable")
        return self.child_nodes[by_child], parents[by_child]

    def _check(self, node: int) -> int:
        return check_count("the node", node, least=0, most=self.root)
