"""Leiden communities, and merging them into fewer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from graspologic_native import leiden_csr

from manyview._arrays import TINY, Floats, Ints, Sparse
from manyview.partition.cuts import compact, count


def leiden(affinity: Sparse, resolution: float, rng: np.random.Generator) -> Ints:
    """Traag, Waltman and van Eck's algorithm. A higher resolution gives more communities."""
    labels = np.arange(affinity.shape[0])
    if affinity.nnz:
        edges = affinity.indptr.astype(np.int64), affinity.indices.astype(np.int32), affinity.data.astype(float)
        found = leiden_csr(*edges, len(labels), resolution=resolution, seed=int(rng.integers(2**31)))[1]
        labels[np.fromiter(found.keys(), int)] = np.fromiter(found.values(), int)
    return compact(labels)


@dataclass
class Dendrogram:
    """A partition, and the order in which its clusters merge. The second of each pair joins the first."""

    labels: Ints
    merges: list[tuple[int, int]]

    def cut(self, n_clusters: int) -> Ints:
        """That many clusters, or as near to it as the merges come."""
        groups = np.arange(count(self.labels))
        for kept, gone in reversed(self.merges[: max(len(groups) - n_clusters, 0)]):
            groups[gone] = groups[kept]
        return compact(groups)[self.labels]


def merge_order(
    between: Floats, allowed: Callable[[int, int], bool] | None = None, parents: Ints | None = None
) -> list[tuple[int, int]]:
    """Always merge the two clusters with the most edge weight between them for the product of their volumes.

    This is the linkage of Bonald et al.'s Paris. Only clusters with one parent merge. `allowed` may refuse a pair,
    which is then passed over until the two have grown by half; it is only asked about pairs with an edge.
    """
    size = len(between)
    parents = np.zeros(size, dtype=int) if parents is None else parents.copy()
    between = between + (0 if allowed else TINY)  # unlinked clusters merge last, the smallest first
    volumes = between.sum(axis=1) + TINY
    affinity = np.where(parents[:, None] == parents, between / np.outer(volumes, volumes), 0)
    np.fill_diagonal(affinity, 0)
    refused = np.zeros((size, size))  # the product of the volumes from which a pair is asked about again
    partners, merges, each = affinity.argmax(axis=1), [], np.arange(size)
    while (strengths := affinity[each, partners]).any():
        kept = int(strengths.argmax())
        gone = int(partners[kept])
        affinity[kept, gone] = affinity[gone, kept] = 0
        if allowed is None or allowed(kept, gone):
            merges.append((kept, gone))
            between[:, kept] = between[kept] = between[kept] + between[gone]
            volumes[kept] += volumes[gone]
            parents[gone] = -1
            row = between[kept] / (volumes[kept] * volumes) * (parents == parents[kept]) * (each != kept)
            row[volumes[kept] * volumes < refused[kept]] = 0
            affinity[kept], affinity[:, kept], affinity[gone], affinity[:, gone] = row, row, 0, 0
        else:
            refused[kept, gone] = refused[gone, kept] = 1.5 * volumes[kept] * volumes[gone]
        stale = np.flatnonzero((((partners == kept) | (partners == gone)) & (parents >= 0)) | (each == kept))
        partners[stale] = affinity[stale].argmax(axis=1)
    return merges
