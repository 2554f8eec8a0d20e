import datetime
import pickle
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from mastaba.clustering.errors import InputError
from mastaba.clustering.parts import Parts
from mastaba.clustering.tables import counts
from mastaba.clustering.tables.counts import Numbers
from mastaba.clustering.units.encoding import fit_units
from mastaba.clustering.units.fitting import fit_encoding
from mastaba.clustering.units.options import Options
from mastaba.clustering.units.survey import survey

N = 6000


@pytest.fixture(params=[256, counts.MOST_VALUES], ids=["bounded", "exact"])
def most(request, monkeypatch):
    monkeypatch.setattr(counts, "MOST_VALUES", request.param)


def cut(frame, seed, n_cuts=4):
    stops = np.random.default_rng(seed).integers(len(frame), size=n_cuts).tolist()
    stops = sorted([0, 0, 1, *stops, stops[0], len(frame)])
    return Parts.of(*(frame[a:b] for a, b in pairwise(stops)))


def late(values, last):
    return [*values[:-1], last]


def table():
    rng = np.random.default_rng(0)
    days = zip(*rng.integers(1, [[13], [13], [24], [60]], size=(4, N)), strict=True)
    rare = rng.integers(3000, size=N)
    return pl.DataFrame(
        {
            "person": [f"p{row}" for row in rng.permutation(N)],
            "normal": late(rng.normal(size=N), 1e6),
            "stamp": 1.7e9 + rng.random(N),
            "gaps": [None] * 4000 + rng.random(N - 4000).tolist(),
            "colour": late(rng.choice(["red", "blue", "Red ", "NA"], N).tolist(), "green"),
            "price": late([f"${x:,.2f}" for x in rng.random(N) * 5000], "ask"),
            "when": late([f"{a}/{b}/2020 {h}:{m:02}" for a, b, h, m in days], "1/13/2020 9:00"),
            "town": [f"t{r if r % 4 == 0 else r % 5}" for r in rare],
            "shop_id": np.where(rare % 4 == 0, rare, rare % 5).astype(float),
            "day": [datetime.date(2000, 1, 1) + datetime.timedelta(int(r)) for r in rare],
            "remark": [f"it was {row} and then some more" for row in range(N)],
            "same": [1] * N,
            "w": rng.integers(4, size=N),
        }
    )


@pytest.mark.parametrize("weight", [None, "w"])
def test_variables_depend_neither_on_the_cut_nor_on_the_order(most, weight):
    frame, options = table(), Options(max_categories=5, classes={"stamp": [1.7e9 + 0.3]})
    whole = fit_units(frame, options, weight)
    order = np.random.default_rng(1).permutation(N)
    for rows, seed in (np.arange(N), 0), (order, 1):
        units = fit_units(cut(frame[rows], seed), options, weight)
        assert (units.variables, units.notes) == (whole.variables, whole.notes)
        assert (units.codes == whole.codes[rows]).all()
        assert (units.weights == whole.weights[rows]).all()
        assert units.names.equals(frame["person"][rows])


def test_what_comes_late_counts(most):
    frame = table()
    units = fit_units(cut(frame, 0), Options(max_categories=5))
    found = {variable.name: variable for variable in units.variables}
    assert found["normal"].highs[-1] == "1000000"
    assert "green" in found["colour"].levels
    assert found["when"].format.startswith("%m/%d/%Y")
    assert "1 cell is unreadable and taken as missing, such as 'ask'" in units.notes["price"]
    assert found["town"].levels == ("t0", "t1", "t2", "t3", "t4")
    assert found["shop_id"].levels == ("0", "1", "2", "3", "4")
    pooled = 1 - frame["town"].is_in(found["town"].levels).mean()
    assert float(units.notes["town"].split("(")[1][:4]) == pytest.approx(100 * pooled, abs=0.06)
    assert units.notes["remark"] == "left out: free text"
    assert units.notes["same"] == "left out: constant"


@pytest.mark.parametrize("classes", [16, [-1, 0.123, 2]])
@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_the_bounds_of_classes_are_those_of_their_values(most, classes, offset):
    numbers = offset + np.random.default_rng(0).normal(size=N)
    classes = classes if classes == 16 else [offset + edge for edge in classes]
    units = fit_units(cut(pl.DataFrame({"x": numbers}), 0), Options(classes={"x": classes}))
    (variable,), codes = units.variables, units.codes[:, 0]
    assert len(np.unique(codes)) >= (14 if classes == 16 else 4)
    for code in np.unique(codes):
        bounds = float(variable.lows[code]), float(variable.highs[code])
        own = numbers[codes == code]
        assert bounds == pytest.approx((own.min(), own.max()), abs=6e-4, rel=0)


def test_buckets_stay_few_and_lose_no_cell(monkeypatch):
    monkeypatch.setattr(counts, "MOST_VALUES", 64)
    numbers = np.append(np.random.default_rng(0).normal(size=999), [np.inf, -np.inf, 0, np.nan])
    total = Numbers.of(numbers[:500], None).bounded() + Numbers.of(numbers[500:], None).bounded()
    inside = (total.lows[:, None] <= numbers) & (numbers <= total.highs[:, None])
    assert 32 <= len(total.lows) <= 64
    assert inside.sum(axis=0).tolist() == [1] * 1002 + [0]
    assert (inside.sum(axis=1) == total.counts).all()


