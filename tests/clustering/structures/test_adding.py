import datetime
import pickle

import numba
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.cluster.hierarchy import linkage
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import mastaba as mb
from mastaba.clustering.structures import adding
from mastaba.clustering.structures.adding import Adder
from mastaba.clustering.units import growth
from mastaba.clustering.units.encoding import encode
from support.data import SIZES, distributions, mixed_table
from support.definitions import dissimilarities, same_partition

metrics = pytest.mark.parametrize("metric", ["l1", "l2"])


@pytest.fixture
def small_batches(monkeypatch):
    """So that a small table takes many batches, and outgrows the buds and the sample."""
    monkeypatch.setattr(adding, "_BATCH_ROWS", 200)
    monkeypatch.setattr(adding, "_FEWEST_BUDS", 16)
    monkeypatch.setattr(growth, "_BATCH_ROWS", 200)
    monkeypatch.setattr(growth, "_SAMPLE_ROWS", 256)


pytestmark = pytest.mark.usefixtures("small_batches")


def streamed(table, size, max_leaves=20, **options):
    model = mb.Adding(max_leaves, random_state=0, **options)
    for start in range(0, len(table), size):
        model.partial_fit(table[start : start + size])
    return model


def totals(units):
    return units.weights @ units.shares


def criterion(units, leaders, metric="l2"):
    return dissimilarities(units, leaders, metric).min(axis=1) @ units.weights


def misplaced(model, table):
    """For each variable, the share of the counts that is not in the class of its rows."""
    leaves = model.histograms_
    gaps = abs(totals(leaves) - totals(encode(table, leaves)))
    return leaves.layout.per_variable(gaps) / 2 / len(table)


@metrics
def test_the_leaves_hold_every_count(rng, backend, metric):
    coded = mb.Encoder(classes=7).fit_transform(mixed_table(rng, 700)[0])
    for units in coded, distributions(rng, 700):
        units = units.with_weights(rng.integers(4, size=700))
        adder = Adder(9, metric, backend)
        for start, stop in (0, 1), (1, 1), (1, 150), (150, 640), (640, 700):
            adder.add(units[start:stop])
        assert len(adder.leaders) == 9
        assert adder.leaders.weights.min() > 0
        np.testing.assert_allclose(totals(adder.leaders), totals(units), atol=1e-9)
        if units.is_coded:
            np.testing.assert_array_equal(adder.counts.sum(axis=0), totals(units))


