"""How sure a partition is, sample by sample and cluster by cluster."""

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.graph.eigen import graph_eigenvectors
from manyview.graph.fusion import FusedGraph
from manyview.graph.partition import EXTRA_EIGENVECTORS, best_cuts


def certainty(fused: FusedGraph, labels: Ints, alternatives: list[Ints], rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each sample's confidence and each cluster's stability, from 0 to 1.

    Stability is a cluster's mean Jaccard overlap with its best match in other good partitions. Confidence is
    the share of a sample's neighbourhood in its cluster, times the share of that cluster that the other
    partitions keep with the sample.
    """
    if not alternatives:
        _, vectors = graph_eigenvectors(fused.affinity, fused.n_clusters + max(EXTRA_EIGENVECTORS), rng)
        alternatives = [cut.labels for cut in best_cuts(fused.judge.spectral_cuts(vectors, fused.n_clusters, rng))]
    sizes = np.bincount(labels, minlength=fused.n_clusters)
    stability, company = np.zeros(len(sizes)), np.zeros(len(labels))
    for other in alternatives:
        other_sizes = np.bincount(other)
        shared = np.bincount(labels * len(other_sizes) + other, minlength=len(sizes) * len(other_sizes))
        shared = shared.reshape(len(sizes), -1)
        stability += (shared / np.maximum(sizes[:, None] + other_sizes - shared, 1)).max(axis=1)
        company += shared[labels, other] / sizes[labels]
    confidence = fused.judge.support(labels) * company / len(alternatives)
    return np.clip(confidence, 0, 1), stability / len(alternatives)
