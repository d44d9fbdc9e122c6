"""The simple operations that a fitted model is made of.

Their names, parameters and results are the model file's format. To compute something else, add an operation.
"""

from collections.abc import Callable, Sequence
from inspect import signature
from typing import Any

import numpy as np
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Matrix, Sparse, row_blocks, row_norms

_OPERATIONS: dict[str, Callable[..., Matrix]] = {}
_KEEP_ZEROS: set[str] = set()


class Step:
    """An operation on rows, with its parameters. Calling it may overwrite the rows."""

    def __init__(self, operation: str, /, **parameters: Any):
        signature(_OPERATIONS[operation]).bind(None, **parameters)
        self.operation, self.parameters = operation, parameters

    def __call__(self, rows: Matrix) -> Matrix:
        return _OPERATIONS[self.operation](rows, **self.parameters)

    def __repr__(self) -> str:
        return f"Step({self.operation!r})"


def apply(steps: Sequence[Step], rows: Matrix) -> Matrix:
    for step in steps:
        rows = step(rows)
    return rows


def keep_zeros(steps: Sequence[Step]) -> bool:
    return all(step.operation in _KEEP_ZEROS for step in steps)


def scale(steps: Sequence[Step], raw: Matrix) -> Matrix:
    """Apply steps to a copy of raw rows. The steps decide whether it is sparse, so that storage changes nothing."""
    if keep_zeros(steps):
        return apply(steps, sparse_copy(raw))
    if n_sparse := sparse_steps(steps):
        return apply(steps[n_sparse:], scale(steps[:n_sparse], raw).toarray())
    return apply(steps, dense_copy(raw))


def sparse_steps(steps: Sequence[Step]) -> int:
    """How many steps run on sparse rows: all if they keep zeros, and else those up to a choice of columns."""
    chosen = (at + 1 for at, step in enumerate(steps) if step.operation == "take_columns")
    return len(steps) if keep_zeros(steps) else next(chosen, 0)


def scale_to_single(steps: Sequence[Step], raw: Matrix) -> Matrix:
    """As `scale`, in float32, without a whole copy in float64."""
    if keep_zeros(steps):
        return scale(steps, raw).astype(np.float32)
    if sparse_steps(steps):
        return np.vstack([scale(steps, raw[rows]) for rows in row_blocks(raw.shape[0], 2**11)], dtype=np.float32)
    scaled = np.empty(raw.shape, dtype=np.float32)
    for rows in row_blocks(*raw.shape):
        scaled[rows] = scale(steps, raw[rows])
    return scaled


def dense_copy(raw: Matrix) -> Floats:
    if sparse.issparse(raw):
        return np.asarray(raw.astype(np.float64).toarray(order="C"))
    return np.array(raw, dtype=np.float64, order="C")


def sparse_copy(raw: Matrix) -> Sparse:
    if sparse.issparse(raw):
        rows = sparse.csr_array(raw, dtype=np.float64, copy=True)
        rows.eliminate_zeros()
        return rows
    cells = np.flatnonzero(raw != 0)  # several times as fast as SciPy's own conversion
    starts = np.searchsorted(cells, np.arange(len(raw) + 1) * raw.shape[1])
    index = sparse.get_index_dtype(maxval=max(len(cells), raw.shape[1]))
    columns = (cells % raw.shape[1]).astype(index)
    return sparse.csr_array((raw.take(cells).astype(np.float64), columns, starts.astype(index)), raw.shape)


def _operation(name: str, keeps_zeros: bool = False) -> Callable[[Callable[..., Matrix]], None]:
    def register(function: Callable[..., Matrix]) -> None:
        _OPERATIONS[name] = function
        if keeps_zeros:
            _KEEP_ZEROS.add(name)

    return register


def _cells(rows: Matrix) -> Any:
    return rows.data if sparse.issparse(rows) else rows


def _divide_rows(rows: Matrix, divisors: Floats) -> Matrix:
    divisors, cells = np.maximum(divisors, TINY**2), _cells(rows)
    cells /= np.repeat(divisors, np.diff(rows.indptr)) if sparse.issparse(rows) else divisors[:, None]
    return rows


