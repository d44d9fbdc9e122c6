"""Other libraries' tables and tensors, as those of pandas, NumPy and SciPy."""

from typing import Any

import pandas as pd
from scipy import sparse

ASSAYS = {
    "Gene Expression": "rna",
    "GEX": "rna",
    "Antibody Capture": "adt",
    "ADT": "adt",
    "Peaks": "atac",
    "ATAC": "atac",
}


def feature_types(cells: Any) -> pd.Series[str]:
    """Of an AnnData's columns, under the names that their views get. Empty if it has none."""
    types: pd.Series[str] = cells.var.get("feature_types", pd.Series()).astype(str).replace(ASSAYS)
    return types


def split_by_feature_type(cells: Any) -> dict[str, Any]:
    """Nothing, unless there are several."""
    types = feature_types(cells)
    kinds = types.unique() if types.nunique() > 1 else ()
    cells = cells.to_memory() if len(kinds) and cells.isbacked else cells
    return {kind: cells[:, (types == kind).to_numpy()].copy() for kind in kinds}


def is_anndata(view: Any) -> bool:
    return not isinstance(view, pd.DataFrame) and hasattr(view, "obs_names")


def native(view: Any) -> Any:
    if isinstance(view, pd.Series):
        return view.to_frame()
    if hasattr(type(view), "to_pandas"):  # polars, Arrow and their like
        return native(view.to_pandas())
    if not hasattr(type(view), "detach"):
        return view
    view = view.detach().cpu()
    view = view.float() if view.is_floating_point() and view.itemsize < 4 else view  # NumPy has no bfloat16
    if str(view.layout) == "torch.strided":
        return view.numpy()
    cells = view.to_sparse_coo().coalesce()
    return sparse.coo_array((cells.values().numpy(), tuple(cells.indices().numpy())), shape=cells.shape)
