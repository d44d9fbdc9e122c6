"""Scale a table of several kinds of column, so that each kind has its fair say."""

import numpy as np

from manyview._arrays import TINY, Bools, Floats, Ints

_SKEWED = 1.0  # beyond this, a few large values would make up most of a column's variance
_FEW_VALUES, _KEPT_VARIANCE = 5, 0.99
_LEAST_WEIGHT = 0.1  # of a category that has nothing to do with the other columns


def knees(values: Floats) -> Floats:
    """For each column with a long tail, the size from which it is to grow as a logarithm; for the others, infinity."""
    found = np.full(values.shape[1], np.inf)
    for at, cells in enumerate(values.T):
        sizes = np.abs(cells[np.abs(cells) > 0])
        if len(sizes) and np.ptp(sizes) > 0 and _skewness(np.abs(cells[~np.isnan(cells)])) > _SKEWED:
            found[at] = float(f"{np.quantile(sizes, 0.1):.0e}")  # rounded, as it would be one sample's value
    return found


def _skewness(cells: Floats) -> float:
    return float(np.mean((cells - cells.mean()) ** 3) / (cells.std() ** 3 + TINY))


def has_few_values(values: Floats) -> Bools:
    """Such a column, a year or a grade, parts the samples as a category does."""
    return np.asarray(np.sum(np.diff(np.sort(values, axis=0), axis=0) > 0, axis=0) < _FEW_VALUES)


def strong_axes(scaled: Floats, axes: Floats) -> Floats:
    """Without the faintest axes. Whitening would raise those again, and they would make the view look rich."""
    variances = np.cumsum((scaled @ axes).var(axis=0))
    return axes[:, : 1 + np.searchsorted(variances, _KEPT_VARIANCE * variances.max(initial=0))]


def category_weights(scaled: Floats, owners: Ints) -> Floats:
    """For each column. Those of one categorical column have one owner; numbers have -1, and a weight of 1.

    The step between two categories is a gap that no number has, so clusters would copy any category. It therefore
    counts only as far as the other columns bear it out.
    """
    weights = np.ones(len(owners))
    covariance = scaled.T @ scaled / len(scaled)
    ridged = covariance + np.diag(1e-2 * covariance.diagonal() + 1e-9)
    for owner in np.unique(owners[owners >= 0]):
        own = owners == owner
        if not own.all():
            across = covariance[~own][:, own]
            explained = np.sum(across * np.linalg.solve(ridged[~own][:, ~own], across))
            chance = min(np.sum(~own) / len(scaled), 0.9)
            share = (explained / (covariance.diagonal()[own].sum() + TINY) - chance) / (1 - chance)
            weights[own] = max(np.sqrt(max(share, 0)), _LEAST_WEIGHT)
    return weights
