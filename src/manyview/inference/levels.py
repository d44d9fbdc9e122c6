"""How a model's groups make up the clusters of each level."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.errors import InputError


@dataclass(frozen=True, eq=False)
class Levels:
    counts: list[int]  # the number of clusters at each level, coarse to fine
    clusters: Ints  # levels x groups
    chosen: int  # the position of the level of `labels_`
    trust: float = 1.0  # a factor on every confidence

    def position(self, level: Any) -> int:
        """Where the level with that number of clusters stands."""
        if level is not None and level not in self.counts:
            raise InputError(f"There is no level {level!r}. The levels are: {', '.join(map(str, self.counts))}.")
        return self.chosen if level is None else self.counts.index(level)

    def best_groups(self, support: Floats, level: Any = None) -> tuple[Ints, Floats]:
        """Each sample's group, and the support for its cluster at `level`, from 0 to 1.

        The chosen level is decided first, and each finer one within it, so that new samples nest as well.
        """
        allowed = np.ones(support.shape, dtype=bool)
        for clusters in self.clusters[self.chosen :]:
            groups = np.asarray(np.where(allowed, _cluster_support(support, clusters), -np.inf).argmax(axis=1))
            allowed = clusters == clusters[groups, None]
        return groups, self.confidence(support, groups, level)

    def confidence(self, support: Floats, groups: Ints, level: Any) -> Floats:
        own = self.clusters[self.position(level)]
        return np.asarray(self.trust * np.clip(np.sum(support * (own == own[groups, None]), axis=1), 0, 1))


def _cluster_support(support: Floats, clusters: Ints) -> Floats:
    """For each group, the summed support of its whole cluster."""
    order = np.argsort(clusters, kind="stable")
    present, starts = np.unique(clusters[order], return_index=True)
    if len(present) == len(clusters):
        return support
    return np.add.reduceat(support[:, order], starts, axis=1)[:, np.searchsorted(present, clusters)]
