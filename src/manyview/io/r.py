"""R's .rds and .rda files."""

import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd
import rdata
from scipy import sparse

from manyview.io.contents import Contents, ReadOptions
from manyview.io.limits import require_room, unpacked_bytes
from manyview.io.variables import find_views


def read_r(path: Path, options: ReadOptions) -> Contents:
    require_room(unpacked_bytes(path))
    with warnings.catch_warnings(action="ignore"):  # about classes that it does not know, which are never views
        found = _plain(rdata.read_rds(path) if path.suffix.lower() == ".rds" else rdata.read_rda(path))
    return find_views(found if isinstance(found, dict) else {path.stem: found}, options, by_rows=True)


def _plain(value: Any) -> Any:
    """Matrices with names as DataFrames, factors as arrays, and lists as dicts or lists."""
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, SimpleNamespace) and "dgCMatrix" in getattr(value, "class", ()):
        matrix = sparse.csc_array((value.x, value.i, value.p), shape=tuple(value.Dim))
        if any(names is None for names in value.Dimnames):
            return matrix
        require_room(8 * matrix.shape[0] * matrix.shape[1])
        return pd.DataFrame(matrix.toarray(), *value.Dimnames)
    if hasattr(value, "to_pandas") and value.ndim <= 2:
        return value.to_pandas().rename_axis(None)
    return value.to_numpy() if isinstance(value, pd.Categorical) else value
