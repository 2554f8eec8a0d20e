import numpy as np
import pytest

from mastaba.gpu_kernels import selection


class OnHost:
    """A back end called with read-only NumPy arrays, and answering in NumPy arrays."""

    def __init__(self, name):
        self.backend = selection.load(name)

    def send(self, argument):
        if not isinstance(argument, np.ndarray):
            return argument
        frozen = argument.copy()
        frozen.flags.writeable = False
        return self.backend.xp.asarray(frozen)

    def fetch(self, result):
        if isinstance(result, float):
            return result
        if isinstance(result, tuple):
            return tuple(map(self.fetch, result))
        assert isinstance(result, self.backend.xp.ndarray)
        assert result.flags.c_contiguous
        return self.backend.to_host(result)

    def move(self, counts, *arguments):
        counts = self.backend.xp.asarray(counts.copy())
        self.backend.move(counts, *map(self.send, arguments))
        return self.fetch(counts)

    def fuzzy_step(self, points, weights, centres, fuzzifier):
        """The step with its memberships last. Asking for them must change nothing else."""
        arguments = *map(self.send, (points, weights, centres)), fuzzifier
        memberships = self.backend.xp.full((len(points), len(centres)), np.nan, np.float32)
        found = self.fetch(self.backend.fuzzy_step(*arguments, memberships))
        np.testing.assert_equal(self.fetch(self.backend.fuzzy_step(*arguments)), found)
        return *found, self.fetch(memberships)

    def __getattr__(self, name):
        primitive = getattr(self.backend, name)
        return lambda *arguments: self.fetch(primitive(*map(self.send, arguments)))


@pytest.fixture
def primitives(backend):
    return OnHost(backend)
