"""Cells as text: the marks for a missing value, and the distinct values of a column."""

from typing import Any, cast

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError

MISSING_MARKS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "N/a", "N.A.", "n.a.", "NaN", "nan", "NAN", "NaT", "<NA>", "\\N"}
    | {"null", "Null", "NULL", "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!"}
)
# These are categories in their own right, but among numbers or dates they stand for a gap.
NUMBER_GAPS = MISSING_MARKS | {"-", "--", "\u2013", "\u2014", ".", "..", "na", "None"}

_PLACES = (  # ISO 3166 countries, then continents and sales regions
    "AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR "
    "BS BT BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ "
    "EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW "
    "GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY "
    "KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV "
    "MW MX MY MZ NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA "
    "RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH "
    "TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM ZW "
    "UK EU OC AN EMEA APAC LATAM"
)
PLACE_CODES = frozenset(_PLACES.split())
PROBE_SIZE = 100
_GUESS_SIZE = 4000  # rows


def is_among(values: pl.Series, marks: frozenset[str]) -> np.ndarray:
    if len(values) <= PROBE_SIZE:  # quicker than starting polars' engine
        return np.array([value in marks for value in values.to_list()], dtype=bool)
    return values.is_in(list(marks)).fill_null(False).to_numpy()


def is_missing(values: pl.Series) -> np.ndarray:
    """Which of a column's trimmed values are missing marks. Among countries, NA is Namibia."""
    missing = is_among(values, MISSING_MARKS)
    if missing.any() and (is_na := is_among(values, frozenset({"NA"}))).any():
        codes = frozenset(values.filter(is_among(values, PLACE_CODES)))
        retyped = values.alias("").str.normalize("NFKC").str.to_uppercase().str.strip_chars(".")
        places = is_among(retyped, codes)  # a stray "de" beside DE counts, but "no" does not
        words = retyped.filter(~missing & ~places).str.len_chars() > 2
        is_forgiven = len(codes) > 1 and words.sum() == 1  # such as "Unknown"
        if places.sum() > 0.75 * ((~missing).sum() - is_forgiven):
            return missing & ~is_na
    return missing


def probe(values: pl.Series) -> list[str]:
    """A few of the values, the same in whatever order they come."""
    if len(values) > PROBE_SIZE:
        values = values.gather(np.argpartition(values.hash().to_numpy(), PROBE_SIZE)[:PROBE_SIZE])
    return sorted(values.to_list())


def trimmed(texts: pl.Series) -> pl.Series:
    if len(texts) <= PROBE_SIZE and all(text == text.strip() for text in texts.to_list()):
        return texts
    return texts.str.strip_chars()


def some_rows(column: pl.Series) -> pl.Series:
    step = len(column) // _GUESS_SIZE + 1
    return column if step == 1 else column.alias("").gather_every(step)


def holds_objects(column: pl.Series) -> bool:
    return column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object)


def new_categorical() -> pl.Categorical:
    """A dictionary for one column; polars' default is shared by all and only ever grows."""
    return pl.Categorical(pl.Categories.random())


class Distinct:
    """The distinct cells of a column as trimmed text (`values`, without nulls), with `counts`."""

    def __init__(self, column: pl.Series) -> None:
        self.name = column.name
        if holds_objects(column):
            raise InputError(f"column {self.name!r} holds {column.dtype}, not plain values")
        coded = column.alias("cell")  # polars takes some names for patterns
        if coded.dtype == pl.Duration:
            coded = coded.dt.to_string("polars")
        if not isinstance(coded.dtype, pl.Categorical | pl.Enum):
            coded = coded.cast(pl.String).cast(new_categorical())
        keys, dtype = coded.to_physical(), coded.dtype
        self._null = cast(int, keys.max() or 0) + 1  # the key that stands for null
        if keys.has_nulls():
            keys = keys.cast(pl.UInt32).fill_null(self._null)
        self._rows = keys.to_numpy()
        counts = np.bincount(self._rows)[: self._null]
        self._keys = counts.nonzero()[0]
        self.untrimmed = _categories(dtype, self._keys)
        self.values = trimmed(self.untrimmed)
        self.counts = counts[self._keys]

    def spread(self, results: np.ndarray, null: float) -> np.ndarray:
        """Turn a result for each value into a result for each row."""
        table = np.full(self._null + 1, null, dtype=results.dtype)
        table[self._keys] = results
        return table.take(self._rows)


def _categories(dtype: Any, keys: np.ndarray) -> pl.Series:
    if len(keys) <= PROBE_SIZE:
        return pl.Series("cell", [dtype.categories[key] for key in keys.tolist()], pl.String)
    physical = pl.Series(dtype=dtype).to_physical().dtype
    return pl.Series("cell", keys, physical).cat.to(dtype).cast(pl.String)
