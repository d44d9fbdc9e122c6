"""Learn how far from its group a sample may lie."""

import numpy as np

from manyview._arrays import TINY, Floats, Ints
from manyview.inference.encoding import EncodedViews
from manyview.inference.outliers import Ellipsoids
from manyview.models.groups import groups_in_view, stored_means

_FAR_QUANTILE = 0.99  # so that one ordinary sample in a hundred is flagged
_PRIOR_SAMPLES = 5  # a small group's width leans on that of the others
_RIDGE = 0.1  # of the mean variance, or the weakest axes would decide


def fit_ellipsoids(encoded: EncodedViews, groups: Ints, n_groups: int) -> list[Ellipsoids]:
    having = (has | ~has.any() for has in encoded.present)
    return [
        _fit(view[has], groups_in_view(groups, has)[has], n_groups)
        for view, has in zip(encoded.views, having, strict=True)
    ]


def _fit(components: Floats, groups: Ints, n_groups: int) -> Ellipsoids:
    means, kept = stored_means(components, groups, n_groups), groups >= 0
    # Samples that are left out count from the origin, or the total variance less these would show them.
    squares = (components - means[groups] * kept[:, None]) ** 2
    variances = squares.mean(axis=0)
    precision = 1 / (variances + _RIDGE * variances.mean() + TINY)
    distances = squares @ precision + TINY
    sizes, totals = (np.bincount(groups[kept], part, n_groups) for part in (None, distances[kept]))
    widths = (totals + _PRIOR_SAMPLES * distances.mean()) / (sizes + _PRIOR_SAMPLES)
    # Training samples sit closer to means that they helped to make than new samples will.
    optimism = (sizes + 1) / np.maximum(sizes - 1, 1)
    far = np.quantile((distances / widths[groups])[kept], _FAR_QUANTILE) if kept.any() else 1
    return Ellipsoids(means, precision, widths * optimism * far)
