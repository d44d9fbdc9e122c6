"""Choose the number of clusters, which may be one."""

from dataclasses import dataclass, field

import numpy as np

from manyview._arrays import Floats, unit_rows
from manyview.graph.eigen import graph_eigenvectors
from manyview.graph.fusion import Fusion
from manyview.graph.kmeans import kmeans
from manyview.inference.encoding import EncodedViews
from manyview.partition.cuts import Cut, Graph
from manyview.preprocessing.pca import orthonormal

_PILOT_CLUSTERS = 10  # the graph depends a little on the number, so a middling one stands in
_SEARCH_LIMITS = (128, 512)
_SMALLEST_MEAN_SIZE = 4
_SHORTLIST = 8
_DECISIVE, _STILL_SMOOTH = 1.5, 0.75  # search on only without such a score, and with such a last eigenvalue
_CLEARLY_CLEANER = 0.8  # clusters need under this share of the conductance of slices of a Gaussian cloud


@dataclass
class ClusterCount:
    n_clusters: int
    scores: dict[int, float] = field(default_factory=dict)  # the best candidates first
    explanation: str = ""


def count_clusters(fusion: Fusion, rng: np.random.Generator) -> ClusterCount:
    """Score each number k by the product of three signs of real clusters.

    They are a jump in the graph's spectrum after k, the squared modularity of a cut into k, and how much less
    conductance that cut has than one of a Gaussian cloud.
    """
    most = len(fusion.encoded) // _SMALLEST_MEAN_SIZE
    if most < 2:
        return ClusterCount(1, {}, "One cluster: there are too few distinct samples to tell groups apart.")
    pilot = min(_PILOT_CLUSTERS, most // 2)
    graph = Graph(fusion.graph(pilot).affinity)
    for limit in _SEARCH_LIMITS:
        values, vectors = graph_eigenvectors(graph.affinity, min(limit, most) + 1, rng)
        jumps = _jumps(values)
        cuts = {k: _plain_cut(graph, vectors, k, rng) for k in _shortlist(jumps, values)}
        scores = {k: float(jumps[k] * cut.modularity**2) for k, cut in cuts.items()}
        if limit >= most or max(scores.values()) > _DECISIVE or values[-1] < _STILL_SMOOTH:
            break
    twin = Graph(_gaussian_twin(fusion, rng).graph(pilot).affinity)
    vectors = graph_eigenvectors(twin.affinity, max(cuts) + 1, rng)[1]
    chance = {k: _plain_cut(twin, vectors, k, rng).conductance + 1e-6 for k in cuts}
    scores = {k: score * max(1 - cuts[k].conductance / chance[k], 0.01) for k, score in scores.items()}
    scores = dict(sorted(scores.items(), key=lambda entry: -entry[1]))
    best, *others = scores
    evidence = (
        f"{cuts[best].conductance:.0%} of neighbours cross between them, against {chance[best]:.0%} in a Gaussian cloud"
    )
    if cuts[best].conductance >= _CLEARLY_CLEANER * chance[best]:
        return ClusterCount(1, scores, f"One cluster: the best split is into {best} groups, but {evidence}.")
    runners_up = f" Runners-up: {', '.join(f'{k} ({scores[k]:.2f})' for k in others[:3])}." if others else ""
    return ClusterCount(best, scores, f"{best} clusters scored best ({scores[best]:.2f}): {evidence}.{runners_up}")


def _jumps(values: Floats) -> Floats:
    """Indexed by k: the log ratio of the Laplacian's next eigenvalue to its k-th.

    Even without clusters the ratios shrink as k grows, which the square root offsets.
    """
    steps = np.diff(np.log(np.maximum(1 - values, 0) + 1e-4))
    return np.asarray(np.concatenate([[0], steps]) * np.arange(len(values)) ** 0.5)


def _shortlist(jumps: Floats, values: Floats) -> list[int]:
    """The numbers worth a k-means run, going by a bound on modularity that the eigenvalues give."""
    numbers = np.arange(2, len(jumps))
    bounds = (np.cumsum(values)[numbers - 1] - 1) / numbers
    return [int(k) for k in numbers[np.argsort(-jumps[numbers] * bounds**2)[:_SHORTLIST]]]


def _plain_cut(graph: Graph, vectors: Floats, n_clusters: int, rng: np.random.Generator) -> Cut:
    return graph.measure(kmeans(unit_rows(vectors[:, :n_clusters]), n_clusters, rng, restarts=2))


def _gaussian_twin(fusion: Fusion, rng: np.random.Generator) -> Fusion:
    """Samples with exactly the data's means and covariances, within and between views, and no clusters."""
    scores = fusion.encoded
    joined = np.hstack(scores.views)
    mean = joined.mean(axis=0)
    joined -= mean
    rank = min(joined.shape[1], len(joined) - 1)
    squares, axes = np.linalg.eigh(joined.T @ joined)
    noise = rng.standard_normal((len(joined), rank), dtype=np.float32)
    twin = orthonormal(noise - noise.mean(axis=0)) @ (axes * np.sqrt(np.abs(squares)))[:, -rank:].T + mean
    views = np.split(twin, np.cumsum([view.shape[1] for view in scores.views])[:-1], axis=1)
    masked = [view * has[:, None] for view, has in zip(views, scores.present, strict=True)]
    return Fusion(EncodedViews(masked, scores.present), fusion.weights, fusion.weights, fusion.device)
