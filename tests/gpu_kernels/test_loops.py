"""The compiled steps of a sequential function give what their definitions give."""

import numpy as np
import pytest

from mastaba.gpu_kernels.loops import CACHE_LINE, least, padded
from mastaba.gpu_kernels.selection import load


def find_least(values, stop):
    return least(values, stop)


@pytest.mark.parametrize("choices", [[np.nan], [np.nan, np.inf], [np.nan, np.inf, 0, 1, 2]])
def test_least_is_the_first_of_equals_and_nan_comes_last(rng, choices):
    compiled = load("cpu").compile(find_least)
    for stop in 1, 31, 32, 33, 512, 545, 2000:
        for n_numbers in 1, 3, stop:
            values = np.full(stop + 40, np.nan)
            values[rng.integers(stop, size=n_numbers)] = rng.choice(choices, n_numbers)
            values[stop:] = 0
            expected = np.argsort(values[:stop], kind="stable")[0]
            assert compiled(values, stop) == least(values, stop) == expected


@pytest.mark.parametrize("shape", [(0, 5), (2, 0), (3, 70)])
def test_padded_rows_start_cache_lines(rng, shape):
    table = rng.random(shape)
    copy = padded(table, 9)
    assert all(row.ctypes.data % CACHE_LINE == 0 for row in copy)
    assert (copy[:, : shape[1]] == table).all()
    assert copy.shape[1] >= shape[1] + 9
    assert not copy[:, shape[1] :].any()
