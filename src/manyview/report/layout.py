"""A two-dimensional map that keeps neighbours together: t-SNE (van der Maaten and Hinton 2008).

The repulsion is summed on a grid by Fourier transform, as in FIt-SNE (Linderman et al. 2019), but with linear
interpolation. A picture needs no more.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import fft, sparse

from manyview._arrays import TINY, Floats, Ints, Sparse
from manyview.graph.affinity import edges
from manyview.graph.neighbours import find_neighbours, nearest_among
from manyview.preprocessing.pca import principal_axes

_PERPLEXITY, _NEIGHBOURS = 15, 32
_SAMPLES_PER_NEIGHBOUR = 6  # in small data, the perplexity is at most this part of it, so that groups can part
# Exaggeration and steps. It falls slowly, so as to tear no group.
_PHASES = ((8.0, 60), (3.0, 40), (1.5, 50), (1.0, 100))
_MOMENTUM, _LONGEST_STEP = 0.8, 2.0
_EXACT_UP_TO = 250  # samples
_CELL, _MOST_CELLS = 0.5, 160  # a cell's side, where the kernel's width is 1; cells per side
_GUIDES = 5  # the anchors among which another sample is placed


def map_points(points: Floats, anchors: Ints | None = None) -> Floats:
    """A place for each row. Only the `anchors` are laid out, and the others go among their nearest anchors."""
    if anchors is None or len(anchors) == len(points):
        places = _lay_out(points)
    else:
        places = _among(points, points[anchors], own := _lay_out(points[anchors]))
        places[anchors] = own
    return np.column_stack([places.real, places.imag])


def _lay_out(points: Floats) -> Any:
    """Places are complex numbers, which halves the indexing."""
    n_samples, centred = len(points), (points - points.mean(axis=0)).astype(np.float32)
    plane = np.pad(centred @ principal_axes(centred, 2)[0], ((0, 0), (0, 2)))[:, :2]
    plane = plane / (plane[:, 0].std() + TINY) + 0.01 * np.random.default_rng(0).standard_normal(plane.shape)
    places = (plane @ np.array([1, 1j])).astype(np.complex64)
    if n_samples < 3:
        return places
    pairs = sparse.triu(_affinities(centred), format="coo")
    ends, weights = (pairs.row.astype(np.intp), pairs.col.astype(np.intp)), pairs.data
    ones, each = np.ones(len(weights), dtype=np.float32), np.arange(len(weights))
    to_ends = sparse.csr_array((np.r_[ones, -ones], (np.concatenate(ends), np.r_[each, each])), (n_samples, len(each)))
    velocity = np.zeros_like(places)
    for exaggeration, steps in _PHASES:
        for _ in range(steps):
            gaps = places.take(ends[0]) - places.take(ends[1])
            gaps *= weights / (1 + gaps.real**2 + gaps.imag**2)
            pull = (to_ends @ gaps.view(np.float32).reshape(-1, 2)).view(np.complex64)[:, 0]
            velocity = _MOMENTUM * velocity + n_samples / exaggeration * _repulsion(places) - pull
            places += velocity / np.maximum(np.abs(velocity) / _LONGEST_STEP, 1)
    return places


def _affinities(points: Floats) -> Sparse:
    """Symmetric, with rows that sum to about 1. Each row's Gaussian is as wide as the perplexity asks."""
    found = find_neighbours(points, _NEIGHBOURS, euclidean=True)
    squares = found.similarities[:, :1] - found.similarities
    squares /= squares.mean(axis=1, keepdims=True) + TINY
    wanted = np.log(np.clip(len(points) / _SAMPLES_PER_NEIGHBOUR, 1.9, _PERPLEXITY))
    log_sharpness = np.zeros((len(points), 1), dtype=np.float32)
    for step in (8 / 2 ** np.arange(1, 12)).tolist():
        weights = np.exp(-np.minimum(np.exp(log_sharpness) * squares, 40))
        weights /= weights.sum(axis=1, keepdims=True)
        log_sharpness += step * np.sign(-np.sum(weights * np.log(weights), axis=1, keepdims=True) - wanted)
    graph = edges(found.rows, found.indices, weights * (weights > 1e-3), len(points))
    return (graph + graph.T) / 2


def _repulsion(places: Any) -> Any:
    """For each place, the sum of its gaps to the others times their squared kernel, over the sum of all kernels."""
    if len(places) <= _EXACT_UP_TO:
        gaps = places[:, None] - places
        kernel = 1 / (1 + np.abs(gaps) ** 2)
        return (gaps * kernel**2).sum(axis=1) / (kernel.sum() - len(places))
    x, y = places.real - places.real.min(), places.imag - places.imag.min()
    extent = float(max(x.max(), y.max())) + 1e-3
    size = int(np.clip(16 * np.ceil((extent / _CELL + 2) / 16), 32, _MOST_CELLS))
    cell = float(1.1 ** np.ceil(np.log(extent / (size - 1)) / np.log(1.1)))  # in steps, so that kernels are reused
    (right, column), (up, row) = np.modf(x / cell), np.modf(y / cell)
    corners = (row * size + column).astype(np.intp) + np.array([0, 1, size, size + 1])[:, None]
    shares = np.array([(1 - right) * (1 - up), right * (1 - up), (1 - right) * up, right * up])
    density = np.bincount(corners.ravel(), shares.ravel(), size**2).astype(np.float32).reshape(size, size)
    spectrum, (kernel, force) = fft.fft2(density, (2 * size, 2 * size)), _kernels(size, cell)
    total = float(np.sum((spectrum.real**2 + spectrum.imag**2) * kernel)) / spectrum.size - len(places) / (
        1 + cell**2 / 2
    )
    field = fft.ifft2(spectrum * force, overwrite_x=True)[:size, :size].ravel()
    return (field.take(corners) * shares).sum(axis=0) / max(total, 1.0)


@lru_cache(maxsize=4)
def _kernels(size: int, cell: float) -> tuple[Floats, Any]:
    offsets = np.fft.fftfreq(2 * size, 1 / (2 * size)) * cell
    gaps = (offsets + 1j * offsets[:, None]).astype(np.complex64)
    kernel = 1 / (1 + np.abs(gaps) ** 2)
    return fft.fft2(kernel).real, fft.fft2(gaps * kernel**2)


def _among(points: Floats, anchors: Floats, places: Any) -> Any:
    """At the mean of those of its nearest anchors that lie near the most central one, and so never between groups."""
    near = places[nearest_among(points, anchors, _GUIDES)]
    distances = np.abs(near[:, :, None] - near[:, None])
    from_central = distances[np.arange(len(near)), distances.sum(axis=2).argmin(axis=1)]
    weights = 1 / (1 + from_central**4) / np.arange(1, near.shape[1] + 1, dtype=np.float32)
    return (near * weights).sum(axis=1) / weights.sum(axis=1)
