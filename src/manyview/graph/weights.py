"""How much each view should count, judged without labels."""

import numpy as np

from manyview._arrays import TINY, Bools, Floats, Sparse

_PROBE_AXES = 16  # the leading axes, where a view has its signal
_OWN_STRUCTURE = 0.1  # small, so that it decides only where the views say nothing of each other


def view_agreement(points: list[Floats], graphs: list[Sparse], present: Bools) -> Floats:
    """Views x views: how alike one view's neighbours are in the other, 0 being chance and 1 identical."""
    probes = []
    for view, has in zip(points, present, strict=True):
        leading = view[:, :_PROBE_AXES]
        probes.append((leading - leading.sum(axis=0) / max(has.sum(), 1)) * has[:, None])
    stacked = np.hstack(probes).astype(np.float32)
    starts = np.cumsum([0, *(probe.shape[1] for probe in probes[:-1])])
    agreement = np.zeros((len(points), len(points)))
    for row, graph, has in zip(agreement, graphs, present, strict=True):
        alike = np.add.reduceat(np.einsum("ij,ij->j", stacked, graph @ stacked), starts)
        spread = np.add.reduceat(has @ stacked**2, starts)
        row[:] = alike / (spread + TINY)
    return np.maximum(agreement + agreement.T, 0) / 2


def view_weights(agreement: Floats, structure: Floats) -> Floats:
    """Weights that sum to 1, from each view's best agreement with another and its own structure.

    Noise agrees with nothing and has no structure. The square root keeps a view that knows something the
    others do not from being drowned by views that repeat each other.
    """
    support = (agreement - np.diag(np.diag(agreement))).max(axis=1) + _OWN_STRUCTURE * structure
    weights = np.sqrt(support + 1e-4)
    return np.asarray(weights / weights.sum())
