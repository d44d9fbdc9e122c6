"""Baselines that take eigenvectors of neighbour graphs."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from manyview._arrays import TINY, Floats, Sparse, unit_rows
from manyview.baselines.algebra import adaptive_graph, heat_kernel_graph, polar, smoothest
from manyview.baselines.base import Baseline, side_by_side
from manyview.errors import InputError
from manyview.graph.affinity import normalised, symmetric
from manyview.graph.eigen import graph_eigenvectors, operator_eigenvectors
from manyview.graph.kmeans import kmeans, membership
from manyview.models.base import estimator
from manyview.models.problem import Solution
from manyview.partition.spectral import label_embedding, spectral_clustering


@estimator
class Spectral(Baseline):
    """Spectral clustering of a Gaussian neighbour graph; its `embedding_` is the Laplacian eigenmap.

    min tr(F'LF) with F'F = I (Ng, Jordan and Weiss 2001; Belkin and Niyogi 2003), on the views side by side or
    on the one at position `view`.
    """

    view: int | None = None
    n_neighbours: int = 10

    def _check(self, n_samples: int, n_views: int) -> None:
        if self.view is not None and self.view not in range(n_views):
            raise InputError(f"view must be a position from 0 to {n_views - 1}, not {self.view!r}.")
        if self.view is not None and self.view_weights is not None:
            raise InputError("Give view or view_weights, not both: view leaves all other views out.")

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        points = side_by_side(views, weights) if self.view is None else views[self.view]
        used = weights if self.view is None else np.eye(len(views))[self.view]
        return Solution(*spectral_clustering(heat_kernel_graph(points, self.n_neighbours), n_clusters, rng), used)


@estimator
class _Reweighted(Baseline):
    """Alternates the eigenvectors of a weighted sum of normalised graphs with the weights."""

    _learns_weights: ClassVar[bool] = True

    def _alternate(
        self,
        graphs: list[Sparse],
        n_clusters: int,
        rng: np.random.Generator,
        reweigh: Callable[[Floats], tuple[Floats, float]],
    ) -> tuple[Floats, Floats]:
        operators, embedding = list(map(normalised, graphs)), None
        weights: Floats = np.ones(len(graphs))
        for _ in range(100):
            total = sum(
                operator * float(weight) for operator, weight in zip(operators, weights / weights.sum(), strict=True)
            )
            embedding = operator_eigenvectors(total, n_clusters, rng, embedding, tolerance=0.003)[1]
            costs = np.array(
                [n_clusters - np.sum(embedding * (operator @ embedding), dtype=float) for operator in operators]
            )
            weights, objective = reweigh(np.maximum(costs, 1e-6))
            if self._settled(objective, 1e-4):
                break
        return np.asarray(embedding), weights


@estimator
class WeightedSpectral(_Reweighted):
    """Equation (3) of the MvLNet article: min sum_v a_v^r tr(F'L_v F), with F'F = I and a on the simplex."""

    n_neighbours: int = 10
    exponent: float = 5.0

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        def reweigh(costs: Floats) -> tuple[Floats, float]:
            shares = costs ** (1 / (1 - self.exponent))
            weights = (shares / shares.sum()) ** self.exponent
            return weights, float(weights @ costs)

        graphs = [heat_kernel_graph(view, self.n_neighbours) for view in views]
        vectors, weights = self._alternate(graphs, n_clusters, rng, reweigh)
        return Solution(label_embedding(unit_rows(vectors), n_clusters, rng), unit_rows(vectors), weights)


@estimator
class AMGL(_Reweighted):
    """Auto-weighted multiple graph learning (Nie, Li and Li 2016): min sum_v sqrt(tr(F'L_v F)), F'F = I."""

    n_neighbours: int = 5

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        graphs = [symmetric(adaptive_graph(view, self.n_neighbours)) for view in views]
        embedding, weights = self._alternate(
            graphs, n_clusters, rng, lambda costs: (costs**-0.5, float(np.sqrt(costs).sum()))
        )
        return Solution(kmeans(embedding, n_clusters, rng), embedding, weights)


@estimator
class SMVSC(Baseline):
    """S-MVSC (Hu et al. 2020): min mean_v |S - W_v|^2 + sparsity |S|_1, in closed form."""

    n_neighbours: int = 10
    sparsity: float = 0.1

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        parts = zip(views, weights / len(views), strict=True)
        graph: Sparse = sum(heat_kernel_graph(view, self.n_neighbours) * float(weight) for view, weight in parts)
        graph.data = np.maximum(graph.data - self.sparsity / 2, 0)
        return Solution(*spectral_clustering(graph, n_clusters, rng), weights)


@estimator
class AWP(Baseline):
    """Adaptively weighted Procrustes (Nie, Tian and Li 2018): min sum_v |Y - F_v R_v|, Y one-hot, R_v orthogonal."""

    n_neighbours: int = 20
    _learns_weights: ClassVar[bool] = True

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        embeddings = [smoothest(adaptive_graph(view, self.n_neighbours), n_clusters, rng) for view in views]
        # The published start, R = I, depends on the eigenvectors' signs and often leaves clusters empty.
        labels = kmeans(unit_rows(np.hstack(embeddings)), n_clusters, rng)
        for _ in range(20):
            indicator = membership(labels, n_clusters).toarray()
            turned = [embedding @ polar(embedding.T @ indicator) for embedding in embeddings]
            misfits = np.array([np.linalg.norm(indicator - one) for one in turned]) + TINY
            mean = np.tensordot(1 / misfits, turned, axes=1)
            labels = mean.argmax(axis=1)
            if self._settled(misfits.sum(), 1e-10):
                break
        return Solution(labels, unit_rows(mean), 1 / misfits)


@estimator
class NESE(Baseline):
    """Non-negative and spectral embedding (Hu et al. 2020): min sum_v |S_v - H F_v'|, H >= 0, F_v'F_v = I."""

    n_neighbours: int = 10
    _learns_weights: ClassVar[bool] = True

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        graphs = [symmetric(adaptive_graph(view, self.n_neighbours)) for view in views]
        operators = [normalised(graph).astype(float) for graph in graphs]
        # As for AWP, the views' eigenvectors are first turned towards one partition, so signs do not matter.
        spaces = [graph_eigenvectors(graph, n_clusters, rng)[1] for graph in graphs]
        start = membership(kmeans(unit_rows(np.hstack(spaces)), n_clusters, rng), n_clusters)
        factors: list[Floats] = [space @ polar(space.T @ start) for space in spaces]
        for _ in range(60):
            images = [operator @ factor for operator, factor in zip(operators, factors, strict=True)]
            shared = np.maximum(np.tensordot(weights / weights.sum(), images, axes=1), 0)
            pulls = [operator @ shared for operator in operators]
            factors = [polar(pull) for pull in pulls]
            parts = zip(operators, pulls, factors, strict=True)
            squares = [
                np.sum(operator.data**2) - 2 * np.sum(pull * factor) + np.sum(shared**2)
                for operator, pull, factor in parts
            ]
            weights = (np.maximum(squares, 0) + TINY) ** -0.5
            if self._settled(np.sum(1 / weights), 1e-8):
                break
        return Solution(shared.argmax(axis=1), unit_rows(shared), weights)
