"""Tell when a new sample is far from the group it would be given."""

from dataclasses import dataclass

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.inference.encoding import EncodedViews, view_shares


@dataclass(frozen=True, eq=False)
class Ellipsoids:
    """The groups of one view as ellipsoids of one shape. Calling it gives 1 on their edge and more outside."""

    means: Floats
    precision: Floats
    widths: Floats

    def __call__(self, components: Floats, groups: Ints) -> Floats:
        return np.asarray((components - self.means[groups]) ** 2 @ self.precision / self.widths[groups])


def outlier_scores(ellipsoids: list[Ellipsoids], weights: Floats, encoded: EncodedViews, groups: Ints) -> Floats:
    """The weighted mean over each sample's views. Above 1, the sample does not fit its group."""
    each = [own(view, groups) for own, view in zip(ellipsoids, encoded.views, strict=True)]
    return np.asarray(np.sum(view_shares(weights, encoded.present) * each, axis=0))
