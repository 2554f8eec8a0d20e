"""The fuzzy step and the smallest distances, on every back end."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy.spatial.distance import cdist

from mastaba.gpu_kernels import selection


def defined_step(points, weights, centres, fuzzifier):
    squares = cdist(points, centres, "sqeuclidean")
    with np.errstate(over="ignore"):
        terms = (squares[:, :, None] / squares[:, None, :]) ** (1 / (fuzzifier - 1))
        memberships = 1 / terms.sum(axis=2)
    pulls = weights[:, None] * memberships**fuzzifier
    return pulls.T @ points, pulls.sum(axis=0), (pulls * squares).sum(), memberships


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def test_fuzzy_step_by_hand(primitives):
    points, centres = np.array([[0], [1], [2]], np.float32), np.array([[0.0], [4]])
    sums, totals, objective, memberships = primitives.fuzzy_step(
        points, np.array([1.0, 100, 4]), centres, 2
    )
    assert_allclose(memberships, [[1, 0], [0.9, 0.1], [0.5, 0.5]], rtol=1e-6)
    assert_allclose(totals, [1 + 81 + 1, 1 + 1], rtol=1e-6)
    assert_allclose(sums, [[81 + 2], [1 + 2]], rtol=1e-6)
    assert objective == pytest.approx(81 + 9 + 4 + 4)


@pytest.mark.parametrize("fuzzifier", [1.001, 1.1, 1.25, 1.5, 2, 2.5, 8])
def test_fuzzy_step_is_as_defined(primitives, rng, fuzzifier):
    precision = 2e-6 * (fuzzifier + 1 / (fuzzifier - 1))  # powers magnify the rounding
    for n_points, n_columns, n_clusters in [
        (0, 2, 3), (1, 1, 1), (31, 3, 2), (65, 17, 9), (257, 40, 30), (1025, 2, 67), (9001, 5, 4),
        (1, 48, 1), (65, 64, 3), (131, 65, 2), (2051, 300, 5),
    ]:  # fmt: skip
        points, centres = normal(rng, n_points, n_columns), normal(rng, n_clusters, n_columns)
        arguments = points, rng.random(n_points), centres.astype(float), fuzzifier
        sums, totals, objective, memberships = primitives.fuzzy_step(*arguments)
        exact_sums, exact_totals, exact_objective, exact_memberships = defined_step(*arguments)
        scale = precision * exact_totals.max()
        assert_allclose(sums, exact_sums, rtol=0, atol=4 * scale, strict=True)
        assert_allclose(totals, exact_totals, rtol=0, atol=scale, strict=True)
        assert objective == pytest.approx(exact_objective, rel=1e-5)
        assert_allclose(memberships, exact_memberships, rtol=0, atol=precision)


@pytest.mark.parametrize("fuzzifier", [1 + 1e-12, 1.001, 1.5, 2, 30, 500])
def test_a_point_on_a_centre_belongs_to_it_alone(primitives, fuzzifier):
    centres = np.array([[0.0, 0], [3, 4], [3, 4], [1e-3, 0]])
    points = np.array([*centres, [1e6, -1e6]], np.float32)
    *results, memberships = primitives.fuzzy_step(points, np.ones(5), centres, fuzzifier)
    shared = [0, 0.5, 0.5, 0]
    assert memberships[:4].tolist() == [[1, 0, 0, 0], shared, shared, [0, 0, 0, 1]]
    assert memberships[4].sum() == pytest.approx(1)
    assert all(np.isfinite(result).all() for result in results)


@pytest.mark.parametrize("unit", [0, 1e-60, 1e60])
def test_weights_may_have_any_unit(primitives, rng, unit):
    points, centres = normal(rng, 50, 2), rng.random((3, 2))
    plain, scaled = (primitives.fuzzy_step(points, np.full(50, w), centres, 2) for w in (1.0, unit))
    for found, expected in zip(scaled[:3], plain[:3], strict=True):
        assert_allclose(found, expected * unit, rtol=1e-9)


def test_fuzzy_step_is_the_same_on_one_thread(rng, monkeypatch):
    arguments = normal(rng, 100_003, 9), rng.random(100_003), rng.random((11, 9)), 1.7
    step = selection.load("cpu").fuzzy_step
    on_all = step(*arguments)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    assert_equal(step(*arguments), on_all)


def test_smallest_distances_by_hand(primitives):
    points = np.array([[0, 0], [9, 12], [3, 4], [-1, 0], [9, 12]], np.float32)
    found = primitives.smallest_distances(points, np.array([3, 0, 0, 3, 1], np.int32), 4)
    far = np.inf
    expected = [[0, 0, far, 5], [0, 0, far, 15], [far, far, 0, far], [5, 15, far, 0]]
    assert found.tolist() == expected


@pytest.mark.parametrize(
    ("n_points", "n_columns", "n_clusters"),
    [(0, 2, 2), (1, 1, 1), (9, 3, 1), (65, 17, 2), (129, 2, 70), (515, 5, 9), (2100, 2, 3)],
)
def test_smallest_distances_equal_scipy(primitives, rng, n_points, n_columns, n_clusters):
    points = 1000 + normal(rng, n_points, n_columns)  # far out, where a product form would fail
    labels = rng.integers(n_clusters, size=n_points, dtype=np.int32)
    clusters = [points[labels == cluster] for cluster in range(n_clusters)]
    expected = np.array([[cdist(a, b).min(initial=np.inf) for a in clusters] for b in clusters])
    np.fill_diagonal(expected, 0)
    found = primitives.smallest_distances(points, labels, n_clusters)
    assert_allclose(found, expected, rtol=1e-6, strict=True)
    assert_array_equal(found, found.T)
