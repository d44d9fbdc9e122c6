"""The published form: full coefficient matrices, and a Fourier transform along the order of the rows."""

import numpy as np
from scipy import fft, sparse
from scipy.sparse.linalg import splu

from manyview._arrays import Floats, Sparse, unit_rows
from manyview.graph.fusion import Fusion
from manyview.graph.hypergraph import hyper_laplacian
from manyview.graph.neighbours import top_k
from manyview.models.jwhmsc.admm import Objective, Schedule, solve
from manyview.models.jwhmsc.shrinkage import shrink_slices

SCHEDULE = Schedule(penalty=1e-4, tolerance=1e-7, max_iter=200)  # as published
MATRICES_PER_VIEW = 14  # samples x samples, at the peak


class RowOrderBasis:
    """Column j of a view's coefficients rebuilds sample j. A copy of them carries the hypergraph term."""

    def __init__(self, views: list[Floats], hypergraph_weight: float, hyperedge_size: int):
        n_samples = len(views[0])
        self.views, self.n_frequencies = views, n_samples
        self._weight, self._size = hypergraph_weight, min(hyperedge_size, n_samples)
        self._ridges = [view @ np.linalg.inv(view.T @ view + 2 * np.eye(view.shape[1])) for view in views]
        self._laplacians = [sparse.csr_array((n_samples, n_samples)) for _ in views]
        self._copies = np.zeros((len(views), n_samples, n_samples))
        self._duals = np.zeros_like(self._copies)

    def update(self, view: int, target: Floats, anchor: Floats, penalty: float) -> tuple[Floats, Floats]:
        data, copy, dual = self.views[view], self._copies[view], self._duals[view]
        scaled_dual = dual / penalty
        coefficients = anchor + copy
        coefficients += scaled_dual
        coefficients *= 0.5
        correction = self._ridges[view] @ (target.T - data.T @ coefficients)
        coefficients += correction
        system = sparse.eye_array(len(data)) + (2 * self._weight / penalty) * self._laplacians[view]
        factors = splu(system.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)
        copy[:] = factors.solve((coefficients - scaled_dual).T).T
        dual += penalty * (copy - coefficients)
        if self._weight > 0:
            self._laplacians[view] = self._laplacian(coefficients)
        return coefficients, coefficients.T @ data

    def _laplacian(self, coefficients: Floats) -> Sparse:
        """Each sample's hyperedge joins it to the samples whose coefficients are most like its own."""
        sizes = np.abs(coefficients)
        profiles = sizes + sizes.T  # twice the published ones, which the kernel's own scale undoes
        closeness = profiles @ profiles.T
        halves = np.diag(closeness) / 2
        closeness -= halves
        np.fill_diagonal(closeness, np.inf)
        members, nearest = top_k(closeness, self._size)
        return hyper_laplacian(members, np.sqrt(2 * np.maximum(halves[:, None] - nearest, 0)), len(profiles))

    def shrink(self, stack: Floats, thresholds: Floats) -> Floats:
        spectrum = shrink_slices(fft.rfft(stack, axis=1, workers=-1), thresholds)
        return np.asarray(fft.irfft(spectrum, n=self.n_frequencies, axis=1, workers=-1))


def learn_affinity(fusion: Fusion, objective: Objective, schedule: Schedule = SCHEDULE) -> tuple[Floats, Floats]:
    """The weighted mean of |Z| + |Z'| over the views, and the solver's residuals."""
    encoded, n_views = fusion.encoded, len(fusion.encoded.views)
    sizes = np.sqrt(fusion.plain_weights / fusion.plain_weights.max())
    views = [unit_rows(view.astype(float)) * size for view, size in zip(encoded.views, sizes, strict=True)]
    basis = RowOrderBasis(views, objective.hypergraph_weight, objective.hyperedge_size)
    solved = solve(basis, encoded.present, objective.error_weight, objective.thresholds(n_views), schedule)
    mean = np.tensordot(fusion.plain_weights, np.abs(solved.coefficients), axes=1)
    return mean + mean.T, solved.residuals
