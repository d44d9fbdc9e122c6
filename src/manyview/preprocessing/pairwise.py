"""Views that are precomputed graphs, kernels or distances, whose columns are the samples themselves."""

import numpy as np
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Matrix
from manyview._memory import require_memory
from manyview.data.multiview import MultiView
from manyview.errors import InputError
from manyview.inference.encoding import find_columns
from manyview.inference.steps import Step, apply, dense_copy, scale, sparse_copy
from manyview.preprocessing.pca import DENSE_FROM, principal_axes
from manyview.preprocessing.scaling import fit_scaling

_WALK_STEPS = 1  # beyond a row's own links: neighbours of neighbours are alike
_FEWEST_SAMPLES = 8  # a smaller table can be symmetric by accident
_FULL = 0.9  # of all pairs; distances and kernels have few zeros, and a graph has many
_PROBED = 256  # samples on which a dense matrix is judged


def own_columns(data: MultiView, name: str) -> Ints:
    """The column of each sample, or -1 where the sample lacks the view."""
    width, names, present = data.views[name].shape[1], data.columns.get(name), data.present[name]
    columns = np.arange(len(data)) if width == len(data) else np.full(len(data), -1)
    if names is not None and data.has_ids:
        columns = find_columns(names, data.ids)
    if (columns[present] < 0).any():
        raise InputError(
            f"View {name!r} is declared precomputed, so it needs a column for each of its {present.sum()} samples, "
            f"named by their ids if it has any. It has {width} columns."
        )
    return np.where(present, columns, -1)


def pairwise_kind(data: MultiView, name: str) -> str | None:
    """If the view relates the samples to each other, how: "graph", "kernel" or "distance".

    The evidence is that it is square and that links are returned, which a table of features shows by chance alone.
    """
    view, rows = data.views[name], np.flatnonzero(data.present[name])
    if name in data.expansions or len(rows) < _FEWEST_SAMPLES or view.shape[1] not in (len(rows), len(data)):
        return None
    try:
        columns = own_columns(data, name)[rows]
    except InputError:
        return None
    links = (view != 0)[rows][:, columns]
    loops, n_pairs = int(links.diagonal().sum()), len(rows) * (len(rows) - 1)
    n_links, returned = int(links.sum()) - loops, int((links * links.T).sum()) - loops
    signed = bool((view < 0).sum())
    if (
        not signed
        and n_links < _FULL * n_pairs
        and returned > max(n_links * (n_links / n_pairs) ** 0.5, 2 * _FEWEST_SAMPLES)
    ):
        return "graph"
    corner = np.nan_to_num(dense_copy(view[rows[:_PROBED]][:, columns[:_PROBED]]))
    if n_links < n_pairs / 2 or not np.allclose(corner, corner.T, rtol=1e-3, atol=1e-6 * np.abs(corner).max()):
        return None
    if signed or np.ptp(corner) == 0:
        return "kernel"
    # Samples with like rows have a small distance, but a large similarity.
    profiles, apart = corner - corner.mean(axis=0), ~np.eye(len(corner), dtype=bool)
    alike = np.sum((profiles @ profiles.T)[apart] * (corner[apart] - corner[apart].mean())) > 0
    return "kernel" if alike or corner.diagonal().any() else "distance"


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
    ordered = (sparse_copy(view) if kind == "graph" and _is_thin(view) else view)[rows]
    steps = fit_scaling(ordered, kind)
    if kind == "graph":
        vectors = _smooth_vectors(apply(steps[:1], ordered[:, columns].astype(np.float32)), rank)
    else:
        square = scale(steps, ordered).astype(np.float32)[:, columns]
        vectors, squares = principal_axes(square, rank)
        vectors = vectors / squares.astype(np.float32) ** 0.25  # the components then have the kernel as their products
    axes = np.zeros((view.shape[1], vectors.shape[1]), dtype=np.float32)
    axes[columns] = vectors
    return steps, axes


def _is_thin(links: Matrix) -> bool:
    return bool((links != 0).sum() <= DENSE_FROM * np.prod(links.shape))


def _smooth_vectors(links: Matrix, rank: int) -> Floats:
    """Eigenvectors of the graph, by how much of each a short walk keeps. A row sums them over its links."""
    if _is_thin(links):
        links = sparse.csr_array(links)
    elif sparse.issparse(links):
        links = links.toarray()
    links = links + links.T
    degrees = links.sum(axis=1)
    linked = degrees > links.diagonal()  # the others count as lacking the view
    factors = (degrees + degrees.mean() + np.float32(TINY)) ** -0.5
    walk = links * factors * factors[:, None]
    vectors, squares = principal_axes(walk.tocsr() if sparse.issparse(walk) else walk, rank)
    kept = (squares / squares.max(initial=TINY)) ** (_WALK_STEPS / 2)
    return np.asarray(vectors * kept * linked[:, None], dtype=np.float32)


def take_samples(data: MultiView, rows: Ints) -> MultiView:
    """As `data.take`, and a view that relates the samples to each other also keeps just their columns."""
    part = data.take(rows)
    part.columns = dict(part.columns)
    for name in data.views:
        if pairwise_kind(data, name) and (columns := own_columns(data, name)[rows]).min() >= 0:
            part.views[name] = part.views[name][:, columns]
            if name in part.columns:
                part.columns[name] = part.columns[name][columns]
    return part
