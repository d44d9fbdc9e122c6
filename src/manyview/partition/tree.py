"""All that the data says of its clusters: whether it has any, how many, and how they nest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from manyview._arrays import Floats, Ints, Sparse
from manyview.graph.fusion import Fusion
from manyview.partition.candidates import Candidates
from manyview.partition.consensus import Consensus, consensus
from manyview.partition.cuts import Graph, contingency, count
from manyview.partition.modes import Modes, find_modes, plain_points
from manyview.partition.nesting import nest_around, nest_inside
from manyview.partition.null import are_clouds, has_clusters
from manyview.partition.scales import Scale, level_counts, most_typical, score_scales
from manyview.partition.spectral import cut_eigenvectors

_MOST_VIEWS_TRIED = 3  # the weightiest; each is another chance of a false alarm


@dataclass
class Partition:
    labels: Ints
    alternatives: list[Ints]  # other partitions that were nearly as good
    sources: dict[str, float] = field(default_factory=dict)  # the best quality that each kind of candidate reached


class ClusterTree:
    """Each part is worked out on first use, with random draws of its own.

    The simplest account is tried first: plain clouds with gaps between them. If that holds, they are the
    clusters. Most real data is richer, and then the fused graph decides.
    """

    def __init__(self, fusion: Fusion, rng: np.random.Generator):
        self.fusion, self._seed = fusion, int(rng.integers(2**31))
        self._consensus: dict[int, Consensus] = {}

    def _rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, *purpose])

    @cached_property
    def _modes(self) -> Modes:
        return find_modes(*plain_points(self.fusion), self.fusion.device, self._rng(0))

    @cached_property
    def n_clouds(self) -> int:
        """The number of modes if each is one plain cloud, and else 0."""
        fusion, labels, rng = self.fusion, self._modes.labels, self._rng(1)
        if not are_clouds(self._modes.points, labels, rng):
            return 0
        # One view can blur the clusters of another, and dither blurs them more. So the views are tried alone.
        weights, present = fusion.weights, fusion.encoded.present
        tried = np.argsort(-weights)[: _MOST_VIEWS_TRIED if len(weights) > 1 else 0]
        views = [view for view in tried if weights[view] > 0.5 / len(weights)]
        if count(labels) == 1:
            return 0 if any(has_clusters(fusion.dithered(view), rng) for view in views) else 1
        plain = not fusion.is_rounded or all(are_clouds(fusion.dithered(at), labels[present[at]], rng) for at in views)
        return count(labels) if plain else 0

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates(self.fusion, self._rng(2))

    @cached_property
    def _scales(self) -> dict[int, Scale]:
        return score_scales(self._candidates, self._rng(3))

    @cached_property
    def scores(self) -> dict[int, float]:
        """The numbers of clusters that were weighed, the chosen one first and then by score."""
        found = self._modes.scores if self.n_clouds else {number: one.score for number, one in self._scales.items()}
        chosen = self.n_clouds or most_typical(self._scales)
        return dict(sorted(found.items(), key=lambda entry: (entry[0] != chosen, -entry[1])))

    @cached_property
    def n_clusters(self) -> int:
        """The recommended number. Distant groups that the graph overlooked add to it."""
        if self.n_clouds:
            return self.n_clouds
        best = next(iter(self.scores))
        shared = contingency(self._scales[best].candidates[0], self._modes.distant)
        return best + count(self._modes.distant) - len(set(shared.argmax(axis=1)))

    def partition(self, n_clusters: int, extra: Sequence[Ints] = ()) -> Partition:
        """The best partition into so many clusters, whatever the other levels. `extra` are further candidates."""
        if n_clusters <= max(self.n_clouds, 1):
            labels = self._modes.dendrogram.cut(n_clusters)
            return Partition(labels, [labels])
        if extra or n_clusters not in self._consensus:
            rng = self._rng(4, n_clusters)
            self._consensus[n_clusters] = consensus(self._candidates, self._modes.points, n_clusters, rng, extra)
        found = self._consensus[n_clusters]
        return Partition(self._keeping_gaps(found.labels), found.runners_up, found.best_by_source)

    def _keeping_gaps(self, labels: Ints) -> Ints:
        apart = self._modes.labels if self.n_clouds else self._modes.distant
        if not 1 < count(apart) <= count(labels):
            return labels
        return nest_inside(labels, apart, Graph(self.fusion.graph(count(labels)).affinity))

    def levels(self, n_clusters: int) -> tuple[Partition, list[Ints]]:
        """The partition into so many clusters, and nested partitions from coarse to fine that include it."""
        centre = self._centre(n_clusters)
        found = self.partition(centre)
        levels = self._nested(found.labels, centre, cuts_nest=bool(self.n_clouds))
        if centre != n_clusters:
            found = Partition(levels[n_clusters], self.alternatives(levels[n_clusters]))
        return found, list(levels.values())

    def levels_around(self, labels: Ints) -> list[Ints]:
        """Nested partitions from coarse to fine that include this one, wherever it is from."""
        found = {count(level): level for level in self._nested(labels, count(labels), cuts_nest=False).values()}
        return list((found | {count(labels): labels}).values())

    def _nested(self, labels: Ints, centre: int, cuts_nest: bool) -> dict[int, Ints]:
        counts = level_counts(self.scores, centre)
        levels, at = {centre: labels}, counts.index(centre)
        for done, number in [*pairwise(counts[at::-1]), *pairwise(counts[at:])]:
            own = self._modes.dendrogram.cut(number) if self.n_clouds else self._scales[number].candidates[0]
            nest = nest_around if number < done else nest_inside
            levels[number] = own if cuts_nest else nest(own, levels[done], self._candidates.graph)
        return {number: levels[number] for number in counts}

    def alternatives(self, level: Ints) -> list[Ints]:
        """The other partitions that were found for the number of clusters of one of the levels."""
        scale = None if self.n_clouds else self._scales.get(count(level))
        return scale.candidates if scale else [level]

    def _centre(self, n_clusters: int) -> int:
        """The number that the other levels are nested around: the recommended one, if its levels include this."""
        return self.n_clusters if n_clusters in level_counts(self.scores, self.n_clusters) else n_clusters

    def affinity(self, n_clusters: int) -> Sparse:
        """A graph on which this partition can be judged, and which is there already."""
        if n_clusters <= self.n_clouds:
            return self._modes.affinity
        return self.fusion.graph(self._centre(n_clusters)).affinity

    def eigenvectors(self, n_clusters: int) -> Floats:
        if n_clusters in self._consensus:
            return self._consensus[n_clusters].eigenvectors
        return cut_eigenvectors(self.affinity(n_clusters), n_clusters, self._rng(5))
