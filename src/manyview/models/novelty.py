"""Tell when a new sample is far from the cluster it would be given."""

from dataclasses import dataclass

import numpy as np

from manyview._arrays import TINY, Floats, Ints
from manyview.data.encoding import Scores
from manyview.graph.fusion import view_shares
from manyview.graph.kmeans import group_means

_FAR_QUANTILE = 0.99
_PRIOR_SAMPLES = 5  # a small cluster's width leans on that of the others


@dataclass
class Spread:
    """The clusters of one view as ellipsoids of one shape. Calling it gives 1 on their edge and more outside."""

    means: Floats
    precision: Floats
    widths: Floats

    def __call__(self, scores: Floats, labels: Ints) -> Floats:
        return np.asarray((scores - self.means[labels]) ** 2 @ self.precision / self.widths[labels])


def fit_spreads(scores: Scores, labels: Ints, n_clusters: int) -> list[Spread]:
    having = map(scores.rows_of, range(len(scores.views)))
    return [_fit_spread(view[has], labels[has], n_clusters) for view, has in zip(scores.views, having, strict=True)]


def strangeness(spreads: list[Spread], weights: Floats, scores: Scores, labels: Ints) -> Floats:
    """The weighted mean over each sample's views. Above 1, the sample does not fit its cluster."""
    each = [spread(view, labels) for spread, view in zip(spreads, scores.views, strict=True)]
    return np.asarray(np.sum(view_shares(weights, scores.present) * each, axis=0))


def _fit_spread(scores: Floats, labels: Ints, n_clusters: int) -> Spread:
    sizes = np.bincount(labels, minlength=n_clusters)
    means = group_means(scores, labels, n_clusters)
    means[sizes < 2] = scores.mean(axis=0)  # the mean of one sample would give that sample away
    squares = (scores - means[labels]) ** 2
    variances = squares.mean(axis=0)
    precision = 1 / (variances + 0.1 * variances.mean() + TINY)
    distances = squares @ precision + TINY
    widths = (np.bincount(labels, distances, n_clusters) + _PRIOR_SAMPLES * distances.mean()) / (sizes + _PRIOR_SAMPLES)
    # Training samples sit closer to means that they helped to make than new samples will.
    optimism = (sizes + 1) / np.maximum(sizes - 1, 1)
    return Spread(means, precision, widths * optimism * np.quantile(distances / widths[labels], _FAR_QUANTILE))
