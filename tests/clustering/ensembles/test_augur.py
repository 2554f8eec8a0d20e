from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA

from mastaba.clustering.ensembles.aggregate import aggregate
from mastaba.clustering.ensembles.augur.attributes import attribute_histogram, attributes
from mastaba.clustering.ensembles.augur.overview import overview, radar
from mastaba.clustering.ensembles.augur.relations import relations
from mastaba.clustering.errors import InputError

SOFT = [[1, 0], [0.9, 0.1], [0.7, 0.3], [0.2, 0.8], [0, 1]]
POINTS = [[0, 0], [1, 0], [2, 0], [4, 3], [4, 5]]


def labelled(labels, points=None, **options):
    return aggregate([labels], points=points, **options).with_labels(labels)


def bins(*places):
    return np.bincount(places, minlength=10).tolist()


def test_overview_by_hand():
    view = overview(labelled([0, 0, 0, 1, 1], POINTS))
    np.testing.assert_allclose(view.shares, [0.6, 0.4])
    np.testing.assert_allclose(view.distances, [[0, 5], [5, 0]])
    np.testing.assert_allclose(view.positions, [[-2.5, 0], [2.5, 0]], atol=1e-9)
    assert view.stress < 1e-9
    assert not view.is_estimated


@pytest.mark.parametrize("n", [3, 500])
def test_the_radar_keeps_centroids_that_lie_in_a_plane(rng, n):
    centroids = rng.normal(size=(n, 2)) @ rng.normal(size=(2, 7)) + 1e6
    distances, positions, stress = radar(centroids)
    np.testing.assert_allclose(distances, cdist(centroids, centroids), atol=1e-6)
    np.testing.assert_allclose(pdist(positions), pdist(centroids), atol=1e-6)
    assert stress < 1e-6


@pytest.mark.parametrize("n", [12, 500])
def test_the_radar_beats_principal_axes_and_reports_its_error(rng, n):
    centroids = rng.normal(size=(n, 6))
    _, positions, stress = radar(centroids)
    true, axes = pdist(centroids), PCA(2).fit_transform(centroids)
    errors = [np.linalg.norm(pdist(x) - true) / np.linalg.norm(true) for x in (positions, axes)]
    assert stress == pytest.approx(errors[0])
    assert errors[0] < 0.9 * errors[1]
    np.testing.assert_array_equal(radar(centroids)[1], positions)


def test_relations_by_hand(backend):
    view = relations(aggregate([SOFT], 2, points=POINTS, backend=backend), 0)
    # The clusters' mean memberships are (13/15, 2/15) and (0.1, 0.9). So cluster 0 holds its
    # objects by 26/29 = 0.897, 0.815 and 0.655, and its centroid by 0.789.
    own = [26 / 29, 119 / 146, 97 / 148]
    assert view.self_assignment == pytest.approx(np.mean(own))
    assert view.assignments.tolist() == bins(8, 8, 6)
    # Decidabilities 0.793, 0.630 and 0.311; the centroid's is 0.578.
    assert view.object_centroid.tolist() == bins(6, 5, 3)  # 0.604, 0.588, 0.367
    assert view.object_object.tolist() == bins(6, 3, 3)  # 0.649, 0.377, 0.372
    assert view.others.rows() == [pytest.approx((1, 1 - np.mean(own), 5, 13**0.5, 13**0.5 / 5))]


def test_relations_follow_the_formulas_on_all_objects(rng):
    points = rng.normal(size=(60, 3))
    found = aggregate([rng.dirichlet([0.3] * k, 60) for k in (2, 3, 4)], 3, points=points)
    view, inside = relations(found, 1), found.labels == 1
    scores = []
    for u, v in combinations(found.memberships[inside], 2):
        a, b, apart = u.argmax(), v.argmax(), abs(u - v).sum() / 2
        same = np.sqrt(np.diff(np.sort(u))[-1] * np.diff(np.sort(v))[-1]) * (1 - apart)
        scores.append(same if a == b else np.sqrt((u[a] - u[b]) * (v[b] - v[a])) * apart)
    np.testing.assert_array_equal(view.object_object, np.histogram(scores, 10, (0, 1))[0])
    gaps = [cdist(points[inside], points[found.labels == other]).min() for other in (0, 2)]
    np.testing.assert_allclose(view.others["smallest_distance"], gaps, rtol=1e-5)
    assert view.self_assignment + view.others["shared_assignment"].sum() == pytest.approx(1)


