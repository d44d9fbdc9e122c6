"""What the baselines share."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from manyview._arrays import Floats, Matrix, unit_rows
from manyview._memory import require_memory
from manyview.data.encoding import Scores
from manyview.graph.eigen import graph_eigenvectors
from manyview.graph.kmeans import group_means, kmeans
from manyview.graph.landmarks import MOST_LANDMARKS
from manyview.models.base import MultiViewClusterer, Problem, Solution, estimator
from manyview.models.mvlnet.fitted import join_outputs, nearest_centroid
from manyview.models.placement import Placed


@estimator
class Baseline(MultiViewClusterer):
    """A published method on the shared fit path. One that iterates keeps its progress in `history_`.

    Under automatic scaling the rows have unit length. A view that a sample lacks is a row of zeros.
    """

    _square_matrices: ClassVar[int] = 0  # how many samples x samples matrices the method holds at once

    @abstractmethod
    def _cluster(self, views: list[Floats], n_clusters: int, rng: np.random.Generator) -> Solution: ...

    def _check(self, n_samples: int, n_views: int) -> None:
        needed = 8 * self._square_matrices * min(n_samples, MOST_LANDMARKS) ** 2
        require_memory(needed, f"{type(self).__name__} on {n_samples:,} samples", "Use a graph method.")

    def _solve(self, problem: Problem) -> Solution:
        views = [view.astype(float) for view in problem.fusion.scores.views]
        if problem.fusion.given_weights is not None:
            views = [view for view, weight in zip(views, problem.fusion.given_weights, strict=True) if weight > 0]
        self.history_: list[float] = []
        solution = self._cluster(
            list(map(unit_rows, views)) if self.scaling == "auto" else views, problem.n_clusters, problem.rng
        )
        solution.labels = np.unique(solution.labels, return_inverse=True)[1]
        solution.embedding = solution.embedding.astype(np.float32)
        return solution

    def _settled(self, value: float, tolerance: float) -> bool:
        """Record a value, and say whether it has stopped changing."""
        self.history_.append(float(value))
        return len(self.history_) > 1 and abs(self.history_[-2] - value) <= tolerance * abs(value)


def spectral_solution(affinity: Matrix, n_clusters: int, rng: np.random.Generator) -> Solution:
    """Ng, Jordan and Weiss: k-means on the unit rows of the leading eigenvectors."""
    embedding = unit_rows(graph_eigenvectors(affinity, n_clusters, rng)[1])
    return Solution(kmeans(embedding, n_clusters, rng, restarts=20), embedding)


@dataclass
class Projection:
    """Places samples through a map from each view into one space."""

    project: Callable[[Scores], Floats]  # gives views x samples x outputs
    weights: Floats
    centroids: Floats

    def __call__(self, scores: Scores) -> Placed:
        mean, joint = join_outputs(self.project(scores), self.weights, scores)
        labels, confidence = nearest_centroid(joint, self.centroids)
        return Placed(labels, joint, confidence, mean)


def projection_solution(project: Callable[[Scores], Floats], problem: Problem) -> Solution:
    """k-means on the views' outputs side by side."""
    scores = problem.fusion.scores
    weights = np.full(len(scores.views), 1 / len(scores.views))
    joint = join_outputs(project(scores), weights, scores)[1]
    labels = kmeans(joint, problem.n_clusters, problem.rng, restarts=10)
    return Solution(
        labels, joint, placement=Projection(project, weights, group_means(joint, labels, problem.n_clusters))
    )
