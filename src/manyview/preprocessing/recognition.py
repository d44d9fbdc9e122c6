"""Choose a view's scaling from its values, however they are stored."""

import numpy as np
from scipy import sparse

from manyview._arrays import Floats, Matrix
from manyview.inference.steps import dense_copy
from manyview.preprocessing.assays import assay_scaling
from manyview.preprocessing.extremes import without_extremes
from manyview.preprocessing.valleys import within_mode_variances

_SPARSE_BELOW = 0.1  # share of non-zero cells
_CHECKLIST_FROM = 0.02  # share of ticks; where they are rarer, the columns are a vocabulary and most are unheard of
_FEWEST_WORDS = 16  # per row on average; with fewer ticks, their number is a finding and not a length to divide by
_FEW_NEGATIVE = 0.05  # of the non-zero cells; word weights that were centred or rounded have a few
_PROBED_CELLS, _FEWEST_PROBED_ROWS = 2**17, 150  # gaps wide enough to matter show in a small sample
_ALIKE = 2.0  # spreads within this factor can hardly be in different units


def choose_scaling(rows: Matrix, assay: str | None = None) -> str:
    """Name the scaling that suits these values. `assay` is what their names suggest."""
    cells = rows.data if sparse.issparse(rows) else rows
    values = cells[np.abs(cells) > 0] if cells.dtype.kind == "f" else cells[cells != 0]
    if found := assay_scaling(rows, values, assay):
        return "histogram" if found == "counts" and _have_one_total(rows) else found
    density = values.size / (rows.shape[0] * rows.shape[1])
    few_ticks = density >= _CHECKLIST_FROM and values.size < _FEWEST_WORDS * rows.shape[0]
    if (few_ticks or density >= _SPARSE_BELOW) and (values == 1).all():
        return "centred"
    if density < _SPARSE_BELOW:
        return "tfidf" if np.count_nonzero(values < 0) < _FEW_NEGATIVE * values.size else "unit"
    known = without_extremes(dense_copy(rows))
    filled = np.nan_to_num(known)
    if _share_bounds_or_fall(filled) or _differ_by_gaps_alone(known):
        return "centred"
    if values.min() < 0:
        return "standard"
    if _have_one_total(filled):
        return "histogram"
    whole = np.mean(values % 1 == 0) > 0.5  # reads that fit several genes leave some fractions
    # A table of ages and incomes has a long tail too, but its row totals are one or two columns.
    spread_out = ((filled.sum(axis=0) / filled.sum()) ** 2).sum() < 0.2
    long_tail = whole and (values < filled.max() / 50).mean() > 0.5
    return "counts" if long_tail and spread_out else "standard"


def _have_one_total(rows: Matrix) -> bool:
    totals = rows.sum(axis=1, dtype=float)
    if not (totals := totals[totals > 0]).size or totals.std() >= 0.01 * totals.mean():
        return False
    # Measurements far from zero have steady totals too, but no steadier than their columns.
    return bool(totals.std() < 0.2 * np.sqrt(np.nansum(dense_copy(rows).var(axis=0))))


def _share_bounds_or_fall(values: Floats) -> bool:
    """Whether a narrow column means little information, so that z-scores would raise noise to the signal's size.

    Columns that run between the same two bounds are pixels or ratings. Columns sorted by their spread come
    from a decomposition.
    """
    low, high, spreads = values.min(axis=0), values.max(axis=0), values.std(axis=0)
    if len(spreads) < 8 or not spreads.any():
        return False
    bounded = (high - low)[spreads > 0] >= 0.99 * (high.max() - low.min())
    ranks = np.argsort(np.argsort(-spreads))
    falling = spreads[0] > 1.5 * spreads[-1] and np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] > 0.95
    return bool(bounded.mean() > 0.5 or (falling and low.max() < 0))


def _differ_by_gaps_alone(known: Floats) -> bool:
    """Whether the wider columns are wide only because groups lie apart in them. Z-scores would close those gaps."""
    known = known[: max(_PROBED_CELLS // known.shape[1], _FEWEST_PROBED_ROWS)]
    values = known[~np.isnan(known).any(axis=1)]
    values = values[:, np.ptp(values, axis=0) > 0] if len(values) else values
    if values.size == 0 or _alike(spreads := values.std(axis=0)):
        return False
    scaled = (values - values.mean(axis=0)) / spreads.max()
    return _alike(np.sqrt(within_mode_variances(scaled)))


def _alike(spreads: Floats) -> bool:
    return bool(spreads.max() < _ALIKE * spreads.min())
