"""Choose a scaling from a view's content, and learn its steps."""

import numpy as np
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Matrix
from manyview.inference.steps import Step, apply, dense_copy

SCALINGS = {
    "tfidf": "word counts: log, inverse document frequency, unit rows",
    "counts": "sequencing counts: equal depth, log, z-score",
    "histogram": "histograms: square root of shares, z-score",
    "standard": "measurements: z-score",
    "centred": "columns in one unit, such as pixels: centred only",
    "sample": "z-score within each sample",
    "unit": "unit rows",
    "none": "as given",
    "graph": "precomputed graph: smooth eigenvectors",
    "kernel": "precomputed kernel: kernel principal components",
    "distance": "precomputed distances: classical scaling",
}
PAIRWISE = ("graph", "kernel", "distance")
_SPARSE_BELOW = 0.1  # share of non-zero cells
_Z_LIMIT = 4.0  # a rare value, such as ink in an image's corner, must not outweigh a whole row


def choose_scaling(rows: Matrix) -> str:
    """Name the scaling that suits these values, however they are stored."""
    cells = rows.data if sparse.issparse(rows) else rows
    values = cells[np.abs(cells) > 0] if cells.dtype.kind == "f" else cells[cells != 0]
    signed = values.size == 0 or values.min() < 0
    if values.size < _SPARSE_BELOW * rows.shape[0] * rows.shape[1]:
        return "unit" if signed else "tfidf"
    filled = np.nan_to_num(dense_copy(rows), copy=False)
    if _share_a_unit(filled):
        return "centred"
    if signed:
        return "standard"
    totals = filled.sum(axis=1)
    totals = totals[totals > 0]
    # Measurements far from zero have steady totals too, but no steadier than their columns.
    if totals.std() < min(0.01 * totals.mean(), 0.2 * np.sqrt(filled.var(axis=0).sum())):
        return "histogram"
    whole = values.dtype.kind != "f" or bool((values == np.round(values)).all())
    # A table of ages and incomes has a long tail too, but its row totals are one or two columns.
    spread_out = ((filled.sum(axis=0) / totals.sum()) ** 2).sum() < 0.2
    long_tail = whole and (values < values.max() / 50).mean() > 0.5
    return "counts" if long_tail and spread_out else "standard"


def _share_a_unit(values: Floats) -> bool:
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


def fit_scaling(rows: Matrix, kind: str) -> list[Step]:
    """The steps of a scaling. Empty cells become the column's mean, or zero where zeros are kept."""
    fill = Step("fill_gaps")
    match kind:
        case "none":
            return [fill]
        case "unit":
            return [fill, Step("unit_rows")]
        case "graph":
            return [fill, Step("set_row_total", total=1.0)]
        case "tfidf":
            rarity = 1 + np.log((1 + rows.shape[0]) / (1 + (abs(rows) > 0).sum(axis=0)))
            return [fill, Step("positive_part"), Step("log1p"), Step("multiply", factors=rarity), Step("unit_rows")]
    values = dense_copy(rows)
    within_rows = _row_steps(values, kind)
    centre, factors = _column_statistics(apply(within_rows, values), kind)
    clip = [] if kind in ("sample", *PAIRWISE) else [Step("clip", limit=_Z_LIMIT)]
    return [*within_rows, Step("add", offsets=-centre), Step("multiply", factors=factors), *clip, fill]


def _row_steps(values: Floats, kind: str) -> list[Step]:
    """Remove what belongs to a row as a whole, such as its total, and damp large counts."""
    match kind:
        case "counts":
            depth = max(float(np.median(np.nansum(values, axis=1))), 1.0)
            return [Step("positive_part"), Step("set_row_total", total=depth), Step("log1p")]
        case "histogram":
            return [Step("positive_part"), Step("set_row_total", total=1.0), Step("power", exponent=0.5)]
        case "sample":
            return [Step("centre_rows"), Step("unit_row_variance")]
        case "kernel":
            return [Step("centre_rows")]
        case "distance":
            return [Step("power", exponent=2.0), Step("multiply", factors=-0.5), Step("centre_rows")]
    return []


def _column_statistics(values: Floats, kind: str) -> tuple[Floats, Floats]:
    """Each column's centre, and the factor that brings it to size. Overwrites `values`."""
    gaps = np.isnan(values)
    known = np.maximum(len(values) - gaps.sum(axis=0), 1)
    values[gaps] = 0
    mean = values.sum(axis=0) / known
    values -= mean
    values[gaps] = 0
    spread = np.sqrt(np.einsum("ij,ij->j", values, values) / known)
    spread[spread <= TINY * np.abs(mean)] = 0  # a constant column still shows rounding error
    centre = mean if kind in PAIRWISE else _blurred(mean, spread, known)
    varies, spread = spread > 0, np.hypot(spread, centre - mean)
    if kind in ("centred", *PAIRWISE):
        spread[:] = spread[varies].max(initial=0)
    if kind == "sample":
        spread[:] = 1
    return centre, np.divide(1, spread, out=np.zeros_like(spread), where=varies)


def _blurred(mean: Floats, spread: Floats, known: Ints) -> Floats:
    """The means, rounded by as much as one sample can move them, and zero for a column that does not vary.

    From an exact mean and the means of all other clusters, a sample that is alone in its cluster could be rebuilt.
    """
    step = _Z_LIMIT * spread / known
    return np.asarray(step * np.round(np.divide(mean, step, out=np.zeros_like(mean), where=step > 0)))
