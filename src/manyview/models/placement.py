"""Place new samples among fitted clusters, from whichever views they have.

Each view gets a kernel ridge regression from its scores to the clusters and the embedding. The kernel's
centres are means of several training samples, and their number is bounded, so no training row is kept.
"""

from dataclasses import dataclass

import numpy as np

from manyview._arrays import TINY, Bools, Floats, Ints, row_blocks, unit_rows
from manyview._threads import thread_map
from manyview.data.encoding import Scores
from manyview.graph.fusion import view_shares
from manyview.graph.kmeans import group_means, membership
from manyview.graph.lens import Lens, make_lens

_USUAL_CENTRES, _MOST_CENTRES = 1024, 2048
_CENTRES_PER_CLUSTER = 8  # raises the bound when clusters are many
_SAMPLES_PER_CENTRE = 2.5
_KNEE = 2.0
_SHARPNESS = 2.0
_RIDGE = 1e-4


@dataclass
class Placed:
    labels: Ints
    embedding: Floats
    confidence: Floats
    shared: Floats  # in the space where all views are comparable

    @staticmethod
    def join(parts: list["Placed"]) -> "Placed":
        return Placed(
            *(np.concatenate(values) for values in zip(*(vars(part).values() for part in parts), strict=True))
        )


@dataclass
class ViewRegression:
    lens: Lens
    centres: Floats
    sharpness: float
    coefficients: Floats

    def __call__(self, scores: Floats, present: Bools) -> Floats:
        return _kernel(self.lens(scores, present), self.centres, self.sharpness) @ self.coefficients


@dataclass
class Placement:
    regressions: list[ViewRegression]
    weights: Floats
    n_clusters: int

    def __call__(self, scores: Scores) -> Placed:
        shares = view_shares(self.weights, scores.present)
        outputs = np.zeros((len(scores), self.regressions[0].coefficients.shape[1]), dtype=np.float32)

        def place(rows: slice) -> None:
            for regression, view, share in zip(self.regressions, scores.views, shares[:, rows], strict=True):
                if share.any():
                    outputs[rows] += regression(view[rows], share > 0) * share[:, None]

        thread_map(place, row_blocks(len(scores), len(self.regressions[0].centres)))
        support, embedding = outputs[:, : self.n_clusters], outputs[:, self.n_clusters :]
        return Placed(support.argmax(axis=1), embedding, np.clip(support.max(axis=1), 0, 1), embedding)


def fit_placement(scores: Scores, weights: Floats, labels: Ints, embedding: Floats, n_samples: int) -> Placement:
    """`n_samples` counts all samples, not just these: the more there are to place, the more centres pay."""
    n_clusters = int(labels.max()) + 1
    most = max(int(np.clip(n_samples / 200, _USUAL_CENTRES, _MOST_CENTRES)), _CENTRES_PER_CLUSTER * n_clusters)
    targets = np.hstack([membership(labels, n_clusters).toarray(), embedding], dtype=np.float32)

    def fit(view: int) -> ViewRegression:
        has = scores.rows_of(view)
        lens = make_lens(scores.views[view], has, _KNEE)
        return _fit_regression(lens, lens(scores.views[view], has)[has], labels[has], targets[has], most)

    return Placement(thread_map(fit, range(len(weights))), weights, n_clusters)


def _fit_regression(lens: Lens, points: Floats, labels: Ints, targets: Floats, most: int) -> ViewRegression:
    centres = _centres(points, labels, most)
    sharpness = _SHARPNESS / max(1 - float(points.mean(axis=0) @ centres.mean(axis=0)), 1e-3)
    gram, moments = np.zeros((len(centres), len(centres))), np.zeros((len(centres), targets.shape[1]))
    for rows in row_blocks(len(points), len(centres) // 4):
        features = _kernel(points[rows], centres, sharpness)
        gram += features.T @ features
        moments += features.T @ targets[rows]
    gram[np.diag_indices_from(gram)] += _RIDGE * np.trace(gram) / len(gram) + TINY
    return ViewRegression(lens, centres, sharpness, np.linalg.solve(gram, moments).astype(np.float32))


def _kernel(points: Floats, centres: Floats, sharpness: float) -> Floats:
    values = (points * sharpness) @ centres.T
    values -= sharpness
    return np.asarray(np.exp(values, out=values))


def _centres(points: Floats, labels: Ints, most: int) -> Floats:
    """Means of the points nearest to seeds, which each cluster gets by the root of its size."""
    sizes = np.bincount(labels)
    count = min(most, int(len(points) / _SAMPLES_PER_CENTRE))
    order = np.argsort(labels, kind="stable")
    rank_in_cluster = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    seeds = order[np.argsort(rank_in_cluster / np.sqrt(sizes[labels[order]]), kind="stable")[: max(count, 1)]]
    nearest = np.concatenate(
        [(points[rows] @ points[seeds].T).argmax(axis=1) for rows in row_blocks(len(points), len(seeds))]
    )
    members = np.bincount(nearest, minlength=len(seeds))
    return np.asarray(unit_rows(group_means(points, nearest, len(seeds))[members >= min(2, len(points))]))