@metrics
def test_few_distinct_units_are_a_leaf_each(rng, metric):
    kinds = rng.integers(12, size=900)
    coded = mb.Encoder().fit_transform({"x": np.arange(12) // 3, "y": list("abc") * 4})
    for some in coded, distributions(rng, 12):
        model = streamed(some[np.sort(kinds)], 70, metric=metric)
        labels = model.predict(some)
        assert sorted(labels) == list(range(len(model.leaders_)))
        np.testing.assert_allclose(model.leaders_.shares[labels], some.shares, atol=1e-12)
        np.testing.assert_allclose(model.leaders_.weights[labels], np.bincount(kinds))


def test_rows_and_distributions_may_alternate(rng):
    units = mb.Encoder(classes=5).fit_transform(mixed_table(rng, 90)[0])
    leaders = mb.Leaders(5, random_state=0).fit(units).leaders_
    model = mb.Adding(4).partial_fit(units).partial_fit(leaders).partial_fit(units)
    np.testing.assert_allclose(totals(model.leaders_), 3 * totals(units), atol=1e-9)


def test_the_hierarchy_is_wards(rng):
    units = mb.Units.from_histograms({"x": rng.random((30, 5))})
    model = streamed(units, 7, max_leaves=30)
    expected = linkage(model.leaders_.shares / np.sqrt(2), "ward")
    np.testing.assert_allclose(model.hierarchy_.to_linkage(), expected)


@metrics
@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("width", [2, 4])
def test_the_criterion_is_near_that_of_the_leaders_method(rng, metric, is_sorted, width):
    points = rng.normal(size=(3000, width))
    points = points[points[:, 0].argsort()] if is_sorted else points
    units = mb.Encoder(classes=32).fit_transform(points)
    best = mb.Leaders(20, metric, n_init=1, random_state=0).fit(units).criterion_
    assert criterion(units, streamed(units, 100, metric=metric).leaders_, metric) < 1.1 * best


@metrics
def test_labels_and_distances_follow_the_definition(rng, metric):
    table = mixed_table(rng, 330)[0]
    model = streamed(table, 110, metric=metric)
    distances = dissimilarities(encode(table, model.leaders_), model.leaders_, metric)
    np.testing.assert_allclose(model.transform(table), distances, atol=1e-12)
    own = distances[np.arange(330), model.predict(table)]
    np.testing.assert_allclose(own, distances.min(axis=1), atol=1e-6)
    np.testing.assert_array_equal(model.labels_, model.predict(table[220:]))


def test_under_l1_a_leader_is_the_mode_and_its_histogram_the_mean():
    model = mb.Adding(1, "l1").fit({"x": list("aaab")})
    assert model.leaders_.distribution("x").tolist() == [[1, 0, 0, 0]]
    assert model.histograms_.distribution("x").tolist() == [[0.75, 0.25, 0, 0]]


def test_the_thread_count_changes_nothing(rng, monkeypatch):
    monkeypatch.setattr(adding, "_BATCH_ROWS", 50_000)
    table = rng.normal(size=(100_000, 12))
    units = mb.Encoder().fit_transform(table, sample_weight=rng.random(len(table)))
    counts = []
    for threads in 3, 1:
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        adder = Adder(100, "l2", "cpu")
        adder.add(units)
        counts.append(adder.counts)
    np.testing.assert_array_equal(*counts)


def test_looking_and_pickling_on_the_way_change_nothing(rng):
    table, watched = mixed_table(rng, 600)[0], mb.Adding(20, random_state=0)
    for index, chunk in enumerate(table.iter_slices(75), 1):
        watched = pickle.loads(pickle.dumps(watched.partial_fit(chunk)))
        assert watched.leaders_.weights.sum() == pytest.approx(75 * index)
        assert watched.hierarchy_.n_leaves == 20
    np.testing.assert_array_equal(watched.leaders_.shares, streamed(table, 75).leaders_.shares)


def test_the_model_does_not_grow_with_the_rows(rng):
    points = np.sort(rng.random((8000, 2)), axis=0)
    encoder = mb.Encoder(classes=16)
    short, long = (pickle.dumps(streamed(points[:n], 200, encoder=encoder)) for n in (1000, 8000))
    assert len(long) < 1.1 * len(short)


def test_whole_weights_equal_repeated_rows(rng):
    table, repeats = mixed_table(rng, 60)[0], rng.integers(4, size=60)
    repeated = mb.Adding(7, random_state=0).fit(table[np.arange(60).repeat(repeats)])
    for source, weights in (table, repeats), (table.with_columns(n=repeats), "n"):
        model = mb.Adding(7, random_state=0).fit(source, sample_weight=weights)
        np.testing.assert_array_equal(model.leaders_.shares, repeated.leaders_.shares)
        np.testing.assert_array_equal(model.labels_, repeated.predict(table))


@pytest.mark.parametrize("by", ["length", "colour", "size"])
def test_a_sorted_table_is_encoded_as_a_whole_one_is(rng, by):
    table, groups = mixed_table(rng, 1500, n_groups=5)
    model, whole = streamed(table.sort(by), 130), mb.Encoder().fit(table)
    for ours, theirs in zip(model.leaders_.variables, whole.variables_, strict=True):
        assert (ours.name, ours.kind, ours.levels) == (theirs.name, theirs.kind, theirs.levels)
        assert ours.weight == pytest.approx(theirs.weight, rel=0.2)
        if ours.is_binned:
            assert float(ours.lows[0]) == pytest.approx(table[ours.name].min(), rel=1e-3)
            assert float(ours.highs[-1]) == pytest.approx(table[ours.name].max(), rel=1e-3)
    assert (misplaced(model, table) < [0.1, 0.1, 1e-12, 1e-12, 1e-12]).all()
    found = model.hierarchy_.cut(5)[model.predict(table)]
    assert adjusted_rand_score(groups, found) > 0.75


@pytest.mark.parametrize("kind", ["number", "date", "text date"])
def test_a_range_that_keeps_growing_does_not_blur_the_histograms(rng, kind, monkeypatch):
    monkeypatch.setattr(growth, "_SAMPLE_ROWS", 2048)  # so that its own error is small
    values = pl.Series("when", np.sort(rng.integers(20_000, size=6000)))
    values = values if kind == "number" else values.cast(pl.Date)
    table = (values.cast(pl.String) if kind == "text date" else values).to_frame()
    model = streamed(table, 200, max_leaves=10, encoder=mb.Encoder(classes=40))
    rows = encode(table, model.leaders_)
    assert np.bincount(rows.codes[:, 0]).max() < 2.5 * 6000 / 40
    assert misplaced(model, table).max() < 0.012  # 0.016 if edges are not aligned
    assert (
        criterion(rows, model.leaders_) < 1.1 * mb.Leaders(10, random_state=0).fit(rows).criterion_
    )


def test_columns_that_start_constant_or_empty_come_in():
    model = mb.Adding(10, random_state=0)
    first = {
        "x": [1, 2] * 150,
        "shop": ["north"] * 300,
        "tip": [None] * 300,
        "size": ["small"] * 300,
    }
    later = {"x": [1.5] * 3, "shop": ["south"] * 3, "tip": [1.0, 2.0, 9.0], "size": SIZES}
    assert [v.name for v in model.partial_fit(first).leaders_.variables] == ["x"]
    leaves = model.partial_fit(later).leaders_
    assert [v.kind for v in leaves.variables] == ["numeric", "nominal", "numeric", "ordinal"]
    assert sorted(leaves.weights) == [1, 1, 1, 150, 150]
    assert (leaves.weights @ leaves.distribution("shop")).tolist() == [300, 3, 0, 0]
    assert (leaves.weights @ leaves.distribution("size")).tolist() == [301, 1, 1, 0]
    assert (leaves.weights @ leaves.distribution("tip"))[-1] == 300


def test_one_rare_row_is_not_forgotten(rng):
    table = pl.DataFrame({"x": rng.random(3000), "kind": ["rare"] + ["usual"] * 2999})
    leaves = streamed(table, 250).leaders_
    np.testing.assert_allclose(leaves.weights @ leaves.distribution("kind"), [1, 2999, 0, 0])


def test_a_row_counter_stays_left_out_unless_it_starts_again(rng):
    table = pl.DataFrame({"t": np.arange(900), "x": rng.random(900)})
    assert [v.name for v in streamed(table, 100).leaders_.variables] == ["x"]
    again = table.with_columns(pl.col("t") % 450)
    assert [v.name for v in streamed(again, 100).leaders_.variables] == ["t", "x"]


def test_infinities_and_many_categories_keep_their_counts(rng):
    numbers = np.concatenate([[-np.inf], np.sort(rng.normal(size=1198)), [np.inf]])
    words = [f"w{code}" for code in np.sort(rng.zipf(1.7, 1200).clip(max=40))[::-1]]
    table = pl.DataFrame({"x": numbers, "word": words})
    model = streamed(table, 100, encoder=mb.Encoder(classes=12, max_categories=8))
    assert model.leaders_.weights.sum() == pytest.approx(1200)
    assert len(model.labels_) == 100  # with no notice
    assert misplaced(model, table).max() < 0.05


def test_chunks_of_one_row_and_of_any_kind_equal_the_whole_table(rng):
    table = mixed_table(rng, 80)[0]
    kinds = (
        lambda row: row.to_dicts(),
        lambda row: row.to_arrow(),
        lambda row: row.to_pandas().astype({"colour": "category"}),
        lambda row: row.select(row.columns[::-1]),
    )
    model = mb.Adding(6, random_state=0)
    for index, row in enumerate(table.iter_slices(1)):
        model.partial_fit(kinds[index % 4](row))
    whole = mb.Adding(6, random_state=0).fit(table)
    assert model.leaders_.variables == mb.Encoder().fit(table).variables_
    np.testing.assert_array_equal(model.leaders_.shares, whole.leaders_.shares)


def test_the_caller_may_fill_its_buffer_again():
    buffer, model = np.zeros(5), mb.Adding()
    for value in 1, 2, 3:
        buffer[:] = value
        model.partial_fit({"x": buffer})
    buffer[:] = 1
    assert model.leaders_.weights.tolist() == [5, 5, 5]
    assert model.labels_.tolist() == model.predict({"x": [3] * 5}).tolist()


def test_a_fitted_encoder_or_units_fix_the_classes(rng):
    table = pl.DataFrame({"x": rng.random(600) * np.linspace(1, 1.5, 600)})
    encoder = mb.Encoder(classes=4).fit(table[:100])
    by_units = mb.Adding().partial_fit(encoder.transform(table[:100])).partial_fit(table[100:])
    for model in streamed(table, 100, encoder=encoder), by_units:
        assert model.leaders_.variables == encoder.variables_
        np.testing.assert_allclose(totals(model.leaders_), totals(encoder.transform(table)))


def test_fit_starts_afresh_and_partial_fit_goes_on():
    model = mb.Adding().fit({"y": [5, 6]}).fit({"x": list("aab")}).partial_fit({"x": ["c"]})
    assert sorted(model.leaders_.weights) == [1, 1, 2]
    assert same_partition(model.predict({"x": list("abcc")}), [0, 1, 2, 2])


@pytest.mark.parametrize(
    ("change", "weights", "message"),
    [
        (lambda t: t.drop("x"), None, "no column 'x'"),
        (lambda t: t.with_columns(size=pl.lit("vast")), None, "'vast'"),
        (lambda t: t.with_columns(x=datetime.date(2020, 1, 1)), None, "'x' holds Date"),
        (lambda t: t.with_columns(x=pl.concat_list("x")), None, "'x' holds List"),
        (lambda t: t, [1, -1, 1], "row 2"),
        (lambda t: t[:0], None, "no rows"),
        (lambda t: np.ones((3, 5)), None, "5 features"),
        (lambda t: mb.Encoder().fit_transform(t), None, "differ in their variables"),
    ],
)
@pytest.mark.parametrize("n_before", [50, 198])
def test_a_refused_chunk_loses_nothing(rng, change, weights, message, n_before):
    table = pl.DataFrame({"x": rng.random(300), "size": rng.choice(SIZES, 300)})
    encoder = mb.Encoder(types={"size": SIZES})
    troubled, calm = (streamed(table[:n_before], 300, encoder=encoder) for _ in range(2))
    with pytest.raises(mb.InputError, match=message):
        troubled.partial_fit(change(table[:3]), sample_weight=weights)
    ours, theirs = (model.partial_fit(table[n_before:]).leaders_ for model in (troubled, calm))
    np.testing.assert_array_equal(ours.shares, theirs.shares)


def test_an_adder_refuses_other_variables_and_has_no_leaves_at_first(rng):
    adder = Adder(5)
    with pytest.raises(mb.InputError, match="no units"):
        adder.hierarchy()
    adder.add(distributions(rng, 10))
    with pytest.raises(mb.InputError, match="differ in their variables"):
        adder.add(mb.Encoder().fit_transform({"x": [1, 2]}))
    assert adder.leaders.weights.sum() == pytest.approx(10)


@pytest.mark.parametrize(
    "options",
    [
        {"max_leaves": 0},
        {"max_leaves": 2.5},
        {"metric": "l3"},
        {"backend": "x"},
        {"random_state": -1},
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(mb.InputError, match=repr(*options.values())):
        mb.Adding(**options).partial_fit(pd.DataFrame({"x": [1, 2, 3]}))


def expected_failures(model):
    reason = "it wants three blobs found, but sets no max_leaves, so every row is a leaf"
    return {"check_clustering": reason} if model.max_leaves > 3 else {}


@parametrize_with_checks(
    [mb.Adding(), mb.Adding(3, "l1")], expected_failed_checks=expected_failures, xfail_strict=True
)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)
