"""What one variable of a MATLAB, R or NumPy file is: a matrix, a cell of them, or labels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview.data.vocabulary import LABEL_NAME


def is_numeric(value: Any) -> bool:
    return (isinstance(value, np.ndarray) or sparse.issparse(value)) and value.dtype.kind in "biufc"


def _is_words(value: Any) -> bool:
    return value.dtype.kind in "US" or (value.dtype == object and pd.api.types.infer_dtype(value) == "string")


def is_matrix(value: Any) -> bool:
    return is_numeric(value) and value.ndim == 2 and min(value.shape) > 1


def is_cell(value: Any) -> bool:
    return isinstance(value, list) and any(map(is_matrix, value))


def one_copy(value: Any) -> Any:
    """Files often repeat the labels once per view, in a cell."""
    if isinstance(value, list):
        repeated = bool(value) and (isinstance(value[0], list) or np.ndim(value[0]) > 0 or sparse.issparse(value[0]))
        return (
            one_copy(value[0]) if repeated else np.array(value, dtype=None if all(map(np.isscalar, value)) else object)
        )
    if not sparse.issparse(value):
        value = np.squeeze(np.asarray(value, dtype=None if hasattr(value, "dtype") else object))
        is_numbered = (
            is_matrix(value) and value.shape[1] == 2 and np.array_equal(np.diff(value[:, 0]), [1] * (len(value) - 1))
        )
        return value[:, 1] if is_numbered and not (value[:, 1] % 1).any() else value
    return value.toarray().ravel() if 1 in value.shape else value


def _class_axis(value: Any) -> int | None:
    """The axis along which a matrix is one-hot, with 0 or -1 for "no"."""
    if not is_matrix(value) or min(value.shape) > max(value.shape) / 2:
        return None
    cells = value.data if sparse.issparse(value) else value
    if not np.isin(cells[:1], (-1, 0, 1)).all() or not np.isin(cells, (-1, 0, 1)).all():
        return None
    axis = int(np.argmin(value.shape))
    return axis if ((value == 1).sum(axis=axis) == 1).all() else None


def may_be_labels(value: Any) -> bool:
    """A vector of repeated whole numbers or words, or a one-hot matrix."""
    if isinstance(value, list) and is_cell(value):
        return all(map(may_be_labels, value))
    value = one_copy(value)
    if value.ndim != 1:
        return _class_axis(value) is not None
    discrete = _is_words(value) or (is_numeric(value) and value.dtype.kind != "c" and not (value % 1 > 0).any())
    return discrete and len(pd.unique(value)) <= len(value) / 2


def named_as_labels(name: str, value: Any) -> bool:
    """Y is the second view in some files, so a matrix of measurements is no label whatever its name."""
    first = one_copy(value)
    if not LABEL_NAME.fullmatch(name.rpartition(".")[2]) or first.ndim == 0:
        return False
    if first.ndim == 1 or _class_axis(first) is not None:
        return True
    cells = first.data if sparse.issparse(first) else first
    return is_numeric(first) and bool(np.isin(cells, (-1, 0, 1)).all())


def as_labels(value: Any, n_samples: int) -> list[Any]:
    """The variable as one label per sample, if it can be read so."""
    value = one_copy(value)
    if (axis := _class_axis(value)) is not None:
        value = np.asarray(value.argmax(axis=axis)).ravel() + 1
    if value.shape != (n_samples,) or not (value.dtype.kind in "biuf" or _is_words(value)):
        return []
    whole = value.dtype.kind == "f" and bool((value == np.round(value)).all())
    return [value.astype(np.int64) if whole else value]


def describe_shape(value: Any) -> str:
    if isinstance(value, list):
        return f"cell of {len(value)}"
    return " x ".join(map(str, getattr(value, "shape", ()))) or "one value"


def from_triplets(variables: dict[str, Any]) -> dict[str, Any]:
    """Lists of row, column and value, as `spconvert` takes them, become sparse matrices."""
    lists = {name: value for name, value in variables.items() if is_matrix(value) and value.shape[1] == 3}
    places = {name: value[:, :2] for name, value in lists.items() if isinstance(value, np.ndarray)}
    places = {name: own for name, own in places.items() if own.min() >= 1 and own.max() < 2**31 and not (own % 1).any()}
    lengths = {len(one_copy(value)) for value in variables.values() if may_be_labels(value)}
    for name, own in places.items():
        # Their lengths are not the number of samples, but their largest index is.
        sizes = lengths or {size for other in places.values() if len(other) != len(own) for size in other.max(axis=0)}
        if len(own) not in sizes and sizes & set(own.max(axis=0)) and len(np.unique(own, axis=0)) == len(own):
            variables[name] = sparse.csr_array((lists[name][:, 2], tuple(own.T.astype(np.int64) - 1)))
    return variables
