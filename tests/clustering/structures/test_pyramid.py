import warnings
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from mastaba.clustering.errors import InputError, Notice
from mastaba.clustering.structures.generator import random_pyramid
from mastaba.clustering.structures.pyramid import Pyramid
from support.pyramid_checker import check_pyramid


def shuffled(rng, probability, max_children):
    """Random pyramids with their leaves in any order, every other one with tied heights."""
    for trial, n in enumerate([1, 2, 3, *rng.integers(4, 18, 12)]):
        p = random_pyramid(n, probability, max_children=max_children, random_state=rng)
        numbers = np.append(rng.permutation(n), np.arange(n, p.n_nodes)).astype(np.int32)
        yield replace(
            p,
            order=numbers[:n],
            intervals=p.intervals[np.argsort(numbers)],
            child_nodes=numbers[p.child_nodes],
            heights=np.round(5 * p.heights) if trial % 2 else p.heights,
        )


@pytest.fixture(params=[(1, 2), (1, 5), (0.5, 4), (0, 2)], ids=str)
def pyramids(request, rng):
    return list(shuffled(rng, *request.param))


def ranges(p):
    return [frozenset(p.order[first : last + 1].tolist()) for first, last in p.intervals]


def largest(p, nodes):
    sets = ranges(p)
    found = [a for a in nodes if not any(sets[a] < sets[b] for b in nodes)]
    return sorted(found, key=lambda node: p.intervals[node, 0])


def test_ranges_basins_parents_and_induced_follow_their_definitions(pyramids):
    for p in pyramids:
        check_pyramid(p)
        sets = ranges(p)
        for node, leaves in enumerate(sets):
            assert set(p.leaves(node)) == leaves
            assert p.basin(node).tolist() == [i for i, own in enumerate(sets) if own <= leaves]


def test_a_cut_at_a_height_gives_the_largest_nodes_up_to_it(pyramids):
    for p in pyramids:
        for height in {*p.heights, 0.4321, np.inf}:
            nodes = p.cut_nodes(height=height)
            assert nodes.tolist() == largest(p, np.flatnonzero(p.heights <= height))
            labels = p.cut(height=height)
            assert set(labels) == set(range(len(nodes)))
            assert all(leaf in p.leaves(nodes[label]) for leaf, label in enumerate(labels))


def test_a_cut_by_number_takes_the_nearest_and_says_so(pyramids):
    for p in pyramids:
        stops = range(p.n_leaves, p.n_nodes + 1)
        if not p.is_hierarchy:
            stops = [p.n_leaves, *((p.heights <= height).sum() for height in set(p.heights))]
        cuts = [largest(p, range(stop)) for stop in stops]
        for k in range(1, p.n_leaves + 1):
            with warnings.catch_warnings(record=True) as notices:
                warnings.simplefilter("always", Notice)
                nodes = p.cut_nodes(k).tolist()
            assert nodes in cuts
            assert abs(len(nodes) - k) == min(abs(len(cut) - k) for cut in cuts)
            assert len(notices) == (len(nodes) != k)


@pytest.mark.parametrize("max_children", [2, 5])
def test_a_hierarchy_gives_exactly_k_clusters_and_parts_the_highest_nodes(max_children, rng):
    for tree in shuffled(rng, 1, max_children):
        induced = tree.induced()
        for k in range(1, tree.n_leaves + 1):
            labels = tree.cut(k)
            assert np.unique(labels).tolist() == list(range(k))
            assert (np.diff(labels[tree.order]) >= 0).all()
            same = labels[:, None] == labels
            assert induced[same].max() <= induced[~same].min(initial=np.inf)


def test_a_cut_at_a_height_sees_past_an_inversion():
    pairs = np.array([[0, 1], [2, 6], [3, 4], [5, 8], [7, 9]])
    tree = Pyramid.from_merges(pairs, np.array([3.0, 1, 2, 2.5, 4]))
    assert tree.cut_nodes(height=2).tolist() == [2, 0, 1, 5, 8]
    assert tree.cut_nodes(height=3).tolist() == [7, 9]


def test_single_child_nodes_are_cut_like_any_other():
    tree = Pyramid.from_newick("((((a:1,b:1):1):1,(c:1):2):1);")
    tree.check()
    assert [tree.cut(k).tolist() for k in (1, 2, 3)] == [[0, 0, 0], [0, 0, 1], [0, 1, 2]]
    assert [len(tree.cut_nodes(k)) for k in (1, 2, 3)] == [1, 2, 3]
    assert tree.induced().tolist() == [[0, 1, 3], [1, 0, 3], [3, 3, 0]]
    assert [len(tree.basin(node)) for node in range(tree.n_nodes)] == [1, 1, 1, 3, 2, 4, 7, 8]


