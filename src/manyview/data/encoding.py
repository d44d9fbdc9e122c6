"""From a raw view to its scores: dense, scaled coordinates on a bounded number of axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview._arrays import TINY, Bools, Floats, Ints, Matrix, row_blocks
from manyview._threads import thread_map
from manyview.data.compression import principal_axes
from manyview.data.multiview import MultiView
from manyview.data.scaling import Scaler, choose_scaling, fit_scaler
from manyview.errors import InputError, some

_SAMPLE_CELLS = 2**23  # scalings and axes are learned from this many cells of a larger view
_SAMPLE_ROWS = 4096  # but from no fewer rows than this
_BLANK_MEANS_ABSENT = ("tfidf", "counts", "histogram", "unit")


@dataclass
class Scores:
    """All views of some samples, encoded. This is what graphs and solvers work on."""

    views: list[Floats]  # zero where the sample lacks the view
    present: Bools  # views x samples

    def __len__(self) -> int:
        return int(self.present.shape[1])

    def take(self, rows: Any) -> "Scores":
        return Scores([view[rows] for view in self.views], self.present[:, rows])


@dataclass
class ViewEncoder:
    """How one view is read: its columns, its scaling and its axes."""

    name: str
    columns: list[str] | None
    scaler: Scaler
    axes: Floats
    structure: float  # the share of variance beyond what independent columns would show

    def match_columns(self, data: MultiView) -> Ints | slice:
        """Where this encoder's columns stand in new data."""
        given, width = data.columns.get(self.name), data.views[self.name].shape[1]
        if self.columns is None or given is None:
            if width != len(self.axes):
                raise InputError(
                    f"View {self.name!r} has {width} columns, but the model was fitted on {len(self.axes)}."
                )
            return slice(None)
        places = given.astype(str).get_indexer(pd.Index(self.columns))
        if (places < 0).any():
            absent = np.array(self.columns)[places < 0]
            raise InputError(f"View {self.name!r} lacks columns that the model needs: {some(absent)}.")
        return slice(None) if np.array_equal(places, np.arange(width)) else places

    def __call__(self, rows: Matrix) -> tuple[Floats, Bools]:
        """The rows' scores, and which rows say anything: a document without words does not."""
        scaled = self.scaler(rows)
        if self.scaler.kind not in _BLANK_MEANS_ABSENT:
            return scaled @ self.axes, np.ones(rows.shape[0], dtype=bool)
        return scaled @ self.axes, (abs(rows) > 0).sum(axis=1) > 0


def fit_encoder(data: MultiView, name: str, order: Ints, scaling: str, max_rank: int | None) -> ViewEncoder:
    """Learn a view's scaling and axes from the first rows of `order` that have it."""
    view, rows = data.views[name], order[data.present[name][order]]
    if len(rows) == 0:
        raise InputError(f"View {name!r} is empty: every row is NaN. Leave it out.")
    kind = choose_scaling(view[rows[: _sample_size(view, view.shape[1]) // 4]]) if scaling == "auto" else scaling
    row_cells = _count_nonzero(view) / len(rows) if kind in ("tfidf", "unit") else view.shape[1]
    sample = view[rows[: _sample_size(view, row_cells)]]
    scaler = fit_scaler(sample, kind)
    scaled = scaler(sample)
    if sparse.issparse(scaled) and scaled.nnz > 0.1 * np.prod(scaled.shape):
        scaled = scaled.toarray()
    rank = min(scaled.shape) if max_rank is None else max_rank
    axes, variances = principal_axes(scaled, rank + 1)
    structure = _structure(scaled, variances)
    if len(variances) > rank:
        # As in probabilistic PCA, the first axis left out sets the noise level; weak axes fade gradually.
        axes = axes[:, :rank] * np.sqrt(1 - variances[rank] / variances[:rank] + 1e-3).astype(np.float32)
    if axes.shape[1] == 0:
        axes = np.zeros((view.shape[1], 1), dtype=np.float32)
    columns = data.columns.get(name)
    return ViewEncoder(name, None if columns is None else list(map(str, columns)), scaler, axes, structure)


def _sample_size(view: Matrix, row_cells: float) -> int:
    return max(_SAMPLE_ROWS, int(_SAMPLE_CELLS / max(row_cells, 1)))


def _count_nonzero(view: Matrix) -> int:
    cells = view.data if sparse.issparse(view) else view
    return sum(int(np.count_nonzero(abs(cells[rows]) > 0)) for rows in row_blocks(len(cells), cells[:1].size))


def _structure(scaled: Matrix, variances: Floats) -> float:
    n_rows, n_columns = scaled.shape
    total = float(np.linalg.norm(scaled.data if sparse.issparse(scaled) else scaled)) ** 2 / n_rows
    noise_edge = total / n_columns * (1 + np.sqrt(n_columns / n_rows)) ** 2  # Marchenko and Pastur
    return float(np.maximum(variances - noise_edge, 0).sum() / (total + TINY))


def encode(encoders: list[ViewEncoder], data: MultiView, rows: Ints) -> Scores:
    """Scores of the given rows, made block by block so that a large view is never copied whole."""
    views = [np.zeros((len(rows), encoder.axes.shape[1]), dtype=np.float32) for encoder in encoders]
    given = np.zeros((len(encoders), len(rows)), dtype=bool)
    informative = given.copy()

    def encode_block(job: tuple[int, Ints | slice, slice]) -> None:
        number, columns, block = job
        encoder = encoders[number]
        values = data.views[encoder.name][rows[block]]
        views[number][block], informative[number, block] = encoder(values[:, columns])

    jobs = []
    for number, encoder in enumerate(encoders):
        if encoder.name in data.views:
            given[number] = data.present[encoder.name][rows]
            view, columns = data.views[encoder.name], encoder.match_columns(data)
            stays_sparse = sparse.issparse(view) and not encoder.scaler.centred
            width = view.nnz // len(data) + encoder.axes.shape[1] if stays_sparse else view.shape[1]
            jobs += [(number, columns, block) for block in row_blocks(len(rows), width)]
    for lost in np.flatnonzero(~given.any(axis=0))[:1]:
        raise InputError(f"Sample {str(data.ids[rows[lost]])!r} has no values in any view. Remove it.")
    thread_map(encode_block, jobs)
    informative &= given
    present = informative | (given & ~informative.any(axis=0))  # a wholly blank sample is still a sample
    for view, has_view in zip(views, present, strict=True):
        view[~has_view] = 0
    return Scores(views, present)
