"""Dates as people write them."""

import re
from typing import Any

import numpy as np
import pandas as pd

from manyview._arrays import Floats
from manyview.errors import InputError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_BY_NUMBERS = r"(\d{1,2})[-/.](\d{1,2})[-/.](?:\d\d){1,2}(?:[ ,].*)?"
DATE = re.compile(
    rf"\d{{4}}-[01]\d|\d{{4}}([-/.])[01]?\d\1[0-3]?\d(?:[ T].*)?|{_BY_NUMBERS}"
    rf"|(?:\w{{3,9}},? )?(?:\d{{1,2}}[- ]{_MONTH}|{_MONTH}(?: \d{{1,2}}\w{{0,2}})?)[-, ]+(?:\d\d){{1,2}}(?:[ ,].*)?",
    re.IGNORECASE,
)


def is_day_first(words: pd.Series[str], known: bool | None) -> bool | None:
    """None if the dates have no such order. `known` is what a model's training data showed."""
    fields = words.str.extract(f"^{_BY_NUMBERS}$").astype(float)
    day_first, month_first = (fields > 12).any()
    if day_first != month_first:
        return bool(day_first)
    unclear = words[(fields[0] != fields[1]) & fields[0].notna()]
    if len(unclear) and (known is None or day_first):
        raise InputError(
            f"In {unclear.iloc[0]!r} the day could come first or second. Write the dates as year-month-day, "
            "or leave the column out with --drop."
        )
    return known


def to_days(cells: pd.Series[Any], day_first: bool | None = None) -> Floats:
    """Days since 1970, or NaN."""
    if cells.dtype.kind == "M":
        moments = pd.to_datetime(cells, utc=True)
    else:
        cells = cells.where(cells.str.fullmatch(DATE, na=False))
        moments = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        rest = cells.where(moments.isna())
        swaps = bool(day_first) and not rest.str.match(r"\d{4}", na=False).any()
        moments = moments.fillna(pd.to_datetime(rest, format="mixed", dayfirst=swaps, errors="coerce", utc=True))
    return np.asarray((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1), dtype=float)
