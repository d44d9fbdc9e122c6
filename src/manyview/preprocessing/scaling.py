"""Learn the steps of a scaling."""

import numpy as np
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Matrix
from manyview.inference.steps import Step, apply, dense_copy, scale
from manyview.preprocessing.assays import variable_genes
from manyview.preprocessing.extremes import without_extremes
from manyview.preprocessing.mixing import category_weights, has_few_values, knees

SCALINGS = {
    "tfidf": "word counts: log, inverse document frequency, unit rows",
    "counts": "sequencing counts: equal depth, log, z-score",
    "rna": "RNA counts: equal depth, log, the most variable genes, Pareto scaling",
    "log_rna": "logs of RNA counts: the most variable genes, Pareto scaling",
    "antibody": "antibody counts: centred log ratio",
    "peaks": "chromatin peaks: open or not, inverse document frequency, unit rows",
    "intensity": "intensities, where zero is not detected: equal totals, log, z-score",
    "histogram": "histograms: square root of shares, z-score",
    "mixed": "mixed columns: long tails damped, numbers as z-scores, categories weighed against them",
    "standard": "measurements: z-score",
    "centred": "columns in one unit, such as pixels or ticks: centred only",
    "sample": "z-score within each sample",
    "unit": "unit rows",
    "none": "as given",
    "graph": "precomputed graph: smooth eigenvectors",
    "kernel": "precomputed kernel: kernel principal components",
    "distance": "precomputed distances: classical scaling",
}
SCALES = {  # what `row_steps` leave of the values
    **dict.fromkeys(("counts", "rna"), "log(1 + counts at the median depth)"),
    **dict.fromkeys(("tfidf", "peaks"), "log(1 + counts)"),
    "antibody": "centred log ratio",
    "intensity": "log(1 + intensity over the detection limit, at the median total)",
    "histogram": "square root of the share",
    "sample": "z-score within the sample",
}
PAIRWISE = ("graph", "kernel", "distance")
_RNA = ("rna", "log_rna")
_Z_LIMIT = 4.0  # a rare value, such as ink in an image's corner, must not outweigh a whole row


def fit_scaling(rows: Matrix, kind: str, owners: Ints | None = None) -> list[Step]:
    """The steps of a scaling. Empty cells become the column's mean, or zero where zeros are kept.

    `owners` numbers the categorical column that each column was made from, with -1 for none.
    """
    fill = Step("fill_gaps")
    match kind:
        case "none":
            return [fill]
        case "unit":
            return [fill, Step("unit_rows")]
        case "graph":
            # The mean degree is added as in regularised spectral clustering, or stray pairs would look like clusters.
            degrees = fill(rows.astype(np.float32)).sum(axis=0).astype(float)
            return [fill, Step("multiply", factors=(degrees + degrees.mean() + TINY) ** -0.5), Step("unit_rows")]
        case "tfidf":
            rarity = 1 + np.log((1 + rows.shape[0]) / (1 + (abs(rows) > 0).sum(axis=0)))
            return [fill, Step("positive_part"), Step("log1p"), Step("multiply", factors=rarity), Step("unit_rows")]
        case "peaks":
            return [fill, Step("clip", limit=1.0), *fit_scaling(rows, "tfidf")[1:]]
        case "mixed":
            return _mixed(without_extremes(dense_copy(rows)), np.full(rows.shape[1], -1) if owners is None else owners)
    first = row_steps(rows, kind)
    if kind in _RNA:
        logs = scale(first, rows)
        first.append(Step("take_columns", columns=variable_genes(logs), width=rows.shape[1]))
        values = first[-1](logs).toarray()
    else:
        values = apply(first, dense_copy(rows)) if first else without_extremes(dense_copy(rows))
    centre, factors = _column_statistics(values, kind)
    clip = [] if kind in ("sample", *_RNA, *PAIRWISE) else [Step("clip", limit=_Z_LIMIT)]
    return [*first, Step("add", offsets=-centre), Step("multiply", factors=factors), *clip, fill]


def _mixed(values: Floats, owners: Ints) -> list[Step]:
    damp = Step("damp", knees=knees(values))
    is_tick = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
    owners = np.where((owners < 0) & has_few_values(values), owners.max() + 1 + np.arange(len(owners)), owners)
    centre, factors = _column_statistics(damp(values), "standard")
    # Z-scores would make the rarest category the widest gap. As it is, a whole categorical column varies less than 1.
    factors = np.where(is_tick, factors > 0, factors)
    factors *= category_weights(values * factors, owners)
    steps = Step("add", offsets=-centre), Step("multiply", factors=factors), Step("clip", limit=_Z_LIMIT)
    return [damp, *steps, Step("fill_gaps")]


def row_steps(rows: Matrix, kind: str) -> list[Step]:
    """Remove what belongs to a row as a whole, such as its total, and damp large counts."""
    fill, positive, log = Step("fill_gaps"), Step("positive_part"), Step("log1p")
    match kind:
        case "counts" | "rna" | "intensity":
            depth = _median_total(rows) / (_detection_limit(rows) if kind == "intensity" else 1)
            steps = [positive, Step("set_row_total", total=max(depth, 1.0)), log]
            return [fill, *steps] if kind == "rna" else steps
        case "antibody":
            return [positive, log, Step("centre_rows")]
        case "tfidf" | "peaks":
            return [fill, positive, log]
        case "unit" | "log_rna":
            return [fill]
        case "histogram":
            return [positive, Step("set_row_total", total=1.0), Step("power", exponent=0.5)]
        case "sample":
            return [Step("centre_rows"), Step("unit_row_variance")]
        case "kernel":
            return [Step("centre_rows")]
        case "distance":
            return [Step("power", exponent=2.0), Step("multiply", factors=-0.5), Step("centre_rows")]
    return []


def _median_total(rows: Matrix) -> float:
    if sparse.issparse(rows):
        return float(np.median(Step("fill_gaps")(rows.astype(float)).sum(axis=1)))
    return float(np.median(np.nansum(rows, axis=1, dtype=float)))


def _detection_limit(rows: Matrix) -> float:
    """With values in this unit, log(1 + x) puts a zero just below the lowest that were detected."""
    cells = rows.data if sparse.issparse(rows) else rows
    return float(np.quantile(detected, 0.01)) if (detected := cells[cells > 0]).size else 1.0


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
    if kind in _RNA:  # z-scores would raise the noise of rare genes to the size of markers
        spread = np.sqrt(spread)
    if kind in ("centred", "antibody", *PAIRWISE):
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
