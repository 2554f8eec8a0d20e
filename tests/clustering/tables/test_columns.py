import dataclasses
import datetime as dt
import json

import numpy as np
import polars as pl
import pytest

from mastaba.clustering.errors import InputError
from mastaba.clustering.tables.columns import (
    MISSING,
    UNSEEN,
    ColumnType,
    find_column,
    infer_type,
    read_levels,
    read_numbers,
)

NAN = float("nan")
AMOUNTS = [str(n / 2) for n in range(40)]


def column(values, name="x"):
    return pl.Series(name, values)


def numbers(values, declared=None):
    return read_numbers(column(values), infer_type(column(values), declared))


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("weight", list(range(50, 90)), "numeric"),
        ("weight", list(range(1, 21)), "id"),
        ("weight", list(range(1, 20)), "numeric"),
        ("weight", [str(n) for n in range(30)], "id"),
        *((name, [7, 3, 9], "id") for name in ("ID", "a_id", "caseId", "No.", "", "Unnamed: 0")),
        *((name, [7, 3, 9], "numeric") for name in ("acid", "ACID", "body mass index", "casino")),
        ("id", [7.0, None, 9.0], "id"),
        ("id", [7.5, 3.0], "numeric"),
        ("case number", list(range(5, 29, 2)), "id"),
        ("cell number", [7, 3, 9, *range(20, 30)], "numeric"),
        ("store_id", [7, 7, 9], "nominal"),
        ("zip", [7, 7, 9], "nominal"),
        ("number", [7, 7, 9], "numeric"),
        ("x", ["01234", "90210", "90210"], "nominal"),
        ("x", [f"n{n}" for n in range(30)] + ["n1"], "id"),
        ("x", [str(10**18 + n) for n in range(30)], "id"),
        ("x", ["ann", "bob", "cy"], "nominal"),
        ("x", [f"it was the {n}th time that we had met" for n in range(30)], "text"),
        ("x", [[1], [2]], "text"),
        ("x", [b"a"], "text"),
        ("x", [True, False], "nominal"),
        ("x", [None, NAN], "empty"),
        ("x", [" ", "NA", None], "empty"),
        ("x", ["1", "2"] * 30 + ["3+"], "nominal"),
        ("x", ["0", "1", "2", "more"] * 5, "nominal"),
        ("x", [str(n) for n in range(1, 23)] * 5 + ["X"] * 5, "nominal"),
        ("x", ["$5", "€6"], "nominal"),
        ("x", ["M", "S"], "nominal"),
        ("x", ["1.2.10", "1.3.11"], "nominal"),
        ("^a.$", ["a", " b"], "nominal"),
    ],
)
def test_kinds(name, values, kind):
    assert infer_type(column(values, name)).kind == kind


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1.0, None, -np.inf], [1, NAN, -np.inf]),
        ([" 1", "2.0", "?", "-", "1e3"], [1, 2, NAN, NAN, 1000]),
        (["1,234.5", "12,34,567", "−3", "(4.5)"], [1234.5, 1234567, -3, -4.5]),
        (["1.234,5", "2.000", "0,5", "1 000"], [1234.5, 2000, 0.5, 1000]),
        (["$1,200", "-$3", "$ 4.50"], [1200, -3, 4.5]),
        (["12%", "0,5 %"], [12, 0.5]),
        (["0:30", "12:15 AM", "1:00:01 pm", "36:00:00"], [1800, 900, 46801, 129600]),
        ([dt.time(0, 1), None], [60, NAN]),
        ([dt.timedelta(days=1)], [86400]),
        ([dt.date(1970, 1, 2), None], [86400, NAN]),
        ([dt.datetime(1970, 1, 1, 0, 1, tzinfo=dt.UTC)], [60]),
        (["1970-01-02", "1970-01-01 00:01", "1970-01-01T01:00:00+01:00"], [86400, 60, 0]),
    ],
)
def test_numbers(values, expected):
    found, unreadable = numbers(values)
    np.testing.assert_array_equal(found, expected)
    assert (found.dtype, unreadable) == (np.float64, 0)


def test_stray_cells_are_missing_and_noted():
    values = [*AMOUNTS, "oops", "oops", "NA"]
    assert "2 cells" in infer_type(column(values)).note
    assert "'oops'" in infer_type(column(values)).note
    found, unreadable = numbers(values)
    assert (np.nansum(found), np.isnan(found).sum(), unreadable) == (390, 3, 2)
    assert numbers(["1", "2", "3"] * 9 + ["x"])[1] == 1


def test_an_ambiguous_comma_is_noted_and_can_be_declared():
    assert "numeric:," in infer_type(column(["1,234", "987"])).note
    assert numbers(["1,234", "987"])[0].tolist() == [1234, 987]
    assert numbers(["1,234", "987"], "numeric:,")[0].tolist() == [1.234, 987]


