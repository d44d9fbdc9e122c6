"""Measure and refine partitions of a graph, without labels."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Sparse

_REFINING_STEPS = 3  # enough for the samples on a border; more let whole borders drift
_SIZE_PENALTY = 0.5  # none lets large clusters swallow their edges; modularity's 1 hands them to small ones


@dataclass
class Cut:
    """A partition, with two measures of it on a graph."""

    labels: Ints
    source: str
    modularity: float  # the share of edge weight within clusters, less the share that chance gives
    conductance: float  # the mean share of a cluster's edge weight that leaves it

    @property
    def quality(self) -> float:
        """Modularity per unit of conductance, as each alone has a blind spot.

        Modularity favours equal sizes, and would slice one large cluster rather than keep clean small ones.
        Conductance is content to chip off tight little groups.
        """
        return self.modularity / (self.conductance + 1e-3)


class Graph:
    """Measures and improves partitions of one symmetric graph."""

    def __init__(self, affinity: Sparse):
        self.affinity = affinity
        self._degrees = affinity.sum(axis=1) + np.float32(TINY)

    def votes(self, labels: Ints) -> Floats:
        """Samples x clusters: the share of each sample's edge weight that goes to each cluster."""
        graph, shape = self.affinity, (len(labels), labels.max() + 1)
        ends = labels.astype(graph.indices.dtype).take(graph.indices)
        return np.asarray(sparse.csr_array((graph.data, ends, graph.indptr), shape).toarray() / self._degrees[:, None])

    def measure(self, labels: Ints, source: str = "") -> Cut:
        own = self.votes(labels)[np.arange(len(labels)), labels]
        within, volumes = np.bincount(labels, own * self._degrees), np.bincount(labels, self._degrees)
        modularity = within.sum() / volumes.sum() - np.sum((volumes / volumes.sum()) ** 2)
        return Cut(labels, source, float(modularity), float(np.mean(1 - within / volumes)))

    def support(self, labels: Ints) -> Floats:
        """The chance that a walk of one or two steps from each sample ends in its own cluster."""
        votes = self.votes(labels)
        votes += self.affinity @ votes / self._degrees[:, None]
        return np.asarray(votes[np.arange(len(labels)), labels] / 2)

    def refine(self, labels: Ints) -> Ints:
        """Move samples to the cluster they are tied to most, as long as no cluster empties."""
        for _ in range(_REFINING_STEPS):
            volumes = np.bincount(labels, self._degrees)
            gains = self.votes(labels) - (_SIZE_PENALTY * volumes / volumes.sum()).astype(np.float32)
            moved = np.where(self._degrees > 2 * TINY, gains.argmax(axis=1), labels)
            if np.array_equal(moved, labels) or not np.bincount(moved, minlength=len(volumes)).all():
                break
            labels = moved
        return labels
