"""A lean k-means. A fit runs dozens of small ones, where scikit-learn's set-up costs more than the work."""

import numpy as np
from scipy import sparse

from manyview._arrays import Floats, Ints, Sparse, closeness

_SAMPLE_ROWS, _SAMPLE_ROWS_PER_GROUP = 2000, 100  # enough to place the centres, which all rows then adjust
_TRIAL_STEPS = 4  # enough to tell a good start from a bad one; only the best is finished


def membership(labels: Ints, n_groups: int) -> Sparse:
    """The one-hot matrix of samples by groups."""
    ones = np.ones(len(labels), dtype=np.float32)
    return sparse.csr_array((ones, labels, np.arange(len(labels) + 1)), shape=(len(labels), n_groups))


def group_means(points: Floats, labels: Ints, n_groups: int) -> Floats:
    sizes = np.maximum(np.bincount(labels, minlength=n_groups), 1).astype(points.dtype)
    if n_groups <= 32:  # building a sparse matrix takes longer than a thin dense product
        members = (labels == np.arange(n_groups)[:, None]).astype(points.dtype)
    else:
        members = membership(labels, n_groups).T
    return np.asarray(members @ points / sizes[:, None])


def kmeans(points: Floats, n_groups: int, rng: np.random.Generator, *, restarts: int = 1) -> Ints:
    """Labels from the best of several starts, each tried for a few steps on a sample. No group is empty."""
    size = max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_GROUP * n_groups)
    sample = points if len(points) < 1.5 * size else points[rng.permutation(len(points))[:size]]
    best, best_fit = points[:0], -np.inf
    for seeds in _spread_seeds(sample, n_groups, restarts, rng):
        labels = lloyd(sample, sample[seeds], _TRIAL_STEPS)
        centres = group_means(sample, labels, n_groups)
        if (fit := np.bincount(labels) @ np.vecdot(centres, centres)) > best_fit:
            best, best_fit = centres, fit
    if sample is points:
        return lloyd(points, best)
    return lloyd(points, group_means(sample, lloyd(sample, best), n_groups), _TRIAL_STEPS)


def lloyd(points: Floats, centres: Floats, max_steps: int = 30) -> Ints:
    """Improve the centres until fewer than one point in a thousand changes group."""
    labels = np.full(len(points), -1)
    for _ in range(max_steps):
        previous, labels = labels, closeness(points, centres).argmax(axis=1)
        _fill_empty_groups(points, centres, labels)
        if np.count_nonzero(labels != previous) <= len(points) // 1000:
            break
        centres = group_means(points, labels, len(centres))
    return labels


def _fill_empty_groups(points: Floats, centres: Floats, labels: Ints) -> None:
    sizes = np.bincount(labels, minlength=len(centres))
    if sizes.all():
        return
    misfit = np.sum((points - centres[labels]) ** 2, axis=1)
    for empty in np.flatnonzero(sizes == 0):
        worst = np.where(sizes[labels] > 1, misfit, -1).argmax()
        sizes[labels[worst]] -= 1
        labels[worst] = empty


def _spread_seeds(points: Floats, n_groups: int, restarts: int, rng: np.random.Generator) -> Ints:
    """Greedy k-means++ for all restarts at once: of a few draws that favour far points, the one that covers most."""
    squares = np.vecdot(points, points)[:, None]
    ones = np.ones_like(squares)
    left = np.hstack([-2 * points, squares, ones])  # left @ right holds squared distances
    right = np.ascontiguousarray(np.hstack([points, ones, squares]).T)
    seeds, each = np.empty((restarts, n_groups), dtype=np.intp), np.arange(restarts)
    nearest = np.full((restarts, len(points)), 4 * squares.max())
    for step, draws in enumerate(rng.random((n_groups, restarts, 2 + int(np.log(n_groups))))):
        odds = np.cumsum(nearest, axis=1)
        options = np.array(
            [row.searchsorted((draw * row[-1]).astype(row.dtype)) for row, draw in zip(odds, draws, strict=True)]
        )
        distances = (left[options.ravel()] @ right).reshape(*options.shape, -1)
        np.minimum(distances, nearest[:, None], out=distances)
        best = distances.sum(axis=2).argmin(axis=1) if step else 0
        seeds[:, step], nearest = options[each, best], np.maximum(distances[each, best], 0)
    return seeds
