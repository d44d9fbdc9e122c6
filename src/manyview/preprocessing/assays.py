"""Recognise the assay behind a view, and choose the genes that vary."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Matrix

VARIABLE_GENES = 2000  # as Seurat and scanpy take
_BY_VIEW = {
    "rna": r"(.*[_. ])?(m|sc|sn)?(rna|gex)|gene expression",
    "antibody": r"adt|cite|prot|antibod.*",
    "peaks": r"(sc)?atac|peaks",
}
_BY_COLUMNS = {
    "antibody": r".*(totalseq|adt|antibody).*",
    "peaks": r"chr\w+[:_-]\d+[_-]\d+",
    "rna": r"ens[a-z]*g\d{6}.*",
}
_LARGEST_LOG = 20  # of a million, to base 2
_PROBED = 200  # names
_LARGE_COUNT, _HEAVY = 10, 0.2  # of all counts in RNA are in cells that large, and of those in texts fewer
_FEWEST_FEATURES, _GENES_FROM = 10, 500  # fewer columns are a table of measurements; more are no panel of markers
_TREND_GENES, _FEWEST_CELLS = 101, 5  # of like mean, whose median is a gene's noise; in which a gene must be seen


def named_assay(view: str, columns: pd.Index[Any] | None) -> str | None:
    """What a view's name or feature type, or the names of its columns, say that it is."""
    names = [] if columns is None else list(map(str, columns[:: 1 + len(columns) // _PROBED]))
    for assay, pattern in _BY_COLUMNS.items():
        if 2 * sum(bool(re.fullmatch(pattern, name, re.IGNORECASE)) for name in names) > len(names):
            return assay
    if 2 * sum(name.isalpha() and name.islower() for name in names) > len(names):
        return "words"
    return next((assay for assay, pattern in _BY_VIEW.items() if re.fullmatch(pattern, view, re.IGNORECASE)), None)


def assay_scaling(rows: Matrix, values: Floats, named: str | None) -> str | None:
    """The scaling for counts of molecules or for intensities, if that is what the non-zero `values` are.

    Neither the share of zeros nor a few fractions matter, as those vary with the depth and the aligner.
    """
    width = rows.shape[1]
    if not values.size or values.min() < 0 or (width < _FEWEST_FEATURES and named != "antibody"):
        return None
    are_counts = np.mean(values % 1 == 0) > 0.5 and (values.min() < _LARGE_COUNT or named in ("rna", "antibody"))
    if are_counts and named in ("rna", "antibody", "peaks") and (values.max() > _LARGE_COUNT or named == "peaks"):
        return "counts" if named == "rna" and width < _GENES_FROM else named
    if not are_counts and width >= _GENES_FROM and values.max() < _LARGEST_LOG and _are_logs(rows, values, named):
        return "log_rna"
    if named == "words" or values[values >= _LARGE_COUNT].sum() < _HEAVY * values.sum() or not _skewed(rows):
        return None
    if are_counts:
        return "rna" if width >= _GENES_FROM else "counts"
    low, high = np.quantile(values[:: 1 + len(values) // 2**16], [0.05, 0.95])
    return "intensity" if high > 30 * low and width >= 5 * _FEWEST_FEATURES else None


def _are_logs(rows: Matrix, values: Floats, named: str | None) -> bool:
    """Of sparse counts at equal depth. That shows in their totals, unless genes were dropped afterwards."""
    if values.size > rows.shape[0] * rows.shape[1] / 2 or values.max() < 1.5:
        return False
    totals = np.expm1(sparse.csr_array(rows)).sum(axis=1)
    return named == "rna" or bool(totals.std() < 0.01 * totals.mean())


def _skewed(rows: Matrix) -> bool:
    """Whether most columns have a long upper tail, with no common ceiling as pixels have."""
    probed = rows[:, :: 1 + rows.shape[1] // _PROBED]
    probed = np.nan_to_num(probed.toarray() if sparse.issparse(probed) else probed).astype(float)
    probed = probed[:, probed.std(axis=0) > 0]
    if not probed.size or np.mean(probed.max(axis=0) > 0.9 * probed.max()) > 0.25:
        return False
    skewness = np.mean((probed - probed.mean(axis=0)) ** 3, axis=0) / probed.std(axis=0) ** 3
    return bool(np.median(skewness) > 1)


def variable_genes(logs: Any) -> Ints:
    """The genes whose variance most exceeds that of genes with a like mean. `logs` is sparse."""
    means, seen = logs.mean(axis=0), np.bincount(logs.indices, minlength=logs.shape[1])
    dispersions = (logs.power(2).mean(axis=0) - means**2) / (means + TINY)
    order = np.argsort(means, kind="stable")
    order = order[seen[order] >= min(_FEWEST_CELLS, seen.max())]
    trend = pd.Series(dispersions[order]).rolling(_TREND_GENES, center=True, min_periods=1).median().to_numpy()
    chosen: Ints = order[np.argsort(-dispersions[order] / (trend + TINY), kind="stable")[:VARIABLE_GENES]]
    return np.sort(chosen)
