import numpy as np
import pandas as pd
import polars as pl
import pytest

import mastaba as mb
from support.data import SIZES, mixed_table


def kinds(units):
    return {variable.name: variable.kind for variable in units.variables}


def weights(units):
    return {variable.name: variable.weight for variable in units.variables}


def test_every_spelling_of_missing_is_one_class():
    table = pd.DataFrame(
        {
            "word": pd.Series(["a", np.nan, None, pd.NA, "b"], dtype=object),
            "number": [1, 2, np.nan, 4, 5],
            "nothing": [None] * 5,
        }
    )
    units = mb.Encoder().fit_transform(table)
    word, number = units.variables
    assert [word.classes[code] for code in units.codes[:, 0]] == ["a", *["(missing)"] * 3, "b"]
    assert number.classes[units.codes[2, 1]] == "(missing)"
    assert units.notes == {"nothing": "left out: no values"}


def test_odd_columns_get_a_treatment_and_a_note(rng):
    n = 3000
    table = {
        "patient": [f"P{row:05}" for row in range(n)],
        "remark": [f"this is the remark on row number {row}" for row in range(n)],
        "site": ["north"] * n,
        "seen": np.datetime64("2020-01-01") + rng.integers(900, size=n),
        "street": [f"street {code}" for code in rng.integers(1500, size=n)],
        "drug": [f"drug {code}" for code in rng.zipf(1.3, size=n)],
        "age": rng.integers(90, size=n),
    }
    units = mb.Encoder().fit_transform(table)
    assert kinds(units) == {"seen": "date", "drug": "nominal", "age": "numeric"}
    assert units.names.to_list() == table["patient"]
    assert units.codes.dtype == np.uint8
    assert units.notes["remark"] == "left out: free text"
    assert units.notes["site"] == "left out: constant"
    assert "most of them rare" in units.notes["street"]
    assert "pooled as (other)" in units.notes["drug"]
    assert "drug 1" in units.variables[1].levels

    insisting = mb.Encoder(types={"street": "nominal"}, max_categories=5000).fit_transform(table)
    street = insisting.codes[:, list(kinds(insisting)).index("street")]
    assert len(set(street)) == len(set(table["street"]))


def test_types_can_be_overridden():
    table = {"zone": [1, 2, 3, 1], "rank": ["b", "c", "a", "a"]}
    units = mb.Encoder(types={"zone": "nominal", "RANK": ["c", "b", "a"]}).fit_transform(table)
    assert kinds(units) == {"zone": "nominal", "rank": "ordinal"}
    assert units.codes[:, 1].tolist() == [1, 0, 2, 2]


def test_declared_categories_and_amounts_with_a_unit(rng):
    masses = rng.integers(100, 999, size=40) / 10
    table = pd.DataFrame(
        {"zone": pd.Categorical([1, 2, 3, 4] * 10), "mass": [f"{m} kg" for m in masses]}
    )
    units, plain = (mb.Encoder().fit_transform(t) for t in (table, table.assign(mass=masses)))
    assert kinds(units) == {"zone": "nominal", "mass": "numeric"}
    np.testing.assert_array_equal(units.codes, plain.codes)
    assert kinds(mb.Encoder().fit_transform({"flat": ["1b", "2b", "12b"]})) == {"flat": "nominal"}


def test_ignoring_one_id_does_not_store_the_next():
    table = {
        "name": [f"N{n}" for n in range(12)],
        "mail": [f"{n}@x" for n in range(12)],
        "x": [1, 2] * 6,
    }
    assert mb.Encoder(ignore="name").fit_transform(table).names is None


def test_columns_may_be_called_by_numbers_and_weights_may_be_huge():
    table = pd.DataFrame([[1, 2, 3], [4, 5, 6]])
    units = mb.Encoder(id=0, weights={1: 1e308, 2: 1e308}).fit_transform(table)
    assert weights(units) == {"1": 0.5, "2": 0.5}


def test_an_ordinal_has_one_order_in_every_table():
    encoder = mb.Encoder().fit({"size": list(SIZES[::-1])})
    assert encoder.transform({"size": ["large", "small"]}).codes.ravel().tolist() == [2, 0]


def test_3_and_3_point_0_are_the_same():
    encoder = mb.Encoder(types={"x": "nominal"}).fit({"x": [3, 4, 5]})
    assert encoder.transform({"x": [5.0, 3.0]}).codes.ravel().tolist() == [2, 0]


def test_an_unseen_category_is_not_missing():
    encoder = mb.Encoder().fit({"x": ["a", "b", None]})
    with pytest.warns(mb.Notice, match="2 rows have an unseen category in column 'x'"):
        units = encoder.transform({"x": ["z", None, "y"]})
    assert [units.variables[0].classes[c] for c in units.codes[:, 0]] == [
        "(other)",
        "(missing)",
        "(other)",
    ]


