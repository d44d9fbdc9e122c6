"""What is known of the samples besides their views: batches, and columns that stay out of the fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from manyview.data.conversion import is_anndata
from manyview.errors import InputError


def obs_tables(given: Any, views: Mapping[str, Any]) -> list[pd.DataFrame]:
    """The `obs` of a MuData, without the copies of its modalities' columns, and that of each AnnData."""
    own = [view.obs for view in views.values() if is_anndata(view)]
    if not isinstance(getattr(given, "mod", None), Mapping):
        return own
    return [given.obs.loc[:, [str(name).partition(":")[0] not in views for name in given.obs]], *own]


def joined(tables: list[pd.DataFrame], ids: NDArray[Any]) -> pd.DataFrame:
    """One row per id. Where tables share a column, the first that has a value gives it."""
    columns: dict[Any, Any] = {}
    for table in tables:
        for name, column in table[~table.index.duplicated()].reindex(ids).reset_index(drop=True).items():
            earlier = columns.get(name)
            columns[name] = column if earlier is None else earlier.astype(object).where(earlier.notna(), column)
    return pd.DataFrame(columns, pd.RangeIndex(len(ids)))


def batch_names(values: NDArray[Any], ids: NDArray[Any]) -> NDArray[Any]:
    codes, names = pd.factorize(values)
    if (codes < 0).any():
        raise InputError(f"Sample {str(ids[codes.argmin()])!r} has no batch. Give it one, or remove it.")
    return np.array([str(name).removesuffix(".0") for name in names], dtype=object)[codes]
