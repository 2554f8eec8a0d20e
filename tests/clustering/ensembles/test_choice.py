import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from mastaba.clustering.ensembles import panel
from mastaba.clustering.ensembles.aggregate import aggregate
from mastaba.clustering.ensembles.fuzzy import fuzzy_c_means
from mastaba.clustering.ensembles.panel import default_members
from mastaba.clustering.errors import Notice


def members_up_to(limit, points, rng):
    return [fuzzy_c_means(points, k, rng, max_iter=15).memberships for k in range(2, limit + 1)]


@pytest.mark.parametrize("limit", [8, 40])
def test_the_choice_does_not_follow_the_upper_limit(rng, limit):
    points, _ = make_blobs(600, centers=[[0, 0], [4, 0], [2, 3.5]], random_state=0)
    assert aggregate(members_up_to(limit, points, rng), points=points).n_clusters == 3


@pytest.mark.parametrize("limit", [8, 40])
def test_noise_has_no_clear_structure(rng, limit):
    points = rng.random((400, 2))
    members = members_up_to(limit, points, rng)
    with pytest.warns(Notice, match="no clear structure"):
        assert aggregate(members, points=points).n_clusters <= 8


@pytest.mark.parametrize(
    ("points", "truth"),
    [
        make_moons(300, noise=0.05, random_state=0),
        make_circles(300, noise=0.04, factor=0.5, random_state=0),
        make_blobs(360, 6, centers=12, random_state=0),
        make_blobs(60, 200, centers=3, random_state=0),
    ],
    ids=["moons", "circles", "twelve", "wide"],
)
def test_the_default_members_find_varied_shapes(rng, points, truth):
    found = aggregate(default_members(points, rng), points=points)
    assert adjusted_rand_score(truth, found.labels) > 0.97


def test_members_fitted_to_samples_cover_all_rows(rng, monkeypatch, backend):
    for name in "_FUZZY_SAMPLE", "_GRAPH_SAMPLE", "_MOST_SOFT_ROWS":
        monkeypatch.setattr(panel, name, 20)
    points, truth = make_blobs(200, centers=[[0, 0], [20, 0]], random_state=0)
    members = default_members(points, rng, backend=backend)
    assert adjusted_rand_score(truth, aggregate(members, 2, points=points).labels) == 1


@pytest.mark.parametrize("values", [[5], [5, 5, 5], [0, 1], [0] * 500 + [1] * 3, [0, 1, 2] * 9])
def test_few_distinct_points(rng, values):
    points = np.array(values, np.float32)[:, None]
    found = aggregate(default_members(points, rng), points=points)
    assert adjusted_rand_score(values, found.labels) == 1


def test_rows_without_weight_only_follow(rng):
    points, truth = make_blobs(150, centers=[[0, 0], [9, 0], [30, 0]], random_state=0)
    weights = (truth < 2) * 1.0
    found = aggregate(default_members(points, rng, weights), points=points, sample_weight=weights)
    assert adjusted_rand_score(truth > 0, found.labels) == 1