def test_numbers_in_some_parts_and_text_in_others(most):
    numbers = np.random.default_rng(0).normal(size=N).round(3)
    first = pl.DataFrame({"x": numbers[:-2], "kids": np.arange(N - 2) % 3})
    last = pl.DataFrame({"x": [str(numbers[-2]), "oops"], "kids": ["3+", "1"]})
    parts = Parts.of(first, last)
    assert survey(parts, Options()).misread == ["kids"]
    units, whole = fit_units(parts, Options()), pl.concat([first.cast(pl.String), last])
    assert units.variables == fit_units(whole, Options()).variables
    assert units.variables[1].levels == ("0", "1", "2", "3+")
    assert "'oops'" in units.notes["x"]


def test_a_decimal_comma_in_the_text_parts_only():
    parts = Parts.of(
        pl.DataFrame({"x": np.arange(40) + 0.5}), pl.DataFrame({"x": ["1,234", "99,5", "oops"]})
    )
    variable = fit_units(parts, Options()).variables[0]
    assert (variable.lows[0], variable.highs[-1]) == ("0.5", "99.5")


def test_a_frequent_word_outside_the_sample_is_no_stray(most):
    cells = [f"{x}.5" for x in range(2000)] + ["refused"] * 4000
    assert fit_units({"x": cells}, Options()).variables[0].kind == "nominal"


def test_a_row_counter_runs_through_the_parts():
    frame = pl.DataFrame({"n": range(100), "x": [1, 5] * 50})
    assert fit_units(cut(frame, 0), Options()).names.name == "n"
    assert fit_units(Parts.of(frame[:50], frame[:50]), Options()).names is None


def test_weights_by_parts():
    frame = pl.DataFrame({"x": [1, 2, 3, 4], "w": ["1", "1,250", "2,5", "1"]})
    parts = Parts.of(frame[:1], frame[1:2], frame[2:])
    assert fit_units(parts, Options(), "w").weights.tolist() == [1, 1.25, 2.5, 1]
    assert fit_units(parts, Options(), [1, 1, 0, 3]).weights.tolist() == [1, 1, 0, 3]
    with pytest.raises(InputError, match="weight of row 6 is -1"):
        fit_units(Parts.of(frame, pl.DataFrame({"x": [5, 6], "w": [1, -1]})), Options(), "w")


def test_parts_that_do_not_fit_together_are_refused():
    numbers = pl.DataFrame({"x": [1, 2]})
    with pytest.raises(InputError, match="'x' is in some parts"):
        fit_units(Parts.of(numbers, numbers.rename({"x": "y"})), Options())
    with pytest.raises(InputError, match="holds Date, but held Int64"):
        fit_units(Parts.of(numbers, numbers.cast(pl.Date)), Options())
    with pytest.raises(InputError, match="no rows"):
        fit_units(Parts.of(numbers[:0]), Options())


def test_an_encoding_travels_without_the_rows_and_unit_weights_take_no_room():
    frame = table().select("normal", "colour", "person")
    pickled = pickle.dumps(fit_encoding(survey(cut(frame, 0), Options())))
    units = fit_units(cut(frame, 0), Options())
    assert len(pickled) < 10_000
    assert (pickle.loads(pickled)(frame[10:20]).codes == units.codes[10:20]).all()
    assert units.weights.strides == units[5:].weights.strides == (0,)
    assert not units.is_weighted


def test_na_is_read_alike_in_every_part():
    first, last = pl.DataFrame({"c": ["red", "blue", "pink"]}), pl.DataFrame({"c": ["DE", "NA"]})
    units = fit_units(Parts.of(first, last), Options())
    assert units.codes[-1, 0] == units.variables[0].n_classes


def test_rows_without_weight_stretch_no_class(most):
    weights = (np.arange(N) % 100 == 37) * 1
    variable = fit_units({"x": np.arange(N) + 5000}, Options(), weights).variables[0]
    assert set(filter(None, variable.lows + variable.highs)) == set(
        map(str, range(5037, 11000, 100))
    )


def test_a_name_that_polars_takes_for_a_pattern():
    units = fit_units({"^a$": ["u", None, "v"] * 22_000}, Options(), [1, 2, 3] * 22_000)
    assert units.codes[:3, 0].tolist() == [0, 3, 1]


def test_a_sample_of_ids_lets_go_of_the_parts_that_it_came_from(monkeypatch):
    monkeypatch.setattr(counts, "MOST_VALUES", 256)
    ids = (pl.Series([f"row {row} of part {part}" for row in range(5000)]) for part in range(20))
    first, *others = (counts.Texts.of(part, None).bounded() for part in ids)
    held = sum(others, first).values.to_arrow(compat_level=pl.CompatLevel.newest())
    assert held.get_total_buffer_size() < 100_000
