"""Baselines that learn a graph with exactly as many components as clusters."""

from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from manyview._arrays import TINY, Floats, Ints, Sparse, unit_rows
from manyview.baselines.algebra import adaptive_graph, adaptive_weights, nearest_rows, onto_simplex, smoothest
from manyview.baselines.base import Baseline
from manyview.graph.affinity import edges, symmetric
from manyview.models.base import estimator
from manyview.models.problem import Solution
from manyview.preprocessing.pca import principal_axes

_TILT = 2e-3  # large enough to break ties in float32, and too small to reorder other neighbours


class RankLoop:
    """Penalises edges that are long in the spectral embedding, more or less, until the components are right."""

    def __init__(self, graph: Sparse, n_clusters: int, rng: np.random.Generator):
        self.n_clusters, self.rng, self.penalty = n_clusters, rng, 1.0
        self.embedding = smoothest(graph, n_clusters, rng)
        self.labels: Ints = np.zeros(graph.shape[0], dtype=int)

    def cut(self, graph: Sparse, scale: float) -> Sparse:
        """Each row of `graph`, less `scale` times the penalty on its edges, back on the simplex."""
        rows = np.repeat(np.arange(graph.shape[0]), np.diff(graph.indptr))
        differences = self.embedding[rows] - self.embedding[graph.indices]
        lowered = graph.data - scale * self.penalty * np.vecdot(differences, differences)
        return onto_simplex(sparse.csr_array((lowered, graph.indices, graph.indptr), shape=graph.shape))

    def is_done(self, graph: Sparse) -> bool:
        count, self.labels = connected_components(graph > 0, directed=False)
        if count <= self.n_clusters:
            self.embedding = smoothest(graph, self.n_clusters, self.rng, self.embedding)
        self.penalty *= 2.0 ** np.sign(self.n_clusters - count)
        return bool(count == self.n_clusters)

    def run(self, target: Sparse, scale: float, steps: int) -> Sparse:
        self.penalty = 1.0
        for _ in range(steps):
            if self.is_done(graph := self.cut(target, scale)):
                break
        return graph

    def solution(self, weights: Floats) -> Solution:
        return Solution(self.labels, unit_rows(self.embedding), weights)


def _distance(first: Sparse, second: Sparse) -> float:
    return float(np.linalg.norm((first - second).data)) + TINY


@estimator
class GMC(Baseline):
    """Graph-based multi-view clustering (Wang, Yang and Liu 2020).

    min sum_v (sum_ij d_ij^v s_ij^v + beta |S_v|^2 + w_v |U - S_v|^2) + 2 lambda tr(F'L_U F), with all rows on the
    simplex. The published preprocessing is `scaling="sample", max_rank=None`. `history_` is how far U's number
    of components is from the number of clusters.
    """

    n_neighbours: int = 15
    _learns_weights: ClassVar[bool] = True

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        # Ties in one view are broken by the others. The original breaks them by the order of the file.
        joined, n_samples = np.hstack([view / (np.linalg.norm(view) + TINY) for view in views]), len(views[0])
        sketch = joined @ principal_axes(joined, 32)[0]
        tilted = (np.hstack([view, _TILT * np.linalg.norm(view) * sketch]) for view in views)
        searches = [nearest_rows(view, self.n_neighbours + 1) for view in tilted]

        def view_graphs(unified: Sparse, weights: Floats) -> list[Sparse]:
            graphs = []
            for (found, squares), weight in zip(searches, weights, strict=True):
                rows = np.broadcast_to(found.rows[:, None], found.indices.shape)
                pull = unified[rows.ravel(), found.indices.ravel()].reshape(squares.shape)
                graphs.append(
                    edges(found.rows, found.indices, adaptive_weights(squares - 2 * weight * pull), n_samples)
                )
            return graphs

        weights = np.full(len(views), 1 / len(views))
        unified: Sparse = sum(view_graphs(sparse.csr_array((n_samples, n_samples)), weights)) / len(views)
        loop = RankLoop(unified, n_clusters, rng)
        for _ in range(20):
            graphs = view_graphs(unified, weights)
            weights = np.array([0.5 / _distance(unified, graph) for graph in graphs])
            mean: Sparse = sum(graphs) / len(views)
            mean.eliminate_zeros()
            unified = loop.cut(mean, float(np.mean(1 / weights)) / (2 * len(views)))
            done = loop.is_done(unified)
            self.history_.append(abs(int(loop.labels.max()) + 1 - n_clusters))
            if done:
                break
        return loop.solution(weights)


@estimator
class SwMC(Baseline):
    """Self-weighted multi-view clustering (Nie, Li and Li 2017): min sum_v |S - A_v|, S having c components."""

    n_neighbours: int = 10
    _learns_weights: ClassVar[bool] = True

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        graphs = [adaptive_graph(view, self.n_neighbours) for view in views]
        weights = np.full(len(views), 1 / len(views))
        loop = RankLoop(sum(graphs), n_clusters, rng)
        for _ in range(50):
            mean = sum(graph * weight for graph, weight in zip(graphs, weights / weights.sum(), strict=True))
            learned = loop.run(mean, 0.5 / float(weights.sum()), 50)
            distances = np.array([_distance(learned, graph) for graph in graphs])
            weights = 0.5 / distances
            if self._settled(distances.sum(), 1e-4):
                break
        return loop.solution(weights)


@estimator
class MCGL(Baseline):
    """Graph learning for multi-view clustering (Zhan, Zhang, Guan and Wang 2018).

    Each view's graph S_v is first driven to c components. Then min sum_j |A_j - sum_v w_jv S_vj|^2 over a graph
    A with c components and weights for each column j. `view_weights_` is their mean size.
    """

    n_neighbours: int = 10
    _learns_weights: ClassVar[bool] = True

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        graphs = [self._view_graph(view, n_clusters, rng) for view in views]
        mixed: Sparse = sum(graphs) / len(graphs)
        loop = RankLoop(mixed, n_clusters, rng)
        for _ in range(20):
            learned = loop.run(mixed, 0.5, 30)
            gaps = [learned - graph for graph in graphs]
            grams = np.array([[(first * second).sum(axis=0) for second in gaps] for first in gaps]).T
            weights = np.linalg.solve(grams + 1e-6 * np.eye(len(gaps)), np.ones(len(gaps)))
            weights /= weights.sum(axis=1, keepdims=True)
            mixed = sparse.csr_array(sum(graph * column for graph, column in zip(graphs, weights.T, strict=True)))
            if self._settled(_distance(learned, mixed) ** 2, 1e-3):
                break
        return loop.solution(np.abs(weights).mean(axis=0))

    def _view_graph(self, view: Floats, n_clusters: int, rng: np.random.Generator) -> Sparse:
        start = adaptive_graph(view, self.n_neighbours)
        loop = RankLoop(start, n_clusters, rng)
        return symmetric(loop.run(start * 0.0, 0.5, 30))
