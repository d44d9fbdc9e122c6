"""Nearest neighbours by blocked matrix products, within k-means cells when the data is large."""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from manyview._arrays import Array, Floats, Ints, closeness, namespace, row_blocks, to_device, to_numpy, unit_rows
from manyview._threads import thread_map
from manyview.graph.kmeans import group_means, lloyd

_CELL_SIZE = 128  # smaller blocks no longer fill a matrix product
_CELLS_PER_POINT = 10  # finds over nine in ten of the true neighbours
_EXACT_UP_TO = 3 * _CELL_SIZE * _CELLS_PER_POINT  # below this, cells save less than they cost
_GPU_BLOCKS = 16  # times larger than the processor's, or a GPU mostly waits for the next one


@dataclass
class Neighbours:
    """For each of `rows`, its nearest other rows, nearest first."""

    rows: Ints
    indices: Ints
    similarities: Floats


def top_k(scores: Array, k: int) -> tuple[Ints, Floats]:
    """The columns of each row's `k` largest scores and those scores, largest first."""
    if not isinstance(scores, np.ndarray):
        values, columns = scores.topk(k, dim=1)
        return to_numpy(columns), to_numpy(values)
    n_rows, width = scores.shape
    depth = isqrt(width // k)
    offsets = np.arange(0, n_rows * width, width)[:, None]
    if depth < 4:
        columns = np.argpartition(scores, width - k, axis=1)[:, width - k :]
    else:
        # The k largest lie in the k groups with the largest maxima, and maxima are far cheaper than selection.
        groups = width // depth
        maxima = scores[:, : depth * groups].reshape(n_rows, depth, groups).max(axis=1)
        best = np.argpartition(maxima, groups - k, axis=1)[:, groups - k :]
        columns = np.empty((n_rows, depth * k + width % depth), dtype=np.intp)
        columns[:, : depth * k] = (best[:, None, :] + groups * np.arange(depth)[:, None]).reshape(n_rows, -1)
        columns[:, depth * k :] = np.arange(depth * groups, width)
        kept = np.argpartition(scores.take(columns + offsets), -k, axis=1)[:, -k:]
        columns = np.take_along_axis(columns, kept, axis=1)
    columns = np.take_along_axis(columns, np.argsort(-scores.take(columns + offsets), axis=1), axis=1)
    return columns, scores.take(columns + offsets)


def find_neighbours(
    points: Floats, k: int, *, rows: Ints | None = None, device: str = "cpu", euclidean: bool = False
) -> Neighbours:
    """The `k` nearest other rows, among `rows` if given.

    Similarity is the inner product, which suits unit rows, or else minus half the squared distance.
    """
    if rows is None:
        rows = np.arange(len(points))
    elif len(rows) < len(points):
        points = points[rows]
    k = max(min(k, len(points) - 1), 0)
    indices = np.zeros((len(points), k), dtype=np.intp)
    similarities = np.zeros((len(points), k), dtype=points.dtype)
    resident = to_device(points, device)
    xp = namespace(resident)
    halves = xp.vecdot(resident, resident) / 2

    def search(job: tuple[Ints, Ints | None]) -> None:
        queries, candidates = job
        scores = resident[queries] @ (resident if candidates is None else resident[candidates]).T
        if euclidean:
            scores -= halves if candidates is None else halves[candidates]
            scores -= halves[queries][:, None]
        scores[
            np.arange(len(queries)), queries if candidates is None else np.searchsorted(candidates, queries)
        ] = -xp.inf
        found, similarities[queries] = top_k(scores, k)
        indices[queries] = found if candidates is None else candidates[found]

    everyone = np.arange(len(points))
    if k > 0 and device == "cpu" and len(points) > _EXACT_UP_TO:
        thread_map(search, _cells(points, k, euclidean))
    elif k > 0:
        blocks = row_blocks(len(points), len(points) // (1 if device == "cpu" else _GPU_BLOCKS))
        thread_map(search, [(everyone[block], None) for block in blocks])
    return Neighbours(rows, rows[indices], similarities)


def nearest_among(points: Floats, others: Floats, k: int) -> Ints:
    """For each point, the `k` rows of `others` that are nearest by distance."""
    padded = np.column_stack([others, -np.vecdot(others, others) / 2]).T.copy()

    def search(rows: slice) -> Ints:
        return top_k(np.pad(points[rows], ((0, 0), (0, 1)), constant_values=1) @ padded, min(k, len(others)))[0]

    return np.vstack(thread_map(search, row_blocks(len(points), len(others))))


def _cells(points: Floats, k: int, euclidean: bool) -> list[tuple[Ints, Ints | None]]:
    """Each cell's members, and their candidates: all points that have the cell among their nearest few."""
    n_cells = len(points) // _CELL_SIZE
    sample = points[:: _CELL_SIZE // 32]
    centres = group_means(sample, lloyd(sample, sample[:: len(sample) // n_cells][:n_cells], 4), n_cells)
    centres = centres if euclidean else unit_rows(centres)
    blocks = row_blocks(len(points), n_cells)
    near = np.vstack(thread_map(lambda rows: top_k(closeness(points[rows], centres), _CELLS_PER_POINT)[0], blocks))
    homes, listed = _lists(near[:, :1], n_cells), _lists(near, n_cells)
    jobs: list[tuple[Ints, Ints | None]] = []
    for members, candidates in zip(homes, listed, strict=True):
        enough = len(candidates) > 4 * k
        width = len(candidates) if enough else len(points)
        jobs += [(members[block], candidates if enough else None) for block in row_blocks(len(members), width)]
    return jobs


def _lists(cells: Ints, n_cells: int) -> list[Ints]:
    """For each cell, the ascending rows that name it."""
    rows = np.argsort(cells.ravel().astype(np.min_scalar_type(n_cells)), kind="stable") // cells.shape[1]
    return np.split(rows, np.cumsum(np.bincount(cells.ravel(), minlength=n_cells))[:-1])
