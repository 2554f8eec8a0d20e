import numba
import numpy as np
import polars as pl
import pytest
from scipy.optimize import linprog
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import mastaba as mb
from support.data import distributions, mixed_table
from support.definitions import dissimilarities, same_partition

metrics = pytest.mark.parametrize("metric", ["l1", "l2"])


def both_kinds(rng, n):
    return mb.Encoder(classes=7).fit_transform(mixed_table(rng, n)[0]), distributions(rng, n)


def least_l1_criterion(units):
    """By linear programming: the leader's shares, then a bound on each absolute difference."""
    total = 0
    for variable in units.variables:
        shares, k = units.distribution(variable.name), variable.n_classes
        maps, scales = np.eye(k + 1), np.full(k + 1, 0.5)
        if variable.ordered and k > 1:
            maps = np.vstack([np.column_stack([np.tri(k - 1, k), [0.5] * (k - 1)]), maps[-1]])
            scales = np.append(np.full(k - 1, 1 / (k - 1)), 0.5)
        targets, ours = (shares @ maps.T).ravel(), np.tile(maps, (len(units), 1))
        slack = -np.eye(len(targets))
        solution = linprog(
            np.append(np.zeros(k + 1), np.outer(units.weights, scales)),
            np.block([[ours, slack], [-ours, slack]]),
            np.append(targets, -targets),
            [np.append(np.ones(k + 1), np.zeros(len(targets)))],
            [1],
        )
        total += variable.weight * solution.fun
    return total


@pytest.mark.parametrize("seed", range(12))
def test_l1_leaders_reach_the_optimum_of_the_linear_programme(seed):
    rng = np.random.default_rng(seed)
    gappy = {"x": rng.choice([1, 2, 3, 4, np.nan], 8, p=[0.1, 0.1, 0.2, 0.2, 0.4]), "y": range(8)}
    for units in (*both_kinds(rng, 4 + seed), mb.Encoder().fit_transform(gappy)):
        units = units.with_weights(rng.integers(1, 3, size=len(units)))
        model = mb.Leaders(1, "l1", random_state=0).fit(units)
        assert model.criterion_ == pytest.approx(least_l1_criterion(units), abs=1e-8)
        assert model.leaders_.shares.min() >= 0
        for variable in units.variables:
            assert model.leaders_.distribution(variable.name).sum() == pytest.approx(1)


def test_tied_modes_share_the_leader():
    leader = mb.Leaders(1, "l1").fit({"x": list("aabbc")}).leaders_
    assert leader.distribution("x").tolist() == [[0.5, 0.5, 0, 0, 0]]


@metrics
def test_every_unit_is_with_its_nearest_leader(rng, backend, metric):
    for units in both_kinds(rng, 90):
        units = units.with_weights(rng.random(len(units)))
        model = mb.Leaders(6, metric, n_init=2, random_state=0, backend=backend).fit(units)
        distances = dissimilarities(units, model.leaders_, metric)
        own = distances[np.arange(len(units)), model.labels_]
        np.testing.assert_allclose(own, distances.min(axis=1), atol=1e-6)
        np.testing.assert_allclose(model.transform(units), distances, atol=1e-12)
        np.testing.assert_array_equal(model.predict(units), model.labels_)
        assert model.criterion_ == pytest.approx(own @ units.weights) == -model.score(units)
        np.testing.assert_allclose(
            model.leaders_.weights, np.bincount(model.labels_, units.weights)
        )
        if metric == "l2":
            members = (model.labels_ == np.arange(6)[:, None]) * units.weights
            means = members @ units.shares / members.sum(axis=1, keepdims=True)
            np.testing.assert_allclose(model.leaders_.shares, means, atol=1e-12)


@metrics
def test_every_back_end_gives_the_same_labels(rng, backend, metric):
    units = mb.Encoder().fit_transform(mixed_table(rng, 300)[0])
    fits = [
        mb.Leaders(9, metric, n_init=2, random_state=3, backend=b).fit(units)
        for b in (backend, "numpy")
    ]
    np.testing.assert_array_equal(fits[0].labels_, fits[1].labels_)
    assert fits[0].criterion_ == fits[1].criterion_


def test_the_thread_count_changes_nothing(rng, monkeypatch):
    table = rng.normal(size=(150_000, 16))
    units = mb.Encoder().fit_transform(table, sample_weight=rng.random(len(table)))
    fits = []
    for threads in 3, 1:
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        fits.append(mb.Leaders(70, n_init=2, max_iter=4, random_state=0, backend="cpu").fit(units))
    np.testing.assert_array_equal(fits[0].labels_, fits[1].labels_)
    np.testing.assert_array_equal(fits[0].leaders_.shares, fits[1].leaders_.shares)


def test_it_is_k_means_on_one_hot_columns(rng):
    units = mb.Encoder().fit_transform(rng.choice(list("abcd"), size=(400, 6)))
    start = mb.Units(
        units.variables,
        (units.shares[:5] + units.shares[5:10] * 0.37 + units.shares[10:15] * 0.11) / 1.48,
        np.ones(5),
    )
    start = mb.Leaders(init=start, max_iter=1).fit(units).leaders_
    ours = mb.Leaders(init=start, max_iter=100).fit(units)
    theirs = KMeans(5, init=start.shares, n_init=1, tol=0).fit(units.shares)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.criterion_ == pytest.approx(theirs.inertia_ / 12)


