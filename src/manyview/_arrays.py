"""Array types, and the few operations that NumPy arrays and PyTorch tensors share."""

from typing import Any

import numpy as np
from array_api_compat import array_namespace
from numpy.typing import NDArray

type Array = Any  # a NumPy array or a tensor on any device
type Sparse = Any  # a SciPy CSR array
type Matrix = Any  # a two-dimensional NumPy array or a CSR array
type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]

TINY = 1e-12  # guards divisions; its square is still a normal float32
_BLOCK_ENTRIES = 2**20  # a few megabytes, so that a block stays in the processor's cache


def namespace(array: Array) -> Any:
    """The array API module that works on `array`."""
    return np if isinstance(array, np.ndarray) else array_namespace(array)


def to_device(array: Array, device: str) -> Array:
    """Leave a NumPy array as it is for "cpu"; otherwise make it a tensor on `device`."""
    if device == "cpu":
        return array
    import torch

    return torch.as_tensor(array, device=device)


def to_numpy(array: Array) -> NDArray[Any]:
    return np.asarray(array if isinstance(array, np.ndarray) else array.cpu())


def like(values: Any, array: Array) -> Array:
    """`values` with the type, precision and device of `array`."""
    return namespace(array).asarray(values, dtype=array.dtype, device=array.device)


def row_norms(rows: Array) -> Array:
    """Euclidean lengths along the last axis, never zero."""
    xp = namespace(rows)
    return xp.sqrt(xp.vecdot(rows, rows) + TINY**2)


def unit_rows(rows: Array) -> Array:
    return rows / row_norms(rows)[..., None]


def row_blocks(n_rows: int, width: int) -> list[slice]:
    """Cut rows into blocks whose working arrays, `width` entries per row, stay small."""
    fitting = _BLOCK_ENTRIES // max(width, 1)
    step = max(fitting, min(64, 8 * fitting), 8)  # products of few rows are slow, but very wide rows fill memory
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def closeness(points: Floats, centres: Floats) -> Any:
    """Points x centres: minus half the squared distance, up to a constant per point."""
    products = points @ centres.T
    products -= 0.5 * np.vecdot(centres, centres)
    return products
