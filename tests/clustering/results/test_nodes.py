import warnings

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import mastaba as mb
from support.data import distributions, mixed_table, shared
from support.definitions import dissimilarities, same_partition
from support.pyramid_checker import check_pyramid


def rows_under(result, node):
    """By walking down the edges, without the intervals."""
    tree, reached, waiting = result.structure, set(), [node]
    while waiting:
        reached.add(last := waiting.pop())
        waiting += set(tree.children(last).tolist()) - reached
    return np.flatnonzero(np.isin(result.leader_labels, list(reached))), sorted(reached)


@pytest.mark.parametrize("structure", ["hierarchy", "pyramid", "adding"])
def test_any_node_is_described_as_its_rows_counted_afresh(rng, structure):
    table, weights = mixed_table(rng, 1500)[0], rng.random(1500)
    result = mb.cluster(table, 3, structure, n_leaders=20, describe="income", sample_weight=weights)
    found = result.histograms(range(result.structure.n_nodes))
    for node in range(result.structure.n_nodes):
        rows, basin = rows_under(result, node)
        assert (result.rows(node).tolist(), result.structure.basin(node).tolist()) == (
            rows.tolist(),
            basin,
        )
        assert found.weights[node] == pytest.approx(weights[rows].sum())
        for ours, units in (found, result.units), (found.described, result.units.described):
            expected = np.average(units.shares[rows], 0, weights[rows])
            np.testing.assert_allclose(ours.shares[node], expected, atol=1e-9)
        for name, count, least, mean, greatest in result.means(node).rows():
            values = table[name].to_numpy()[rows]
            own, values = weights[rows][~np.isnan(values)], values[~np.isnan(values)]
            expected = (
                (values.min(), np.average(values, 0, own), values.max())
                if len(own)
                else (None,) * 3
            )
            assert (count, least, mean, greatest) == pytest.approx((own.sum(), *expected))


def test_means_after_loading_come_from_the_source_the_file_or_the_classes(rng, tmp_path):
    table, path = mixed_table(rng, 400)[0], tmp_path / "t.csv"
    table.write_csv(path, separator="!")
    result = mb.cluster(path, 3, reading={"separator": "!"})
    result.save(tmp_path / "plain.mastaba")
    result.save(tmp_path / "kept.mastaba", keep_means=True)

    def mean_length(name):
        return mb.load(tmp_path / name).means(result.structure.root)["mean"][0]

    assert mean_length("plain.mastaba") == pytest.approx(table["length"].mean())
    table[::-1].write_csv(path, separator="!")
    assert mean_length("kept.mastaba") == pytest.approx(table["length"].mean())
    with pytest.warns(mb.Notice, match="gone or changed, so means and ranges are estimated"):
        assert mean_length("plain.mastaba") == pytest.approx(table["length"].mean(), abs=0.05)


@pytest.mark.parametrize("linkage", ["average", "complete"])
@pytest.mark.parametrize("seed", range(3))
def test_the_clusters_of_a_pyramid_overlap_and_each_row_keeps_its_nearest(seed, linkage, tmp_path):
    rng = np.random.default_rng(seed)
    table = rng.random((500, 1)) + 0.05 * rng.normal(size=(500, 3))  # a continuum
    mb.cluster(table, 4, "pyramid", n_leaders=40, linkage=linkage).save(tmp_path / "p.mastaba")
    result = mb.load(tmp_path / "p.mastaba")
    check_pyramid(result.structure)
    np.testing.assert_array_equal(result.labels, mb.cluster(table, 4).labels)
    listed = [
        {main, *map(int, filter(None, (others or "").split(";")))}
        for main, others in result.label_table().select("cluster", "also_in").rows()
    ]
    holders = [set(rows_under(result, node)[0].tolist()) for node in result.nodes]
    assert listed == [{c for c in range(4) if row in holders[c]} for row in range(500)]
    assert 0 < sum(len(clusters) > 1 for clusters in listed) < 400
    assert "also holds" in result.report()

    with warnings.catch_warnings(action="ignore", category=mb.Notice):
        nodes, labels = result.structure.cut_nodes(6), result.cut(6)
    distances = dissimilarities(result.units, result.histograms(nodes), "l2")
    for cluster, node in enumerate(nodes):
        distances[~np.isin(np.arange(500), result.rows(node)), cluster] = np.inf
    np.testing.assert_array_equal(labels, distances.argmin(axis=1))


