"""Turn one view into a checked matrix, with errors that name the view, row and column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from manyview._arrays import Bools, Matrix, row_blocks
from manyview._memory import require_memory
from manyview.data.conversion import is_anndata
from manyview.errors import InputError, some


@dataclass
class CheckedView:
    name: str
    values: Matrix
    ids: pd.Index[Any] | None
    columns: pd.Index[Any] | None
    present: Bools  # False for a row of NaN
    n_gaps: int  # empty cells in the other rows
    items: NDArray[Any] | None = None  # the texts or paths that it was made from


def check_view(name: str, view: Any) -> CheckedView:
    """Check an array, sparse matrix, DataFrame or AnnData. Values are copied only if their type needs it."""
    ids = columns = None
    if isinstance(view, pd.DataFrame):
        ids, columns = view.index, view.columns
    elif is_anndata(view):
        if view.X is None:
            raise InputError(f"View {name!r} has no matrix X. Put the layer to use there.")
        ids, columns, view = view.obs_names, view.var_names, view.X[:] if view.isbacked else view.X
    if ids is not None and ids.has_duplicates:
        raise InputError(
            f"View {name!r} repeats the id {some(ids[ids.duplicated()].unique())}. "
            "Each id must be unique: rename or remove the repeats."
        )
    values = _numbers(name, view)
    gaps = _count_gaps(name, values, ids, columns)
    present = gaps < values.shape[1]
    return CheckedView(name, values, ids, columns, present, int(gaps[present].sum()))


def _numbers(name: str, view: Any) -> Matrix:
    if not isinstance(view, pd.DataFrame) and not sparse.issparse(view):
        try:
            view = np.ma.filled(view.astype(float), np.nan) if np.ma.isMaskedArray(view) else np.asarray(view)
        except ValueError as error:
            raise InputError(f"View {name!r} is not a matrix: its rows differ in length.") from error
    if view.ndim != 2:
        raise InputError(
            f"View {name!r} has shape {view.shape}, but a view is a matrix with one row per sample. "
            "Pass the views as a list or dict of matrices; for one row or column, use reshape."
        )
    if 0 in view.shape:
        raise InputError(f"View {name!r} is empty: it has {view.shape[0]} rows and {view.shape[1]} columns.")
    if isinstance(view, pd.DataFrame):
        return _frame_numbers(name, view)
    if view.dtype.kind not in "biuf":
        if sparse.issparse(view):
            raise InputError(f"View {name!r} holds values of type {view.dtype}, not real numbers.")
        return _frame_numbers(name, pd.DataFrame(view))
    if not sparse.issparse(view):
        return view
    require_memory(64 * sum(view.shape), f"View {name!r}, of shape {view.shape},", "Check that shape.")
    matrix = sparse.csr_array(view)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _frame_numbers(name: str, frame: pd.DataFrame) -> Matrix:
    dtypes = set(frame.dtypes)
    if all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes):
        return sparse.csr_array(frame.sparse.to_coo())  # type: ignore[attr-defined]
    if len(dtypes) == 1 and all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return frame.to_numpy()
    frame = frame.copy(deep=False)
    for at in np.flatnonzero([dtype.kind not in "biuf" for dtype in frame.dtypes]).tolist():
        column, cells = frame.columns[at], frame.iloc[:, at]
        numbers = pd.to_numeric(cells.astype(str), errors="coerce")
        wrong = numbers.isna() & cells.notna()
        if wrong.any():
            raise InputError(
                f"View {name!r}, row {wrong.idxmax()!r}, column {column!r}: {str(cells[wrong].iloc[0])!r} "
                "is not a number. Correct the cell, remove the column, or name it as `categorical` or `text`."
            )
        frame.isetitem(at, numbers.to_numpy())
    return frame.to_numpy(dtype=float, na_value=np.nan)


def _count_gaps(name: str, values: Matrix, ids: Any, columns: Any) -> Any:
    """NaN cells per row. Refuses infinities."""
    gaps = np.zeros(values.shape[0], dtype=np.int64)
    if values.dtype.kind != "f" or (sparse.issparse(values) and np.isfinite(values.data).all()):
        return gaps
    for rows in row_blocks(*values.shape):
        block = values[rows]
        if sparse.issparse(block):
            cells = block.tocoo()
            odd = ~np.isfinite(cells.data)
            row, column, found = cells.row[odd], cells.col[odd], cells.data[odd]
        else:
            finite = np.isfinite(block)
            if finite.all():
                continue
            row, column = np.nonzero(~finite)
            found = block[row, column]
        for at in np.flatnonzero(np.isinf(found))[:1]:
            i, j = int(rows.start + row[at]), int(column[at])
            raise InputError(
                f"View {name!r}, row {i if ids is None else repr(str(ids[i]))}, "
                f"column {j if columns is None else repr(str(columns[j]))} is infinite. "
                "Replace it with a number, or with NaN if the value is unknown."
            )
        gaps[rows] = np.bincount(row, minlength=block.shape[0])
    return gaps
