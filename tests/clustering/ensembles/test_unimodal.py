import numpy as np
import pytest

from mastaba.clustering.ensembles.augur.unimodal import (
    category_fit,
    fit,
    grid_steps,
    histograms,
    unimodal_fit,
)


def shares_of(samples):
    ordered = np.sort(np.atleast_2d(samples).astype(float))
    return fit(ordered, grid_steps(ordered), np.zeros(len(ordered), bool))


def walked(counts):
    """The definition, one bin at a time."""
    noise, best = 2 * np.log(len(counts) + 1) ** 0.5 + 0.25, (0, 0)
    for peak, height in enumerate(counts):
        if height < max(counts[max(peak - 1, 0) : peak + 2]):
            continue
        fitted = [height]
        for way in counts[peak + 1 :], counts[:peak][::-1]:
            lowest = height
            for count in way:
                if (2 * count + 0.75) ** 0.5 - (2 * lowest + 0.75) ** 0.5 >= noise:
                    break
                fitted.append(count)
                lowest = min(lowest, count)
        best = max(best, (sum(fitted), len(fitted)))
    return best[0] / sum(counts), best[1] / len(counts)


@pytest.mark.parametrize(
    ("counts", "objects", "bins"),
    [
        ([10, 50, 100, 50, 10], 1, 1),
        ([100, 300, 100, 0, 200, 100], 5 / 8, 4 / 6),
        ([100, 90, 95, 80], 1, 1),  # a rise within sampling error
        ([10_000, 9_000, 9_500, 8_000], 26_500 / 36_500, 3 / 4),  # the same, beyond it
        ([400, 100, 120, 140, 160, 180], 760 / 1100, 4 / 6),  # small rises add up
        ([7], 1, 1),
        ([0, 0], 1, 1),
    ],
)
def test_hand_computed_fits(counts, objects, bins):
    found = unimodal_fit(np.array([counts]), np.array([len(counts)]))
    np.testing.assert_allclose(found, [[objects], [bins]])


def test_many_histograms_at_once_follow_the_definition(rng):
    n_bins = rng.integers(1, 13, 300)
    counts = rng.integers(1, 60, (300, 12)) * (np.arange(12) < n_bins[:, None])
    expected = [walked(row[:n].tolist()) for row, n in zip(counts, n_bins, strict=True)]
    np.testing.assert_allclose(np.transpose(unimodal_fit(counts, n_bins)), expected)


@pytest.mark.parametrize("n", [2_000, 20_000])
@pytest.mark.parametrize("shape", ["uniform", "normal", "exponential"])
def test_large_samples_with_one_peak_fit(rng, shape, n):
    assert shares_of(getattr(rng, shape)(size=(30, n)))[0].min() >= 0.95


@pytest.mark.parametrize("n", [200, 20_000])
def test_two_equal_distant_modes_fit_about_half(rng, n):
    objects, _ = shares_of(rng.normal(size=(30, n)) + 12 * (np.arange(n) % 2))
    assert objects.min() >= 0.5
    assert objects.max() < 0.56


@pytest.mark.parametrize("levels", [5, 45, 100])
def test_rounded_values_make_no_false_peaks(rng, levels):
    assert shares_of(np.float32(rng.integers(levels, size=20_000) * 0.1))[0] >= 0.95


def test_an_outlier_or_a_change_of_unit_hides_nothing(rng):
    values = np.append(rng.normal(size=2_000) + 12 * (np.arange(2_000) % 2), 1e12)
    objects, _ = shares_of([values, values * 1e-9, values + 1e6])
    np.testing.assert_allclose(objects, 0.5, atol=0.01)


def test_constant_and_missing_values_fit():
    np.testing.assert_array_equal(shares_of([[3, 3, 3], [np.nan] * 3, [1, np.nan, np.nan]]), 1)


def test_bins_hold_whole_steps():
    ordered = np.array([[1, 1, 2, 3, 4, 5, 6, np.nan]])
    counts, n_bins, edges = histograms(ordered, grid_steps(ordered))
    assert n_bins == 3
    assert counts[0, :3].tolist() == [3, 2, 2]
    assert edges[0, :4].tolist() == [0.5, 2.5, 4.5, 6.5]


def test_each_category_is_a_peak():
    ordered = np.array([[0, 4, 4, 4, 9], [2, 2, 2, np.nan, np.nan], [np.nan] * 5])
    np.testing.assert_allclose(category_fit(ordered), [[3 / 5, 1, 1], [1 / 3, 1, 1]])
