"""From raw views to their principal components."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview._arrays import TINY, Bools, Floats, Ints, Matrix, row_blocks
from manyview._threads import thread_map
from manyview.data.mixed import Expansion
from manyview.data.multiview import MultiView
from manyview.errors import InputError, some
from manyview.inference.steps import Step, apply, dense_copy, keep_zeros, scale, sparse_steps

_MOST_ABSENT = 0.1  # of a view's columns; the rest then still outweigh them


@dataclass
class EncodedViews:
    """The principal components of each view of some samples. This is what graphs and solvers work on."""

    views: list[Floats]  # zero where the sample lacks the view
    present: Bools  # views x samples
    squares: Floats  # views x samples: the squared length of the scaled row, with what the components leave out

    def __len__(self) -> int:
        return int(self.present.shape[1])

    def take(self, rows: Any) -> EncodedViews:
        return EncodedViews([view[rows] for view in self.views], self.present[:, rows], self.squares[:, rows])

    def through(self, steps: list[list[Step]]) -> list[Floats]:
        """Each view after its own steps, and zero where a sample lacks it."""
        results = []
        for own, view, has in zip(steps, self.views, self.present, strict=True):
            result = apply(own, view[has])
            if not has.all():
                result, known = np.zeros((len(has), result.shape[1]), dtype=result.dtype), result
                result[has] = known
            results.append(result)
        return results


def view_shares(weights: Floats, present: Bools) -> Floats:
    """Views x samples: the weights, spread over the views that each sample has."""
    shares = present * (weights[:, None] + TINY)
    return np.asarray(shares / shares.sum(axis=0), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class ViewEncoder:
    """How one view is read: its columns, the steps that scale them, and its principal axes."""

    name: str
    columns: list[str] | None
    expansion: Expansion | None
    scaling: str  # only a name to show; the steps do the work
    steps: list[Step]
    axes: Floats
    absent_if: str | None  # "no_values", as for a document without words, or "no_components"
    axes_are_principal: bool  # and so keep lengths; those of a precomputed view do not

    @property
    def width(self) -> int:
        """Of the raw view."""
        return next((step.parameters["width"] for step in self.steps if "width" in step.parameters), len(self.axes))

    def match_columns(self, data: MultiView) -> Ints | slice:
        """Where this encoder's columns stand in new data; -1 for one that is absent."""
        given, width = data.columns.get(self.name), data.views[self.name].shape[1]
        if self.columns is None or given is None:
            if width != self.width:
                raise InputError(f"View {self.name!r} has {width} columns, but the model was fitted on {self.width}.")
            return slice(None)
        places = find_columns(given, self.columns)
        if len(absent := self.absent_columns(places)) > _MOST_ABSENT * len(places):
            raise InputError(f"View {self.name!r} lacks {len(absent):,} columns that the model needs: {some(absent)}.")
        return slice(None) if np.array_equal(places, np.arange(width)) else places

    def absent_columns(self, places: Ints | slice) -> list[str]:
        """Without words and categories, which count as zero where they do not occur."""
        names = [] if isinstance(places, slice) else [(self.columns or [])[at] for at in np.flatnonzero(places < 0)]
        return [name for name in names if not (self.expansion and self.expansion.made(name))]

    def pick_columns(self, rows: Matrix, places: Ints | slice) -> Matrix:
        """An absent column is a gap, or zero where the scaling keeps zeros or counts words and categories."""
        if isinstance(places, slice) or places.min() >= 0:
            return rows if isinstance(places, slice) else rows[:, places]
        if sparse.issparse(rows):
            zeros = sparse.csr_array((rows.shape[0], 1), dtype=rows.dtype)  # the last column, which -1 picks
            picked = sparse.hstack([rows, zeros], format="csr")[:, places]
        else:
            picked = np.where(places >= 0, rows[:, places], 0)
        if sparse_steps(self.steps) or not (absent := self.absent_columns(places)):
            return picked
        picked = dense_copy(picked)
        picked[:, pd.Index(self.columns or []).isin(absent) & (places < 0)] = np.nan
        return picked

    def __call__(self, rows: Matrix) -> tuple[Floats, Floats, Bools]:
        """The rows' principal components, their squared lengths, and which rows say anything."""
        scaled = scale(self.steps, rows).astype(np.float32)
        components = scaled @ self.axes
        whole = scaled if self.axes_are_principal else components
        squares = whole.power(2).sum(axis=1) if sparse.issparse(whole) else np.vecdot(whole, whole)
        if self.absent_if is None:
            return components, squares, np.ones(rows.shape[0], dtype=bool)
        return components, squares, (abs(rows if self.absent_if == "no_values" else components) > 0).sum(axis=1) > 0


def encode(encoders: list[ViewEncoder], data: MultiView, rows: Ints) -> EncodedViews:
    """Encode the given rows block by block, so that a large view is never copied whole."""
    views: list[Floats] = [np.zeros((len(rows), encoder.axes.shape[1]), dtype=np.float32) for encoder in encoders]
    given = np.zeros((len(encoders), len(rows)), dtype=bool)
    informative, squares = given.copy(), np.zeros(given.shape, dtype=np.float32)

    def encode_block(job: tuple[int, Ints | slice, slice]) -> None:
        number, columns, block = job
        encoder = encoders[number]
        values = encoder.pick_columns(data.views[encoder.name][rows[block]], columns)
        views[number][block], squares[number, block], informative[number, block] = encoder(values)

    jobs = []
    for number, encoder in enumerate(encoders):
        if encoder.name in data.views:
            given[number] = data.present[encoder.name][rows]
            view, columns = data.views[encoder.name], encoder.match_columns(data)
            width = view.shape[1]
            if sparse.issparse(view) and sparse_steps(encoder.steps):
                dense_width = encoder.axes.shape[1] if keep_zeros(encoder.steps) else len(encoder.axes)
                width = view.nnz // len(data) + dense_width
            jobs += [(number, columns, block) for block in row_blocks(len(rows), width)]
    for lost in np.flatnonzero(~given.any(axis=0))[:1]:
        raise InputError(f"Sample {str(data.ids[rows[lost]])!r} has no values in any view. Remove it.")
    thread_map(encode_block, jobs)
    informative &= given
    present = informative | (given & ~informative.any(axis=0))  # a wholly blank sample is still a sample
    for view, has_view in zip(views, present, strict=True):
        view[~has_view] = 0
    return EncodedViews(views, present, squares)


def find_columns(given: pd.Index[Any], wanted: Any) -> Ints:
    """The place of each wanted name, or -1. Where a name repeats, as gene symbols do, its columns match in order."""

    def numbered(names: pd.Index[Any]) -> pd.Index[Any]:
        return pd.MultiIndex.from_arrays([names, pd.Series(names).groupby(names, sort=False).cumcount()])

    given, wanted = given.astype(str), pd.Index(wanted).astype(str)
    if given.is_unique and wanted.is_unique:
        return given.get_indexer(wanted)
    return numbered(given).get_indexer(numbered(wanted))
