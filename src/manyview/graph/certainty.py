"""How sure a partition is: sample by sample, cluster by cluster and view by view."""

from dataclasses import dataclass

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.graph.eigen import graph_eigenvectors
from manyview.graph.fusion import Fusion
from manyview.graph.partition import EXTRA_EIGENVECTORS, best_cuts

_NEAREST = 5


@dataclass
class Certainty:
    confidence: Floats
    stability: Floats
    view_support: Floats


def certainty(
    fusion: Fusion, n_asked: int, labels: Ints, n_found: int, alternatives: list[Ints], rng: np.random.Generator
) -> Certainty:
    """All from 0 to 1.

    Stability is a cluster's mean Jaccard overlap with its best match in other good partitions. Confidence is
    the share of a sample's neighbourhood in its cluster, times the share of that cluster that the other
    partitions keep with the sample, times the cluster's stability.
    """
    judge = fusion.graph(n_asked).judge
    if not alternatives:
        _, vectors = graph_eigenvectors(judge.graph, n_asked + max(EXTRA_EIGENVECTORS), rng)
        alternatives = [cut.labels for cut in best_cuts(judge.spectral_cuts(vectors, n_asked, rng))]
    sizes = np.bincount(labels, minlength=n_found)
    stability, company = np.zeros(n_found), np.zeros(len(labels))
    for other in alternatives:
        other_sizes = np.bincount(other)
        shared = np.bincount(labels * len(other_sizes) + other, minlength=n_found * len(other_sizes)).reshape(
            n_found, -1
        )
        stability += (shared / np.maximum(sizes[:, None] + other_sizes - shared, 1)).max(axis=1)
        company += shared[labels, other] / sizes[labels]
    stability, company = stability / len(alternatives), company / len(alternatives)
    confidence = np.clip(judge.support(labels) * company * stability[labels], 0, 1)
    return Certainty(confidence, stability, view_support(fusion, labels, n_found))


def view_support(fusion: Fusion, labels: Ints, n_clusters: int) -> Floats:
    """Views x clusters: the share of the members' nearest neighbours in that view that are members too."""
    support = np.zeros((len(fusion.weights), n_clusters))
    for row, found in zip(support, fusion.whitened.neighbours, strict=True):
        own = labels[found.rows]
        alike = labels[found.indices[:, :_NEAREST]] == own[:, None]
        row[:] = np.bincount(own, alike.sum(axis=1), n_clusters) / np.maximum(
            np.bincount(own, minlength=n_clusters) * alike.shape[1], 1
        )
    return support
