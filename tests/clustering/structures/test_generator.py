import numpy as np
import pytest

from mastaba.clustering.errors import InputError
from mastaba.clustering.structures import generator
from mastaba.clustering.structures.generator import random_pyramid
from support.pyramid_checker import check_pyramid


@pytest.mark.parametrize("max_children", [2, 4, 10**30])
@pytest.mark.parametrize("probability", [0, 0.3, 0.8, 1])
def test_every_size_gives_a_pyramid(probability, max_children, rng):
    for leaves in [1, 2, 3, 4, 5, *rng.integers(6, 30, 8)]:
        pyramid = random_pyramid(leaves, probability, max_children=max_children, random_state=rng)
        assert pyramid.n_leaves == leaves
        check_pyramid(pyramid)
        pyramid.check()


def test_the_defaults_give_the_size_of_the_papers_figure():
    sizes = [random_pyramid(random_state=seed).n_nodes for seed in range(30)]
    assert abs(np.mean(sizes) - 1347) < 6
    assert len(set(sizes)) > 10


@pytest.mark.parametrize("max_children", [2, 3, 6])
def test_the_tree_rule_alone_gives_a_hierarchy(max_children):
    tree = random_pyramid(400, 1, max_children=max_children, random_state=0)
    assert tree.is_hierarchy
    assert set(np.diff(tree.child_starts)[400:]) == set(range(2, max_children + 1))


def test_the_pyramid_rule_alone_adds_two_nodes_a_step_but_for_the_root():
    assert random_pyramid(100, 0, random_state=0).n_nodes == 100 + 2 * 98 + 1


def test_positions_are_uniform(rng):
    firsts = [random_pyramid(5, 1, random_state=rng).intervals[5, 0] for _ in range(800)]
    np.testing.assert_allclose(np.bincount(firsts), 200, atol=45)


def test_compiled_and_interpreted_agree(monkeypatch):
    plain = random_pyramid(3000, max_children=4, random_state=7)
    monkeypatch.setattr(generator, "_WORTH_COMPILING", 0)
    compiled = random_pyramid(3000, max_children=4, random_state=7)
    for field in "order", "intervals", "heights", "child_starts", "child_nodes":
        np.testing.assert_array_equal(getattr(compiled, field), getattr(plain, field), strict=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"leaves": 0}, "number of leaves"),
        ({"leaves": 2.5}, "number of leaves"),
        ({"leaves": 10**10}, "from 1 to 536,870,911"),
        ({"tree_probability": 1.1}, "from 0 to 1"),
        ({"tree_probability": np.nan}, "from 0 to 1"),
        ({"tree_probability": "half"}, "from 0 to 1"),
        ({"random_state": -1}, "-1"),
        ({"max_children": 1}, "at least 2"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        random_pyramid(**arguments)


def test_a_size_beyond_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("mastaba.gpu_kernels.reference.NumpyBackend.free_bytes", lambda _: 1e9)
    with pytest.raises(InputError, match=r"100,000,000 leaves would need [\d.]+ GB"):
        random_pyramid(10**8)
