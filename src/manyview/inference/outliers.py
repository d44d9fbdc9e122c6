"""Tell when a new sample is unlike the fitted ones. A score above 1 makes it an outlier."""

from dataclasses import dataclass

import numpy as np

from manyview._arrays import TINY, Floats, Ints, closeness
from manyview.inference.encoding import EncodedViews, view_shares


@dataclass(frozen=True, eq=False)
class Distances:
    """A sample's distance from the nearest group's mean, in each view's whole scaled space.

    That includes what the principal axes leave out, such as the words of a new topic.
    """

    means: list[Floats]  # for each view: groups x components
    usual: Floats  # for each view, the mean distance
    covariance: Floats  # of the views' distances
    limit: float  # in standard deviations
    shortest: Floats  # for each view, a squared length below which a row is too empty to be real

    def __call__(self, encoded: EncodedViews, weights: Floats, groups: Ints) -> Floats:
        parts = zip(encoded.views, encoded.squares, self.means, strict=True)
        distances = np.array([nearest_distance(squares, closeness(view, means)) for view, squares, means in parts])
        shares = view_shares(weights, encoded.present)
        empty = np.sum(shares * np.minimum(self.shortest[:, None] / (encoded.squares + TINY), 10), axis=0)
        return np.asarray(np.maximum(self.deviations(distances, shares) / self.limit, empty))

    def deviations(self, distances: Floats, shares: Floats) -> Floats:
        """The weighted mean over each sample's views, in its own standard deviations."""
        spreads = np.sqrt(self.covariance.diagonal())[:, None] + TINY
        factors = shares / spreads
        variances = np.einsum("vn,vw,wn->n", factors, self.covariance, factors, optimize=True)
        return np.asarray(np.sum(factors * (distances - self.usual[:, None]), axis=0) / np.sqrt(variances + 1e-6))


def nearest_distance(squares: Floats, near: Floats) -> Floats:
    """From the rows' squared lengths, and their `closeness` to each mean."""
    return np.asarray(np.sqrt(np.maximum(squares - 2 * near.max(axis=1), 0)))


@dataclass(frozen=True, eq=False)
class Ellipsoids:
    """Each view's groups as ellipsoids of one shape. Only models of format 1 have these."""

    means: list[Floats]
    precisions: list[Floats]
    widths: list[Floats]

    def __call__(self, encoded: EncodedViews, weights: Floats, groups: Ints) -> Floats:
        parts = zip(encoded.views, self.means, self.precisions, self.widths, strict=True)
        each = [(view - means[groups]) ** 2 @ precision / widths[groups] for view, means, precision, widths in parts]
        return np.asarray(np.sum(view_shares(weights, encoded.present) * each, axis=0))


type Outliers = Distances | Ellipsoids
