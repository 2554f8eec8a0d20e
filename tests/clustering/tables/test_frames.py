import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from mastaba.clustering.errors import InputError
from mastaba.clustering.tables.frames import as_frame

TABLE = {"a": [1.5, None], "b": ["x", None]}


def columns(table):
    return as_frame(table).to_dict(as_series=False)


@pytest.mark.parametrize("make", [dict, pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table])
def test_every_kind_of_frame(make):
    assert columns(make({"a": [1.5, float("nan")], "b": ["x", None]})) == TABLE


def test_paths_rows_and_records(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1.5,x\nNA,NA\n")
    assert columns(tmp_path / "t.csv") == columns([{"a": 1.5, "b": "x"}, {}]) == TABLE
    assert columns([[1.5, "x"], [np.nan, pd.NA]]) == {"v1": TABLE["a"], "v2": TABLE["b"]}
    assert columns(np.array([(1, "x")], dtype="i4,U1")) == {"f0": [1], "f1": ["x"]}


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "g", "u1", "i8", object])
def test_arrays_of_any_layout(rng, dtype):
    numbers = rng.integers(100, size=(6, 8))
    array = numbers.astype(dtype)
    array.flags.writeable = False
    for view in (np.s_[:], np.s_[::-2, 1::3]):
        for given in (array[view], np.asfortranarray(array[view])):
            assert list(map(list, as_frame(given).rows())) == numbers[view].tolist()
    masked = np.ma.array(array, mask=numbers > 50)
    assert list(map(list, as_frame(masked).rows())) == masked.tolist()


def test_device_arrays_are_fetched():
    class OnDevice:
        __cuda_array_interface__ = None

        def get(self):
            return np.array([[1, 2]])

    assert columns(OnDevice()) == {"v1": [1], "v2": [2]}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["x", np.nan, None, pd.NA, pd.NaT], ["x", None, None, None, None]),
        ([1, "x", 2.5, True, b"y"], ["1", "x", "2.5", "True", "y"]),
        ([np.int8(1), 2.5, Decimal("0.5"), pd.NA], [1, 2.5, 0.5, None]),
        ([2**70, None], [str(2**70), None]),
        ([True, np.nan], [True, None]),
        ([pd.Timestamp("2020-01-01T01:00+01:00"), pd.NaT], [dt.datetime(2020, 1, 1), None]),
        ([None, np.nan], [None, None]),
    ],
)
def test_object_columns(cells, expected):
    assert columns(pd.DataFrame({"a": pd.Series(cells, dtype=object)})) == {"a": expected}


def test_pandas_types():
    order = pd.Categorical(["b", None], categories=["c", "b", "a"], ordered=True)
    frame = as_frame(
        pd.DataFrame(
            {
                0: order,
                1: pd.Categorical([3, None]),
                2: pd.array([2**60 + 1, None], dtype="Int64"),
                3: pd.array([True, None], dtype="boolean"),
                4: pd.array([0.5, None], dtype="Float64"),
                5: pd.to_datetime(["2020-01-01T01:00+01:00", None]),
                6: pd.to_timedelta(["1s", None]),
                7: pd.array([1, None], dtype="int64[pyarrow]"),
            }
        )
    )
    assert frame.schema["0"] == pl.Enum(["c", "b", "a"])
    moment, second = dt.datetime(2020, 1, 1, tzinfo=dt.UTC), dt.timedelta(seconds=1)
    assert frame.rows() == [("b", "3", 2**60 + 1, True, 0.5, moment, second, 1), (None,) * 8]


def test_pandas_index_and_names():
    frame = pd.DataFrame([[1, 2]], columns=["index", "index"])
    assert as_frame(frame.set_axis([7])).columns == ["index", "index_2"]
    assert as_frame(frame.set_axis(["x"])).rows() == [("x", 1, 2)]
    assert as_frame(frame.rename_axis("n")).columns == ["n", "index", "index_2"]


def test_pandas_converts_without_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "from mastaba.clustering.tables.frames import as_frame\n"
        "assert 'pandas' not in sys.modules\n"
        "import pandas as pd\n"
        "text = pd.Series(['x', None])\n"
        "print(as_frame(pd.DataFrame({'a': text, 'b': text.astype('category')})).rows())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "[('x', 'x'), (None, None)]", done.stderr


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (np.zeros(3), "1-D"),
        (pl.Series([1]), "1-D"),
        (np.zeros((2, 2, 2)), "3-D"),
        (None, "NoneType"),
        (scipy.sparse.eye(2).todok(), "sparse"),
        (np.ones((2, 2), complex), "Complex"),
        (np.zeros((0, 2)), "no rows"),
        ([], "no rows"),
        (np.zeros((2, 0)), "no columns"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": [1], "b": [1, 2]}, "'b' has 2 rows"),
        ({"a": 1}, "'a' must be a list"),
    ],
)
def test_refusals(table, cause):
    with pytest.raises(InputError, match=cause):
        as_frame(table)
