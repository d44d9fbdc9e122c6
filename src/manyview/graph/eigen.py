"""The smoothest functions on a graph."""

from typing import Any

import numpy as np
from scipy import sparse

from manyview._arrays import Floats, Ints, Matrix, unit_rows
from manyview.graph.affinity import normalised
from manyview.graph.kmeans import group_means
from manyview.preprocessing.pca import orthonormal

_SPARE_VECTORS = 6  # the last vectors of a block converge slowly, so the wanted ones are kept from its end
_TOLERANCE = 0.03  # residual, as a share of the width of the wanted part of the spectrum
_FULL_SOLVE_UP_TO = 1500  # rows of a dense matrix; LAPACK needs under half a second for that
_MAX_ROUNDS, _MAX_DEGREE = 12, 60  # they bound the time on a graph without gaps, where any basis is as good
_GAIN = 300.0  # what one round may amplify by before float32 loses the weaker vectors


def graph_eigenvectors(
    graph: Matrix,
    count: int,
    rng: np.random.Generator,
    start: Floats | None = None,
    tolerance: float = _TOLERANCE,
) -> tuple[Floats, Floats]:
    """The largest eigenvalues of D^-1/2 W D^-1/2 and their eigenvectors, largest first."""
    return operator_eigenvectors(normalised(graph), count, rng, start, tolerance)


def operator_eigenvectors(
    operator: Matrix, count: int, rng: np.random.Generator, start: Floats | None, tolerance: float
) -> tuple[Floats, Floats]:
    """The same for a symmetric matrix whose eigenvalues lie from -1 to 1.

    Chebyshev-filtered subspace iteration works on all vectors at once. Unlike Lanczos it finds every copy
    of a repeated eigenvalue, which a disconnected graph has, and it can start from a similar graph's vectors.
    """
    n_samples = operator.shape[0]
    count = min(count, n_samples)
    block = count + _SPARE_VECTORS
    operator = operator.astype(np.float32, copy=False)
    if n_samples <= (4 * block if sparse.issparse(operator) else _FULL_SOLVE_UP_TO):
        values, vectors = np.linalg.eigh(operator.toarray() if sparse.issparse(operator) else operator)
        return values[::-1][:count], _fix_signs(vectors[:, ::-1][:, :count])
    if not sparse.issparse(operator):
        # A dense affinity crowds its eigenvalues near zero, where the filter barely tells them apart.
        from scipy.sparse.linalg import eigsh

        values, vectors = eigsh(operator, count, which="LA", v0=rng.standard_normal(n_samples), tol=1e-4)
        return values[::-1], _fix_signs(vectors[:, ::-1])
    vectors = rng.standard_normal((n_samples, block), dtype=np.float32)
    cutoff = 0.5
    if start is not None:
        known = min(start.shape[1], block)
        vectors[:, :known] = start[:, :known]
    for _ in range(_MAX_ROUNDS):
        vectors = orthonormal(_filter(operator, vectors, cutoff))
        image = operator @ vectors
        values, rotation = np.linalg.eigh((vectors.T @ image).astype(float))
        values, rotation = values[::-1].astype(np.float32), rotation[:, ::-1].astype(np.float32)
        vectors = vectors @ rotation
        residuals = np.linalg.norm((image @ rotation - vectors * values)[:, :count], axis=0)
        cutoff = float(np.clip(values[-1], -0.5, 1 - 1e-4))
        if np.sqrt(np.mean(residuals**2)) < tolerance * (values[1] - values[-1]) + 1e-6:
            break
    return values[:count], _fix_signs(vectors[:, :count])


def spectral_embedding(eigenvectors: Floats, labels: Ints) -> Floats:
    """Unit rows of the mixtures of eigenvectors that follow the clusters best: one per cluster, and at least three.

    The first eigenvectors alone would not do, as a cut may rest on later ones.
    """
    sizes = np.bincount(labels)
    overlap = group_means(eigenvectors, labels, len(sizes)) * np.sqrt(sizes)[:, None]
    smoothest_first = 1e-3 * np.diag(np.linspace(1, 0, eigenvectors.shape[1]))
    mixtures = np.linalg.eigh(overlap.T @ overlap + smoothest_first)[1][:, ::-1][:, : max(len(sizes), 3)]
    return np.asarray(unit_rows(_fix_signs(eigenvectors @ mixtures.astype(np.float32))))


def _filter(operator: Matrix, vectors: Floats, cutoff: float) -> Any:
    """Apply the Chebyshev polynomial that stays small on [-1, cutoff] and grows fastest above it."""
    centre, radius = (cutoff - 1) / 2, (cutoff + 1) / 2
    degree = min(int(np.arccosh(_GAIN) / np.arccosh((1 - centre) / radius)), _MAX_DEGREE)
    previous, current = vectors, (operator @ vectors - centre * vectors) / radius
    for _ in range(degree - 1):
        following = operator @ current
        following -= centre * current
        following *= 2 / radius
        following -= previous
        previous, current = current, following
    return current


def _fix_signs(vectors: Floats) -> Floats:
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return np.ascontiguousarray(vectors * np.sign(largest))
