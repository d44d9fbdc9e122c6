"""Soft whitening of a view's principal components, onto the unit sphere.

Unit rows stop central points from being everyone's neighbour in many dimensions. One constant coordinate is
added first. It keeps distance from the centre visible, which is most of the information in few dimensions.
"""

import numpy as np

from manyview._arrays import TINY, Bools, Floats
from manyview.inference.encoding import EncodedViews
from manyview.inference.steps import Step

# Ridges, in mean variances. Axes stronger than the ridge are levelled, and weaker ones keep their proportions.
STRONG = 0.15  # one large effect, such as lighting, no longer hides the rest
MILD = 2.0  # only the few dominant axes are damped, so noise stays small
FAINT = 10.0  # distances stay almost as they are
_NOISE_RIDGE = 10.0  # in median variances: an axis of noise keeps a tenth of the variance of a levelled one
_HEIGHT = 1.5  # the constant, in standard deviations of the widest axis: most points then lie within 45 degrees


def _variances(components: Floats, present: Bools) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", components, components, dtype=float) / max(present.sum(), 1) + TINY**2)


def _whitening(variances: Floats, ridge: float) -> Step:
    gains = (variances + ridge) ** -0.5
    return Step("whiten", gains=gains.astype(np.float32), height=_HEIGHT * float(np.max(gains * np.sqrt(variances))))


def fit_whitening(components: Floats, present: Bools, ridge: float) -> Step:
    variances = _variances(components, present)
    return _whitening(variances, ridge * float(variances.mean()))


def whitening_steps(encoded: EncodedViews, ridge: float, rank: int | None = None) -> list[list[Step]]:
    """For each view, the whitening of its first `rank` components."""
    return [
        [fit_whitening(view[:, :rank], has, ridge)] for view, has in zip(encoded.views, encoded.present, strict=True)
    ]


def whiten(encoded: EncodedViews, ridge: float, rank: int | None = None) -> list[Floats]:
    return encoded.through(whitening_steps(encoded, ridge, rank))


def denoised(encoded: EncodedViews, rank: int | None = None) -> list[Floats]:
    """Whitened only as far as that does not raise the noise, whose variance the median axis shows.

    Pictures, whose axes fall steeply, are levelled much. Words and genes, whose weak axes are all noise, hardly are.
    """
    steps = []
    for view, has in zip(encoded.views, encoded.present, strict=True):
        variances = _variances(view, has)
        steps.append([_whitening(variances[:rank], _NOISE_RIDGE * float(np.median(variances)))])
    return encoded.through(steps)
