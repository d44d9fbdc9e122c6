"""Dips in the density of values along a line."""

from typing import NamedTuple

import numpy as np

from manyview._arrays import Floats
from manyview.preprocessing.pca import principal_axes

SIGNIFICANT = 4.0  # standard errors; the best of the places tried reaches this in about one uniform sample in 50
_MOST_MODES = 32  # bounds the time
_ROUNDING = 1e-5  # of float32 values; a narrower range is one value
_BINS = 96  # the narrowest window is then a fiftieth of the range
_WINDOWS = (2, 4, 8, 16, 28)  # in bins: from a narrow cleft to a broad valley


class Valley(NamedTuple):
    significance: float
    place: float


def deepest_valley(values: Floats, low: float = -np.inf, high: float = np.inf) -> Valley:
    """The window between `low` and `high` whose count falls most surely below that of a like one on either side."""
    if len(values) < 2 or np.ptp(values) <= _ROUNDING * np.abs(values).max():
        return Valley(0.0, 0.0)
    counts, edges = np.histogram(values.astype(float), _BINS)
    running, best = np.concatenate([[0], np.cumsum(counts)]), Valley(0.0, 0.0)
    for width in _WINDOWS:
        inside = running[width:] - running[:-width]
        left, right = np.maximum.accumulate(inside), np.maximum.accumulate(inside[::-1])[::-1]
        # The roots of counts have a standard error of a half, whatever their size. Adding 1 steadies small ones.
        scores = np.sqrt(2) * (np.sqrt(np.minimum(left, right) + 1) - np.sqrt(inside + 1))
        places = (edges[width:] + edges[:-width]) / 2
        scores[(places < low) | (places > high)] = 0
        tied = np.flatnonzero(scores == scores.max())
        if scores.max() > best.significance:
            best = Valley(float(scores.max()), float(places[tied[len(tied) // 2]]))
    return best


def within_mode_variances(points: Floats) -> Floats:
    """Each column's variance within the groups that valleys along their widest direction separate."""
    parts, squares = [points], np.zeros(points.shape[1])
    for _ in range(2 * _MOST_MODES):
        if parts:
            part = parts.pop()
            part = part - part.mean(axis=0)
            places = (part @ principal_axes(part.astype(np.float32), 1)[0]).sum(axis=1)
            valley = deepest_valley(places)
            if valley.significance < SIGNIFICANT:
                squares += np.sum(part**2, axis=0)
            else:
                parts += [part[places < valley.place], part[places >= valley.place]]
    return np.asarray(sum((part.var(axis=0) * len(part) for part in parts), squares) / len(points))
