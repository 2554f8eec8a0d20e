"""Every primitive on every back end against the reference, and the reference against others."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mastaba.gpu_kernels import selection
from mastaba.gpu_kernels.backend import SUM_BITS
from mastaba.gpu_kernels.reference import NumpyBackend

REFERENCE = NumpyBackend()
TERMS = ["absolute", "squared", "capped"]
FLOATS = [np.float32, np.float64]
CODES = [np.uint8, np.uint16]


def distributions(rng, n_rows, n_columns, term="absolute"):
    """Rows so scaled that the sum of the term is at most 1."""
    shares = rng.random((n_rows, n_columns)) ** 3
    shares /= shares.sum(axis=1, keepdims=True)
    return shares * (0.5**0.5 if term == "squared" else 0.5)


def caps_for(term, n_columns):
    return np.linspace(0.1, 1.5, n_columns) / max(1, n_columns) if term == "capped" else None


def coded_rows(rng, n_rows, classes, dtype):
    """Codes, offsets and the number of bins. The last row has every variable's last class."""
    classes = np.asarray(classes)
    codes = rng.integers(classes, size=(n_rows, len(classes))).astype(dtype)
    codes[-1:] = classes - 1
    return codes, (np.cumsum(classes) - classes).astype(np.int32), int(classes.sum())


def on_grid(rng, shape):
    """Numbers with exact sums in float64, but not in float32."""
    return rng.integers(1 << 30, size=shape) / (1 << 20)


