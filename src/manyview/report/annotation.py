"""Results in a copy of an AnnData or MuData, in the form that scanpy works on."""

import re
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview._arrays import Floats, Ints, Sparse
from manyview.data.multiview import MultiView
from manyview.errors import InputError
from manyview.graph.affinity import edges, rank_graph, symmetric
from manyview.graph.neighbours import find_neighbours
from manyview.inference.model import FittedModel, as_fitted
from manyview.io.singlecell import compression_of, open_cells
from manyview.report.mapping import draw_map

_NEIGHBOURS = 15  # scanpy's default, which counts the cell itself
_CHECKED_CELLS, _AGREEING = 500, 0.8  # with the fitted values, nearly all predictions agree


def annotate(cells: Any, model: Any, data: MultiView | None = None, *, key: str = "manyview") -> Any:
    """A copy of an AnnData or MuData with the fitted model's results, matched by `obs_names`.

    `obs` gets the clusters as `key`, `key_confidence`, and `key_N` for the level with N clusters. `obsm` gets the
    views' joint components as `X_key`, and a map as `X_key_map`. The neighbour graph is stored under `key`, and also as
    scanpy's default graph if there is none. `data` is what the model was fitted on, if that was not just `cells`.
    """
    ids = pd.Index(model.ids_)
    if not cells.obs_names.isin(ids).any():
        raise InputError("The model was fitted on none of these cells. Use `assign` for new ones.")
    copy = _in_memory(cells)
    rows = ids.get_indexer(copy.obs_names)
    earlier_levels = copy.obs.filter(regex=rf"^{re.escape(key)}_\d+$").columns
    copy.obs = copy.obs.drop(columns=earlier_levels)
    levels = {f"{key}_{count}": labels.to_numpy() for count, labels in model.levels_.items()}
    for name, labels in ({key: model.labels_} | levels).items():
        categories = pd.Index(map(str, range(labels.max() + 1)))
        copy.obs[name] = pd.Categorical.from_codes(np.where(rows < 0, -1, labels[rows]), categories)
    copy.obs[f"{key}_confidence"] = np.where(rows < 0, np.nan, model.confidence_[rows])

    if data is None:
        data = _with_batch(model.prepare(MultiView(copy if rows.min() >= 0 else copy[rows >= 0])), as_fitted(model))
        _require_fitted_values(model, data)
    places = pd.Index(data.ids).get_indexer(copy.obs_names)
    known = np.flatnonzero(places >= 0)
    points, plane = (part[places[known]] for part in draw_map(as_fitted(model), data)[1:])
    for name, values in {f"X_{key}": points, f"X_{key}_map": plane}.items():
        copy.obsm[name] = np.full((copy.n_obs, values.shape[1]), np.nan, dtype=np.float32)
        copy.obsm[name][known] = values
    graphs = _neighbour_graphs(points, known, copy.n_obs)
    parameters = {"n_neighbors": _NEIGHBOURS, "method": "umap", "metric": "euclidean", "use_rep": f"X_{key}"}
    is_first = "neighbors" not in copy.uns and not set(graphs) & set(copy.obsp)
    for name, prefix in ({key: f"{key}_"} | ({"neighbors": ""} if is_first else {})).items():
        copy.uns[name] = {f"{kind}_key": prefix + kind for kind in graphs} | {"params": dict(parameters)}
        for kind, graph in graphs.items():
            copy.obsp[prefix + kind] = sparse.csr_matrix(graph, copy=True)
    return copy


def _neighbour_graphs(points: Floats, rows: Ints, n_cells: int) -> dict[str, Sparse]:
    found = find_neighbours(points, _NEIGHBOURS - 1, euclidean=True)
    found.rows, found.indices = rows, rows[found.indices]
    links = symmetric(rank_graph(found, _NEIGHBOURS, n_cells))
    distances = edges(rows, found.indices, np.sqrt(np.maximum(-2 * found.similarities, 0)), n_cells)
    return {"connectivities": links / links.data.max(initial=1e-9), "distances": distances}


def _in_memory(cells: Any) -> Any:
    if not cells.isbacked:
        return cells.copy()
    return open_cells(Path(cells.filename)) if hasattr(cells, "mod") else cells.to_memory(copy=True)


def _with_batch(data: MultiView, model: FittedModel) -> MultiView:
    """The batches are in the column of `obs` that has their names."""
    if model.correction is None:
        return data
    for _, column in data.metadata.items():
        if column.notna().all() and set(column.unique().astype(str)) == set(model.correction.names):
            return data.with_batch(column.to_numpy())
    raise InputError("No column of `obs` has the model's batches. Pass what it was fitted on as `data`.")


def _require_fitted_values(model: Any, data: MultiView) -> None:
    sample = data.take(slice(None, None, 1 + len(data) // _CHECKED_CELLS))
    fitted = model.labels_[pd.Index(model.ids_).get_indexer(sample.ids)]
    if len(data.views) == len(model.view_names_) and np.mean(model.predict(sample) == fitted) < _AGREEING:
        raise InputError("These values are not those that the model was fitted on. Pass those as `data`.")


def annotated_file(path: Path, model: Any, data: MultiView) -> bytes:
    import anndata

    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        copy = Path(folder, path.name.lower())
        with anndata.settings.override(allow_write_nullable_strings=True):
            annotate(open_cells(path), model, data).write(copy, compression=compression_of(path))
        return copy.read_bytes()
