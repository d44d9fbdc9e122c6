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
    "components": "principal components: centred, relative sizes kept",
    "unit": "unit rows",
    "none": "as given",
}
_SPARSE_SCALINGS = ("tfidf", "unit", "none")  # these leave zeros as zeros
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
    if signed:
        return "components" if _falls_steadily(filled.std(axis=0)) else "standard"
    totals = filled.sum(axis=1)
    totals = totals[totals > 0]
    if totals.std() < 0.01 * totals.mean():
        return "histogram"
    whole = values.dtype.kind != "f" or bool((values == np.round(values)).all())
    # A table of ages and incomes has a long tail too, but its row totals are one or two columns.
    spread_out = ((filled.sum(axis=0) / totals.sum()) ** 2).sum() < 0.2
    long_tail = whole and (values < values.max() / 50).mean() > 0.5
    return "counts" if long_tail and spread_out else "standard"


def _falls_steadily(spreads: Floats) -> bool:
    """Columns sorted by spread come from a decomposition, and z-scores would raise its noise to its signal."""
    ranks = np.argsort(np.argsort(-spreads))
    return len(spreads) >= 8 and spreads[0] > 1.5 * spreads[-1] and bool(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] > 0.95)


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
            scaled = np.clip(values, -_Z_LIMIT, _Z_LIMIT, out=values).astype(np.float32)
            scaled[np.isnan(scaled)] = 0
            return scaled
        matrix = _csr(rows)
        if self.kind == "tfidf":
            matrix.data = np.log1p(np.maximum(matrix.data, 0)) * self.factor[matrix.indices]
        if self.kind != "none":
            lengths = np.sqrt(matrix.power(2).sum(axis=1))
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
    if kind == "components":
        spread[:] = spread.max()
    varies = spread > TINY * np.abs(centre)  # a constant column still shows rounding error
    return Scaler(kind, centre, np.divide(1, spread, out=np.zeros_like(spread), where=varies), depth)


def _even_out(values: Floats, kind: str, depth: float) -> Any:
    """Remove the row totals of counts and histograms, and damp their large values."""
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