def test_every_kind_of_table_gives_the_same_units(rng, tmp_path):
    table = mixed_table(rng, 60)[0]
    table.write_csv(tmp_path / "t.csv")
    table.write_parquet(tmp_path / "t.parquet")
    expected = mb.Encoder().fit_transform(table)
    forms = table.to_pandas(), table.to_arrow(), table.to_dict(as_series=False), table.to_dicts()
    for form in (*forms, tmp_path / "t.csv", str(tmp_path / "t.parquet")):
        np.testing.assert_array_equal(mb.Encoder().fit_transform(form).codes, expected.codes)


def test_categories_are_balanced_against_numbers_only(rng):
    table = pl.DataFrame(
        {"x": rng.normal(size=100), "sex": ["f", "m"] * 50, "eye": list("abcd") * 25}
    )
    found = weights(mb.Encoder().fit_transform(table))
    # An even yes/no has variance 1/4; four even classes have 1/8 along any axis.
    assert (found["sex"] / found["x"], found["eye"] / found["x"]) == pytest.approx((0.28, 0.56))
    for options in {"balance": False}, {"ordered": False}:
        assert set(weights(mb.Encoder(**options).fit_transform(table)).values()) == {1 / 3}
    halved = weights(mb.Encoder(weights={"sex": 0.5}).fit_transform(table))
    assert halved["sex"] / halved["x"] == pytest.approx(0.14)
    flagged = weights(
        mb.Encoder(binning="width").fit_transform(table.with_columns(sex=np.arange(100) % 2))
    )
    assert flagged == pytest.approx(found)
    assert set(weights(mb.Encoder().fit_transform(table[:20])).values()) == {1 / 3}
    assert weights(mb.Encoder().fit_transform(table.drop("x"))) == {"sex": 0.5, "eye": 0.5}


def test_weight_0_and_describing_equal_leaving_out(rng):
    table = mixed_table(rng, 90)[0]
    without = mb.Encoder().fit_transform(table.drop("income"))
    for options in {"weights": {"income": 0}}, {"describe": ["income"]}, {"ignore": "income"}:
        units = mb.Encoder(**options).fit_transform(table)
        assert units.variables == without.variables
        np.testing.assert_array_equal(units.codes, without.codes)
        assert (units.described is None) == ("ignore" in options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": ["colur"]}, "no column 'colur'; did you mean 'colour'"),
        ({"weights": {"length": -1}}, "weight of 'length' is -1"),
        ({"weights": {"length": float("nan")}}, "weight of 'length' is nan"),
        ({"weights": [1, 2]}, "must be a dict"),
        ({"types": {"colour": "numeric"}}, "'colour' cannot be read as numeric"),
        ({"classes": {"colour": 3}}, "'colour' is not numeric"),
        ({"id": "colour", "ignore": "colour"}, "cannot both"),
        ({"binning": "log"}, "no binning 'log'"),
        ({"ignore": ["length", "income", "colour", "size", "flag"]}, "no column is left"),
    ],
)
def test_bad_options_are_named(rng, options, message):
    with pytest.raises(mb.InputError, match=message):
        mb.Encoder(**options).fit(mixed_table(rng, 30)[0])


@pytest.mark.parametrize(
    ("row_weights", "message"),
    [
        ([1, -2, 1], "row 2 is -2"),
        ([1, 1, None], "row 3 is missing"),
        ([0, 0, 0], "zero"),
        ([1], "3 rows"),
    ],
)
def test_bad_row_weights_are_named(row_weights, message):
    with pytest.raises(mb.InputError, match=message):
        mb.Encoder().fit({"x": [1, 2, 3]}, sample_weight=row_weights)


class TestHistograms:
    def test_tables_give_names_classes_and_missing_values(self):
        women = pd.DataFrame({"land": ["A", "B", "C"], "young": [3, 0, None], "old": [1, 0, None]})
        units = mb.Units.from_histograms({"women": women, "men": [[1, 1]] * 3}, ordered=["women"])
        assert units.names.to_list() == ["A", "B", "C"]
        assert units.variables[0].classes == ["young", "old", "(missing)"]
        assert [variable.ordered for variable in units.variables] == [True, False]
        assert units.distribution("women").tolist() == [[0.75, 0.25, 0], [0, 0, 1], [0, 0, 1]]

    @pytest.mark.parametrize(
        ("histograms", "message"),
        [
            ({"a": [[1, -1]]}, "'a' holds -1 in row 0, column 1"),
            ({"a": [[1, np.nan]]}, "'a' holds nan in row 0, column 1"),
            ({"a": [[1, 1]], "b": [[1], [2]]}, "a 1, b 2"),
            (
                {"a": {"n": ["x", "y"], "c": [1, 2]}, "b": {"n": ["y", "x"], "c": [1, 2]}},
                "another order",
            ),
            ({}, "no variable"),
        ],
    )
    def test_bad_histograms_are_named(self, histograms, message):
        with pytest.raises(mb.InputError, match=message):
            mb.Units.from_histograms(histograms)
