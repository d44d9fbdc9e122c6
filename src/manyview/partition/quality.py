"""How well a partition follows the views' own neighbours."""

from math import sqrt

import numpy as np

from manyview._arrays import TINY, Floats, Ints, closeness
from manyview.graph.affinity import rank_weights
from manyview.graph.fusion import Fusion, neighbour_count
from manyview.graph.kmeans import group_means
from manyview.graph.neighbours import Neighbours
from manyview.partition.cuts import count

_FEWEST_NEIGHBOURS = 5  # fewer than a graph needs, as clusters are only scored and cannot fall apart


def view_modularity(found: Neighbours, labels: Ints) -> float:
    """The share of one view's neighbours that lie in a sample's own cluster, less the share that chance gives.

    Smaller clusters are judged on fewer neighbours, as they could not hold more.
    """
    own = labels[found.rows]
    nearest = found.indices[:, : neighbour_count(len(own), count(labels), _FEWEST_NEIGHBOURS)]
    if nearest.size == 0:
        return 0.0
    alike = (labels.take(nearest) == own[:, None]).mean(axis=0) @ rank_weights(nearest.shape[1])
    return float(alike - 1 + _diversity(own))


def assortativity(found: Neighbours, labels: Ints) -> float:
    """A view's modularity as a share of the most that clusters of these sizes can have."""
    return view_modularity(found, labels) / (_diversity(labels[found.rows]) + TINY) if len(found.rows) else 0.0


def modularity(fusion: Fusion, labels: Ints) -> float:
    """The weighted mean over the views. A fused graph would favour the view that shaped it most."""
    return float(np.dot([view_modularity(found, labels) for found in fusion.nearest.neighbours], fusion.weights))


def quality(fusion: Fusion, labels: Ints) -> float:
    """Halfway, on a log scale, between modularity and its share of the most that clusters of these sizes can have.

    Modularity alone would slice a large cluster to even out the sizes. The share alone would chip off tight groups.
    """
    return modularity(fusion, labels) / sqrt(_diversity(labels) + TINY)


def qualities(fusion: Fusion, candidates: list[Ints]) -> Floats:
    return np.array([quality(fusion, labels) for labels in candidates])


def nearest_means(points: Floats, labels: Ints) -> Ints:
    """The cluster whose mean is nearest to each point, when the point is left out of its own."""
    sizes, each = np.bincount(labels)[labels], np.arange(len(labels))
    near = closeness(points, group_means(points, labels, count(labels))) - np.vecdot(points, points)[:, None] / 2
    near[each, labels] = np.where(sizes > 1, near[each, labels] * (sizes / np.maximum(sizes - 1, 1)) ** 2, -np.inf)
    return np.asarray(near.argmax(axis=1))


def recognisability(points: Floats, labels: Ints) -> float:
    """The share of points that are nearest to the mean of the rest of their own cluster, beyond chance."""
    return max(1 - float(np.mean(nearest_means(points, labels) != labels)) / (_diversity(labels) + TINY), 0)


def _diversity(labels: Ints) -> float:
    """The chance that two random samples are in different clusters."""
    return 1 - float(np.sum((np.bincount(labels) / len(labels)) ** 2))
