"""What the baselines share."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np

from manyview._arrays import Floats, unit_rows
from manyview._memory import require_memory
from manyview.errors import InputError
from manyview.graph.landmarks import MOST_LANDMARKS
from manyview.inference.steps import Step
from manyview.models.base import MultiViewClusterer, estimator
from manyview.models.extension import fit_centroids, joined_outputs
from manyview.models.problem import Problem, Solution
from manyview.partition.spectral import label_embedding


@estimator
class Baseline(MultiViewClusterer):
    """A published method on the shared fit path. One that iterates keeps its progress in `history_`.

    Under automatic scaling the rows have unit length. A view that a sample lacks is a row of zeros, and one whose
    weight is zero is left out. A method that learns its own view weights takes no others.
    """

    _square_matrices: ClassVar[int] = 0  # how many samples x samples matrices the method holds at once
    _learns_weights: ClassVar[bool] = False

    @abstractmethod
    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        """`weights` have a mean of 1. Those of the solution may have any scale."""

    def _check(self, n_samples: int, n_views: int) -> None:
        needed = 8 * self._square_matrices * min(n_samples, MOST_LANDMARKS) ** 2
        require_memory(needed, f"{type(self).__name__} on {n_samples:,} samples", "Use a graph method.")

    def _solve(self, problem: Problem) -> Solution:
        weights = problem.fusion.plain_weights.copy()
        used = np.flatnonzero(weights)
        if self._learns_weights and np.ptp(weights[used]) > 0:
            raise InputError(
                f"{type(self).__name__} learns its own view weights. view_weights can only leave a view out: "
                "give 0 to that view and 1 to the others."
            )
        views = [problem.fusion.encoded.views[view].astype(float) for view in used]
        views = list(map(unit_rows, views)) if self.scaling == "auto" else views
        self.history_: list[float] = []
        found = self._cluster(views, weights[used] * len(used), problem.n_clusters, problem.rng)
        weights[used] = found.view_weights / found.view_weights.sum()
        labels = np.unique(found.labels, return_inverse=True)[1]
        return replace(found, labels=labels, embedding=found.embedding.astype(np.float32), view_weights=weights)

    def _settled(self, value: float, tolerance: float) -> bool:
        """Record a value, and say whether it has stopped changing."""
        self.history_.append(float(value))
        return len(self.history_) > 1 and abs(self.history_[-2] - value) <= tolerance * abs(value)


def side_by_side(views: list[Floats], weights: Floats) -> Floats:
    """So that squared distances are weighted sums of the views' own."""
    return np.hstack([view * np.sqrt(weight) for view, weight in zip(views, weights, strict=True)])


def projection_solution(steps: list[list[Step]], problem: Problem) -> Solution:
    """k-means on the outputs of the views' steps, side by side."""
    encoded, weights = problem.fusion.encoded, problem.fusion.plain_weights
    labels = label_embedding(joined_outputs(steps, weights, encoded), problem.n_clusters, problem.rng)
    extension = fit_centroids(steps, weights, encoded, labels)
    return Solution(labels, extension(encoded, weights).embedding, weights, extension=extension)
