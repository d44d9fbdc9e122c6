"""The features that set each cluster apart."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview._arrays import TINY
from manyview.data.multiview import MultiView
from manyview.graph.kmeans import membership
from manyview.inference.steps import scale_to_single
from manyview.preprocessing.encoders import sample_rows
from manyview.preprocessing.scaling import PAIRWISE, fit_scaling


def distinctive_features(model: Any, data: MultiView, *, top: int = 20) -> pd.DataFrame:
    """For each cluster and view, the columns whose scaled mean differs most from that of the other samples.

    `effect` is that difference in standard deviations of the column. The two means are of the raw values.
    Large views are sampled.
    """
    tables = [pd.DataFrame(columns=["cluster", "view", "feature", "effect", "mean_inside", "mean_outside"])]
    for name, view in data.views.items():
        if model.scalings_[name] in PAIRWISE or model.n_clusters_ < 2:
            continue
        rows = np.random.default_rng(0).permutation(np.flatnonzero(data.present[name]))
        rows = np.sort(sample_rows(view, rows, model.scalings_[name]))
        raw, members = view[rows], membership(model.labels_[rows], model.n_clusters_)
        scaled = scale_to_single(fit_scaling(raw, model.scalings_[name]), raw)
        spread = np.sqrt(np.maximum((scaled**2).mean(axis=0) - scaled.mean(axis=0) ** 2, 0))
        effects = np.subtract(*_means(scaled, members)) / (spread + 1e-6)
        effects[members.sum(axis=0) == 0] = 0
        inside, outside = _means(raw, members)
        columns = np.argsort(-np.abs(effects), axis=1)[:, :top].ravel()
        clusters = np.arange(model.n_clusters_).repeat(min(top, view.shape[1]))
        names = (
            data.columns[name].astype(str)[columns] if name in data.columns else [f"column {at + 1}" for at in columns]
        )
        values = (part[clusters, columns] for part in (effects, inside, outside))
        tables.append(pd.DataFrame(dict(zip(tables[0], (clusters, name, names, *values), strict=True))))
    table = pd.concat(tables[1:] or tables, ignore_index=True)
    return (
        table.assign(size=-table["effect"].abs())
        .sort_values(["cluster", "size"], ignore_index=True)
        .drop(columns="size")
    )


def _means(values: Any, members: Any) -> tuple[Any, Any]:
    """Clusters x columns, inside and outside each cluster, over the cells that have a value."""
    values = values.astype(np.result_type(values.dtype, np.float32))
    cells = values.data if sparse.issparse(values) else values
    gaps = np.isnan(cells)
    cells[gaps] = 0
    sums, counts = members.T @ values, members.sum(axis=0)[:, None]
    sums, counts = (sums.toarray(), counts) if sparse.issparse(sums) else (sums, counts - members.T @ gaps)
    return sums / (counts + TINY), (sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts + TINY)