def assert_identical(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def assert_within_contract(found, a, b, term, caps, dtype):
    exact = REFERENCE.pairwise(a, b, term, caps, np.float64)
    assert (found.dtype, found.shape) == (dtype, exact.shape)
    assert (found >= 0).all()
    if dtype is np.float64:
        np.testing.assert_allclose(found, exact, rtol=1e-11, atol=0)
    elif term == "squared":
        assert (abs(found - exact) <= np.where(exact > 1e-12, 1e-4 * exact, 1e-12)).all()
    else:
        np.testing.assert_allclose(found, exact, rtol=0, atol=2e-6)


class TestReference:
    codes = np.array([[0, 2], [1, 0], [1, 1]], np.uint8)
    offsets = np.array([0, 2], np.int32)
    table = np.array([[1, 5], [4, 2], [0, 2], [7, 3], [9, 1]], np.int32)

    @pytest.mark.parametrize(
        ("term", "metric"), [("absolute", "cityblock"), ("squared", "sqeuclidean")]
    )
    def test_pairwise_equals_scipy(self, rng, term, metric):
        a, b = distributions(rng, 9, 700), distributions(rng, 200, 700)
        found = REFERENCE.pairwise(a, b, term, None, np.float64)
        np.testing.assert_allclose(found, cdist(a, b, metric), rtol=1e-12)

    def test_capped_terms(self):
        rows, caps = np.array([[0, 0.5], [0.5, 0.375]]), np.array([0.25, 0.25])
        found = REFERENCE.pairwise(rows, None, "capped", caps, np.float64)
        assert found.tolist() == [[0, 0.375], [0.375, 0]]

    def test_lookup(self):
        sums = REFERENCE.lookup(self.codes, self.offsets, self.table.astype(float))
        assert sums.tolist() == [[10, 6], [4, 4], [11, 5]]

    def test_nearest(self):
        labels, least = REFERENCE.nearest(self.codes, self.offsets, self.table)
        assert (labels.tolist(), least.tolist()) == ([1, 0, 1], [6, 4, 5])

    def test_move(self):
        counts = np.array([[0.0, 6, 2, 4, 0], [0, 0, 0, 0, 0]])
        before, after = np.array([[-1, 0, 0], [1, 1, 0]], np.int32)
        REFERENCE.move(counts, self.codes, self.offsets, np.array([1.0, 2, 4]), before, after)
        assert counts.tolist() == [[0, 4, 0, 4, 0], [1, 2, 2, 0, 1]]

    def test_sum_rows(self):
        rows, labels = np.array([[1.0, 2], [3, 4], [5, 6]]), np.array([2, 0, 2], np.int32)
        assert REFERENCE.sum_rows(rows, labels, 3).tolist() == [[3, 4], [0, 0], [6, 8]]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("term", TERMS)
class TestPairwise:
    def test_rectangles(self, primitives, rng, term, dtype):
        for n_a, n_b, n_columns in [
            (0, 5, 3), (5, 0, 3), (1, 1, 1), (15, 17, 16), (16, 63, 17), (64, 65, 15),
            (127, 129, 33), (257, 3, 65), (2, 257, 64), (128, 128, 31), (9, 130, 32), (9, 9, 48),
        ]:  # fmt: skip
            a, b = (distributions(rng, n_rows, n_columns, term) for n_rows in (n_a, n_b))
            arguments = a, b, term, caps_for(term, n_columns), dtype
            assert_within_contract(primitives.pairwise(*arguments), *arguments)

    def test_squares_are_symmetric_with_a_zero_diagonal(self, primitives, rng, term, dtype):
        for n_rows, n_columns in (0, 4), (1, 4), (17, 129), (65, 32), (129, 2), (257, 19), (400, 3):
            rows = distributions(rng, n_rows, n_columns, term)
            arguments = rows, None, term, caps_for(term, n_columns), dtype
            found = primitives.pairwise(*arguments)
            assert_within_contract(found, *arguments)
            assert_identical(found, found.T)
            assert not found.diagonal().any()

    def test_equal_rows_are_exactly_zero_apart(self, primitives, rng, term, dtype):
        rows, picks = distributions(rng, 40, 77, term), rng.integers(40, size=131)
        found = primitives.pairwise(rows[picks], rows, term, caps_for(term, 77), dtype)
        assert_identical(found == 0, picks[:, None] == np.arange(40))

    def test_same_in_any_block(self, primitives, rng, term, dtype):
        rows, caps = distributions(rng, 150, 83, term), caps_for(term, 83)
        rows[::2] = rows[0] * (1 + np.logspace(-8, -1, 75)[:, None] * rng.random((75, 83)))
        whole = primitives.pairwise(rows, None, term, caps, dtype)
        for i, j in np.s_[:, :], np.s_[:1, :], np.s_[:, 6:7], np.s_[131:, 5:70], np.s_[3:20, 99:]:
            assert_identical(primitives.pairwise(rows[i], rows[j], term, caps, dtype), whole[i, j])

    @pytest.mark.parametrize("n_columns", [3, 200])
    def test_near_equal_rows(self, primitives, rng, term, dtype, n_columns):
        nudges = np.logspace(-9, -1, 140)[:, None] * rng.random((140, n_columns))
        rows = distributions(rng, 1, n_columns, term) * (1 - nudges)
        for other in None, rows[::-3].copy():
            arguments = rows, other, term, caps_for(term, n_columns), dtype
            assert_within_contract(primitives.pairwise(*arguments), *arguments)

    @pytest.mark.parametrize("n_columns", [100, 1000, 5001])
    def test_uniform_rows_against_point_masses(self, primitives, term, dtype, n_columns):
        """Equal small terms added to a large sum all round the same way."""
        scale = 0.5**0.5 if term == "squared" else 0.5
        uniform = np.outer(np.linspace(0.5, 1, 60), np.full(n_columns, scale / n_columns))
        points = np.zeros((4, n_columns))
        points[range(4), [0, 1, n_columns // 2, -1]] = scale
        caps = np.ones(n_columns) if term == "capped" else None
        arguments = uniform, points, term, caps, dtype
        assert_within_contract(primitives.pairwise(*arguments), *arguments)


@pytest.mark.parametrize("dtype", CODES)
class TestCodedRows:
    @pytest.mark.parametrize(
        ("n_rows", "n_leaders"), [(0, 3), (1, 1), (17, 15), (65, 16), (257, 17), (63, 129)]
    )
    def test_lookup_adds_in_order(self, primitives, rng, dtype, n_rows, n_leaders):
        most = 256 if dtype is np.uint8 else 700
        codes, offsets, n_bins = coded_rows(rng, n_rows, [3, 1, most, 8, 2, 5, 9], dtype)
        arguments = codes, offsets, rng.random((n_bins, n_leaders))
        assert_identical(primitives.lookup(*arguments), REFERENCE.lookup(*arguments))

    def assert_nearest(self, primitives, *arguments):
        found, expected = primitives.nearest(*arguments), REFERENCE.nearest(*arguments)
        assert_identical(found[0], expected[0])
        assert_identical(found[1], expected[1])

    @pytest.mark.parametrize("n_leaders", [1, 2, 4, 5, 8, 15, 16, 17, 33, 63, 64, 65, 129, 257])
    @pytest.mark.parametrize("entries", [3, 1 << 20], ids=["ties", "distinct"])
    def test_nearest_among_any_number_of_leaders(self, primitives, rng, dtype, n_leaders, entries):
        codes, offsets, n_bins = coded_rows(rng, 257, [3, 1, 256, 8, 2, 5, 9], dtype)
        table = rng.integers(entries, size=(n_bins, n_leaders), dtype=np.int32)
        self.assert_nearest(primitives, codes, offsets, table)

    @pytest.mark.parametrize("n_rows", [0, 1, 15, 17, 511, 513, 20_001])
    def test_nearest_of_any_number_of_rows(self, primitives, rng, dtype, n_rows):
        codes, offsets, n_bins = coded_rows(rng, n_rows, [7, 12, 30], dtype)
        table = rng.integers(1000, size=(n_bins, 37), dtype=np.int32)
        self.assert_nearest(primitives, codes, offsets, table)

    @pytest.mark.parametrize("n_leaders", [3, 7, 12, 40])
    @pytest.mark.parametrize(
        ("n_variables", "classes"), [(1, 200), (20, 50), (13, 250), (2300, 31)]
    )
    def test_nearest_in_wide_tables(self, primitives, rng, dtype, n_variables, classes, n_leaders):
        codes, offsets, n_bins = coded_rows(rng, 65, [classes] * n_variables, dtype)
        entries = (1 << SUM_BITS) // n_variables
        table = rng.integers(entries, size=(n_bins, n_leaders), dtype=np.int32)
        self.assert_nearest(primitives, codes, offsets, table)

    @pytest.mark.parametrize("n_leaders", [20, 70])
    @pytest.mark.parametrize(
        "classes", [[2] * 15, [1] * 19, [3, 2, 256, 1, 128, 11, 11, *[4, 3, 5] * 30]]
    )
    def test_nearest_of_many_rows_of_few_classes(self, primitives, rng, dtype, classes, n_leaders):
        codes, offsets, n_bins = coded_rows(rng, 8201, classes, dtype)
        table = rng.integers(9, size=(n_bins, n_leaders), dtype=np.int32)
        self.assert_nearest(primitives, codes, offsets, table)

    def test_nearest_with_the_largest_codes_and_sums(self, primitives, rng, dtype):
        codes, offsets, n_bins = coded_rows(rng, 129, [np.iinfo(dtype).max + 1, 2], dtype)
        table = np.full((n_bins, 67), 1 << (SUM_BITS - 1), np.int32)
        table[:-2] -= rng.integers(1, 3, size=(n_bins - 2, 67), dtype=np.int32)
        table[offsets[1] - 1] = (1 << (SUM_BITS - 1)) - 1
        self.assert_nearest(primitives, codes, offsets, table)

    @pytest.mark.parametrize(
        ("n_rows", "n_clusters"), [(0, 2), (1, 1), (17, 2), (257, 5), (1025, 129), (20_001, 3)]
    )
    def test_move(self, primitives, rng, dtype, n_rows, n_clusters):
        most = 256 if dtype is np.uint8 else 700
        codes, offsets, n_bins = coded_rows(rng, n_rows, [3, 1, most, 8, 2], dtype)
        before = rng.integers(-1, n_clusters, size=n_rows, dtype=np.int32)
        after = rng.integers(n_clusters, size=n_rows, dtype=np.int32)
        arguments = codes, offsets, on_grid(rng, n_rows), before, after
        counts = on_grid(rng, (n_clusters, n_bins))
        found = primitives.move(counts, *arguments)
        REFERENCE.move(counts, *arguments)
        assert_identical(found, counts)


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_clusters"),
    [(0, 3, 2), (1, 1, 1), (17, 15, 40), (257, 65, 3), (129, 257, 63), (20_001, 2, 2)],
)
def test_sum_rows(primitives, rng, n_rows, n_columns, n_clusters):
    labels = rng.integers(n_clusters, size=n_rows, dtype=np.int32)
    arguments = on_grid(rng, (n_rows, n_columns)), labels, n_clusters
    assert_identical(primitives.sum_rows(*arguments), REFERENCE.sum_rows(*arguments))


def count_rises(values):
    rises = 0
    for i in range(1, len(values)):
        rises += values[i] > values[i - 1]
    return rises


def test_compiled_functions_run_on_the_host(backend):
    assert selection.load(backend).compile(count_rises)(np.array([1.0, 3, 2, 2, 5])) == 2


def test_back_ends_know_their_name_and_memory(backend):
    loaded = selection.load(backend)
    assert loaded.name == backend
    assert loaded.free_bytes() > 1 << 20
