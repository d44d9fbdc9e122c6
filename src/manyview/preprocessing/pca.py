"""The principal axes of a scaled view."""

import numpy as np
from scipy import sparse

from manyview._arrays import Floats, Matrix

_SPARE_AXES, _POWER_STEPS = 8, 4  # about what Halko, Martinsson and Tropp advise for a slowly falling spectrum
DENSE_FROM = 0.1  # share of non-zero cells from which dense products are quicker
_RANK_TOLERANCE = 1e-6  # relative variance that float32 products cannot tell from zero


def principal_axes(rows: Matrix, rank: int) -> tuple[Floats, Floats]:
    """Up to `rank` right singular vectors, as columns, and the rows' mean square along each.

    This is subspace iteration on the smaller Gram matrix. It stays within NumPy's BLAS: scikit-learn's
    `randomized_svd` alternates between NumPy's and SciPy's, whose idle threads slow each other.
    """
    wide = rows.shape[0] < rows.shape[1]
    tall = rows.T if wide else rows
    size, block = tall.shape[1], rank + _SPARE_AXES
    if size <= 2 * block:
        gram = tall.T @ tall
        squares, vectors = np.linalg.eigh((gram.toarray() if sparse.issparse(gram) else gram).astype(float))
    else:
        squares, vectors = _iterate(tall, block)
    order = np.flatnonzero(squares > max(_RANK_TOLERANCE * squares[-1], 0))[::-1][:rank]
    squares, vectors = squares[order], vectors[:, order].astype(np.float32)
    axes = tall @ (vectors / np.sqrt(squares).astype(np.float32)) if wide else vectors
    return np.ascontiguousarray(axes), squares / rows.shape[0]


def _iterate(tall: Matrix, block: int) -> tuple[Floats, Floats]:
    size = tall.shape[1]
    cheaper_formed = not sparse.issparse(tall) and size < 4 * _POWER_STEPS * block
    gram = tall.T @ tall if cheaper_formed else None

    def times_gram(vectors: Floats) -> Floats:
        return np.asarray(tall.T @ (tall @ vectors) if gram is None else gram @ vectors)

    basis: Floats = np.random.default_rng(0).standard_normal((size, block), dtype=np.float32)
    for _ in range(_POWER_STEPS):
        basis = orthonormal(times_gram(basis))
    squares, rotation = np.linalg.eigh((basis.T @ times_gram(basis)).astype(float))
    return squares, basis @ rotation.astype(np.float32)


def orthonormal(vectors: Floats) -> Floats:
    """An orthonormal basis of the columns' span, by Cholesky QR in float64. Null directions fade to zero."""
    exact = vectors.astype(float)
    gram = exact.T @ exact
    gram[np.diag_indices_from(gram)] *= 1 + 1e-11
    factor = np.linalg.cholesky(gram + np.finfo(float).tiny * np.eye(len(gram)))
    return np.asarray(exact @ np.linalg.inv(factor).T, dtype=vectors.dtype)
