"""Dividing each cluster among leaders of its own."""

import heapq

import numpy as np

from mastaba.clustering.methods.leaders import Partition, find_leaders
from mastaba.clustering.methods.spaces import Space
from mastaba.gpu_kernels.backend import Array

_LEADER_ITERATIONS = 15  # leaders only summarise their cluster, so they need not come to rest


def divide(
    space: Space, clusters: Partition, order: np.ndarray, n_leaders: int, rng: np.random.Generator
) -> tuple[Array, list[int]]:
    """The leader of each unit, and the number of leaders of each cluster, taken in `order`."""
    xp = space.xp
    room = space.backend.to_host(xp.bincount(clusters.labels[space.weights > 0]))
    quotas = _apportion(clusters.costs[order], room[order], n_leaders)
    leader_of, first = xp.empty(len(space), np.int32), 0
    for cluster, quota in zip(order.tolist(), quotas, strict=True):
        rows = xp.flatnonzero(clusters.labels == cluster)
        own = find_leaders(space.subset(rows), quota, rng, 1, _LEADER_ITERATIONS)
        leader_of[rows] = first + own.labels
        first += quota
    return leader_of, quotas


def _apportion(costs: np.ndarray, room: np.ndarray, total: int) -> list[int]:
    """One leader each, and every further one to the cluster with the highest cost per leader."""
    quotas, costs = [1] * len(costs), costs.astype(np.float32)  # rounding must not break ties
    waiting = [(-cost, cluster) for cluster, cost in enumerate(costs) if room[cluster] > 1]
    heapq.heapify(waiting)
    for _ in range(total - len(costs)):
        _, cluster = heapq.heappop(waiting)
        quotas[cluster] += 1
        if quotas[cluster] < room[cluster]:
            heapq.heappush(waiting, (-costs[cluster] / quotas[cluster], cluster))
    return quotas
