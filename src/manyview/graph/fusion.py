"""One graph from all views.

Each view is seen through two lenses, whitened and leading. Each lens gives two graphs: the mean of the views'
own neighbour graphs, and the neighbour graph of the views joined side by side. None of the four is best on
all data, and their mean is rarely far from the best.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from manyview._arrays import TINY, Bools, Floats, Sparse, unit_rows
from manyview._threads import thread_map
from manyview.data.encoding import Scores
from manyview.graph.affinity import rank_graph, scale_rows, symmetric
from manyview.graph.eigen import graph_eigenvectors
from manyview.graph.lens import Lens, leading_lens, whitening_lens
from manyview.graph.neighbours import Neighbours, find_neighbours
from manyview.graph.partition import EXTRA_EIGENVECTORS, RESTARTS, Cut, Judge
from manyview.graph.weights import view_agreement, view_weights

_FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 8, 25


def view_shares(weights: Floats, present: Bools) -> Floats:
    """Views x samples: the weights, spread over the views that each sample has."""
    shares = present * (weights[:, None] + TINY)
    return np.asarray(shares / shares.sum(axis=0), dtype=np.float32)


def join(points: list[Floats], weights: Floats) -> Floats:
    """The views side by side, so that inner products are weighted means of the views' own."""
    scaled = [view * np.float32(np.sqrt(weight + TINY)) for view, weight in zip(points, weights, strict=True)]
    return np.asarray(unit_rows(np.hstack(scaled)))


class Outlook:
    """All views through one kind of lens, with each view's neighbours."""

    def __init__(self, scores: Scores, lenses: list[Lens], device: str):
        self._present, self._device = scores.present, device
        self.points = [lens(view, has) for lens, view, has in zip(lenses, scores.views, scores.present, strict=True)]
        self.neighbours = thread_map(self._search, range(len(lenses)))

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
    judge: Judge
    joined: Sparse  # the whitened, joined views' graph alone, directed

    @property
    def affinity(self) -> Sparse:
        return self.judge.graph

    def cut(
        self, affinity: Sparse, start: Floats, rng: np.random.Generator, source: str, restarts: int = RESTARTS
    ) -> tuple[list[Cut], Floats]:
        """Spectral cuts of a related graph, measured on this one, and that graph's eigenvectors."""
        _, vectors = graph_eigenvectors(affinity, self.n_clusters + max(EXTRA_EIGENVECTORS), rng, start)
        return self.judge.spectral_cuts(vectors, self.n_clusters, rng, source, restarts), vectors


class Fusion:
    """What the graphs of some samples share whatever the number of clusters. Each part is made on first use."""

    def __init__(self, scores: Scores, structure: Floats, weights: Floats | None = None, device: str = "cpu"):
        self.scores, self.device = scores, device
        self._structure, self.given_weights = structure, weights
        self._graphs: dict[int, FusedGraph] = {}

    @cached_property
    def whitened(self) -> Outlook:
        return Outlook(self.scores, list(map(whitening_lens, self.scores.views, self.scores.present)), self.device)

    @cached_property
    def agreement(self) -> Floats:
        return view_agreement(self.whitened.points, self.whitened.view_graphs(), self.scores.present)

    @cached_property
    def weights(self) -> Floats:
        return view_weights(self.agreement, self._structure) if self.given_weights is None else self.given_weights

    @cached_property
    def _joined(self) -> Neighbours:
        return self.whitened.joined_neighbours(self.weights)

    def graph(self, n_clusters: int) -> FusedGraph:
        if n_clusters not in self._graphs:
            self._graphs[n_clusters] = self._fuse(n_clusters)
        return self._graphs[n_clusters]

    def _fuse(self, n_clusters: int) -> FusedGraph:
        scores, n_samples = self.scores, len(self.scores)
        size = n_samples / n_clusters
        k = int(np.clip(size / 3, np.clip(size - 1, 2, _FEWEST_NEIGHBOURS), _MOST_NEIGHBOURS))
        lenses = [leading_lens(view, has, n_clusters) for view, has in zip(scores.views, scores.present, strict=True)]
        leading = Outlook(scores, lenses, self.device)
        joined = rank_graph(self._joined, k, n_samples)
        total = joined + rank_graph(leading.joined_neighbours(self.weights), k, n_samples)
        total = total + (self.whitened.mean_graph(self.weights, k) + leading.mean_graph(self.weights, k))
        return FusedGraph(n_clusters, k, Judge(symmetric(total / 4)), joined)