@pytest.mark.parametrize(
    "arguments", [{}, {"k": 0}, {"k": 6}, {"k": 2, "height": 1}, {"height": np.nan}, {"height": ""}]
)
def test_impossible_cuts_are_refused(arguments):
    with pytest.raises(InputError):
        random_pyramid(5, random_state=0).cut(**arguments)


def test_with_names_keeps_inner_names_and_names_the_underlying_hierarchy():
    tree = Pyramid.from_newick("((a,b)ab,c);")
    named = replace(tree, underlying=tree).with_names([1, None, "z"])
    assert named.names.to_list() == named.underlying.names.to_list() == ["1", None, "z", "ab", None]
    assert tree.names[0] == "a"
    with pytest.raises(InputError, match="2 names for 3 leaves"):
        tree.with_names(pl.Series(["x", "y"]))


def from_children(n, inner):
    children = [[]] * n + inner
    intervals = [(leaf, leaf) for leaf in range(n)]
    for own in inner:
        intervals.append((intervals[own[0]][0], intervals[own[-1]][1]))
    return Pyramid(
        np.arange(n, dtype=np.int32),
        np.array(intervals, np.int32),
        np.arange(1.0 - n, len(inner) + 1).clip(min=0),
        np.cumsum([0, *map(len, children)], dtype=np.int32),
        np.concatenate(inner).astype(np.int32),
    )


@pytest.mark.parametrize(
    ("n", "inner", "message"),
    [
        (3, [[0, 2], [3, 1]], "node 4 has children that are nested"),
        (3, [[0, 2, 1]], "node 3 has children that are nested or out of order"),
        (3, [[0, 1]], "node 2 has no parent"),
        (3, [[0, 2], [1], [3, 4]], "node 5 has children that are nested"),
        (4, [[0, 2], [1, 3], [4, 5]], "node 4 has a gap"),
        (3, [[0, 1], [1, 2], [3, 1, 4]], "node 1 has more than two parents"),
        (4, [[0, 1, 2], [1, 2, 3], [4, 5]], "node 6 has two children whose overlap"),
        (4, [[1, 2], [0, 4], [1, 2, 3], [5, 6]], "node 7 has two children whose overlap"),
    ],
)
def test_check_names_the_faulty_node(n, inner, message):
    with pytest.raises(InputError, match=message):
        from_children(n, inner).check()


def test_check_accepts_inverted_heights_and_single_children_in_an_overlap():
    p = from_children(3, [[1], [0, 3], [1, 2], [4, 5]])
    replace(p, heights=p.heights[[0, 1, 2, 6, 5, 4, 3]]).check()
    with pytest.raises(InputError, match="node 6 has a height that is not a finite"):
        replace(p, heights=np.append(p.heights[:-1], np.inf)).check()


def test_check_accepts_just_the_families_of_intervals_that_are_closed_under_intersection(rng):
    verdicts = []
    for _ in range(400):
        spans = {(0, 6), *(tuple(sorted(rng.choice(7, 2, replace=False))) for _ in range(4))}
        sets = [{leaf} for leaf in range(7)]
        sets += sorted((set(range(first, last + 1)) for first, last in spans), key=len)
        inner = [
            [i for i, a in enumerate(sets) if a < whole and not any(a < b < whole for b in sets)]
            for whole in sets[7:]
        ]
        p = from_children(7, [sorted(own, key=lambda i: min(sets[i])) for own in inner])
        verdicts.append(all(not a & b or a & b in sets for a, b in combinations(sets, 2)))
        if verdicts[-1]:
            p.check()
        else:
            with pytest.raises(InputError):
                p.check()
    assert 50 < sum(verdicts) < 350


def test_check_finds_any_one_changed_index(pyramids, rng):
    for p in pyramids[1:]:
        p.check()
        for field in ["order", "intervals", "child_starts", "child_nodes"] * 8:
            array = getattr(p, field).copy()
            array.flat[rng.integers(array.size)] ^= rng.choice([1, 2, 7, -1, 2**30, -(2**31)])
            with pytest.raises(InputError):
                replace(p, **{field: array}).check()


@pytest.mark.parametrize("field", ["order", "intervals", "heights", "child_starts", "child_nodes"])
def test_check_refuses_other_shapes_and_types(field):
    p = random_pyramid(6, random_state=0)
    array = getattr(p, field)
    for wrong in array[:-1], array[:0], array[None], array[0, ...], array.astype(str):
        with pytest.raises(InputError):
            replace(p, **{field: wrong}).check()
