"""A lean k-means. A fit runs dozens of small ones, where scikit-learn's set-up costs more than the work."""

from typing import Any

import numpy as np
from scipy import sparse

from manyview._arrays import Floats, Ints, Sparse


def membership(labels: Ints, n_groups: int) -> Sparse:
    """The one-hot matrix of samples by groups."""
    ones = np.ones(len(labels), dtype=np.float32)
    return sparse.csr_array((ones, labels, np.arange(len(labels) + 1)), shape=(len(labels), n_groups))


def group_means(points: Floats, labels: Ints, n_groups: int) -> Floats:
    sizes = np.maximum(np.bincount(labels, minlength=n_groups), 1).astype(points.dtype)
    return np.asarray(membership(labels, n_groups).T @ points / sizes[:, None])


def closeness(points: Floats, centres: Floats) -> Any:
    """Points x centres: minus half the squared distance, up to a constant per point."""
    products = points @ centres.T
    products -= 0.5 * np.vecdot(centres, centres)
    return products


def kmeans(points: Floats, n_groups: int, rng: np.random.Generator, *, restarts: int = 1) -> Ints:
    """Labels of the best of several runs. No group is empty."""
    runs = [lloyd(points, points[_spread_seeds(points, n_groups, rng)]) for _ in range(restarts)]
    if restarts == 1:
        return runs[0]
    return max(runs, key=lambda labels: float(np.sum(group_means(points, labels, n_groups)[labels] ** 2)))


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


def _spread_seeds(points: Floats, n_groups: int, rng: np.random.Generator) -> list[int]:
    """Greedy k-means++: of a few draws that favour far points, keep the one that covers most."""
    squares = np.vecdot(points, points)
    draws = rng.random((n_groups, 2 + int(np.log(n_groups))))
    seeds: list[int] = []
    nearest = np.full(len(points), 4 * squares.max())
    for draw in draws:
        odds = np.cumsum(nearest, dtype=float)
        options = np.minimum(np.searchsorted(odds, draw * odds[-1]), len(points) - 1)
        distances = squares - 2 * points[options] @ points.T + squares[options, None]
        distances = np.minimum(np.maximum(distances, 0), nearest)
        best = distances.sum(axis=1).argmin()
        seeds.append(options[best])
        nearest = distances[best]
    return seeds
