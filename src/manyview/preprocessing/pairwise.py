"""Views that are precomputed graphs, kernels or distances, whose columns are the samples themselves."""

import numpy as np
import pandas as pd
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Matrix
from manyview._memory import require_memory
from manyview.data.multiview import MultiView
from manyview.errors import InputError
from manyview.inference.steps import Step, scale
from manyview.preprocessing.pca import principal_axes
from manyview.preprocessing.scaling import fit_scaling

_WALK_STEPS = 8  # long enough to cross a community, short enough to stay in it


def own_columns(data: MultiView, name: str) -> Ints:
    """The column of each sample, or -1 where the sample lacks the view."""
    width, names, present = data.views[name].shape[1], data.columns.get(name), data.present[name]
    columns = np.arange(len(data)) if width == len(data) else np.full(len(data), -1)
    if names is not None and data.has_ids:
        columns = names.astype(str).get_indexer(pd.Index(data.ids).astype(str))
    if (columns[present] < 0).any():
        raise InputError(
            f"View {name!r} is declared precomputed, so it needs a column for each of its {present.sum()} samples, "
            f"named by their ids if it has any. It has {width} columns."
        )
    return np.where(present, columns, -1)


def pairwise_axes(view: Matrix, columns: Ints, rows: Ints, kind: str, rank: int) -> tuple[list[Step], Floats]:
    """A scaling and axes that take a row of links, similarities or distances to the sample's coordinates."""
    columns = columns[rows]
    if kind != "graph":
        require_memory(
            40 * len(rows) * view.shape[1],
            f"A {kind} matrix of {len(rows):,} samples",
            "Give features or a sparse graph.",
        )
    if kind != "kernel" and (view < 0).sum():
        raise InputError(f"A precomputed {kind} matrix cannot have negative entries.")
    steps = fit_scaling(view[rows], kind)
    square = scale(steps, view[rows]).astype(np.float32)[:, columns]
    if kind == "graph":
        vectors = _smooth_vectors(square, rank)
    else:
        vectors, squares = principal_axes(square, rank)
        vectors = vectors / squares.astype(np.float32) ** 0.25  # the components then have the kernel as their products
    axes = np.zeros((view.shape[1], vectors.shape[1]), dtype=np.float32)
    axes[columns] = vectors
    return steps, axes


def _smooth_vectors(walk: Matrix, rank: int) -> Floats:
    """The principal axes of where short random walks lead. A row's components average them over its links."""
    both = walk + walk.T + sparse.eye_array(walk.shape[0], dtype=np.float32)
    lazy = sparse.csr_array(both / (both.sum(axis=1)[:, None] + TINY)).astype(np.float32)
    reached = np.random.default_rng(0).standard_normal((walk.shape[0], 4 * rank), dtype=np.float32)
    for _ in range(_WALK_STEPS):
        reached = lazy @ reached
    reached -= reached.mean(axis=0)
    return np.asarray(reached @ principal_axes(reached, rank)[0])
