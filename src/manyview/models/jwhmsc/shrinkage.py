"""The proximal steps of the two norms in JWHMSC's objective."""

from manyview._arrays import TINY, Array, like, namespace


def shrink_slices(stack: Array, thresholds: Array) -> Array:
    """Lower the r-th largest singular value of every frequency slice by `thresholds[r]`, stopping at zero.

    `stack` is views x frequencies x samples, real or complex. A slice has one singular value per view, so
    its small Gram matrix gives them without an SVD. Thresholds must not decrease.
    """
    xp = namespace(stack)
    slices = xp.permute_dims(stack, (1, 0, 2))
    squares, vectors = xp.linalg.eigh(slices @ _adjoint(slices))
    values = xp.sqrt(xp.abs(squares)) + TINY
    kept = xp.clip(1 - xp.flip(like(thresholds, values)) / values, 0, 1)
    return xp.permute_dims((vectors * kept[:, None, :]) @ _adjoint(vectors) @ slices, (1, 0, 2))


def _adjoint(matrices: Array) -> Array:
    xp = namespace(matrices)
    return (xp.conj(matrices) if xp.isdtype(matrices.dtype, "complex floating") else matrices).mT


def shrink_samples(errors: list[Array], present: Array, threshold: float) -> list[Array]:
    """Shorten each sample's error, taken over all the views it has, by `threshold`.

    Where a sample lacks a view the error is free, so nothing there constrains the coefficients.
    """
    xp = namespace(errors[0])
    squares = sum(xp.vecdot(error, error) * has for error, has in zip(errors, present, strict=True))
    removed = xp.clip(threshold / (xp.sqrt(squares) + TINY), 0, 1)
    return [error * (1 - removed * has)[:, None] for error, has in zip(errors, present, strict=True)]
