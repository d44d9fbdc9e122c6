"""Partitions into any number of clusters, by methods that fail in different ways."""

from functools import cached_property

import numpy as np

from manyview._arrays import Floats, Ints, Sparse, unit_rows
from manyview._threads import thread_map
from manyview.graph.affinity import random_walk, strongest_edges
from manyview.graph.fusion import Fusion
from manyview.graph.kmeans import kmeans
from manyview.partition.communities import Dendrogram, leiden, merge_order
from manyview.partition.cuts import Graph, count

_PILOT_CLUSTERS = 10  # the graph depends a little on the number, so a middling one stands in
_KEPT_EDGES = 20  # per sample; the many weak ones only cost Leiden time
_LOWEST_RESOLUTION, _RESOLUTION_STEP = 0.3, 2**0.5  # each step adds about a quarter more communities
_SMALLEST_MEAN_SIZE = 3  # below this, communities are mere pairs
_SMALL_COMMUNITY = 50  # samples; twice a neighbour list, so a tight group of that size holds all its own edges
_MOST_CENTROIDS = 128  # beyond that k-means is slow, and seldom finds every cluster
_MOST_COMMUNITIES = 2048  # merging them takes their square


class Candidates:
    """Leiden's communities at rising resolutions, made as far as they are needed, and k-means.

    They are found in `affinity`, which by default is the views' fused graph.
    """

    def __init__(self, fusion: Fusion, rng: np.random.Generator, affinity: Sparse | None = None):
        self.fusion, self._rng = fusion, rng
        self.affinity = fusion.graph(_PILOT_CLUSTERS).affinity if affinity is None else affinity
        self.graph = Graph(strongest_edges(self.affinity, _KEPT_EDGES))
        self._dendrograms: list[Dendrogram] = []
        self._exhausted = False

    def communities(self, n_clusters: int, how_many: int) -> list[Ints]:
        """The coarsest few Leiden partitions that have enough communities, each merged down to that number."""
        while len(enough := [one for one in self._dendrograms if count(one.labels) >= n_clusters]) < how_many:
            if self._exhausted:
                break
            self._go_finer()
        return [one.cut(n_clusters) for one in enough[:how_many]]

    def community_counts(self) -> list[int]:
        return [count(one.labels) for one in self._dendrograms]

    def _go_finer(self) -> None:
        def run(job: tuple[int, np.random.Generator]) -> Dendrogram | None:
            labels = leiden(self.graph.affinity, _LOWEST_RESOLUTION * _RESOLUTION_STEP ** job[0], job[1])
            if count(labels) > min(len(labels) / _SMALLEST_MEAN_SIZE, _MOST_COMMUNITIES):
                return None
            return Dendrogram(labels, merge_order(Graph(self.affinity).between(labels)))

        done = len(self._dendrograms)
        found = thread_map(run, zip((done, done + 1), self._rng.spawn(2), strict=True))
        self._dendrograms += [one for one in found if one]
        self._exhausted = None in found or _LOWEST_RESOLUTION * _RESOLUTION_STEP**done > self.affinity.shape[0]

    @cached_property
    def smoothed(self) -> Floats:
        return smoothed(self.affinity, self.fusion.components)

    @cached_property
    def directions(self) -> Floats:
        return np.asarray(unit_rows(self.fusion.components))

    def centroids(self, n_clusters: int, rng: np.random.Generator) -> list[Ints]:
        """k-means on the smoothed points and on the leading components, unless communities serve far sooner."""
        if n_clusters > _MOST_CENTROIDS and self.communities(n_clusters, 1):
            return []
        spaces = self.smoothed, unit_rows(self.fusion.components[:, :n_clusters])
        return [kmeans(space, n_clusters, rng) for space in spaces]

    def small_communities(self, rng: np.random.Generator) -> Ints:
        """At a resolution far up the ladder, which keeps tight groups of a few dozen samples whole."""
        return leiden(self.graph.affinity, self.affinity.shape[0] / _SMALL_COMMUNITY, rng)


def smoothed(affinity: Sparse, points: Floats) -> Floats:
    """Each point replaced by the mean of its neighbours, which removes most of its noise."""
    return np.asarray(unit_rows(random_walk(affinity) @ points))
