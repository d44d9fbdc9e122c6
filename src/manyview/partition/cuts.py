"""Measure and refine partitions of a graph, without labels."""

import numpy as np
import pandas as pd
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Sparse

_REFINING_STEPS = 3  # enough for the samples on a border; more let whole borders drift
_SETTLED = 0.75  # of its edge weight; with that much inside, no penalty can move a sample
_SIZE_PENALTY = 0.5  # none lets large clusters swallow their edges; modularity's 1 hands them to small ones


def compact(labels: Ints) -> Ints:
    """The same partition, numbered from 0 without gaps."""
    return np.asarray((np.cumsum(np.bincount(labels) > 0) - 1)[labels])


def count(labels: Ints) -> int:
    return int(labels.max()) + 1


def evenly(groups: Ints, size: int) -> Ints:
    """The places of so many members: each group's first, then each group's second, and so on."""
    return np.argsort(pd.Series(groups).groupby(groups).cumcount().to_numpy(), kind="stable")[:size]


def contingency(first: Ints, second: Ints) -> Ints:
    width = count(second)
    return np.bincount(first * width + second, minlength=count(first) * width).reshape(-1, width)


def adjusted_rand(first: Ints, second: Ints) -> float:
    """As scikit-learn's, whose checks of its input take longer than hundreds of these."""

    def pairs(sizes: Ints) -> float:
        return float(np.vdot(sizes, sizes - 1))

    one, other = pairs(np.bincount(first)), pairs(np.bincount(second))
    chance = one * other / max(len(first) * (len(first) - 1), 1)
    return (pairs(contingency(first, second)) - chance + TINY) / ((one + other) / 2 - chance + TINY)


class Graph:
    """Measures and improves partitions of one symmetric graph."""

    def __init__(self, affinity: Sparse):
        self.affinity = affinity
        self._degrees = affinity.sum(axis=1) + np.float32(TINY)

    def votes(self, labels: Ints, rows: Ints | None = None) -> Floats:
        """Samples x clusters: the share of each sample's edge weight that goes to each cluster."""
        edges = self.affinity if rows is None else self.affinity[rows]
        ends = labels.astype(edges.indices.dtype).take(edges.indices)
        totals = sparse.csr_array((edges.data, ends, edges.indptr), (edges.shape[0], count(labels))).toarray()
        return np.asarray(totals / (self._degrees if rows is None else self._degrees[rows])[:, None])

    def between(self, labels: Ints) -> Floats:
        """Clusters x clusters: the edge weight from one to the other."""
        edges, size = self.affinity, count(labels)
        pairs = np.repeat(labels * size, np.diff(edges.indptr)) + labels.take(edges.indices)
        return np.bincount(pairs, edges.data, size**2).reshape(size, size).astype(float)

    def inside(self, labels: Ints) -> Floats:
        """The share of each sample's edge weight that stays in its own cluster."""
        edges, narrow = self.affinity, labels.astype(np.min_scalar_type(count(labels)))
        kept = edges.data * (narrow.take(edges.indices) == narrow.repeat(np.diff(edges.indptr)))
        return np.asarray(
            sparse.csr_array((kept, edges.indices, edges.indptr), edges.shape).sum(axis=1) / self._degrees
        )

    def support(self, labels: Ints) -> tuple[Floats, Floats]:
        """The chances that walks of one and of two steps from each sample end in its own cluster."""
        votes, edges = self.votes(labels), self.affinity
        rows = np.repeat(np.arange(len(labels)), np.diff(edges.indptr))
        onward = np.bincount(rows, edges.data * votes[edges.indices, labels[rows]], len(labels))
        return votes[np.arange(len(labels)), labels], onward / self._degrees

    def refine(self, labels: Ints, steps: int = _REFINING_STEPS, pull: tuple[Ints, float] | None = None) -> Ints:
        """Move samples to the cluster they are tied to most, as long as no cluster empties.

        `pull` gives each sample a further cluster to be tied to, and the strength of those ties.
        """
        rows = np.flatnonzero((self.inside(labels) < _SETTLED) & (self._degrees > 2 * TINY))
        for _ in range(steps):
            volumes = np.bincount(labels, self._degrees)
            gains = self.votes(labels, rows)
            doubtful = gains[np.arange(len(rows)), labels[rows]] < _SETTLED
            if pull:
                gains[np.arange(len(rows)), pull[0][rows]] += pull[1]
            rows, moved = rows[doubtful], labels.copy()
            penalties = (_SIZE_PENALTY * volumes / volumes.sum()).astype(np.float32)
            moved[rows] = (gains[doubtful] - penalties).argmax(axis=1)
            if np.array_equal(moved, labels) or not np.bincount(moved, minlength=len(volumes)).all():
                break
            labels = moved
        return labels
