import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import mastaba as mb
from mastaba.clustering.methods import pairwise as module
from support.data import distributions, mixed_table
from support.definitions import dissimilarities

metrics = pytest.mark.parametrize("metric", ["l1", "l2"])


def assert_precise(found, exact, metric):
    allowed = 2e-6 if metric == "l1" else np.maximum(1e-4 * exact, 1e-12)
    assert found.shape == exact.shape
    assert (abs(found - exact) <= allowed).all()


def by_scipy(a, b, metric):
    a, b = (x / x.sum(axis=1, keepdims=True) for x in (a, b))
    return cdist(a, b, {"l1": "cityblock", "l2": "sqeuclidean"}[metric]) / 2


@metrics
def test_ordered_classes_by_hand(metric):
    table = {"grade": [1, 2, 3, None]}
    ordered = [[0, 0.5, 1, 1], [0.5, 0, 0.5, 1], [1, 0.5, 0, 1], [1, 1, 1, 0]]
    assert mb.pairwise(mb.Encoder().fit_transform(table), metric=metric).tolist() == ordered
    unordered = mb.Encoder(ordered=False).fit_transform(table)
    np.testing.assert_array_equal(mb.pairwise(unordered, metric=metric), 1 - np.eye(4))


@metrics
def test_arrays_of_counts(rng, backend, metric):
    a, b = rng.integers(1, 50, size=(70, 13)), rng.random((33, 13))
    assert_precise(mb.pairwise(a, b, metric, backend=backend), by_scipy(a, b, metric), metric)


@metrics
def test_rows_that_are_almost_equal(rng, backend, metric):
    a = rng.random(5) + 10.0 ** -rng.integers(2, 8, size=(60, 1)) * rng.random((60, 5))
    assert_precise(mb.pairwise(a, None, metric, backend=backend), by_scipy(a, a, metric), metric)


@metrics
def test_units_of_every_kind_follow_the_definition(rng, backend, metric):
    coded = mb.Encoder(weights={"colour": 1e-3}).fit_transform(mixed_table(rng, 80)[0])
    leaders = mb.Leaders(7, random_state=0).fit(coded).leaders_
    dense = distributions(rng, 40)
    for a, b in (coded, coded[:30]), (coded, leaders), (leaders, coded), (dense, dense[5:]):
        found = mb.pairwise(a, b, metric, backend=backend)
        assert_precise(found, dissimilarities(a, b, metric), metric)
    for units in coded, leaders, dense:
        square = mb.pairwise(units, None, metric, backend=backend)
        np.testing.assert_array_equal(square, square.T)
        assert not square.diagonal().any()


@metrics
def test_a_coded_row_is_at_0_from_its_own_histogram(rng, metric):
    coded = mb.Encoder().fit_transform(mixed_table(rng, 30)[0])
    own = mb.Units(coded.variables, coded.shares, coded.weights)
    assert not mb.pairwise(coded, own, metric).diagonal().any()


@metrics
@pytest.mark.parametrize("block_rows", [1, 64, 257])
def test_blocks_equal_the_whole(rng, metric, block_rows):
    rows = rng.random((700, 13))
    whole = mb.pairwise(rows, metric=metric)
    parts = list(mb.pairwise_blocks(rows, metric=metric, block_rows=block_rows))
    np.testing.assert_array_equal(np.vstack([block for _, block in parts]), whole)
    np.testing.assert_array_equal(whole[parts[1][0]], mb.pairwise(rows[parts[1][0]], rows, metric))
    assert not mb.pairwise(rows, rows.copy(), metric).diagonal().any()


def test_the_form_of_an_array_does_not_matter(rng, backend):
    rows = rng.random((20, 9)).astype(np.float32)
    expected = mb.pairwise(rows, backend=backend)
    frozen = rows.astype(np.float64)
    frozen.flags.writeable = False
    for form in frozen, np.asfortranarray(rows), rows.repeat(2, axis=1)[:, ::2], rows.tolist():
        np.testing.assert_array_equal(mb.pairwise(form, backend=backend), expected)
    assert mb.pairwise(rows[:0], rows, backend=backend).shape == (0, 20)
    assert mb.pairwise(rows, rows[:0], backend=backend).shape == (20, 0)


def test_device_arrays_stay_on_the_device(rng, cupy):
    a, b = rng.random((2, 30, 7))
    found = mb.pairwise(cupy.asarray(a), b)
    assert isinstance(found, cupy.ndarray)
    assert_precise(found.get(), by_scipy(a, b, "l1"), "l1")
    with pytest.raises(mb.InputError, match="holds -"):
        mb.pairwise(cupy.asarray(-a))


def test_a_large_result_leaves_the_device_in_blocks(rng, cupy, monkeypatch):
    rows = rng.random((50, 7))
    whole = mb.pairwise(rows, backend="cuda")
    monkeypatch.setattr(module, "_BLOCK_BYTES", 3000)
    np.testing.assert_array_equal(mb.pairwise(rows, backend="cuda"), whole)


def test_a_result_that_cannot_fit_is_refused_with_its_size():
    rows = np.ones((5_000_000, 1))
    with pytest.raises(mb.InputError, match=r"100,000\.0 GB.*pairwise_blocks"):
        mb.pairwise(rows)
    assert next(mb.pairwise_blocks(rows, block_rows=2))[1].shape == (2, len(rows))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 0], [0, 0]],), "row 1 of a sums to 0"),
        (([[1, 1]], [[1, np.inf]]), "b holds inf in row 0, column 1"),
        (([[1, 1]], [[1, 1, 1]]), "a has 2 classes and b has 3"),
        (([1, 2],), "must be 2-D"),
        (([["a", "b"]],), "needs an Encoder"),
        ((pl.DataFrame({"height": [150], "weight": [50]}),), "needs an Encoder"),
        (([[1, 1]], None, "cosine"), "no metric 'cosine'"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(mb.InputError, match=message):
        mb.pairwise(*arguments)


def test_units_of_different_encoders_are_refused():
    a, b = (mb.Encoder().fit_transform({"x": values}) for values in ([1, 2], [3, 4]))
    with pytest.raises(mb.InputError, match="one Encoder"):
        mb.pairwise(a, b)
