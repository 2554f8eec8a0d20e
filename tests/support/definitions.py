"""The definitions of docs/methods.md, written out slowly and apart from the product's code."""

import numpy as np
from sklearn.metrics import adjusted_rand_score


def dissimilarities(a, b, metric):
    total = np.zeros((len(a), len(b)))
    for variable in a.variables:
        p, q = a.distribution(variable.name)[:, None], b.distribution(variable.name)[None]
        total += variable.weight * on_one_variable(p, q, variable.ordered, metric)
    return total


def on_one_variable(p, q, ordered, metric):
    power, n_classes = {"l1": 1, "l2": 2}[metric], p.shape[-1] - 1
    if not ordered or n_classes == 1:
        return (abs(p - q) ** power).sum(axis=-1) / 2
    m, n = p[..., -1:], q[..., -1:]
    f, g = p[..., :-2].cumsum(axis=-1) + m / 2, q[..., :-2].cumsum(axis=-1) + n / 2
    missing = {"l1": 1 / 2, "l2": 3 / 4}[metric] * abs(m - n)[..., 0] ** power
    return (abs(f - g) ** power).sum(axis=-1) / (n_classes - 1) + missing


def same_partition(a, b):
    return adjusted_rand_score(a, b) == 1
