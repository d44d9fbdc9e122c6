"""Ways of looking at a view's scores, each a map onto the unit sphere."""

from dataclasses import dataclass

import numpy as np

from manyview._arrays import TINY, Bools, Floats, row_norms

_HEIGHT = 1.5  # in standard deviations of the widest axis
_WHITENING_KNEE, _LEADING_KNEE = 0.15, 2.0
_AXES_PER_CLUSTER = 3


@dataclass
class Lens:
    """Rescale the leading axes, add one constant coordinate, and make rows unit length.

    Unit rows stop central points from being everyone's neighbour in many dimensions. The constant keeps
    distance from the centre visible, which is most of the information in few dimensions.
    """

    gains: Floats
    height: float

    def __call__(self, scores: Floats, present: Bools) -> Floats:
        """Points on the sphere, and zero for the samples that lack the view."""
        points = np.empty((len(scores), len(self.gains) + 1), dtype=np.float32)
        np.multiply(scores[:, : len(self.gains)], self.gains, out=points[:, :-1])
        points[:, -1] = self.height
        points *= (present / row_norms(points))[:, None]
        return points


def whitening_lens(scores: Floats, present: Bools) -> Lens:
    """All axes, the strong ones levelled, so that one large effect such as lighting does not hide the rest."""
    return make_lens(scores, present, _WHITENING_KNEE)


def leading_lens(scores: Floats, present: Bools, n_clusters: int) -> Lens:
    """Only the axes that so many clusters can need, which leaves most of the noise out."""
    return make_lens(scores[:, : _AXES_PER_CLUSTER * n_clusters], present, _LEADING_KNEE)


def make_lens(scores: Floats, present: Bools, knee: float) -> Lens:
    """A lens that levels the axes stronger than `knee` mean variances."""
    variances = np.einsum("ij,ij->j", scores, scores, dtype=float) / max(present.sum(), 1) + TINY**2
    gains = (variances + knee * variances.mean()) ** -0.5
    return Lens(gains.astype(np.float32), _HEIGHT * float(np.max(gains * np.sqrt(variances))))
