"""The features that set each cluster apart."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from manyview._arrays import TINY, Bools, Floats, Ints, Matrix, row_blocks
from manyview._threads import thread_map
from manyview.data.expansion import count_words
from manyview.data.multiview import MultiView
from manyview.graph.kmeans import membership
from manyview.inference.steps import dense_copy, keep_zeros, scale, scale_to_single
from manyview.preprocessing.encoders import sample_rows
from manyview.preprocessing.scaling import PAIRWISE, SCALES, row_steps

COLUMNS = [
    "cluster", "view", "feature", "effect", "mean_inside", "mean_outside", "log2_fold_change", "share_inside",
    "share_outside", "auc", "scale",
]  # fmt: skip
_PER_CLUSTER = 25  # samples, which a rare cluster keeps in the sample of a large view
_RANKED_ROWS = 4096  # ranking is slow, so the AUC and the shares come from a smaller sample
_LOGGED = ("rna", "log_rna", "counts", "tfidf", "antibody", "intensity")


class Described(NamedTuple):
    """A view as far as its columns mean something to a reader."""

    values: Matrix
    names: pd.Index[Any] | None
    scaling: str
    present: Bools


def described_views(model: Any, data: MultiView) -> dict[str, Described]:
    """An encoded text is described by its words. Encoded pictures and precomputed views have nothing to name."""
    views = {}
    for name, view in data.views.items():
        made, present = data.expansions.get(name), data.present[name]
        if made and made.encoder and made.encoder.reads == "text":
            views[name] = Described(*count_words(pd.Series(data.items[name])), "tfidf", present)
        elif model.scalings_[name] not in PAIRWISE and not (made and made.encoder):
            views[name] = Described(view, data.columns.get(name), model.scalings_[name], present)
    return views


def marker_values(view: Described, rows: Ints, columns: Ints) -> Floats:
    """These cells on the scale of the markers, and NaN where a sample lacks the view."""
    if steps := row_steps(view.values[np.flatnonzero(view.present)[:_RANKED_ROWS]], view.scaling):
        width = (
            view.values.nnz // len(view.present)
            if keep_zeros(steps) and sparse.issparse(view.values)
            else view.values.shape[1]
        )
        parts = thread_map(
            lambda own: dense_copy(scale(steps, view.values[rows[own]])[:, columns]), row_blocks(len(rows), width)
        )
    else:
        parts = [dense_copy(view.values[rows[own]][:, columns]) for own in row_blocks(len(rows), view.values.shape[1])]
    return np.where(view.present[rows, None], np.vstack(parts), np.nan)


def distinctive_features(model: Any, views: dict[str, Described], *, top: int = 20) -> dict[int, pd.DataFrame]:
    """For each level, cluster and view, the columns whose mean differs most from that of the other samples.

    All figures are on one scale, which `scale` names. `effect` is the difference of the means in standard deviations
    of the column, and `auc` the chance that a member has a higher value than another sample. The shares are of values
    above zero. Large views are sampled.
    """
    levels: dict[int, Ints] = {count: labels.to_numpy() for count, labels in model.levels_.items()}
    tables: dict[int, list[pd.DataFrame]] = {count: [] for count in levels}
    for name, (view, columns, scaling, present) in views.items():
        rows = np.random.default_rng(0).permutation(np.flatnonzero(present))
        rare = pd.Series(rows).groupby(levels[max(levels)][rows]).cumcount().to_numpy() < _PER_CLUSTER
        ranked = np.union1d(rows[:_RANKED_ROWS], rows[rare])
        rows = np.union1d(sample_rows(view, rows, scaling), ranked)
        raw, finest, ranked = view[rows], levels[max(levels)][rows], np.searchsorted(rows, ranked)
        values = _on_scale(raw, scaling)
        moments, few = (
            _moments(values, finest),
            (values[ranked], raw[ranked]) if len(ranked) < len(rows) else (values, raw),
        )
        for count, labels in levels.items():
            parents = np.zeros(finest.max() + 1, dtype=np.intp)
            parents[finest] = labels[rows]
            table = _by_means([membership(parents, count).T @ one for one in moments], top)
            table = _with_fold_change(_with_ranks(table, *few, labels[rows][ranked]), scaling, values)
            table["position"] = places = table["feature"]
            table["feature"] = "column " + places.astype(str) if columns is None else columns[places].astype(str)
            tables[count].append(table.assign(view=name, scale=SCALES.get(scaling, "as given")))
    return {count: _ordered([table for table in own if len(table)]) for count, own in tables.items()}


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
    for columns in row_blocks(*values.shape[::-1]):
        block = values[:, columns].astype(float)
        known = np.nan_to_num(block)
        moments[..., columns] = [members @ one for one in (~np.isnan(block), known, known**2)]
    return list(moments)


def _by_means(moments: list[Floats], top: int) -> pd.DataFrame:
    """The `top` columns of each cluster that has samples, if others have some too."""
    counts, sums, squares = moments
    n, total = counts.sum(axis=0) + TINY, sums.sum(axis=0)
    spread = np.sqrt(np.maximum(squares.sum(axis=0) / n - (total / n) ** 2, 0))
    inside, outside = sums / (counts + TINY), (total - sums) / (n - counts + TINY)
    comparable = (counts > 0) & (n - counts > 0.5)
    effects = np.where(comparable & (spread > 1e-6 * np.abs(total / n)), (inside - outside) / (spread + TINY), 0)
    present = np.flatnonzero(comparable.any(axis=1))
    columns = np.argsort(-np.abs(effects[present]), axis=1, kind="stable")[:, :top]
    cells = present.repeat(columns.shape[1]), columns.ravel()
    figures = {"effect": effects[cells], "mean_inside": inside[cells], "mean_outside": outside[cells]}
    return pd.DataFrame({"cluster": cells[0], "feature": cells[1]} | figures)


def _with_ranks(table: pd.DataFrame, values: Matrix, raw: Matrix, labels: Ints) -> pd.DataFrame:
    """With the shares above zero and the AUC."""
    shown, places = np.unique(table["feature"].to_numpy(), return_inverse=True)
    members = membership(labels, labels.max() + 1).T.astype(float)
    sums = np.zeros((3, members.shape[0], len(shown)))
    for block in row_blocks(len(shown), len(labels)):
        chosen = dense_copy(values[:, shown[block]])
        known = ~np.isnan(chosen)
        ranks = rankdata(np.where(known, chosen, np.inf), axis=0) * known
        sums[..., block] = [members @ one for one in (known, dense_copy(raw[:, shown[block]]) > 0, ranks)]
    (n_in, above, ranks), (n_all, all_above, _) = sums[:, table["cluster"], places], sums.sum(axis=1)[:, places]
    n_out = n_all - n_in
    return table.assign(
        share_inside=above / (n_in + TINY),
        share_outside=(all_above - above) / (n_out + TINY),
        auc=(ranks - n_in * (n_in + 1) / 2) / (n_in * n_out + TINY),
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
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=[*COLUMNS, "position"])
    table = table.assign(size=-table["effect"].abs()).sort_values(["cluster", "size"], ignore_index=True)
    return table[[*COLUMNS, "position"]]
