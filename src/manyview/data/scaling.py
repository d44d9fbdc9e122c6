"""Choose a scaling from a view's content, learn it, and apply it to any rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from manyview._arrays import TINY, Floats, Matrix, Sparse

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
_SPARSE_SCALINGS = ("tfidf", "unit", "none", "graph")  # these leave zeros as zeros
_SPARSE_BELOW = 0.1  # share of non-zero cells
_Z_LIMIT = 4.0  # a rare value, such as ink in an image's corner, must not outweigh a whole row


def choose_scaling(rows: Matrix) -> str:
    """Name the scaling that suits these values, however they are stored."""
    cells = rows.data if sparse.issparse(rows) else rows
    values = cells[np.abs(cells) > 0] if cells.dtype.kind == "f" else cells[cells != 0]
    signed = values.size == 0 or values.min() < 0
    if values.size < _SPARSE_BELOW * rows.shape[0] * rows.shape[1]:
        return "unit" if signed else "tfidf"
    filled = np.nan_to_num(_dense(rows), copy=False)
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


@dataclass
class Scaler:
    """A learned scaling. Empty cells become the column's mean, or zero under the sparse scalings."""

    kind: str
    centre: Floats
    factor: Floats
    depth: float = 1.0  # the row total that sequencing counts are brought to

    @property
    def centred(self) -> bool:
        return self.kind not in _SPARSE_SCALINGS

    def __call__(self, rows: Matrix) -> Matrix:
        """Scaled float32 rows, in a new matrix."""
        if self.centred:
            values = _even_out(_dense(rows), self.kind, self.depth)
            values -= self.centre
            values *= self.factor
            if self.kind not in ("sample", *PAIRWISE):
                np.clip(values, -_Z_LIMIT, _Z_LIMIT, out=values)
            scaled = values.astype(np.float32)
            scaled[np.isnan(scaled)] = 0
            return scaled
        matrix = _csr(rows)
        if self.kind == "tfidf":
            matrix.data = np.log1p(np.maximum(matrix.data, 0)) * self.factor[matrix.indices]
        if self.kind != "none":
            lengths = matrix.sum(axis=1) if self.kind == "graph" else np.sqrt(matrix.power(2).sum(axis=1))
            matrix.data /= np.repeat(np.maximum(lengths, TINY**2), np.diff(matrix.indptr))
        return matrix.astype(np.float32)


def fit_scaler(rows: Matrix, kind: str) -> Scaler:
    if kind in _SPARSE_SCALINGS:
        frequency = np.bincount(_csr(rows).indices, minlength=rows.shape[1])
        return Scaler(kind, np.zeros(0), 1 + np.log((1 + rows.shape[0]) / (1 + frequency)))
    values = _dense(rows)
    depth = float(np.median(np.nansum(values, axis=1))) if kind == "counts" else 1.0
    values = _even_out(values, kind, depth)
    gaps = np.isnan(values)
    known = np.maximum(len(values) - gaps.sum(axis=0), 1)
    values[gaps] = 0
    centre = values.sum(axis=0) / known
    values -= centre
    values[gaps] = 0
    spread = np.sqrt(np.einsum("ij,ij->j", values, values) / known)
    if kind in ("centred", *PAIRWISE):
        spread[:] = spread.max()
    if kind == "sample":
        spread[:] = 1
    varies = spread > TINY * np.abs(centre)  # a constant column still shows rounding error
    return Scaler(kind, centre, np.divide(1, spread, out=np.zeros_like(spread), where=varies), depth)


def _even_out(values: Floats, kind: str, depth: float) -> Any:
    """Remove what belongs to a row as a whole, such as its total, and damp large counts."""
    if kind in ("sample", *PAIRWISE):
        values = -0.5 * values**2 if kind == "distance" else values
        known = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True), 2)
        values -= np.nansum(values, axis=1, keepdims=True) / known
        return (
            values / np.sqrt(np.nansum(values**2, axis=1, keepdims=True) / (known - 1) + TINY**2)
            if kind == "sample"
            else values
        )
    if kind not in ("counts", "histogram"):
        return values
    np.maximum(values, 0, out=values)
    values *= depth / np.maximum(np.nansum(values, axis=1, keepdims=True), TINY**2)
    return (np.log1p if kind == "counts" else np.sqrt)(values, out=values)


def _dense(rows: Matrix) -> Floats:
    return np.array(rows.toarray() if sparse.issparse(rows) else rows, dtype=np.float64, order="C")


def _csr(rows: Matrix) -> Sparse:
    matrix = sparse.csr_array(rows, dtype=np.float64, copy=True)
    matrix.data[np.isnan(matrix.data)] = 0
    matrix.eliminate_zeros()
    return matrix
