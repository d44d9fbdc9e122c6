"""One graph from all views.

Each view is taken in two forms: whitened, and cut to its leading components. Each form gives two graphs: the mean
of the views' own neighbour graphs, and the neighbour graph of the views side by side. None of the four is best on
all data, and their mean is rarely far from the best.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from manyview._arrays import TINY, Bools, Floats, Sparse, unit_rows
from manyview._threads import thread_map
from manyview.graph.affinity import rank_graph, scale_rows, symmetric
from manyview.graph.neighbours import Neighbours, find_neighbours
from manyview.graph.weights import view_agreement, view_weights
from manyview.inference.encoding import EncodedViews, view_shares
from manyview.preprocessing.whitening import MILD, STRONG, whiten

_FEWEST_NEIGHBOURS = 8  # fewer let a cluster fall apart
_MOST_NEIGHBOURS = 25  # more cost time, and their rank weights are small
_AXES_PER_CLUSTER = 3  # k centres span k - 1 axes; the rest is room for other strong effects


def join(points: list[Floats], weights: Floats) -> Floats:
    """The views side by side, so that inner products are weighted means of the views' own."""
    scaled = [view * np.float32(np.sqrt(weight + TINY)) for view, weight in zip(points, weights, strict=True)]
    return np.asarray(unit_rows(np.hstack(scaled)))


class ViewNeighbours:
    """All views as points on the unit sphere, with each view's nearest neighbours."""

    def __init__(self, points: list[Floats], present: Bools, device: str):
        self.points, self._present, self._device = points, present, device
        self.neighbours = thread_map(self._search, range(len(points)))

    def _search(self, view: int) -> Neighbours:
        rows = np.flatnonzero(self._present[view])
        return find_neighbours(self.points[view], _MOST_NEIGHBOURS, rows=rows, device=self._device)

    def view_graphs(self, n_neighbours: int = _MOST_NEIGHBOURS) -> list[Sparse]:
        return [rank_graph(found, n_neighbours, self._present.shape[1]) for found in self.neighbours]

    def mean_graph(self, weights: Floats, n_neighbours: int = _MOST_NEIGHBOURS) -> Sparse:
        shares = view_shares(weights, self._present)
        return sum(map(scale_rows, self.view_graphs(n_neighbours), shares))

    def joined_neighbours(self, weights: Floats) -> Neighbours:
        if len(self.points) == 1:
            return self.neighbours[0]
        return find_neighbours(join(self._completed(weights), weights), _MOST_NEIGHBOURS, device=self._device)

    def _completed(self, weights: Floats) -> list[Floats]:
        """Fill a lacking view from the sample's neighbours, or samples would group by what they lack."""
        if self._present.all():
            return self.points
        graph = self.mean_graph(weights)
        return [
            np.where(has[:, None], view, graph @ view / (graph @ has.astype(np.float32) + TINY)[:, None])
            for view, has in zip(self.points, self._present, strict=True)
        ]


@dataclass
class FusedGraph:
    """The mean of the four graphs, for a given number of clusters."""

    n_clusters: int
    n_neighbours: int
    affinity: Sparse
    joined: Sparse  # the graph of the whitened views side by side


def neighbour_count(n_samples: int, n_clusters: int) -> int:
    """A third of the mean cluster, so that the neighbours of a cluster's members fit inside it."""
    size = n_samples / n_clusters
    return int(np.clip(size / 3, np.clip(size - 1, 2, _FEWEST_NEIGHBOURS), _MOST_NEIGHBOURS))


class Fusion:
    """What the graphs of some samples share whatever the number of clusters. Each part is made on first use."""

    def __init__(self, encoded: EncodedViews, structure: Floats, weights: Floats | None = None, device: str = "cpu"):
        self.encoded, self.device = encoded, device
        self._structure, self.given_weights = structure, weights
        self._graphs: dict[int, FusedGraph] = {}

    @cached_property
    def whitened(self) -> ViewNeighbours:
        return ViewNeighbours(whiten(self.encoded, STRONG), self.encoded.present, self.device)

    @cached_property
    def agreement(self) -> Floats:
        return view_agreement(self.whitened.points, self.whitened.view_graphs(), self.encoded.present)

    @cached_property
    def weights(self) -> Floats:
        return view_weights(self.agreement, self._structure) if self.given_weights is None else self.given_weights

    @property
    def plain_weights(self) -> Floats:
        """For a method that does not weigh views itself: those that were given, or else equal ones."""
        n_views = len(self.encoded.views)
        return np.full(n_views, 1 / n_views) if self.given_weights is None else self.given_weights

    @cached_property
    def _joined(self) -> Neighbours:
        return self.whitened.joined_neighbours(self.weights)

    def graph(self, n_clusters: int) -> FusedGraph:
        if n_clusters not in self._graphs:
            self._graphs[n_clusters] = self._fuse(n_clusters)
        return self._graphs[n_clusters]

    def _fuse(self, n_clusters: int) -> FusedGraph:
        encoded, n_samples = self.encoded, len(self.encoded)
        k = neighbour_count(n_samples, n_clusters)
        leading = ViewNeighbours(whiten(encoded, MILD, _AXES_PER_CLUSTER * n_clusters), encoded.present, self.device)
        joined = rank_graph(self._joined, k, n_samples)
        total = joined + rank_graph(leading.joined_neighbours(self.weights), k, n_samples)
        total = total + (self.whitened.mean_graph(self.weights, k) + leading.mean_graph(self.weights, k))
        return FusedGraph(n_clusters, k, symmetric(total / 4), symmetric(joined))