def test_the_order_of_rows_and_columns_changes_nothing(rng):
    table, order = mixed_table(rng, 200)[0], rng.permutation(200)
    labels = mb.Leaders(12, random_state=0).fit_predict(table)
    shuffled = table[order].select(table.columns[::-1])
    np.testing.assert_array_equal(
        mb.Leaders(12, random_state=0).fit_predict(shuffled), labels[order]
    )


@metrics
@pytest.mark.parametrize("k", range(2, 16))
def test_k_clusters_whenever_there_are_k_distinct_units(rng, metric, k):
    table = pl.DataFrame(
        {
            "amount": [0] * 55 + [990, 995, 1000, 1005, 1010],
            "a": rng.choice(list("xyz"), 60),
            "b": rng.choice(list("uv"), 60),
        }
    )
    model = mb.Leaders(k, metric, random_state=k)
    if k <= table.n_unique():
        assert sorted(set(model.fit_predict(table))) == list(range(k))
    else:
        with pytest.raises(mb.InputError, match=f"only {table.n_unique()} distinct units"):
            model.fit(table)


@metrics
def test_equal_starting_leaders_leave_no_cluster_empty(rng, backend, metric):
    for units in both_kinds(rng, 50):
        model = mb.Leaders(8, metric, init=units[[0] * 8], max_iter=1, backend=backend).fit(units)
        assert len(set(model.labels_)) == 8


def test_a_tiny_weight_still_tells_units_apart():
    table = {"a": list("xxyy"), "b": list("uvuv")}
    model = mb.Leaders(4, encoder=mb.Encoder(weights={"b": 1e-10}), random_state=0)
    assert len(set(model.fit_predict(table))) == 4


def test_the_default_number_is_capped_by_the_distinct_units(rng):
    assert len(mb.Leaders().fit({"x": list("abcabc")}).leaders_) == 3
    assert len(mb.Leaders(max_iter=1).fit(rng.random((600, 3))).leaders_) == 256


@pytest.mark.parametrize(("weights", "follows"), [((5, 1), "a"), ((1, 5), "b"), ((1, 0), "a")])
def test_the_split_follows_the_weight(weights, follows):
    table = {"a": [0, 1] * 10, "b": ["u"] * 10 + ["v"] * 10}
    model = mb.Leaders(
        2, encoder=mb.Encoder(weights=dict(zip("ab", weights, strict=True))), random_state=0
    )
    assert same_partition(model.fit_predict(table), table[follows])


@metrics
def test_whole_weights_equal_repeated_rows(rng, metric):
    table, repeats = mixed_table(rng, 80)[0], rng.integers(4, size=80)
    rows = np.arange(80).repeat(repeats)
    repeated = mb.Leaders(7, metric, random_state=0).fit(table[rows])
    for source, weights in (
        (table, repeats),
        (table.with_columns(n=repeats), "n"),
        (mb.Encoder().fit_transform(table, sample_weight=repeats), None),
    ):
        model = mb.Leaders(7, metric, random_state=0).fit(source, sample_weight=weights)
        np.testing.assert_array_equal(model.labels_[rows], repeated.labels_)
        assert model.criterion_ == repeated.criterion_


@pytest.mark.parametrize("seed", range(3))
def test_many_close_groups_are_all_found(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(25, size=20_000)
    points = np.column_stack(divmod(groups, 5)) + rng.normal(scale=0.12, size=(len(groups), 2))
    assert adjusted_rand_score(groups, mb.Leaders(25, random_state=seed).fit_predict(points)) > 0.98


def test_partial_fit_keeps_the_means_of_all_that_it_saw(rng):
    table, groups = mixed_table(rng, 600)
    units = mb.Encoder().fit_transform(table)
    model = mb.Leaders(3, random_state=0)
    labels = np.concatenate(
        [model.partial_fit(units[at : at + 200]).labels_ for at in (0, 200, 400)]
    )
    assert adjusted_rand_score(groups, labels) > 0.9
    means = [units.shares[labels == cluster].mean(axis=0) for cluster in range(3)]
    np.testing.assert_allclose(model.leaders_.shares, means, atol=1e-12)


def test_a_device_array_is_a_table(rng, cupy):
    points = rng.random((40, 3))
    labels = [mb.Leaders(3, random_state=0).fit_predict(x) for x in (points, cupy.asarray(points))]
    np.testing.assert_array_equal(*labels)


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 0},
        {"n_clusters": 2.5},
        {"metric": "l3"},
        {"n_init": 0},
        {"max_iter": 0},
        {"init": "x"},
        {"random_state": -1},
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(mb.InputError, match=repr(*options.values())):
        mb.Leaders(**{"n_clusters": 2} | options).fit({"x": [1, 2, 3]})
