"""Maps that need no training: regularised canonical correlation, and the views as they are."""

import numpy as np

from manyview._arrays import TINY, Floats
from manyview.inference.encoding import ViewEncoder
from manyview.models.matcher.pairs import Map, Pairs

_MOST_AXES = 2048  # of all views together; the eigenproblem takes their cube


class Correlations:
    """The covariances between the views' principal components."""

    def __init__(self, encoders: list[ViewEncoder], pairs: Pairs):
        self._axes = [encoder.axes[:, : _MOST_AXES // len(encoders)] for encoder in encoders]
        self._centres, components = [], []
        for axes, view, has in zip(self._axes, pairs.views, pairs.present, strict=True):
            own = (view @ axes) * has[:, None]
            self._centres.append(own.sum(axis=0) / max(int(has.sum()), 1))
            components.append((own - self._centres[-1]) * has[:, None])
        joined, sizes = np.hstack(components), [len(centre) for centre in self._centres]
        self._owners = np.repeat(np.arange(len(sizes)), sizes)
        counts = pairs.present.astype(np.float32) @ pairs.present.T.astype(np.float32)
        self._covariance = joined.T @ joined / np.maximum(counts, 1)[np.ix_(self._owners, self._owners)]

    def variates(self, ridge: float, width: int) -> tuple[list[Map], Floats]:
        """Kettenring's sum of correlations. `ridge` is in mean variances. Also gives each direction's strength."""
        variances = self._covariance.diagonal()  # principal components are uncorrelated within a view
        usual = (np.bincount(self._owners, variances) / np.bincount(self._owners))[self._owners]
        gains = ((variances + ridge * usual + TINY) ** -0.5).astype(np.float32)
        between = self._covariance * gains * gains[:, None] * (self._owners != self._owners[:, None])
        strengths, directions = np.linalg.eigh(between)
        kept = np.arange(len(strengths))[::-1][: np.clip(np.sum(strengths > 1e-4 * strengths[-1]), 1, width)]
        parts = [(gains[:, None] * directions[:, kept])[self._owners == view] for view in range(len(self._axes))]
        maps = [
            Map(axes @ part, -centre @ part)
            for axes, centre, part in zip(self._axes, self._centres, parts, strict=True)
        ]
        return maps, np.maximum(strengths[kept], TINY) / max(float(strengths[-1]), TINY)


def weighted(maps: list[Map], weights: Floats) -> list[Map]:
    return [Map(own.matrix * weights, own.offsets * weights) for own in maps]


def unchanged(encoders: list[ViewEncoder], width: int) -> list[Map] | None:
    """For views that may be in one space already, as the embeddings of one multilingual encoder are."""
    factors = [
        [step.parameters["factors"] for step in encoder.steps if step.operation == "multiply"]
        for encoder in encoders
        if encoder.scaling in ("standard", "centred")
    ]
    if len(factors) < len(encoders) or len({len(own[0]) for own in factors}) > 1:
        return None
    spreads = [np.divide(1, own, out=np.zeros_like(own), where=own > 0)[:, None] for (own,) in factors]
    basis = np.eye(len(spreads[0])) if len(spreads[0]) <= width else encoders[0].axes[:, :width]
    return [Map((own * basis).astype(np.float32), np.zeros(basis.shape[1], np.float32)) for own in spreads]
