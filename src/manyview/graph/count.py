"""Choose the number of clusters, which may be one."""

from dataclasses import dataclass, field

import numpy as np

from manyview._arrays import Floats, unit_rows
from manyview.data.compression import orthonormal
from manyview.data.encoding import Scores
from manyview.graph.eigen import graph_eigenvectors
from manyview.graph.fusion import Fusion
from manyview.graph.kmeans import kmeans
from manyview.graph.partition import Cut, Judge

_PILOT_CLUSTERS = 10  # the graph depends a little on the number, so a middling one stands in
_SEARCH_LIMITS = (128, 512)
_SMALLEST_MEAN_SIZE = 4
_SHORTLIST = 8
_DECISIVE = 1.0  # a score that makes a wider search pointless
_CLEARLY_CLEANER = 0.8  # clusters must leak less than this share of what slices of a Gaussian cloud do


@dataclass
class ClusterCount:
    n_clusters: int
    scores: dict[int, float] = field(default_factory=dict)  # the best candidates first
    explanation: str = ""


def count_clusters(fusion: Fusion, rng: np.random.Generator) -> ClusterCount:
    """Score each number by the jump in the graph's spectrum after it, times the modularity of its cut."""
    most = len(fusion.scores) // _SMALLEST_MEAN_SIZE
    if most < 2:
        return ClusterCount(1, {}, "One cluster: there are too few distinct samples to tell groups apart.")
    judge = fusion.graph(min(_PILOT_CLUSTERS, most // 2)).judge
    for limit in _SEARCH_LIMITS:
        values, vectors = graph_eigenvectors(judge.graph, min(limit, most) + 1, rng)
        jumps = _jumps(values)
        cuts = {k: _plain_cut(judge, vectors, k, rng) for k in _shortlist(jumps, values)}
        scores = {k: float(jumps[k] * cut.modularity) for k, cut in cuts.items()}
        if limit >= most or max(scores.values()) > _DECISIVE or values[-1] < 0.75:
            break
    scores = dict(sorted(scores.items(), key=lambda entry: -entry[1]))
    best, *others = scores
    null_judge = _gaussian_twin(fusion, rng).graph(min(_PILOT_CLUSTERS, most // 2)).judge
    leak = cuts[best].leak
    chance = _plain_cut(null_judge, graph_eigenvectors(null_judge.graph, best + 1, rng)[1], best, rng).leak
    evidence = f"{leak:.0%} of the neighbours cross between them, against {chance:.0%} in a single Gaussian cloud"
    if leak >= _CLEARLY_CLEANER * chance:
        return ClusterCount(1, scores, f"One cluster: the best split is into {best} groups, but {evidence}.")
    runners_up = f" Runners-up: {', '.join(f'{k} ({scores[k]:.2f})' for k in others[:3])}." if others else ""
    return ClusterCount(best, scores, f"{best} clusters scored best ({scores[best]:.2f}): {evidence}.{runners_up}")


def _jumps(values: Floats) -> Floats:
    """Indexed by k: the log ratio of the Laplacian's next eigenvalue to its k-th.

    Even without clusters the ratios shrink as k grows, which the fourth root offsets.
    """
    steps = np.diff(np.log(np.maximum(1 - values, 0) + 1e-3))
    return np.asarray(np.concatenate([[0], steps]) * np.arange(len(values)) ** 0.25)


def _shortlist(jumps: Floats, values: Floats) -> list[int]:
    """The numbers worth a k-means run, going by a bound on modularity that the eigenvalues give."""
    numbers = np.arange(2, len(jumps))
    bounds = (np.cumsum(values)[numbers - 1] - 1) / numbers
    return [int(k) for k in numbers[np.argsort(-jumps[numbers] * bounds)[:_SHORTLIST]]]


def _plain_cut(judge: Judge, vectors: Floats, n_clusters: int, rng: np.random.Generator) -> Cut:
    return judge.measure(kmeans(unit_rows(vectors[:, :n_clusters]), n_clusters, rng, restarts=2))


def _gaussian_twin(fusion: Fusion, rng: np.random.Generator) -> Fusion:
    """Samples with exactly the data's means and covariances, within and between views, and no clusters."""
    scores = fusion.scores
    joined = np.hstack(scores.views)
    mean = joined.mean(axis=0)
    joined -= mean
    rank = min(joined.shape[1], len(joined) - 1)
    squares, axes = np.linalg.eigh(joined.T @ joined)
    noise = rng.standard_normal((len(joined), rank), dtype=np.float32)
    twin = orthonormal(noise - noise.mean(axis=0)) @ (axes * np.sqrt(np.abs(squares)))[:, -rank:].T + mean
    views = np.split(twin, np.cumsum([view.shape[1] for view in scores.views])[:-1], axis=1)
    masked = [view * has[:, None] for view, has in zip(views, scores.present, strict=True)]
    return Fusion(Scores(masked, scores.present), fusion.weights, fusion.weights, fusion.device)
