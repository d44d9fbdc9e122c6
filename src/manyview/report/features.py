"""The features that set each cluster apart."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from manyview._arrays import TINY, Floats, Ints, Matrix
from manyview.data.multiview import MultiView
from manyview.graph.kmeans import membership
from manyview.inference.steps import dense_copy, scale_to_single
from manyview.preprocessing.encoders import sample_rows
from manyview.preprocessing.scaling import PAIRWISE, SCALES, row_steps

COLUMNS = [
    "cluster", "view", "feature", "effect", "mean_inside", "mean_outside", "log2_fold_change", "share_inside",
    "share_outside", "auc", "scale",
]  # fmt: skip
_PER_CLUSTER = 50  # samples, which a rare cluster keeps in the sample of a large view
_LOGGED = ("rna", "log_rna", "counts", "tfidf", "antibody", "intensity")


def distinctive_features(model: Any, data: MultiView, *, top: int = 20) -> dict[int, pd.DataFrame]:
    """For each level, cluster and view, the columns whose mean differs most from that of the other samples.

    All figures are on one scale, which `scale` names. `effect` is the difference of the means in standard deviations
    of the column, and `auc` the chance that a member has a higher value than another sample. The shares are of values
    above zero. Large views are sampled.
    """
    levels = {count: labels.to_numpy() for count, labels in model.levels_.items()}
    tables: dict[int, list[pd.DataFrame]] = {count: [] for count in levels}
    for name, view in data.views.items():
        if (scaling := model.scalings_[name]) in PAIRWISE:
            continue
        rows = np.random.default_rng(0).permutation(np.flatnonzero(data.present[name]))
        rare = pd.Series(rows).groupby(levels[max(levels)][rows]).cumcount().to_numpy() < _PER_CLUSTER
        rows = np.union1d(sample_rows(view, rows, scaling), rows[rare])
        raw = view[rows]
        values = _on_scale(raw, scaling)
        moments = _moments(values, levels[max(levels)][rows])
        for count, labels in levels.items():
            if len(np.unique(labels[rows])) > 1:
                parents = np.zeros(len(moments[0]), dtype=np.intp)
                parents[levels[max(levels)][rows]] = labels[rows]
                table = _compare(
                    values, raw, labels[rows], [membership(parents, count).T @ one for one in moments], top
                )
                names = data.columns.get(name, pd.RangeIndex(1, view.shape[1] + 1))[table["feature"]].astype(str)
                table["feature"] = names if name in data.columns else "column " + names
                tables[count].append(
                    _with_fold_change(table, scaling, values).assign(view=name, scale=SCALES.get(scaling, "as given"))
                )
    return {count: _ordered(own) for count, own in tables.items()}


def _on_scale(raw: Matrix, scaling: str) -> Matrix:
    steps = row_steps(raw, scaling)
    # Without steps, gaps stay gaps.
    return scale_to_single(steps, raw) if steps else dense_copy(raw).astype(np.float32)


def _moments(values: Matrix, labels: Ints) -> list[Floats]:
    """Clusters x columns: how many cells have a value, their sum, and the sum of their squares."""
    members = membership(labels, labels.max() + 1).T.astype(float)
    if sparse.issparse(values):
        counts = np.outer(members.sum(axis=1), np.ones(values.shape[1]))
        return [counts, (members @ values).toarray(), (members @ values.power(2)).toarray()]
    moments = np.zeros((3, members.shape[0], values.shape[1]))
    for start in range(0, values.shape[1], 4096):
        block = values[:, start : start + 4096].astype(float)
        known = np.nan_to_num(block)
        moments[..., start : start + 4096] = [members @ one for one in (~np.isnan(block), known, known**2)]
    return list(moments)


def _compare(values: Matrix, raw: Matrix, labels: Ints, moments: list[Floats], top: int) -> pd.DataFrame:
    counts, sums, squares = moments
    n, total = counts.sum(axis=0) + TINY, sums.sum(axis=0)
    spread = np.sqrt(np.maximum(squares.sum(axis=0) / n - (total / n) ** 2, 0))
    inside, outside = sums / (counts + TINY), (total - sums) / (n - counts + TINY)
    comparable = (counts > 0) & (n - counts > 0.5) & (spread > 1e-6 * np.abs(total / n))
    effects = np.where(comparable, (inside - outside) / (spread + TINY), 0)
    present = np.unique(labels)
    columns = np.argsort(-np.abs(effects[present]), axis=1, kind="stable")[:, :top]
    clusters, columns = present.repeat(columns.shape[1]), columns.ravel()
    shown, places = np.unique(columns, return_inverse=True)
    chosen, members = dense_copy(values[:, shown]), membership(labels, len(counts)).T.astype(float)
    above = members @ (dense_copy(raw[:, shown]) > 0)
    ranks = members @ np.nan_to_num(
        rankdata(chosen, axis=0, nan_policy="omit" if np.isnan(chosen).any() else "propagate")
    )
    n_in = counts[clusters, columns]
    n_out = n[columns] - n_in
    return pd.DataFrame(
        {
            "cluster": clusters,
            "feature": columns,
            "effect": effects[clusters, columns],
            "mean_inside": inside[clusters, columns],
            "mean_outside": outside[clusters, columns],
            "share_inside": above[clusters, places] / (n_in + TINY),
            "share_outside": (above.sum(axis=0) - above)[clusters, places] / n_out,
            "auc": (ranks[clusters, places] - n_in * (n_in + 1) / 2) / (n_in * n_out + TINY),
        }
    )


def _with_fold_change(table: pd.DataFrame, scaling: str, values: Matrix) -> pd.DataFrame:
    """Of the means with their logarithm undone, as scanpy has it. Values that can be negative have none."""
    inside, outside = table["mean_inside"], table["mean_outside"]
    if scaling == "antibody":
        return table.assign(log2_fold_change=(inside - outside) / np.log(2))
    if np.nanmin(values.data if sparse.issparse(values) else values, initial=0) < 0:
        return table.assign(log2_fold_change=np.nan)
    inside, outside = (np.expm1(inside), np.expm1(outside)) if scaling in _LOGGED else (inside, outside)
    return table.assign(log2_fold_change=np.log2((inside + 1e-9) / (outside + 1e-9)))


def _ordered(tables: list[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)
    table = table.assign(size=-table["effect"].abs()).sort_values(["cluster", "size"], ignore_index=True)
    return table[COLUMNS]
