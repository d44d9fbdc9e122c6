"""Cut a graph into clusters, judge the cuts without labels, and merge the good ones."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Sparse, unit_rows
from manyview.data.compression import principal_axes
from manyview.graph.kmeans import kmeans, membership

EXTRA_EIGENVECTORS = (0, 1, 2, 4, 8)
_NEARLY = 0.8
RESTARTS = 3
_REFINING_STEPS = 3
_SIZE_PENALTY = 0.5  # none lets large clusters swallow their edges; modularity's 1 hands them to small ones


@dataclass
class Cut:
    """A partition, with two measures of it on a graph."""

    labels: Ints
    source: str
    modularity: float  # the share of edge weight within clusters, less the share that chance gives
    leak: float  # the mean share of a cluster's edge weight that leaves it: the normalised cut

    @property
    def quality(self) -> float:
        """Modularity per unit of leak, as each alone has a blind spot.

        Modularity favours equal sizes, and would slice one large cluster rather than keep clean small ones.
        The normalised cut is content to chip off tight little groups.
        """
        return self.modularity / (self.leak + 1e-3)


class Judge:
    """Measures and improves partitions of one symmetric graph."""

    def __init__(self, graph: Sparse):
        self.graph = graph
        self._degrees = graph.sum(axis=1) + np.float32(TINY)

    def votes(self, labels: Ints) -> Floats:
        """Samples x clusters: the share of each sample's edge weight that goes to each cluster."""
        graph, shape = self.graph, (len(labels), labels.max() + 1)
        ends = labels.astype(graph.indices.dtype).take(graph.indices)
        return np.asarray(sparse.csr_array((graph.data, ends, graph.indptr), shape).toarray() / self._degrees[:, None])

    def measure(self, labels: Ints, source: str = "") -> Cut:
        own = self.votes(labels)[np.arange(len(labels)), labels]
        within, volumes = np.bincount(labels, own * self._degrees), np.bincount(labels, self._degrees)
        modularity = within.sum() / volumes.sum() - np.sum((volumes / volumes.sum()) ** 2)
        return Cut(labels, source, float(modularity), float(np.mean(1 - within / volumes)))

    def spectral_cuts(
        self,
        eigenvectors: Floats,
        n_clusters: int,
        rng: np.random.Generator,
        source: str = "",
        restarts: int = RESTARTS,
    ) -> list[Cut]:
        """k-means on the first k eigenvectors and on a few more.

        A tight little group, such as near-copies of one document, takes an eigenvector for itself and pushes
        a real cluster's further down the list.
        """
        spaces = (unit_rows(eigenvectors[:, : n_clusters + extra]) for extra in EXTRA_EIGENVECTORS)
        return [
            self.measure(self.refine(kmeans(space, n_clusters, rng, restarts=restarts)), source) for space in spaces
        ]

    def support(self, labels: Ints) -> Floats:
        """The chance that a walk of one or two steps from each sample ends in its own cluster."""
        votes = self.votes(labels)
        votes += self.graph @ votes / self._degrees[:, None]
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


def best_cuts(cuts: list[Cut]) -> list[Cut]:
    """The best cut, then those that are nearly as good."""
    ranked = sorted(cuts, key=lambda cut: -cut.quality)
    return [cut for cut in ranked if cut is ranked[0] or cut.quality >= _NEARLY * ranked[0].quality]


def merge_cuts(cuts: list[Cut], n_clusters: int, rng: np.random.Generator) -> Ints:
    """Spectral clustering of the co-membership in `best_cuts`, each counting by its lead over the threshold."""
    leads = [max(cut.quality - _NEARLY * cuts[0].quality, 0) + 1e-6 for cut in cuts]
    blocks = [
        membership(cut.labels, n_clusters) * np.sqrt(lead / np.bincount(cut.labels)).astype(np.float32)
        for cut, lead in zip(cuts, leads, strict=True)
    ]
    together = sparse.hstack(blocks, format="csr")
    points = together @ principal_axes(together, n_clusters)[0]
    return kmeans(unit_rows(points / np.linalg.norm(points, axis=0)), n_clusters, rng, restarts=RESTARTS)
