import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score

from mastaba.clustering.ensembles.fuzzy import fuzzy_c_means, soft_memberships
from mastaba.clustering.errors import InputError


def groups(rng, n_points=300, n_columns=2, n_groups=3, spread=20):
    truth = np.arange(n_points) % n_groups
    means = spread * rng.normal(size=(n_groups, n_columns))
    return means[truth] + rng.normal(size=(n_points, n_columns)), truth


def fit(points, n_clusters, seed=0, **options):
    return fuzzy_c_means(points, n_clusters, np.random.default_rng(seed), **options)


def agreement(fuzzy, truth):
    return adjusted_rand_score(truth, fuzzy.memberships.argmax(axis=1))


def test_it_ends_where_both_of_bezdeks_conditions_hold(rng, backend):
    points, _ = groups(rng, spread=3)
    fuzzy = fit(points, 3, tol=1e-12, max_iter=300, backend=backend)
    assert fuzzy.fuzzifier == 2
    squares = cdist(points, fuzzy.centres, "sqeuclidean")
    memberships = 1 / squares / (1 / squares).sum(axis=1, keepdims=True)
    pulls = memberships**2
    assert fuzzy.memberships.dtype == np.float32
    assert_allclose(fuzzy.memberships, memberships, atol=1e-5)
    assert_allclose(fuzzy.centres, pulls.T @ points / pulls.sum(axis=0)[:, None], atol=1e-4)
    assert fuzzy.objective == pytest.approx((pulls * squares).sum(), rel=1e-5)


def test_the_objective_falls_with_every_iteration(rng):
    points = rng.random((200, 2))
    fits = [fit(points, 5, max_iter=n, tol=0, init=points[:5]) for n in range(1, 7)]
    assert [fuzzy.n_iter for fuzzy in fits] == [1, 2, 3, 4, 5, 6]
    assert (np.diff([fuzzy.objective for fuzzy in fits]) < 0).all()
    assert fit(points, 5, max_iter=1000).n_iter < 1000


def test_a_seed_gives_one_result_on_every_back_end(rng, backend):
    points, _ = groups(rng, 3000, 5, 4, spread=2)
    found, again, expected = (fit(points, 4, backend=name) for name in (backend, backend, "numpy"))
    assert_array_equal(found.memberships, again.memberships)
    assert_allclose(found.memberships, expected.memberships, atol=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_thirty_distant_groups_in_forty_dimensions_are_all_found(rng, seed):
    points, truth = groups(rng, 1500, 40, 30, spread=3)
    assert agreement(fit(points, 30, seed), truth) == 1


@pytest.mark.parametrize("n_clusters", [5, 45])
def test_too_few_or_too_many_centres_stay_apart(rng, n_clusters):
    points, _ = groups(rng, 1500, 40, 30, spread=3)
    assert pdist(fit(points, n_clusters).centres).min() > 1


def test_one_hot_columns_do_not_collapse_as_they_do_at_two(rng):
    truth = np.arange(900) % 5
    noise, typical = rng.integers(6, size=(900, 12)), rng.integers(6, size=(5, 12))[truth]
    points = np.eye(6)[np.where(rng.random((900, 12)) < 0.4, noise, typical)].reshape(900, -1)
    fits = [fit(points, 5, seed) for seed in range(9)]
    assert min(pdist(fuzzy.centres).min() for fuzzy in fits) > 0.5
    assert np.median([agreement(fuzzy, truth) for fuzzy in fits]) > 0.9  # some optima are local
    assert pdist(fit(points, 5, fuzzifier=2).centres).min() < 0.1


def test_whole_weights_equal_repeated_rows(rng):
    points, weights = groups(rng, spread=3)[0], rng.integers(4, size=300)
    weighted, repeated = fit(points, 4, weights=weights), fit(points.repeat(weights, axis=0), 4)
    assert_allclose(weighted.centres, repeated.centres, atol=1e-5)
    assert weighted.objective == pytest.approx(repeated.objective, rel=1e-5)


@pytest.mark.parametrize(("scale", "shift"), [(1e-100, 0), (1e100, 0), (1, 1e9)])
def test_unit_and_origin_do_not_matter(rng, backend, scale, shift):
    points, _ = groups(rng, spread=3)
    plain, moved = fit(points, 3), fit(points * scale + shift, 3, backend=backend)
    assert_allclose(moved.memberships, plain.memberships, atol=1e-4)
    assert_allclose((moved.centres - shift) / scale, plain.centres, atol=1e-4)


def test_a_far_outlier_leaves_the_groups_apart(rng):
    points, truth = groups(rng)
    points[0], truth[0] = 1e12, 3
    assert agreement(fit(points, 4), truth) == 1


def test_rare_points_that_a_sample_misses_get_clusters(backend):
    points = np.zeros((20_000, 1))
    points[:3, 0] = 1, 2, 3
    fuzzy = fit(points, 4, backend=backend)
    assert sorted(fuzzy.centres.ravel()) == [0, 1, 2, 3]
    assert fuzzy.objective == 0


def test_one_point_and_one_cluster():
    fuzzy = fit([[4, 2]], 1)
    assert (fuzzy.centres.tolist(), fuzzy.memberships.tolist()) == ([[4, 2]], [[1]])


def test_a_centre_that_no_point_pulls_stays(rng, backend):
    init = [[0.0, 0], [1000, 1000]]
    fuzzy = fit(rng.random((50, 2)), 2, fuzzifier=1.001, init=init, backend=backend)
    assert_allclose(fuzzy.centres[1], 1000)
    assert fuzzy.memberships.tolist() == [[1, 0]] * 50


def test_any_layout_of_the_points_gives_the_same(rng, cupy):
    points = groups(rng)[0].round()
    expected = fit(points, 3).memberships
    strided = points.repeat(2, axis=1)[:, ::2]
    for other in np.asfortranarray(points), strided, points.astype(int), cupy.asarray(points):
        assert_array_equal(fit(other, 3).memberships, expected)


def test_soft_memberships_by_hand(backend):
    found = soft_memberships([[0], [1], [2]], [[0], [4]], 2, backend)
    assert_allclose(found, [[1, 0], [0.9, 0.1], [0.5, 0.5]], rtol=1e-6)
    assert soft_memberships(np.empty((0, 1)), [[0], [4]], 2, backend).shape == (0, 2)


def test_soft_memberships_repeat_those_of_the_fit(rng):
    points, _ = groups(rng, 300, 8, spread=1)
    fuzzy = fit(points, 4)
    found = soft_memberships(points[:7], fuzzy.centres, fuzzy.fuzzifier)
    assert_allclose(found, fuzzy.memberships[:7], atol=1e-5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        *(({"fuzzifier": m}, "must be a number above 1") for m in (0.5, 1, np.nan, np.inf, "soft")),
        ({"n_clusters": 0}, "number of clusters"),
        ({"n_clusters": 3}, "distinct points is 2"),
        ({"weights": [1, 0, 1]}, "distinct points is 1"),
        *(({"weights": w}, "weight") for w in ([1], [0, 0, 0], [1, 1, -1])),
        ({"points": [[0], [np.nan]]}, "nan in row 1, column 0"),
        ({"points": [0, 1]}, "2-D"),
        ({"points": [["a"]]}, "numbers only"),
        ({"points": np.empty((0, 2))}, "no points"),
        ({"init": [[0]]}, "init has 1 centres"),
        ({"init": [[0, 0], [1, 1]]}, "init has 2 columns"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": -1}, "tol"),
    ],
)
def test_bad_input_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        fit(**{"points": [[0], [1], [0]], "n_clusters": 2} | changes)
