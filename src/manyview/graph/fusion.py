"""One graph from all views.

It is a weighted mean of four neighbour graphs. One is the mean of the views' own graphs. The others are of the views
side by side: denoised, strongly whitened, and cut to their leading components. None of the four is best on all data,
and their mean is rarely far from the best.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from manyview._arrays import TINY, Bools, Floats, Sparse, unit_rows
from manyview._threads import thread_map
from manyview.graph.affinity import rank_graph, scale_rows, symmetric
from manyview.graph.neighbours import Neighbours, find_neighbours
from manyview.graph.weights import Agreement, capacity, view_agreement, view_weights
from manyview.inference.encoding import EncodedViews, view_shares
from manyview.preprocessing.encoders import LearnedView
from manyview.preprocessing.pca import principal_axes
from manyview.preprocessing.whitening import STRONG, denoised, whiten

_FEWEST_NEIGHBOURS = 8  # fewer let a cluster fall apart
_MOST_NEIGHBOURS = 25  # more cost time, and their rank weights are small
_AXES_PER_CLUSTER = 3  # k centres span k - 1 axes; the rest is room for other strong effects
_FEWEST_AXES = 8  # two or three clusters may still hide behind a few stronger effects
_OWN_GRAPHS = 2.0  # their weight against each joined graph; where views err independently, their mean errs least
JOINED_RANK = 64  # components of all views together; k-means only suffers from more


def join(points: list[Floats], weights: Floats) -> Floats:
    """The views side by side, so that inner products are weighted means of the views' own."""
    scaled = [view * np.float32(np.sqrt(weight + TINY)) for view, weight in zip(points, weights, strict=True)]
    return np.asarray(unit_rows(np.hstack(scaled)))


def neighbour_count(n_samples: int, n_clusters: int, fewest: int = _FEWEST_NEIGHBOURS) -> int:
    """A third of the mean cluster, so that the neighbours of a cluster's members fit inside it."""
    size = n_samples / n_clusters
    return int(min(max(size / 3, min(max(size - 1, 2), fewest)), _MOST_NEIGHBOURS))


class ViewNeighbours:
    """Each view's nearest neighbours, among its points on the unit sphere."""

    def __init__(self, points: list[Floats], present: Bools, device: str):
        self._points, self._present, self._device = points, present, device
        self.neighbours = thread_map(self._search, range(len(points)))

    def _search(self, view: int) -> Neighbours:
        rows = np.flatnonzero(self._present[view])
        return find_neighbours(self._points[view], _MOST_NEIGHBOURS, rows=rows, device=self._device)

    def view_graphs(self, n_neighbours: int = _MOST_NEIGHBOURS) -> list[Sparse]:
        return [rank_graph(found, n_neighbours, self._present.shape[1]) for found in self.neighbours]

    def mean_graph(self, weights: Floats, n_neighbours: int = _MOST_NEIGHBOURS) -> Sparse:
        shares = view_shares(weights, self._present)
        return sum(map(scale_rows, self.view_graphs(n_neighbours), shares, strict=True))


@dataclass
class FusedGraph:
    n_neighbours: int
    affinity: Sparse