def test_distant_clusters_do_not_overlap(rng):
    points = rng.normal(size=(300, 3)) + 20 * np.eye(3)[np.arange(300) % 3]
    assert mb.cluster(points, 3, "pyramid", n_leaders=30).label_table()["also_in"].count() == 0


@pytest.mark.parametrize("metric", ["l1", "l2"])
def test_adding_gives_clusters_that_are_nodes(rng, metric):
    table, groups = mixed_table(rng, 3000)
    result = mb.cluster(table, 3, "adding", n_leaders=50, metric=metric)
    assert adjusted_rand_score(groups, result.labels) > 0.9
    assert result.criterion < 1.05 * mb.cluster(table, 3, metric=metric).criterion
    assert same_partition(result.structure.cut(3)[result.leader_labels], result.labels)
    np.testing.assert_array_equal(result.assign(table), result.labels)


@pytest.mark.parametrize("structure", ["pyramid", "adding"])
def test_other_structures_on_distributions_and_tiny_tables(rng, structure):
    assert len(set(mb.cluster(distributions(rng, 50), 4, structure).labels)) == 4
    for n in 1, 2, 3:
        result = mb.cluster({"x": [1.5, 2.5, 9][:n]}, n, structure)
        assert sorted(result.labels) == list(range(n))
        assert "Cluster 0" in result.report()


class TestJoin:
    tree = mb.Pyramid.from_newick("((Apis_mellifera:1,ant:1):2,(cat:1,dog:1,yeti:1):2);")

    def test_rows_are_matched_by_name_and_the_rest_are_shown(self, tmp_path):
        table = {
            "legs": [4, 6, 8, 6, 4, 3],
            "who": ["dog", "ant", "crab", "apis mellifera", "cat", "dog"],
        }
        with pytest.warns(mb.Notice) as notices:
            mb.join(self.tree, table, 2).save(tmp_path / "j.mastaba", keep_means=True)
        assert [str(notice.message) for notice in notices] == [
            "1 of 6 rows match no leaf: 'crab'",
            "1 of 5 leaves have no row: 'yeti'",
        ]
        result = mb.load(tmp_path / "j.mastaba")
        assert result.labels.tolist() == [0, 1, -1, 1, 0, 0]
        assert result.label_table()["cluster"].to_list() == [0, 1, None, 1, 0, 0]
        assert result.leaders.weights.tolist() == [1, 1, 1, 2, 0]
        assert result.means(result.nodes[0]).row(0) == ("legs", 3, 3, pytest.approx(11 / 3), 4)
        assert result.histograms(result.structure.root).weights.tolist() == [5]
        assert result.structure.to_newick() == self.tree.to_newick()

    @pytest.mark.filterwarnings("ignore::mastaba.Notice")
    def test_a_cluster_without_rows(self):
        result = mb.join(self.tree, {"who": ["cat", "ant"], "legs": [4, 6]}, 5)
        assert "Cluster 4, 0 rows" in result.report()
        assert result.profile_table()["share"].is_finite().all()
        assert set(result.assign({"legs": [4, 6]})) == {0, 1}

    @pytest.mark.parametrize(
        ("tree", "message"),
        [
            ("(a,b);", "no column holds names"),
            ("(,);", "no names"),
            ("(cat,4);", "choose one with --id"),
            ("(cat,(cat,a));", "several leaves"),
        ],
    )
    def test_names_that_cannot_match_are_refused(self, tree, message):
        with pytest.raises(mb.InputError, match=message):
            mb.join(mb.Pyramid.from_newick(tree), {"who": ["cat"], "legs": [4]})

    @pytest.mark.filterwarnings("ignore::mastaba.Notice")
    def test_a_large_real_tree(self, rng):
        tree = mb.read_tree(shared("trees/Smith_2001_angiosperms.newick"))
        names, order = tree.names[: tree.n_leaves], rng.permutation(tree.n_leaves)
        table = pl.DataFrame({"place": tree.positions, "name": names})[order]
        result = mb.join(tree, table.filter(pl.col("name").is_unique()))
        for node in result.nodes:
            first, last = tree.intervals[node]
            assert result.means(node).select("min", "max").row(0) == (first, last)


def test_the_seed_reaches_the_adding_method(rng):
    table = rng.random((2000, 3))
    first, again, other = (
        mb.cluster(table, 3, "adding", n_leaders=20, random_state=seed) for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first.leader_labels, again.leader_labels)
    assert not same_partition(first.leader_labels, other.leader_labels)
