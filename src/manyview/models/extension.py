"""Fit an out-of-sample extension."""

import numpy as np

from manyview._arrays import TINY, Floats, Ints, row_blocks
from manyview._threads import thread_map
from manyview.graph.kmeans import membership
from manyview.inference.encoding import EncodedViews
from manyview.inference.extension import NearestCentroid, Regression, join_outputs
from manyview.inference.steps import Step
from manyview.models.groups import cell_means, groups_in_view, stored_groups, stored_means
from manyview.preprocessing.whitening import MILD, fit_whitening

USUAL_CENTRES, _MOST_CENTRES = 1024, 2048  # they bound the file's size and the time per new sample
_CENTRES_PER_GROUP = 8  # as far as that allows, so that each keeps some shape; every group gets at least one
_ROWS_PER_EXTRA_CENTRE = 200  # the more rows there are to place, the more centres pay
_SHARPNESS = 2.0  # the kernel falls to exp(-2) at the mean distance between samples
_RIDGE = 1e-4  # of the mean diagonal; just above the float32 error of the kernel's products


def fit_regression(encoded: EncodedViews, groups: Ints, embedding: Floats, n_samples: int) -> Regression:
    """A kernel ridge regression per view, onto the groups and the embedding. `n_samples` counts all rows."""
    n_groups = max(int(groups.max()) + 1, 1)
    usual = int(np.clip(n_samples / _ROWS_PER_EXTRA_CENTRE, USUAL_CENTRES, _MOST_CENTRES))
    most = max(usual, min(_CENTRES_PER_GROUP * n_groups, _MOST_CENTRES))
    targets = np.hstack([membership(np.maximum(groups, 0), n_groups).toarray(), embedding], dtype=np.float32)

    def fit(view: int) -> list[Step]:
        components, present = encoded.views[view], encoded.present[view]
        whiten, own = fit_whitening(components, present, MILD), groups_in_view(groups, present)
        points = whiten(components)
        centres = whiten(cell_means(components, points, own, most))
        mean_cosine = float(points[own >= 0].sum(axis=0) @ centres.mean(axis=0)) / max(int(np.sum(own >= 0)), 1)
        kernel = Step("gaussian_kernel", centres=centres, gamma=_SHARPNESS / 2 / max(1 - mean_cosine, 1e-3))
        return [whiten, kernel, kernel_ridge(kernel, points[own >= 0], targets[own >= 0])]

    return Regression(thread_map(fit, range(len(encoded.views))), n_groups)


def kernel_ridge(kernel: Step, points: Floats, targets: Floats) -> Step:
    """The projection that takes the points' kernel values to their targets."""
    size = len(kernel.parameters["centres"])
    gram, moments = np.zeros((size, size)), np.zeros((size, targets.shape[1]))
    for rows in row_blocks(len(points), size // 4):
        features = kernel(points[rows])
        gram += features.T @ features
        moments += features.T @ targets[rows]
    gram[np.diag_indices_from(gram)] += _RIDGE * np.trace(gram) / size + TINY
    return Step("project", matrix=np.linalg.solve(gram, moments).astype(np.float32))


def joined_outputs(steps: list[list[Step]], weights: Floats, encoded: EncodedViews) -> Floats:
    return join_outputs(np.stack(encoded.through(steps)), weights, encoded)[1]


def fit_centroids(steps: list[list[Step]], weights: Floats, encoded: EncodedViews, labels: Ints) -> NearestCentroid:
    """The extension of a method whose `steps` lead each view into one space."""
    groups, clusters = stored_groups(labels)
    if (alone := groups < 0).any():
        # Outputs sum to zero over all samples, so the centroids would give away those that they leave out.
        shifts = [output[alone].sum(axis=0) / max(int(np.sum(~alone)), 1) for output in encoded.through(steps)]
        steps = [_shifted(own, shift * (~alone).any()) for own, shift in zip(steps, shifts, strict=True)]
    return NearestCentroid(steps, stored_means(joined_outputs(steps, weights, encoded), groups, len(clusters)))


def _shifted(steps: list[Step], shift: Floats) -> list[Step]:
    """Folded into the last step's offsets, so that the shift itself is not stored."""
    return [*steps[:-1], Step("add", offsets=(steps[-1].parameters["offsets"] + shift).astype(np.float32))]
