import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import mastaba as mb
from support.data import distributions, mixed_table
from support.definitions import on_one_variable


def test_a_weight_is_the_explained_share_less_chance(rng):
    for units in mb.Encoder().fit_transform(mixed_table(rng, 60)[0]), distributions(rng, 60):
        labels = mb.Leaders(3, random_state=0).fit_predict(units)
        expected = []
        for variable in units.variables:
            shares = units.distribution(variable.name)
            own = np.array([shares[labels == label].mean(axis=0) for label in labels])
            within, total = (
                on_one_variable(shares, x, variable.ordered, "l2").sum()
                for x in (own, shares.mean(0))
            )
            expected.append(1 - within / total - 2 / 59)
        found = list(mb.learn_weights(units, labels).values())
        assert found == pytest.approx((np.array(expected) / max(expected)).clip(min=0.01), abs=1e-3)


def test_a_few_known_classes_steer_the_next_run(rng):
    groups, other = np.arange(400) % 2, rng.integers(2, size=400)
    table = {"signal": 6 * groups + rng.normal(size=400)}
    table |= {name: 6 * other + rng.normal(size=400) for name in "abc"}
    known = ["xy"[group] if row < 40 else None for row, group in enumerate(groups)]
    weights = mb.learn_weights(table | {"known": known}, "known")
    assert adjusted_rand_score(groups, mb.cluster(table, 2).labels) < 0.1
    for run in mb.cluster, mb.ensemble:
        assert adjusted_rand_score(groups, run(table, 2, weights=weights).labels) > 0.9


@pytest.mark.parametrize(
    ("labels", "message"), [([0, 1], "2 labels for 3"), ([1, 1, -1], "two or more")]
)
def test_unusable_classes_are_refused(labels, message):
    with pytest.raises(mb.InputError, match=message):
        mb.learn_weights({"x": [1, 2, 3]}, labels)
