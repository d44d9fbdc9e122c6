"""Learn how far from the groups a sample may lie."""

from dataclasses import replace

import numpy as np

from manyview._arrays import TINY, Floats, Ints, closeness
from manyview.inference.encoding import EncodedViews, ViewEncoder, view_shares
from manyview.inference.outliers import Distances, nearest_distance
from manyview.models.groups import groups_in_view, stored_means

_FAR_QUANTILE = 0.98  # with the error of its estimate, under three ordinary samples in a hundred are flagged
_FEW_SAMPLES = 50  # with fewer, that quantile lies beyond them all, and the limit is raised
_SHORT_QUANTILE, _TOO_SHORT = 0.01, 0.4  # in many dimensions real rows lie on a shell, and none is near its centre


def fit_outliers(
    encoded: EncodedViews, encoders: list[ViewEncoder], weights: Floats, groups: Ints, n_groups: int
) -> Distances:
    means, distances, shortest = [], np.zeros(encoded.present.shape), np.zeros(len(weights))
    for at, (view, squares, has) in enumerate(zip(encoded.views, encoded.squares, encoded.present, strict=True)):
        own = groups_in_view(groups, has)
        means.append(stored_means(view, own, n_groups))
        distances[at] = nearest_distance(
            squares, _closeness_without_itself(view, squares, encoders[at], means[-1], own)
        )
        shortest[at] = _TOO_SHORT * np.quantile(squares[has], _SHORT_QUANTILE) if has.any() else 0
    counts = np.maximum(encoded.present.sum(axis=1), 1)
    usual = (distances * encoded.present).sum(axis=1) / counts
    centred = (distances - usual[:, None]) * encoded.present / np.sqrt(counts)[:, None]
    fitted = Distances(means, usual, centred @ centred.T, 1.0, shortest)
    deviations = fitted.deviations(distances, view_shares(weights, encoded.present))
    limit = max(float(np.quantile(deviations, _FAR_QUANTILE, method="higher")), 1e-3)
    return replace(fitted, limit=limit * max(_FEW_SAMPLES / len(encoded), 1) ** 0.5)


def _closeness_without_itself(
    components: Floats, squares: Floats, encoder: ViewEncoder, means: Floats, groups: Ints
) -> Floats:
    """As for a new sample, which will have had no part in any mean, nor in the axes."""
    unseen = components
    if encoder.axes_are_principal:
        # A sample's own term in an axis. It matters where columns outnumber samples.
        eigenvalues = np.sum(components**2, axis=0) / (np.sum(encoder.axes**2, axis=0) + TINY)
        unseen = components * np.maximum(1 - squares[:, None] / (eigenvalues + TINY), 0)
    near, rows = closeness(unseen, means), np.flatnonzero(groups >= 0)
    sizes = np.bincount(groups[rows])[groups[rows], None]
    others = (sizes * means[groups[rows]] - components[rows]) / (sizes - 1)
    near[rows, groups[rows]] = np.vecdot(unseen[rows] - others / 2, others)
    return np.asarray(near)
