"""Dates in their usual spellings."""

import re
from collections import Counter

import numpy as np
import polars as pl

from mastaba.clustering.errors import InputError
from mastaba.clustering.tables.cells import probe

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SHAPES = {  # how the day is written -> its strftime format
    r"\d{4}([-/.])\d\d?\1\d\d?": r"%Y\1%m\1%d",
    r"\d\d?([-/.]|\. )\d\d?\1\d{4}": r"%d\1%m\1%Y",
    r"\d\d?([-/])\d\d?\1\d\d": r"%d\1%m\1%y",
    r"\d\d\.\d\d\.\d\d": "%d.%m.%y",
    rf"\d\d?([-/ ]?){_MONTH}(,?\1)\d{{4}}": r"%d\1%B\2%Y",
    rf"\d\d?([-/ ]){_MONTH}\1\d\d": r"%d\1%B\1%y",
    rf"{_MONTH} \d\d?(,?) \d{{4}}": r"%B %d\1 %Y",
    rf"{_MONTH}([- ])\d{{4}}": r"%B\1%Y",
    r"(?:19|20)\d\d-[01]\d": "%Y-%m",
    r"(?:19|20)\d\d[01]\d[0-3]\d": "%Y%m%d",
}
_DAYS = [(re.compile(rf"(?i){day}(?=$|[ T]\d\d?:)"), form) for day, form in _SHAPES.items()]
_CLOCKS = ["%H:%M:%S%.f", "%H:%M", "%H:%M:%S%.f%#z", "%H:%M%#z", "%H:%M:%S%.f UTC"]
_TIMES = ["", *(gap + clock for clock in _CLOCKS for gap in " T"), " %I:%M %p", " %I:%M:%S %p"]
_PAST_12, _TO_12, _GAP = r"(?:1[3-9]|2\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"[-/.] ?"
# Cells that show the day to come first, and to come second.
SETTLING = [rf"^{a}{_GAP}{b}{_GAP}\d" for a, b in [(_PAST_12, _TO_12), (_TO_12, _PAST_12)]]
_YEAR_100 = -59_011_459_200


def day_format(cell: str) -> str | None:
    if cell[-1:].isdigit() or ":" in cell:  # spares words the patterns
        for pattern, template in _DAYS:
            if match := pattern.match(cell):
                return match.expand(template)
    return None


def to_seconds(moments: pl.Series) -> np.ndarray:
    """Dates, times or durations as seconds, NaN for nulls."""
    unit = "ns" if moments.dtype == pl.Time else getattr(moments.dtype, "time_unit", "days")
    ticks = moments.alias("").to_physical().cast(pl.Float64).to_numpy()
    return ticks * 86400 if unit == "days" else ticks / {"ms": 1e3, "us": 1e6, "ns": 1e9}[unit]


def _parse(values: pl.Series, format: str) -> np.ndarray:
    seconds = to_seconds(values.str.to_datetime(format, time_unit="us", strict=False, cache=False))
    return np.where(seconds < _YEAR_100, np.nan, seconds)  # %Y takes 24 for the year 24


def parse_dates(values: pl.Series, format: str) -> np.ndarray:
    """Seconds since 1970, NaN where unreadable. The time may vary, and ISO dates always do."""
    seconds = _parse(values, format.replace("%.f", ""))  # without fractions, seven times as fast
    day = re.split("[ T]%[HI]", format)[0]
    days = dict.fromkeys([day, day.replace("%Y", "%y"), day.replace("%y", "%Y"), "%Y-%m-%d"])
    rest = np.flatnonzero(np.isnan(seconds))
    rest = rest[values.gather(rest).str.contains(r"\d").to_numpy()] if rest.size else rest
    for spelling in format, *(day + time for day in days for time in _TIMES):
        if not rest.size:
            break
        seconds[rest] = _parse(values.gather(rest), spelling)
        rest = rest[np.isnan(seconds[rest])]
    return seconds


def swapped(format: str) -> str | None:
    """The format with day and month exchanged, where people write both."""
    other = re.sub(r"^(%[dm])(\W+)(%[dm])", r"\3\2\1", format)
    return None if other == format else other


def _usual_time(sample: pl.Series, day: str) -> str:
    """The spelling of the time that most of the sample has, which is then tried first."""
    for time in _TIMES:
        readings = [_parse(sample, spelling + time) for spelling in {day, swapped(day) or day}]
        if np.isfinite(readings).any(axis=0).mean() > 0.5:
            return time
    return ""


def find_date_format(name: str, values: pl.Series) -> str | None:
    """The spelling of most of the values, if they are dates."""
    sample = probe(values)
    days = Counter(filter(None, map(day_format, sample)))
    if 2 * days.total() <= len(sample):
        return None
    day = days.most_common(1)[0][0]
    format = day + _usual_time(pl.Series(sample), day)
    other = swapped(format)
    if other is None:
        return format
    day_first, month_first = parse_dates(values, format), parse_dates(values, other)
    only_day = values.filter(np.isnan(month_first) & ~np.isnan(day_first))
    only_month = values.filter(np.isnan(day_first) & ~np.isnan(month_first))
    open_to_both = values.filter(np.abs(day_first - month_first) > 0)
    if len(only_day) and len(only_month):
        problem = f"has the day first in {only_day.min()!r} but second in {only_month.min()!r}"
    elif len(only_day) or len(only_month) or not len(open_to_both):
        return other if len(only_month) else format
    else:
        problem = (
            f"does not show whether the day or the month comes first in {open_to_both.min()!r}"
        )
    raise InputError(
        f"column {name!r} {problem}; give its type as 'date:{day}' or 'date:{swapped(day)}'"
    )