def test_a_weight_counts_as_repeated_rows(rng):
    soft, points = rng.dirichlet([0.3] * 2, 40), rng.normal(size=(40, 2))
    weights = rng.integers(1, 30, 40)
    weighted = aggregate([soft], 2, points=points, sample_weight=weights)
    repeated = aggregate([soft.repeat(weights, 0)], 2, points=points.repeat(weights, 0))
    one, other = relations(weighted, 0), relations(repeated, 0)
    size = repeated.sizes[0]
    assert one.object_object.sum() == size * (size - 1) / 2
    for name in "assignments", "object_centroid", "object_object":
        np.testing.assert_allclose(getattr(one, name), getattr(other, name))
    assert attributes(weighted).by_cluster.equals(attributes(repeated).by_cluster)
    assert not attributes(weighted).is_estimated


def test_attributes_by_hand():
    found = labelled([0] * 300 + [1] * 100)
    columns = {
        "flat": np.tile([1.0, 2, 3, 4], 100),
        "peaks": np.repeat([1.0, 2, 4, 5], [100, 140, 60, 100]),
        "kind": np.repeat([7, 3, 5, 5], 100),
        "flag": np.repeat([0, 1], [300, 100]),
    }
    view = attributes(found, columns, nominal=["kind"])
    assert view.overall.rows() == [
        ("flat", 1, 1, False),
        ("peaks", 0.6, 0.6, False),
        ("kind", 0.5, 1 / 3, True),
        ("flag", 0.75, 0.5, True),
    ]
    assert view.order == ("kind", "peaks", "flag", "flat")
    assert view.by_cluster["objects"].to_list() == [1, 0.8, 1 / 3, 1, 1, 1, 1, 1]
    assert attributes(found, columns, ["kind"], [1]).by_cluster.equals(view.by_cluster[4:])

    peaks = attribute_histogram(found, "peaks", columns, cluster=0)
    assert peaks.counts.tolist() == [100, 140, 0, 60]
    assert peaks.edges.tolist() == [0.5, 1.5, 2.5, 3.5, 4.5]
    kinds = attribute_histogram(found, "kind", columns, ["kind"])
    assert (kinds.categories.tolist(), kinds.counts.tolist()) == ([3, 5, 7], [100, 200, 100])


def test_missing_values_are_counted_apart():
    columns = {"x": [1, np.nan, 2, np.inf, 3]}
    histogram = attribute_histogram(labelled([0, 0, 0, 1, 1]), "x", columns)
    assert (histogram.counts.sum(), histogram.missing) == (3, 2)


def test_the_one_attribute_with_two_peaks_leads_thousands(rng):
    values = rng.normal(size=(3000, 1500))
    values[2950, ::2] += 12
    view = attributes(labelled([0] * 1500), {f"g{j}": row for j, row in enumerate(values)})
    assert view.order[0] == "g2950"


@pytest.mark.parametrize("has_data", [True, False])
@pytest.mark.parametrize("labels", [[0], [0] * 5, [0, 0, 1, 1, 2], [0, 1, 2, 3, 4]])
def test_one_cluster_singletons_and_constants(labels, has_data):
    points = np.column_stack([labels, np.ones(len(labels))])
    found = labelled(labels, points if has_data else None)
    assert np.isfinite(overview(found).positions).all()
    assert overview(found).positions.shape == (found.n_clusters, 2)
    assert (attributes(found).by_cluster["objects"] == 1).all()
    for cluster, size in enumerate(found.sizes):
        view = relations(found, cluster)
        assert view.assignments.sum() == view.object_centroid.sum() == size
        assert view.object_object.sum() == size * (size - 1) / 2
        assert view.others["ratio"].to_list() == pytest.approx([1] * (found.n_clusters - 1))


def test_a_large_table_is_estimated(rng):
    labels = np.arange(30_000) % 2
    found = labelled(labels, rng.normal(size=(30_000, 2)) + np.outer(labels, [12, 0]))
    views = overview(found), relations(found, 0), attributes(found), attribute_histogram(found, "0")
    assert all(view.is_estimated for view in views)
    assert views[2].overall["objects"].to_list() == pytest.approx([0.5, 1], abs=0.02)
    assert views[3].counts.sum() == pytest.approx(30_000)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda found: relations(found, 2), "from 0 to 1, not 2"),
        (lambda found: attributes(found, clusters=[-1]), "from 0 to 1, not -1"),
        (lambda found: attributes(found, {}), "at least one name"),
        (lambda found: attributes(found, {"x": [1, 2]}), "'x' must hold 3 numbers"),
        (lambda found: attributes(found, {"x": list("abc")}), "'x' must hold 3 numbers"),
        (lambda found: attributes(found, {"kind": [1, 2, 3]}, ["kin"]), "did you mean 'kind'"),
        (lambda found: attribute_histogram(found, "y", {"x": [1, 2, 3]}), "no attribute 'y'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(labelled([0, 0, 1]))
