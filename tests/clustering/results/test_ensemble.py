import zipfile

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import DBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, homogeneity_score
from sklearn.mixture import GaussianMixture

import mastaba as mb
from support.data import distributions, mixed_table
from support.definitions import same_partition
from support.pyramid_checker import check_pyramid


def test_a_mixed_table_with_no_parameter(rng):
    table, groups = mixed_table(rng, 400)
    model = mb.Ensemble(random_state=0).fit(table)
    # The flag parts a tight group in two, so that more clusters than groups are no error.
    assert homogeneity_score(groups, model.labels_) > 0.9
    assert model.aggregate_.n_clusters <= 6
    assert adjusted_rand_score(groups, mb.ensemble(table, ignore="flag").labels) > 0.9
    np.testing.assert_array_equal(model.predict(table[::-1]), model.labels_[::-1])
    assert mb.attributes(model.aggregate_).overall["attribute"].to_list() == table.columns


def test_units_of_measurement_and_one_outlier_change_little(rng):
    table = mixed_table(rng, 300)[0]
    labels = mb.ensemble(table, 3).labels
    assert same_partition(
        mb.ensemble(table.with_columns(pl.col("income") * 1e6 - 5), 3).labels, labels
    )
    spoilt = table.select("length", "income").with_columns(table["length"].clone().scatter(0, 1e12))
    assert adjusted_rand_score(mb.ensemble(spoilt, 3).labels, labels) > 0.8


def test_members_of_every_kind(rng):
    table, groups = mixed_table(rng, 300)
    members = [
        KMeans(3, random_state=0),
        DBSCAN(eps=1.2),
        GaussianMixture(3, random_state=0),
        mb.Leaders(4, random_state=0),
        mb.FuzzyCMeans(3, random_state=0),
        mb.FuzzyCMeans(5, random_state=0).fit(table),
        [f"group {group}" for group in groups],
    ]
    result = mb.ensemble(table, members=members, ignore="flag")
    assert result.representatives.n_members == 7
    assert adjusted_rand_score(groups, result.labels) > 0.9
    assert not hasattr(members[0], "labels_")


def test_the_clusters_are_histograms_and_get_a_structure(rng):
    table = mixed_table(rng, 300, n_groups=5)[0]
    result = mb.ensemble(table, 6).split()
    for cluster in range(result.n_clusters):
        expected = result.units.shares[result.labels == cluster].mean(axis=0)
        np.testing.assert_allclose(result.clusters.shares[cluster], expected, atol=1e-12)
    assert mb.hierarchy(result.clusters).n_leaves == result.n_clusters
    check_pyramid(result.as_result("pyramid").structure)
    assert "Cluster 0" in result.as_result("pyramid").report()


@pytest.mark.parametrize("n_rows", [200, 5000])
def test_a_saved_ensemble_goes_on_as_it_would_have(rng, tmp_path, n_rows):
    table = mixed_table(rng, n_rows)[0]
    table.write_csv(tmp_path / "t.csv")
    result = mb.ensemble(tmp_path / "t.csv", 5).merge()
    result.save(tmp_path / "e.mastaba")
    loaded = mb.load(tmp_path / "e.mastaba")
    assert (loaded.history, loaded.report()) == (result.history, result.report())
    assert ("estimated" in loaded.report()) == (n_rows > 2000)
    for edit in "merge", "split", "undo":
        np.testing.assert_array_equal(
            getattr(loaded, edit)().labels, getattr(result, edit)().labels
        )
    np.testing.assert_array_equal(loaded.assign(table), result.assign(table))

    with zipfile.ZipFile(tmp_path / "e.mastaba") as archive:
        assert not [name for name in archive.namelist() if "points" in name or "centres" in name]
    (tmp_path / "t.csv").unlink()
    with pytest.warns(mb.Notice, match="estimated from the classes"):
        orphan = mb.load(tmp_path / "e.mastaba")
    assert (orphan.assign(table) == result.labels).mean() > 0.95


def test_an_aggregate_of_labels_is_saved_too(tmp_path):
    found = mb.aggregate([[0, 0, 1, 1, 2], [0, 0, 1, 1, 1], [5, 5, 6, 6, 7]])
    mb.save(found, tmp_path / "a.mastaba")
    np.testing.assert_array_equal(
        mb.load(tmp_path / "a.mastaba").merge().labels, found.merge().labels
    )


def test_distributions_and_tiny_tables(rng):
    assert mb.ensemble(distributions(rng, 60), 3).n_clusters == 3
    for n in 1, 2, 3:
        assert "Advice" in mb.ensemble({"x": [1.5, 2.5, 9][:n]}).report()


def test_fuzzy_c_means_on_a_mixed_table(rng):
    table, groups = mixed_table(rng, 300)
    model = mb.FuzzyCMeans(3, random_state=0).fit(table)
    assert adjusted_rand_score(groups, model.labels_) > 0.9
    np.testing.assert_allclose(model.predict_proba(table[:9]), model.memberships_[:9], atol=1e-5)


def test_saved_memberships_are_too_coarse_to_give_the_numbers_away(rng):
    salaries = rng.normal(5e4, 1e4, 2000)
    result = mb.ensemble({"salary": salaries}, 2)
    two_clusters = next(s for s in result.representatives.spans if s.stop - s.start == 2)
    assert len(np.unique(result.representatives.shares[:, two_clusters], axis=0)) <= 257
    assert not np.isin([salaries.min(), salaries.max()], result.scaling.ranges).any()


def test_what_is_no_labeling_does_not_become_a_member(rng):
    groups = np.arange(120) % 3
    table = {"subject": rng.permutation(120) + 500, "chance": rng.random(120), "k-means": groups}
    with pytest.warns(mb.Notice, match="left out: subject, chance"):
        assert same_partition(mb.ensemble(table, from_labels=True).labels, groups)
    with pytest.raises(mb.InputError, match="no label; memberships go in a list"):
        mb.aggregate(rng.dirichlet(np.ones(3), 20))
    with pytest.warns(mb.Notice, match="transposed"):
        mb.aggregate(np.array([groups] * 3))
    with pytest.warns(mb.Notice, match="no member labels 2 of the objects"):
        mb.aggregate([[*groups, -1, -1]] * 3)


def test_members_may_be_one_clusterer_or_named(rng):
    table, groups = mixed_table(rng, 90)
    for members in KMeans(3, n_init=5, random_state=0), {"a": groups}, pl.DataFrame({"a": groups}):
        assert adjusted_rand_score(groups, mb.ensemble(table, 3, members=members).labels) > 0.9


def test_a_cut_finer_than_every_member_follows_the_data(rng):
    groups = np.arange(300) % 3
    points = rng.normal(size=(300, 2)) + 9 * groups[:, None]
    assert same_partition(mb.aggregate([groups // 2] * 3, points=points).cut(3).labels, groups)


def test_the_views_take_a_fitted_estimator_and_refuse_other_results(rng):
    table = mixed_table(rng, 60)[0]
    assert len(mb.overview(mb.Ensemble(3, random_state=0).fit(table)).shares) == 3
    with pytest.raises(mb.InputError, match="not Result"):
        mb.recommend(mb.cluster(table, 3))