@_operation("fill_gaps", keeps_zeros=True)
def _fill_gaps(rows: Matrix) -> Matrix:
    cells = _cells(rows)
    cells[np.isnan(cells)] = 0
    return rows


@_operation("positive_part", keeps_zeros=True)
def _positive_part(rows: Matrix) -> Matrix:
    np.maximum(_cells(rows), 0, out=_cells(rows))
    return rows


@_operation("clip", keeps_zeros=True)
def _clip(rows: Matrix, limit: float) -> Matrix:
    np.clip(_cells(rows), -limit, limit, out=_cells(rows))
    return rows


@_operation("log1p", keeps_zeros=True)
def _log1p(rows: Matrix) -> Matrix:
    np.log1p(_cells(rows), out=_cells(rows))
    return rows


@_operation("tanh")
def _tanh(rows: Floats) -> Floats:
    return np.tanh(rows, out=rows)


@_operation("power", keeps_zeros=True)
def _power(rows: Matrix, exponent: float) -> Matrix:
    cells = _cells(rows)
    cells **= exponent
    return rows


@_operation("damp")
def _damp(rows: Floats, knees: Floats) -> Floats:
    damped = np.isfinite(knees)
    rows[:, damped] = np.arcsinh(rows[:, damped] / knees[damped])
    return rows


@_operation("multiply", keeps_zeros=True)
def _multiply(rows: Matrix, factors: Floats | float) -> Matrix:
    cells = _cells(rows)
    cells *= np.take(factors, rows.indices) if sparse.issparse(rows) and np.ndim(factors) else factors
    return rows


@_operation("take_columns", keeps_zeros=True)
def _take_columns(rows: Matrix, columns: Ints, width: int) -> Matrix:
    return rows[:, columns]


@_operation("add")
def _add(rows: Floats, offsets: Floats) -> Floats:
    rows += offsets
    return rows


@_operation("set_row_total", keeps_zeros=True)
def _set_row_total(rows: Matrix, total: float) -> Matrix:
    return _divide_rows(rows, (rows.sum(axis=1) if sparse.issparse(rows) else np.nansum(rows, axis=1)) / total)


@_operation("unit_rows", keeps_zeros=True)
def _unit_rows(rows: Matrix) -> Matrix:
    return _divide_rows(rows, np.sqrt(rows.power(2).sum(axis=1)) if sparse.issparse(rows) else row_norms(rows))


def _known_per_row(rows: Floats) -> Any:
    return np.maximum((~np.isnan(rows)).sum(axis=1), 2)


@_operation("centre_rows")
def _centre_rows(rows: Floats) -> Floats:
    rows -= (np.nansum(rows, axis=1) / _known_per_row(rows))[:, None]
    return rows


@_operation("unit_row_variance")
def _unit_row_variance(rows: Floats) -> Matrix:
    return _divide_rows(rows, np.sqrt(np.nansum(rows**2, axis=1) / (_known_per_row(rows) - 1) + TINY**2))


@_operation("project", keeps_zeros=True)
def _project(rows: Matrix, matrix: Floats) -> Floats:
    return np.asarray(rows.astype(matrix.dtype, copy=False) @ matrix)


@_operation("whiten")
def _whiten(rows: Floats, gains: Floats, height: float) -> Floats:
    points = np.empty((len(rows), len(gains) + 1), dtype=np.float32)
    np.multiply(rows[:, : len(gains)], gains, out=points[:, :-1])
    points[:, -1] = height
    points /= row_norms(points)[:, None]
    return points


@_operation("gaussian_kernel")
def _gaussian_kernel(rows: Floats, centres: Floats, gamma: float) -> Floats:
    # The squared lengths ride along in one product, which saves two passes over its result.
    left = np.column_stack([rows, np.vecdot(rows, rows), np.ones_like(rows[:, 0])])
    right = np.column_stack([2 * centres, -np.ones_like(centres[:, 0]), -np.vecdot(centres, centres)])
    values = (gamma * left) @ right.T
    return np.asarray(np.exp(values, out=values))
