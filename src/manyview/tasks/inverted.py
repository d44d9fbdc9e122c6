"""An inverted file: search in many dimensions, within the k-means cells that are about as near as the nearest."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isqrt

import numpy as np

from manyview._arrays import Floats, Ints, row_blocks, unit_rows
from manyview._threads import thread_map
from manyview.graph.kmeans import group_means
from manyview.graph.neighbours import top_k
from manyview.tasks.search import best_matches

type Hits = tuple[Ints, Ints, Floats]  # queries, their matches, and the cosines

_CELLS_PER_ROOT = 4  # of the number of points; more cost more to visit than they save
_SAMPLES_PER_CELL, _ROUNDS, _FEWEST_MEMBERS = 32, 5, 32
_TRIAL_QUERIES, _TRIAL_TOP, _RECALL = 400, 10, 0.97  # real queries get a point or so less
_QUERIES_AT_ONCE = 32_768  # bounds memory; the more share a pass over the points, the better
_JOBS = 16


@dataclass(frozen=True)
class InvertedFile:
    """For unit points that are sorted by cell."""

    starts: Ints  # of each cell, and the end of the last
    centres: Floats
    reach: float  # by how much a cell's cosine may fall short of the nearest cell's

    def nearest(self, points: Floats, queries: Floats, top: int, effort: float = 1.0) -> tuple[Ints, Floats]:
        """As `best_matches`, for unit queries. `effort` is a factor on the reach."""
        rows, cosines = np.empty((len(queries), top), dtype=np.intp), np.empty((len(queries), top), dtype=np.float32)
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            part = slice(start, start + _QUERIES_AT_ONCE)
            asking, found, scores = self._hits(points, queries[part], top, effort)
            order = np.argsort(4.0 * asking - scores)
            best = order[np.searchsorted(asking[order], np.arange(len(rows[part])))[:, None] + np.arange(top)]
            rows[part], cosines[part] = found[best], scores[best]
        return rows, cosines

    def _hits(self, points: Floats, queries: Floats, top: int, effort: float) -> Hits:
        """The best in each query's own cell, and whatever beats the last of those in its other cells."""
        homes, visitors, cells = self._plan(queries, effort)
        bars = np.full(len(queries), np.inf, dtype=np.float32)
        starts = self.starts.tolist()

        def at_home(cell: int, own: Ints) -> Hits:
            # A cell with too few members sends its queries through all the points.
            start, end = starts[cell : cell + 2] if starts[cell + 1] - starts[cell] >= top else (0, len(points))
            columns, scores = top_k(queries[own] @ points[start:end].T, top)
            bars[own] = scores[:, -1] if end - start < len(points) else np.inf
            return own.repeat(top), start + columns.ravel(), scores.ravel()

        def abroad(cell: int, own: Ints) -> Hits:
            scores = points[starts[cell] : starts[cell + 1]] @ queries[own].T
            hits = (scores > bars[own]).ravel().nonzero()[0]
            rows, asking = np.divmod(hits, len(own))
            return own[asking], starts[cell] + rows, scores.take(hits)

        found = _visit(at_home, homes, np.arange(len(queries))) + _visit(abroad, cells, visitors)
        asking, rows, cosines = map(np.concatenate, zip(*found, strict=True))
        return asking, rows, cosines

    def _plan(self, queries: Floats, effort: float) -> list[Ints]:
        """Each query's nearest cell; then pairs of a query and another cell within its reach."""

        def plan(rows: slice) -> tuple[Ints, Ints, Ints]:
            cosines = queries[rows] @ self.centres.T
            nearest = np.arange(len(cosines)), cosines.argmax(axis=1)
            within = cosines >= cosines[nearest][:, None] - np.float32(effort * self.reach)
            within[nearest] = False
            visitors, cells = np.divmod(np.flatnonzero(within), len(self.centres))
            return nearest[1], rows.start + visitors, cells

        return list(
            map(np.concatenate, zip(*thread_map(plan, row_blocks(len(queries), len(self.centres))), strict=True))
        )


def _visit(visit: Callable[[int, Ints], Hits], cells: Ints, visitors: Ints) -> list[Hits]:
    """Once for each of these cells, with all its visitors."""
    order = np.argsort(cells.astype(np.min_scalar_type(cells.max(initial=0))), kind="stable")
    cells, visitors = cells[order], visitors[order]
    bounds = [*np.flatnonzero(np.diff(cells, prepend=-1)).tolist(), len(cells)]
    n_jobs = _JOBS if len(bounds) > 8 * _JOBS else 1

    def job(first: int) -> list[Hits]:
        own = range(first, len(bounds) - 1, n_jobs)
        return [visit(int(cells[bounds[at]]), visitors[bounds[at] : bounds[at + 1]]) for at in own]

    return [hits for own in thread_map(job, range(n_jobs)) for hits in own]


def invert(points: Floats) -> tuple[Ints, InvertedFile]:
    """An order of the unit points, and the inverted file for that order."""
    rng, n_cells = np.random.default_rng(0), _CELLS_PER_ROOT * isqrt(len(points))
    sample = points[rng.permutation(len(points))[: _SAMPLES_PER_CELL * n_cells]]
    centres = sample[:n_cells]
    for _ in range(_ROUNDS):
        centres = unit_rows(group_means(sample, _homes(sample, centres), n_cells))
    homes = _homes(points, centres)
    kept = np.bincount(homes, minlength=n_cells) >= _FEWEST_MEMBERS
    centres, moving, homes = centres[kept], ~kept[homes], (np.cumsum(kept) - 1)[homes]
    homes[moving] = _homes(points[moving], centres) if moving.any() else 0
    # A query from another view is further from the points than they are from each other, as these blends are.
    first, second = points[rng.integers(len(points), size=(2, _TRIAL_QUERIES))]
    trial = unit_rows(first + second / 2)
    cosines, true = trial @ centres.T, homes[best_matches(trial, points, _TRIAL_TOP)[0]]
    reach = np.quantile(cosines.max(axis=1, keepdims=True) - np.take_along_axis(cosines, true, axis=1), _RECALL)
    return np.argsort(homes, kind="stable"), InvertedFile(
        np.r_[0, np.cumsum(np.bincount(homes))], centres, float(reach)
    )


def _homes(points: Floats, centres: Floats) -> Ints:
    blocks = row_blocks(len(points), len(centres))
    return np.concatenate(thread_map(lambda rows: (points[rows] @ centres.T).argmax(axis=1), blocks))
