"""How sure a partition is: sample by sample, cluster by cluster and view by view."""

from dataclasses import dataclass

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.graph.neighbours import Neighbours
from manyview.partition.cuts import Graph

_NEAREST = 5  # few enough to fit inside a small cluster


@dataclass
class Certainty:
    confidence: Floats
    stability: Floats
    inside: float  # the mean share of a sample's edges that stay in its cluster


def certainty(graph: Graph, labels: Ints, n_clusters: int, alternatives: list[Ints]) -> Certainty:
    """Both from 0 to 1.

    Stability is a cluster's mean Jaccard overlap with its best match in other good partitions. Confidence is
    the share of a sample's neighbourhood in its cluster, times the share of that cluster that the other
    partitions keep with the sample, times the cluster's stability.
    """
    sizes = np.bincount(labels, minlength=n_clusters)
    stability, company = np.zeros(n_clusters), np.zeros(len(labels))
    for other in alternatives:
        other_sizes = np.bincount(other)
        pairs = labels * len(other_sizes) + other
        shared = np.bincount(pairs, minlength=n_clusters * len(other_sizes)).reshape(n_clusters, -1)
        stability += (shared / np.maximum(sizes[:, None] + other_sizes - shared, 1)).max(axis=1)
        company += shared[labels, other] / sizes[labels]
    stability, company = stability / len(alternatives), company / len(alternatives)
    one_step, two_steps = graph.support(labels)
    confidence = np.clip((one_step + two_steps) / 2 * company * stability[labels], 0, 1)
    return Certainty(confidence, stability, float(one_step.mean()))


def view_support(neighbours: list[Neighbours], labels: Ints, n_clusters: int) -> Floats:
    """Views x clusters: the share of the members' nearest neighbours in that view that are members too.

    It is NaN where no member has the view.
    """
    support = np.full((len(neighbours), n_clusters), np.nan)
    for row, found in zip(support, neighbours, strict=True):
        own = labels[found.rows]
        alike = labels[found.indices[:, :_NEAREST]] == own[:, None]
        counts = np.bincount(own, minlength=n_clusters) * alike.shape[1]
        np.divide(np.bincount(own, alike.sum(axis=1), n_clusters), counts, out=row, where=counts > 0)
    return support
