"""A two-dimensional map of an embedding, quick enough to draw for every run."""

import numpy as np

from manyview._arrays import TINY, Floats, unit_rows
from manyview.graph.neighbours import find_neighbours
from manyview.preprocessing.pca import principal_axes

_NEIGHBOURS, _STEPS, _STRANGERS = 30, 120, 3  # fewer steps and strangers than UMAP's, for speed


def map_points(embedding: Floats, rng: np.random.Generator) -> Floats:
    """Start from the principal plane; then neighbours attract and random pairs repel, as in UMAP.

    scikit-learn's t-SNE draws a like picture, but takes longer than the fit.
    """
    centred = (embedding - embedding.mean(axis=0)).astype(np.float32)
    axes = principal_axes(centred, 32)[0]
    plane = np.pad(centred @ axes[:, :2], ((0, 0), (0, 2)))[:, :2]
    places = 5 * (plane[:, 0] + 1j * plane[:, 1]) / (plane[:, 0].std() + TINY)
    places = (places + 0.01 * rng.standard_normal(len(places)) * np.exp(2j * np.pi * rng.random(len(places)))).astype(
        np.complex64
    )
    neighbours = find_neighbours(unit_rows(centred @ axes), _NEIGHBOURS).indices
    for rate in np.linspace(1, 0.02, _STEPS if neighbours.size else 0):
        near = places - places[neighbours[:, rng.integers(neighbours.shape[1], size=2)].T]
        far = places - places[rng.integers(len(places), size=(_STRANGERS, len(places)))]
        squares = np.abs(far) ** 2
        push = (2 * far / ((0.1 + squares) * (1 + squares))).sum(axis=0)
        places += rate * (push - (near / (1 + np.abs(near) ** 2) ** 0.75).sum(axis=0) / 2)
    return np.column_stack([places.real, places.imag])
