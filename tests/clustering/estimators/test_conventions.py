import pickle

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import mastaba as mb
from support.data import mixed_table


@pytest.mark.filterwarnings("ignore:the data show no clear structure")
@parametrize_with_checks([mb.Leaders(), mb.Leaders(3, "l1"), mb.FuzzyCMeans(3), mb.Ensemble()])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_a_pipeline_equals_the_inner_encoder_and_survives_pickling(rng):
    table = mixed_table(rng, 100)[0].to_pandas()
    pipeline = make_pipeline(mb.Encoder(classes=5), mb.Leaders(4, random_state=0)).fit(table)
    model = mb.Leaders(4, encoder=mb.Encoder(classes=5), random_state=0).fit(table)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(pipeline)).predict(table), model.labels_
    )


def test_columns_are_matched_by_name_and_those_of_an_array_by_position(rng):
    table = mixed_table(rng, 100)[0].select("length", "income")
    model = mb.Leaders(4, random_state=0).fit(table)
    for form in table.select("income", "length").with_columns(extra=1), table.to_numpy():
        np.testing.assert_array_equal(model.predict(form), model.labels_)
    with pytest.raises(mb.InputError, match="no column 'income'"):
        model.predict(table.drop("income"))
