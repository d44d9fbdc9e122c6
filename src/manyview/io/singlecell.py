"""AnnData and MuData, in HDF5 files and zarr folders."""

import warnings
from pathlib import Path
from typing import Any

import anndata
import h5py
import pandas as pd

from manyview.data.conversion import feature_types, split_by_feature_type
from manyview.data.metadata import obs_tables
from manyview.errors import InputError, some
from manyview.io.contents import Contents, ReadOptions
from manyview.io.limits import hdf5_bytes, require_room


def open_cells(path: Path) -> Any:
    require_room(sum(file.stat().st_size for file in path.rglob("*")) if path.is_dir() else hdf5_bytes(path))
    with warnings.catch_warnings(action="ignore"):  # about old layouts and repeated gene names
        if path.suffix.lower() != ".h5mu" and not (path / "mod").is_dir():
            return anndata.read_zarr(path) if path.is_dir() else anndata.read_h5ad(path)
        import mudata

        return mudata.read_zarr(path) if path.is_dir() else mudata.read_h5mu(path)


def compression_of(path: Path) -> str | None:
    with h5py.File(path, "r") as file:
        found: str | None = file.visititems(lambda _, item: getattr(item, "compression", None))
    return found if found in (None, "lzf") else "gzip"


def read_cells(path: Path, options: ReadOptions) -> Contents:
    """One view per AnnData, modality or feature type, and any layer or `obsm` entry that `views` names."""
    whole = open_cells(path)
    is_one = not hasattr(whole, "mod")
    modalities = {path.stem: whole} if is_one else dict(whole.mod)
    tables = obs_tables(whole, modalities)
    views: dict[str, Any] = {}
    for name, cells in modalities.items():
        parts = {view: view.removeprefix(f"{name}.") for view in options.views if is_one or view.startswith(f"{name}.")}
        views |= {view: _part(cells, part) for view, part in parts.items() if part in _parts(cells)}
        layer = options.layers.get(name, options.layers.get(""))
        if layer is not None and (not options.views or name in options.views or is_one):
            if layer not in _parts(cells):
                raise InputError(f"{name} has no layer {layer!r}. Its layers are: {some(_parts(cells)) or 'none'}.")
            cells = _part(cells, layer)
        views |= by_feature_type(name, cells, options) if is_one else {name: cells}
    labels = next((table[options.labels] for table in (whole.obs, *tables) if options.labels in table), None)
    return Contents(views, labels, metadata=tables)


def _parts(cells: Any) -> list[str]:
    return [*filter(None, cells.layers), *["raw"] * (cells.raw is not None), *cells.obsm]


def _part(cells: Any, name: str) -> Any:
    obs = cells.obs[[]]
    if name in cells.layers:
        return anndata.AnnData(cells.layers[name], obs, cells.var)
    if name not in cells.obsm:
        return anndata.AnnData(cells.raw.X, obs, cells.raw.var)
    entry = cells.obsm[name]
    return anndata.AnnData(entry) if isinstance(entry, pd.DataFrame) else anndata.AnnData(entry, obs)


def by_feature_type(name: str, cells: Any, options: ReadOptions) -> dict[str, Any]:
    """A view for each kind of feature, unless a model was fitted on them as one."""
    types = feature_types(cells)
    as_one = any(types[types.index.isin(view)].nunique() > 1 for view in options.model_columns or ())
    return {name: cells} if as_one or name in options.views else split_by_feature_type(cells) or {name: cells}
