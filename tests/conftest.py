import numpy as np
import pytest

from mastaba.gpu_kernels.selection import BACKENDS


@pytest.fixture
def rng():
    return np.random.default_rng(20270104)


@pytest.fixture(params=BACKENDS)
def backend(request):
    """The name of each back end in turn. Without a GPU, "cuda" runs its kernels on the CPU."""
    return request.param
