"""The best partition into a given number of clusters: many candidates, and the consensus of the good ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, unit_rows
from manyview._threads import thread_map
from manyview.graph.affinity import rank_graph
from manyview.graph.fusion import Fusion
from manyview.graph.kmeans import kmeans, membership
from manyview.partition.candidates import Candidates, smoothed
from manyview.partition.cuts import Graph, count
from manyview.partition.quality import nearest_means, qualities
from manyview.partition.spectral import MOST_EIGENVECTORS, RESTARTS, cut_eigenvectors, spectral_cuts
from manyview.preprocessing.pca import principal_axes

_NEARLY = 0.96  # of the best quality; partitions this close differ by about as much as runs of one method do
_COMMUNITY_RUNS = 6  # as many as the spectral and k-means candidates, so that no kind outvotes the others
_SINGLE_VIEWS = 6  # the weightiest; among more views, no one of them should decide
_SMOOTHING_NEIGHBOURS = 10  # fit inside a small cluster, and still average most noise away
_MEANS_SAY = 1 / 3  # at most, against 1 for all neighbours; it decides only where those are split
_FEWEST_RUNNERS_UP = 4  # about a fifth of the candidates


@dataclass
class Consensus:
    labels: Ints
    runners_up: list[Ints]  # the best candidates, against which stability is measured
    best_by_source: dict[str, float]
    eigenvectors: Floats


def consensus(
    candidates: Candidates, points: Floats, n_clusters: int, rng: np.random.Generator, extra: Sequence[Ints]
) -> Consensus:
    """`points` keep the distances of the scaled data. `extra` are further candidates, from the caller's method."""
    fusion = candidates.fusion
    graph = Graph(fusion.graph(n_clusters).affinity)
    eigenvectors = cut_eigenvectors(graph.affinity, n_clusters, rng)
    communities = candidates.communities(n_clusters, _COMMUNITY_RUNS)
    sources: dict[str, Callable[[np.random.Generator], Sequence[Ints]]] = {
        "communities": lambda _: communities,
        "given": lambda _: extra,
        "k-means": partial(_centroid_cuts, fusion, graph, n_clusters),
    }
    if n_clusters <= MOST_EIGENVECTORS:
        sources["spectral"] = partial(spectral_cuts, eigenvectors, n_clusters)
        sources["single views"] = partial(_single_view_cuts, fusion, n_clusters)

    def run(job: tuple[str, np.random.Generator]) -> tuple[list[Ints], Floats]:
        found = [graph.refine(labels) for labels in sources[job[0]](job[1])]
        return found, qualities(fusion, found)

    results = dict(zip(sources, thread_map(run, zip(sources, rng.spawn(len(sources)), strict=True)), strict=True))
    found = [labels for own, _ in results.values() for labels in own]
    values = np.concatenate([scores for _, scores in results.values()])
    good, leads = good_ones(found, values)
    best = {name: float(scores.max()) for name, (_, scores) in results.items() if len(scores)}
    return Consensus(
        _settle_borders(graph, points, graph.refine(_merge(good, leads, rng))),
        runners_up(found, values),
        best,
        eigenvectors,
    )


def _settle_borders(graph: Graph, points: Floats, labels: Ints) -> Ints:
    """A few neighbours place a sample less surely than a whole cluster's mean does, if the clusters are round.

    So the nearest mean gets a say, as far as means point to a sample's own cluster more often than neighbours do.
    """
    nearest, inside = nearest_means(points, labels), float(graph.inside(labels).mean())
    lead = (float(np.mean(nearest == labels)) - inside) / (1 - inside + TINY)
    return graph.refine(labels, 2, (nearest, _MEANS_SAY * lead)) if lead > 0 else labels


def runners_up(found: list[Ints], scores: Floats) -> list[Ints]:
    """The good partitions, best first, and enough of the next that a lone winner does not look stable."""
    n_good = len(good_ones(found, scores)[0])
    return [found[at] for at in np.argsort(-scores, kind="stable")[: max(n_good, _FEWEST_RUNNERS_UP)]]


def good_ones[Item](found: list[Item], scores: Floats) -> tuple[list[Item], Floats]:
    """The best and those that are nearly as good, with the lead of each over the threshold."""
    leads = scores - (scores.max() - (1 - _NEARLY) * abs(scores.max()))
    order = np.argsort(-leads, kind="stable")[: np.count_nonzero(leads >= 0)]
    return [found[at] for at in order], leads[order] + 1e-6


def _centroid_cuts(fusion: Fusion, graph: Graph, n_clusters: int, rng: np.random.Generator) -> list[Ints]:
    """k-means keeps round clusters whole, where a graph would follow their tight sub-groups."""
    spaces = [smoothed(graph.affinity, fusion.components)]
    if n_clusters > MOST_EIGENVECTORS:
        return [kmeans(spaces[0], n_clusters, rng)]
    spaces += [spaces[0], *(unit_rows(fusion.components[:, : n_clusters + extra]) for extra in (0, 1))]
    return [kmeans(space, n_clusters, rng, restarts=2 * RESTARTS) for space in spaces]  # these have more bad optima


def _single_view_cuts(fusion: Fusion, n_clusters: int, rng: np.random.Generator) -> list[Ints]:
    views = np.argsort(-fusion.weights, kind="stable")[: _SINGLE_VIEWS if len(fusion.weights) > 1 else 0]
    return [single_view_cut(fusion, int(view), n_clusters, rng) for view in views]


def single_view_cut(fusion: Fusion, view: int, n_clusters: int, rng: np.random.Generator) -> Ints:
    points, present = fusion.completed(fusion.points)[view], fusion.encoded.present[view]
    means = rank_graph(fusion.nearest.neighbours[view], _SMOOTHING_NEIGHBOURS, len(points)) @ points
    return kmeans(unit_rows(np.where(present[:, None], means, points)), n_clusters, rng, restarts=2)


def _merge(good: list[Ints], leads: Floats, rng: np.random.Generator) -> Ints:
    """Spectral clustering of how often samples are together in these partitions."""
    n_clusters = count(good[0])
    if len(good) == 1 or n_clusters > MOST_EIGENVECTORS:
        return good[0]
    blocks = [
        membership(labels, n_clusters) * np.sqrt(lead / np.bincount(labels)).astype(np.float32)
        for labels, lead in zip(good, leads, strict=True)
    ]
    together = sparse.hstack(blocks, format="csr")
    points = together @ principal_axes(together, n_clusters)[0]
    return kmeans(unit_rows(points / np.linalg.norm(points, axis=0)), n_clusters, rng, restarts=RESTARTS)
