"""Users' text where a program would act on it: in a terminal, and in a spreadsheet."""

import re
import unicodedata

import polars as pl

# Controls, line and paragraph separators, overrides of the direction, and lone surrogates
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

# Where a spreadsheet may start a cell, since in many countries it splits at semicolons
_CELL = r"(^ *|[;\t\r\n])"
_FORMULA = "('*[-=+@\uff0d\uff1d\uff0b\uff20])"
_NUMBER = r"^[-+](?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$"
_PROBE = 1000


def printable(text: str) -> str:
    """Users' text must not act on the terminal, so control characters are spelled out."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def width(text: str) -> int:
    """The columns that printable text takes in a terminal."""
    shown = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in shown)


def inert(texts: pl.Series) -> pl.Series:
    """With an apostrophe before what a spreadsheet would run. A signed number is no formula."""
    is_repetitive = 2 * texts.head(_PROBE).n_unique() < _PROBE
    distinct = texts.unique() if is_repetitive else texts
    if not distinct.cast(pl.String).str.contains(_CELL + _FORMULA).any():
        return texts
    texts = texts.cast(pl.String)
    marked = texts.str.replace_all(_CELL + _FORMULA, "${1}'${2}")
    return texts.zip_with(texts.str.contains(_NUMBER), marked)


def as_typed(texts: pl.Series) -> pl.Series:
    """The strings that `inert` was given."""
    if len(texts) < _PROBE:  # quicker than starting polars' engine
        has_apostrophe = any("'" in text for text in texts.to_list() if text)
    else:
        has_apostrophe = texts.str.contains("'", literal=True).any()
    if not has_apostrophe:
        return texts
    return texts.str.replace_all(f"{_CELL}'{_FORMULA}", "${1}${2}")