@pytest.mark.parametrize(
    "format",
    [
        *("%Y-%m-%d", "%Y/%m/%d %H:%M", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"),
        *("%m/%d/%y %I:%M %p", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%d%b%Y", "%Y-%m", "%B %Y"),
    ],
)
def test_dates_agree_with_strptime(rng, format):
    moments = [dt.datetime.fromtimestamp(s, dt.UTC) for s in rng.integers(10**9, size=300).tolist()]
    text = [moment.strftime(format) for moment in moments]
    expected = [dt.datetime.strptime(t, format).replace(tzinfo=dt.UTC).timestamp() for t in text]
    assert infer_type(column(text)).kind == "date"
    assert numbers(text)[0].tolist() == expected


def test_a_long_column_of_distinct_moments_is_read_as_a_short_one(rng):
    seconds = 1.6e9 + rng.choice(10**8, 70_000, replace=False) + (rng.random(70_000) < 0.1) / 4
    start = dt.datetime(1970, 1, 1)
    cells = [f" {start + dt.timedelta(seconds=second)}" for second in seconds]
    cells[5:9], seconds[5:9] = [None, "NA", "soon", "soon"], np.nan
    column = pl.Series("at", cells)
    type = infer_type(column)
    assert "2 cells are unreadable" in type.note
    numbers, n_unreadable = read_numbers(column, type)
    np.testing.assert_array_equal(numbers, seconds)
    assert n_unreadable == 2


def test_day_and_month_are_never_swapped():
    with pytest.raises(InputError, match=r"'x'.*'01/02/1970'.*date:%d/%m/%Y"):
        infer_type(column(["01/02/1970", "03/03/1970"]))
    with pytest.raises(InputError, match=r"'13/01/1970'.*'01/13/1970'"):
        infer_type(column(["13/01/1970", "01/13/1970"]))
    assert numbers(["01/02/1970"], "date:%d/%m/%Y")[0] == 31 * 86400
    assert numbers([19700102], "date")[0] == 86400
    fitted = infer_type(column(["01/13/1970"]))
    assert read_numbers(column(["01/02/1970", "1970-01-02"]), fitted)[0].tolist() == [86400] * 2
    with pytest.raises(InputError, match="swapped in '13/01/1970'"):
        read_numbers(column(["01/02/1970", "13/01/1970"]), fitted)


@pytest.mark.parametrize(
    ("values", "declared", "kind", "levels"),
    [
        (["b", "C", " a", "10", "9", "9.0", "None"], None, "nominal", "9 10 a b C None"),
        (["Adelie", "Adelie", "adelie"], None, "nominal", "Adelie"),
        (["AA"] * 50 + ["Aa", "aa"], None, "nominal", "AA Aa aa"),
        (["café", "café", "cafe\u0301", "café."], None, "nominal", "café"),
        (["A", "a", "b"], None, "nominal", "A a b"),
        (["DE", "DE", "DE.", "de"], None, "nominal", "DE de"),
        (["NA", "DE", "?"], None, "nominal", "DE NA"),
        (["NA", "DE", "FR", "Unknown"], None, "nominal", "DE FR NA Unknown"),
        (["NA", "CA", "PA", "NY"], None, "nominal", "CA NY PA"),
        (["Large", "Small", "Medium"], None, "ordinal", "Small Medium Large"),
        (pl.Series(["a"], dtype=pl.Enum(["c", "a"])), None, "ordinal", "c a"),
        ([10.0, 2.0, NAN], "ordinal", "ordinal", "2 10"),
        (["low", "high"], "nominal", "nominal", "high low"),
        ([3, 1], [3.0, "2", 1], "ordinal", "3 2 1"),
    ],
)
def test_levels(values, declared, kind, levels):
    found = infer_type(column(values), declared)
    assert (found.kind, found.levels) == (kind, tuple(levels.split()))
    assert UNSEEN not in read_levels(column(values), found)


def test_near_spellings_get_a_note_whether_or_not_they_are_joined():
    found = infer_type(column(["DE", "DE", "DE.", "de", "AA", "Aa"]))
    assert found.note == "'DE.' is read as 'DE'; 'de' is kept apart from 'DE'"


@pytest.mark.parametrize(
    ("fitted", "later", "codes"),
    [
        ([3, 4], ["4.0", " 3", "5", "NA", None], [1, 0, UNSEEN, MISSING, MISSING]),
        (["3.0", "0.1"], pl.Series([3, 0.1, NAN], dtype=pl.Float32), [1, 0, MISSING]),
        ([True, False], ["TRUE", "false"], [1, 0]),
        (["True", "False"], [True], [1]),
        (["AA", "aa", "Cat"], ["aa", "Aa", "CAT"], [1, UNSEEN, 2]),
        (["NA", "DE"], ["NA"], [1]),
        (["a"], [None], [MISSING]),
    ],
)
def test_a_later_table_is_read_the_same_way(fitted, later, codes):
    stored = json.dumps(dataclasses.asdict(infer_type(column(fitted), "nominal")))
    found = read_levels(column(later), ColumnType(**json.loads(stored)))
    assert (found.tolist(), found.dtype) == (codes, np.int32)


def test_levels_depend_on_neither_row_order_nor_storage(rng):
    for size in (3, 300):
        words = [f"w{n}" for n in range(size)]
        values = rng.choice([*words, "W1 ", "?"], 5 * size).tolist()
        found = infer_type(column(values))
        assert infer_type(column(values).shuffle(seed=1).cast(pl.Categorical)) == found
        names = [*found.levels, "?"]
        read = [names[code].lower() for code in read_levels(column(values), found)]
        assert read == [value.strip().lower() for value in values]


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ("numeric", "'x' cannot be read as numeric.*'dog'"),
        ("date", "'x' cannot be read as date"),
        ("date:%Q", "%Q"),
        ("ordinal", "order of column 'x'"),
        (["cat"], "'x' holds 'dog'"),
        (["cat", "dog", "cat"], "once"),
        ("numerc", "did you mean 'numeric'"),
    ],
)
def test_impossible_declarations(declared, cause):
    with pytest.raises(InputError, match=cause):
        infer_type(column(["cat", "dog"]), declared)


def test_find_column():
    names = ["Age ", "x", "X"]
    assert [find_column(names, name) for name in ("age", "X")] == ["Age ", "X"]
    for name in ("agee", " x"):
        with pytest.raises(InputError, match="did you mean"):
            find_column(names, name)
