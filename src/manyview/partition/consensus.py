"""One partition from the good cuts of several graphs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from manyview._arrays import Floats, Ints, Sparse, unit_rows
from manyview._threads import thread_map
from manyview.graph.fusion import FusedGraph
from manyview.graph.kmeans import kmeans, membership
from manyview.partition.cuts import Cut, Graph
from manyview.partition.spectral import RESTARTS, cut_eigenvectors, spectral_cuts
from manyview.preprocessing.pca import principal_axes

_NEARLY = 0.8  # of the best quality; cuts this close differ by about as much as runs of one method do


@dataclass
class Consensus:
    labels: Ints
    good: list[Cut]  # those that were merged, best first
    candidates: list[Cut]


def consensus(
    fused: FusedGraph,
    basis: Floats,
    rng: np.random.Generator,
    graphs: Mapping[str, Sparse] = {},
    cuts: Sequence[Cut] = (),
) -> Consensus:
    """Cut the fused graph, that of the joined views and any further `graphs`; merge the best of those and `cuts`."""
    graph, n_clusters = Graph(fused.affinity), fused.n_clusters
    others = {**graphs, "joined views": fused.joined}

    def cut(job: tuple[str, np.random.Generator]) -> list[Cut]:
        name, own_rng = job
        vectors = cut_eigenvectors(others[name], n_clusters, own_rng, basis) if name in others else basis
        return spectral_cuts(graph, vectors, n_clusters, own_rng, name)

    names = [*others, "fused graph"]
    found = thread_map(cut, zip(names, rng.spawn(len(names)), strict=True))
    candidates = [*cuts, *(one for own in found for one in own)]
    good = best_cuts(candidates)
    return Consensus(graph.refine(merge_cuts(good, n_clusters, rng)), good, candidates)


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
