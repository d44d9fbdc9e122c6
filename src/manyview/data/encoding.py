"""From a raw view to its scores: dense, scaled coordinates on a bounded number of axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview._arrays import TINY, Bools, Floats, Ints, Matrix, row_blocks
from manyview._memory import require_memory
from manyview._threads import thread_map
from manyview.data.compression import principal_axes
from manyview.data.expansion import Expansion
from manyview.data.multiview import MultiView
from manyview.data.pairwise import own_columns, pairwise_axes
from manyview.data.scaling import PAIRWISE, Scaler, choose_scaling, fit_scaler
from manyview.errors import InputError, some

_SAMPLE_CELLS = 2**23  # scalings and axes are learned from this many cells of a larger view
_SAMPLE_ROWS = 4096  # but from no fewer rows than this
_BLANK_MEANS_ABSENT = ("tfidf", "counts", "histogram", "unit", "graph")


@dataclass
class Scores:
    """All views of some samples, encoded. This is what graphs and solvers work on."""

    views: list[Floats]  # zero where the sample lacks the view
    present: Bools  # views x samples

    def __len__(self) -> int:
        return int(self.present.shape[1])

    def rows_of(self, view: int) -> Bools:
        """The samples to learn a view from: those that have it or, if it is blank in all, all of them."""
        return np.asarray(self.present[view] | ~self.present[view].any())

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
    expansion: Expansion | None = None

    def match_columns(self, data: MultiView) -> Ints | slice:
        """Where this encoder's columns stand in new data; -1 for a word or category that does not occur."""
        given, width = data.columns.get(self.name), data.views[self.name].shape[1]
        if self.columns is None or given is None:
            if width != len(self.axes):
                raise InputError(
                    f"View {self.name!r} has {width} columns, but the model was fitted on {len(self.axes)}."
                )
            return slice(None)
        places = given.astype(str).get_indexer(pd.Index(self.columns))
        absent = [self.columns[at] for at in np.flatnonzero(places < 0)]
        if absent := [column for column in absent if not (self.expansion and self.expansion.made(column))]:
            raise InputError(f"View {self.name!r} lacks columns that the model needs: {some(absent)}.")
        return slice(None) if np.array_equal(places, np.arange(width)) else places

    def __call__(self, rows: Matrix) -> tuple[Floats, Bools]:
        """The rows' scores, and which rows say anything: a document without words does not."""
        scaled = self.scaler(rows)
        if self.scaler.kind not in _BLANK_MEANS_ABSENT:
            return scaled @ self.axes, np.ones(rows.shape[0], dtype=bool)
        return scaled @ self.axes, (abs(rows) > 0).sum(axis=1) > 0


def scaling_of(data: MultiView, name: str, order: Ints) -> str:
    """The scaling that suits a view, judged by the first rows of `order` that have it."""
    if name in data.expansions:
        return data.expansions[name].scaling
    view, rows = data.views[name], order[data.present[name][order]]
    return choose_scaling(view[rows[: _sample_size(view.shape[1]) // 4]]) if len(rows) else "standard"


def fit_encoder(data: MultiView, name: str, order: Ints, scaling: str, max_rank: int | None) -> ViewEncoder:
    """Learn a view's scaling and axes from the first rows of `order` that have it."""
    view, rows = data.views[name], order[data.present[name][order]]
    if len(rows) == 0:
        raise InputError(f"View {name!r} is empty: every row is NaN. Leave it out.")
    expansion, names = data.expansions.get(name), data.columns.get(name)
    scaling = scaling_of(data, name, order) if scaling == "auto" else scaling
    if expansion and expansion.text and names is not None:
        # A word of one document links nothing, and may name someone.
        shared = np.flatnonzero((view != 0).sum(axis=0) > 1)
        if len(shared) == 0:
            raise InputError(f"No word of column {name!r} occurs in two samples, so it cannot serve as text.")
        view, names = view[:, shared], names[shared]
    rank = min(len(rows), view.shape[1]) if max_rank is None else max_rank
    require_memory(
        16 * view.shape[1] * min(rank, len(rows)), f"View {name!r}, with {view.shape[1]:,} columns,", "Lower max_rank."
    )
    if scaling in PAIRWISE:
        scaler, axes = pairwise_axes(view, own_columns(data, name), rows, scaling, rank)
        structure = 1.0
    else:
        sample = view[sample_rows(view, rows, scaling)]
        scaler = fit_scaler(sample, scaling)
        axes, structure = _fit_axes(scaler(sample), rank)
    if axes.shape[1] == 0:
        axes = np.zeros((view.shape[1], 1), dtype=np.float32)
    return ViewEncoder(name, None if names is None else list(map(str, names)), scaler, axes, structure, expansion)


def _fit_axes(scaled: Matrix, rank: int) -> tuple[Floats, float]:
    if sparse.issparse(scaled) and scaled.nnz > 0.1 * np.prod(scaled.shape):
        scaled = scaled.toarray()
    axes, variances = principal_axes(scaled, rank + 1)
    if len(variances) > rank:
        # As in probabilistic PCA, the first axis left out sets the noise level; weak axes fade gradually.
        axes = axes[:, :rank] * np.sqrt(1 - variances[rank] / variances[:rank] + 1e-3).astype(np.float32)
    return axes, _structure(scaled, variances)


def _pick_columns(rows: Matrix, columns: Ints | slice) -> Matrix:
    if isinstance(columns, slice):
        return rows
    picked = rows[:, columns]
    return picked if columns.min() >= 0 else picked * (columns >= 0)


def sample_rows(view: Matrix, rows: Ints, scaling: str) -> Ints:
    """As many of the first rows as are needed to learn about the view."""
    row_cells = _count_nonzero(view) / max(len(rows), 1) if scaling in ("tfidf", "unit") else view.shape[1]
    return rows[: _sample_size(row_cells)]


def _sample_size(row_cells: float) -> int:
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
        values = _pick_columns(data.views[encoder.name][rows[block]], columns)
        views[number][block], informative[number, block] = encoder(values)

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
