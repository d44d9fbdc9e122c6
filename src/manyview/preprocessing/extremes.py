"""Values so far out, such as 999999 for "unknown", that they alone would set a column's scale."""

import numpy as np

from manyview._arrays import Floats

_TRIMMED = 0.02  # of the values at each end; a larger distant share is a group, and sets the scale rightly
_FAR = 100.0  # standard deviations of the rest, which even long-tailed measurements stay within
_FEWEST_ROWS = 10  # of fewer, none can be called unusual


def without_extremes(values: Floats) -> Floats:
    """The same array, with such values made gaps."""
    if len(values) < _FEWEST_ROWS:
        return values
    high, low = np.fmax.reduce(values, axis=0), np.fmin.reduce(values, axis=0)
    # A cheap sieve: if the extremes are that far out, a few rows in the middle span little of the range.
    middle = np.sort(values[:: max(len(values) // 32, 1)], axis=0)
    spans = middle[len(middle) // 2] - middle[len(middle) // 4]
    for column in np.flatnonzero(~(spans * _FAR / 4 > high - low) & (spans != 0)):
        cells = values[:, column]
        ordered = np.sort(cells[~np.isnan(cells)])
        rest = ordered[(cut := int(_TRIMMED * len(ordered)) + 1) : -cut]
        if len(rest) > 1 and (spread := rest.std()) > 0:
            cells[np.abs(cells - rest.mean()) > _FAR * spread] = np.nan
    return values
