"""AnnData and MuData files, and results written into a copy of such an object."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from manyview.errors import InputError, some
from manyview.io.contents import Contents, ReadOptions
from manyview.io.limits import hdf5_bytes, require_room

_ASSAYS = {"Gene Expression": "rna", "Antibody Capture": "adt", "Peaks": "atac"}


def open_cells(path: Path) -> Any:
    require_room(hdf5_bytes(path))
    with warnings.catch_warnings(action="ignore"):  # about old layouts and repeated gene names
        if path.suffix.lower() == ".h5ad":
            import anndata

            return anndata.read_h5ad(path)
        import mudata

        return mudata.read_h5mu(path)


def read_cells(path: Path, options: ReadOptions) -> Contents:
    """One view per AnnData or modality. Labels come from the `obs` column that `labels` names."""
    whole = open_cells(path)
    views = dict(whole.mod) if hasattr(whole, "mod") else {path.stem: whole}
    if options.layer is not None:
        for name, cells in views.items():
            if options.views and name not in options.views:
                continue
            if options.layer not in cells.layers:
                raise InputError(
                    f"{name} has no layer {options.layer!r}. Its layers are: {some(cells.layers) or 'none'}."
                )
            cells.X = cells.layers[options.layer]
    found = (cells.obs[options.labels] for cells in (whole, *views.values()) if options.labels in cells.obs)
    return Contents(views if hasattr(whole, "mod") else by_feature_type(path.stem, whole, options), next(found, None))


def by_feature_type(name: str, cells: Any, options: ReadOptions) -> dict[str, Any]:
    """A view for each kind of feature, unless a model was fitted on them as one."""
    types = cells.var.get("feature_types", pd.Series()).astype(str)
    as_one = any(types[types.index.isin(view)].nunique() > 1 for view in options.model_columns or ())
    if types.nunique() < 2 or as_one or name in options.views:
        return {name: cells}
    return {_ASSAYS.get(kind, kind): cells[:, (types == kind).to_numpy()].copy() for kind in types.unique()}


def annotate(cells: Any, model: Any, *, key: str = "manyview") -> Any:
    """A copy of an AnnData or MuData with the fitted model's results, matched by `obs_names`.

    The copy has `obs[key]`, `obs[key + "_confidence"]` and `obsm["X_" + key]`.
    """
    results = pd.DataFrame({"cluster": model.labels_.astype(str), "confidence": model.confidence_}, index=model.ids_)
    if not cells.obs_names.isin(results.index).any():
        raise InputError("The model was fitted on none of these cells. Use `assign` for new ones.")
    copy, results = cells.copy(), results.reindex(cells.obs_names)
    copy.obs[key] = pd.Categorical(results["cluster"], categories=list(map(str, range(model.n_clusters_))))
    copy.obs[f"{key}_confidence"] = results["confidence"].to_numpy()
    copy.obsm[f"X_{key}"] = pd.DataFrame(model.embedding_, index=model.ids_).reindex(cells.obs_names).to_numpy()
    return copy


def annotated_file(path: Path, model: Any) -> bytes:
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        annotate(open_cells(path), model).write(copy := Path(folder, path.name.lower()))
        return copy.read_bytes()
