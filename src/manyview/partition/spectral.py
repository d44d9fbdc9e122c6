"""Clusters from a graph's eigenvectors."""

import numpy as np

from manyview._arrays import Floats, Ints, Matrix, unit_rows
from manyview.graph.eigen import graph_eigenvectors
from manyview.graph.kmeans import kmeans

# A tight little group, such as near-copies of one document, takes an eigenvector for itself and pushes a real
# cluster's further down the list. So cuts are also made with this many more.
EXTRA_EIGENVECTORS = (0, 1, 2, 4, 8)
MOST_EIGENVECTORS = 128  # their cost grows as their square, and this many keep any number of clusters apart
RESTARTS = 3  # of k-means; few, as the cuts are many
_RESTARTS_ALONE = 20  # as in the articles
_SPARE_PER_CLUSTER, _MOST_SPARE = 3, 64  # JWHMSC's basis: room for each cluster's subspace, at a bounded cost


def spectral_clustering(affinity: Matrix, n_clusters: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Ng, Jordan and Weiss: k-means on the unit rows of the leading eigenvectors. Returns both."""
    embedding = unit_rows(graph_eigenvectors(affinity, n_clusters, rng)[1])
    return label_embedding(embedding, n_clusters, rng), embedding


def label_embedding(embedding: Floats, n_clusters: int, rng: np.random.Generator) -> Ints:
    return kmeans(embedding, n_clusters, rng, restarts=_RESTARTS_ALONE)


def basis_eigenvectors(affinity: Matrix, n_clusters: int, rng: np.random.Generator) -> Floats:
    """Several eigenvectors per cluster, but too few to rebuild single samples."""
    spare = min(_SPARE_PER_CLUSTER * n_clusters, _MOST_SPARE, affinity.shape[0] // 8)
    return graph_eigenvectors(affinity, n_clusters + max(spare, *EXTRA_EIGENVECTORS), rng)[1]


def cut_eigenvectors(
    affinity: Matrix, n_clusters: int, rng: np.random.Generator, start: Floats | None = None
) -> Floats:
    """As many as `spectral_cuts` needs, within a bound."""
    return graph_eigenvectors(affinity, min(n_clusters, MOST_EIGENVECTORS) + max(EXTRA_EIGENVECTORS), rng, start)[1]


def spectral_cuts(
    eigenvectors: Floats, n_clusters: int, rng: np.random.Generator, restarts: int = RESTARTS
) -> list[Ints]:
    """k-means on the first k eigenvectors, and on a few more. For very many clusters it is slow, so one cut serves."""
    if n_clusters > MOST_EIGENVECTORS:
        return [kmeans(unit_rows(eigenvectors), n_clusters, rng)]
    spaces = (unit_rows(eigenvectors[:, : n_clusters + extra]) for extra in EXTRA_EIGENVECTORS)
    return [kmeans(space, n_clusters, rng, restarts=restarts) for space in spaces]
