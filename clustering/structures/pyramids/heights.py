"""Least-squares heights that never fall from a child to its parent."""

from heapq import heappop, heappush

import numpy as np


def pooled(
    means: np.ndarray, weights: np.ndarray, children: np.ndarray, sequence: np.ndarray
) -> np.ndarray:
    """Pool each node with the highest nodes below it while they are higher (Burdakov et al.).

    `children` is nodes x 2. Nodes are taken in `sequence`, which has children before parents; the
    others keep their mean. The nearer it is to the order of the result, the nearer that is to the
    optimum.
    """
    height, weight, pool = means.tolist(), weights.tolist(), list(range(len(means)))
    below: list[list[tuple[float, int]]] = [[] for _ in pool]  # heaps, with the highest first

    def find(node: int) -> int:
        while pool[node] != node:
            pool[node] = pool[pool[node]]
            node = pool[node]
        return node

    for node, a, b in zip(sequence.tolist(), *children[sequence].T.tolist(), strict=True):
        heap = sorted([(-height[a], a), (-height[b], b)])
        while heap and -heap[0][0] > height[node]:
            listed, other = heappop(heap)
            if (other := find(other)) == node:
                continue
            if height[other] < -listed:  # it has been pooled since, which only lowers it
                heappush(heap, (-height[other], other))
                continue
            weight[node] += weight[other]
            share = weight[other] / weight[node]
            height[node] = min(height[node] + share * (height[other] - height[node]), height[other])
            pool[other] = node
            shorter, heap = sorted([heap, below[other]], key=len)
            below[other] = []
            for entry in shorter:
                heappush(heap, entry)
        below[node] = heap
    return np.array([height[find(node)] for node in range(len(pool))])