class Fusion:
    """What the graphs of some samples share whatever the number of clusters. Each part is made on first use."""

    def __init__(
        self, encoded: EncodedViews, views: list[LearnedView], weights: Floats | None = None, device: str = "cpu"
    ):
        self.encoded, self.device = encoded, device
        self.structure, self.given_weights = np.array([view.structure for view in views]), weights
        self._grains = [view.grain for view in views]
        self._mixed = [at for at, view in enumerate(views) if view.encoder.scaling == "mixed"]
        self.is_rounded = any(map(len, self._grains))
        self._graphs: dict[int, FusedGraph] = {}

    @cached_property
    def _smooth(self) -> EncodedViews:
        """With mixed tables dithered, or each combination of their categories would be an island in the graphs."""
        views = list(self.encoded.views)
        for at in self._mixed:
            views[at] = views[at] + self.dithers[at] * self.encoded.present[at][:, None]
        return replace(self.encoded, views=views)

    @cached_property
    def points(self) -> list[Floats]:
        return denoised(self._smooth)

    @cached_property
    def nearest(self) -> ViewNeighbours:
        return ViewNeighbours(self.points, self.encoded.present, self.device)

    @cached_property
    def dithers(self) -> list[Floats]:
        """For each view, noise that spreads whole numbers evenly over their rounding interval.

        The space between 0 and 1, or between two answers on a scale, is no gap between groups.
        """
        rng, n_samples = np.random.default_rng(0), len(self.encoded)
        return [(rng.random((n_samples, len(grain)), dtype=np.float32) - 0.5) @ grain for grain in self._grains]

    def dithered(self, view: int) -> Floats:
        """The components of the samples that have this view."""
        components = self.encoded.views[view]
        return np.asarray(
            (components + self.dithers[view] if self.is_rounded else components)[self.encoded.present[view]]
        )

    @cached_property
    def whitened(self) -> list[Floats]:
        return whiten(self._smooth, STRONG)

    @cached_property
    def agreement(self) -> Agreement:
        return view_agreement(self.points, self.nearest.view_graphs(), self.encoded.present)

    @cached_property
    def capacities(self) -> Floats:
        views = zip(self.encoded.views, self.encoded.present, strict=True)
        return np.array([capacity(view[has], _MOST_NEIGHBOURS) for view, has in views])

    @cached_property
    def weights(self) -> Floats:
        if self.given_weights is not None:
            return self.given_weights
        return view_weights(self.agreement, self.structure, self.capacities)

    @property
    def plain_weights(self) -> Floats:
        """For a method that does not weigh views itself: those that were given, or else equal ones."""
        n_views = len(self.encoded.views)
        return np.full(n_views, 1 / n_views) if self.given_weights is None else self.given_weights

    @cached_property
    def _mean_graph(self) -> Sparse:
        return self.nearest.mean_graph(self.weights)

    def completed(self, points: list[Floats]) -> list[Floats]:
        """Fill a lacking view from the sample's neighbours, or samples would group by what they lack."""

        def filled(view: Floats, has: Bools) -> Floats:
            graph, view = self._mean_graph[~has], view.copy()
            view[~has] = graph @ view / (graph @ has.astype(np.float32) + TINY)[:, None]
            return view

        return [
            view if has.all() else filled(view, has) for view, has in zip(points, self.encoded.present, strict=True)
        ]

    @cached_property
    def components(self) -> Floats:
        """The principal components of the denoised views side by side."""
        return leading_components(join(self.completed(self.points), self.weights))

    def _joined_neighbours(self, points: list[Floats]) -> Neighbours:
        return find_neighbours(join(self.completed(points), self.weights), _MOST_NEIGHBOURS, device=self.device)

    @cached_property
    def _joined(self) -> list[Neighbours]:
        alone = self.nearest.neighbours[0] if len(self.weights) == 1 and self.encoded.present.all() else None
        return [alone or self._joined_neighbours(self.points), self._joined_neighbours(self.whitened)]

    def graph(self, n_clusters: int) -> FusedGraph:
        if n_clusters not in self._graphs:
            n_samples = len(self.encoded)
            k, rank = neighbour_count(n_samples, n_clusters), max(_AXES_PER_CLUSTER * n_clusters, _FEWEST_AXES)
            whole = rank >= max(view.shape[1] for view in self.encoded.views)
            leading = self._joined[0] if whole else self._joined_neighbours(denoised(self._smooth, rank))
            total = self._mean_graph if k == _MOST_NEIGHBOURS else self.nearest.mean_graph(self.weights, k)
            total = sum((rank_graph(found, k, n_samples) for found in (*self._joined, leading)), _OWN_GRAPHS * total)
            self._graphs[n_clusters] = FusedGraph(k, symmetric(total / (_OWN_GRAPHS + 3)))
        return self._graphs[n_clusters]


def leading_axes(points: Floats) -> tuple[Floats, Floats]:
    """The centre, and at least one axis."""
    centre = points.mean(axis=0)
    axes = principal_axes(points - centre, JOINED_RANK)[0]
    return centre, axes if axes.shape[1] else np.zeros((points.shape[1], 1), dtype=np.float32)


def leading_components(points: Floats) -> Floats:
    centre, axes = leading_axes(points)
    return np.asarray((points - centre) @ axes)
