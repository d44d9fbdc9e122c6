"""Baselines that rebuild each sample from the others. Coefficient matrices are kept as thin factors."""

from typing import ClassVar

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.baselines.algebra import conjugate_gradients, polar
from manyview.baselines.base import Baseline, side_by_side
from manyview.models.base import estimator
from manyview.models.jwhmsc.shrinkage import shrink_samples, shrink_slices
from manyview.models.problem import Solution
from manyview.partition.spectral import spectral_clustering
from manyview.preprocessing.pca import principal_axes

_JOINED_RANK = 256  # twice a single view's; each iteration costs its square


def _thin_svd(points: Floats, rank: int) -> tuple[Floats, Floats]:
    """Left singular vectors and squared singular values."""
    axes, variances = principal_axes(points, rank)
    squares = variances * len(points)
    return points @ axes / np.sqrt(squares), squares


def _shrink(matrix: Floats, threshold: float) -> Floats:
    """Singular value thresholding of a wide matrix."""
    return np.asarray(shrink_slices(matrix[:, None], np.full(len(matrix), threshold))[:, 0])


def _cluster_coefficients(
    factors: list[tuple[Floats, Floats]], n_clusters: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    sizes = sum(np.abs(left.astype(np.float32) @ right.astype(np.float32)) for left, right in factors)
    return spectral_clustering(sizes + np.transpose(sizes), n_clusters, rng)


@estimator
class LRR(Baseline):
    """Low-rank representation (Liu et al. 2013) of the views side by side: min |Z|_* + w |E|_2,1, X = XZ + E.

    Z lies in the row space of X, so only its coordinates there are solved for. `history_` is the residual.
    A direction of X stays in Z if w times its squared singular value is large enough. So by default w is 6 over the
    mean of the k largest squares: under a fixed w, more rows would bring all of the noise into Z.
    """

    error_weight: float | None = None
    _square_matrices: ClassVar[int] = 2

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        basis, squares = _thin_svd(side_by_side(views, weights) / np.sqrt(len(views)), _JOINED_RANK)
        sizes = np.sqrt(squares)[:, None]
        data, everyone = sizes * basis.T, np.ones((1, len(basis)))
        coefficients, errors, data_dual, copy_dual = (np.zeros_like(data) for _ in range(4))
        error_weight = 6 / float(squares[:n_clusters].mean()) if self.error_weight is None else self.error_weight
        penalty = 1e-2
        for _ in range(200):
            copy = _shrink(coefficients + copy_dual / penalty, 1 / penalty)
            coefficients = (sizes * (data - errors + data_dual / penalty) + copy - copy_dual / penalty) / (sizes**2 + 1)
            misfit = data - sizes * coefficients
            errors = shrink_samples([(misfit + data_dual / penalty).T], everyone, error_weight / penalty)[0].T
            data_dual += penalty * (misfit - errors)
            copy_dual += penalty * (coefficients - copy)
            penalty *= 1.2
            self.history_.append(float(max(np.abs(misfit - errors).max(), np.abs(coefficients - copy).max())))
            if self.history_[-1] < 1e-6:
                break
        return Solution(*_cluster_coefficients([(basis, coefficients)], n_clusters, rng), weights)


@estimator
class DiMSC(Baseline):
    """Diversity-induced multi-view subspace clustering (Cao et al. 2015).

    min sum_v |X_v - X_v Z_v|^2 + smoothness tr(Z_v L_v Z_v') + diversity sum_(v<w) HSIC(Z_v, Z_w), with L_v the
    Laplacian of the inner products, shifted to be positive. All are low-rank, so conjugate gradients solve it.
    """

    smoothness: float = 0.01
    diversity: float = 0.01
    _square_matrices: ClassVar[int] = 2

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        bases = [_thin_svd(view, view.shape[1]) for view in views]
        lifted = [
            np.hstack([view, np.full((len(view), 1), np.linalg.norm(view, axis=1).max())]) / np.sqrt(2)
            for view in views
        ]
        factors = [np.zeros_like(basis) for basis, _ in bases]  # Z_v = basis @ factor'

        def penalty(v: int, factor: Floats, diversity: float) -> Floats:
            result = self.smoothness * (
                (lifted[v] @ lifted[v].sum(axis=0))[:, None] * factor - lifted[v] @ (lifted[v].T @ factor)
            )
            for other in (one - one.mean(axis=0) for w, one in enumerate(factors) if w != v and diversity):
                result += diversity * other @ (other.T @ factor)
            return np.asarray(result)

        for sweep in range(6):
            for v, (basis, squares) in enumerate(bases):

                def apply(factor: Floats, v: int = v, squares: Floats = squares, first: bool = sweep == 0) -> Floats:
                    return factor * squares + penalty(v, factor, 0 if first else self.diversity)

                factors[v] = conjugate_gradients(apply, basis * squares, factors[v])
            costs = (
                np.sum((factor - basis) ** 2 * squares) + np.sum(factor * penalty(v, factor, self.diversity / 2))
                for v, (factor, (basis, squares)) in enumerate(zip(factors, bases, strict=True))
            )
            if self._settled(sum(map(float, costs)), 1e-6):
                break
        pairs = [(basis, weight * factor.T) for (basis, _), factor, weight in zip(bases, factors, weights, strict=True)]
        return Solution(*_cluster_coefficients(pairs, n_clusters, rng), weights)


@estimator
class LMSC(Baseline):
    """Latent multi-view subspace clustering (Zhang et al. 2017).

    min |[E1; E2]|_2,1 + w |Z|_* with X = PH + E1, H = HZ + E2 and P'P = I. Z is kept in the row space of H,
    where its optimum lies, and H starts from the principal components. `history_` is the residual.
    """

    rank_weight: float = 10.0
    n_latent: int = 100
    _square_matrices: ClassVar[int] = 2

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        data = side_by_side(views, weights)
        basis, squares = _thin_svd(data, self.n_latent)
        latent, everyone = basis * np.sqrt(squares), np.ones((1, len(data)))
        right = np.zeros_like(basis)  # Z = basis @ right'
        errors, duals = ([np.zeros_like(data), np.zeros_like(latent)] for _ in range(2))
        penalty = 0.1
        for _ in range(100):
            wanted = [data - errors[0] + duals[0] / penalty, errors[1] - duals[1] / penalty]
            projection = polar(wanted[0].T @ latent)

            def apply(rows: Floats, basis: Floats = basis, right: Floats = right) -> Floats:
                rest = rows - right @ (basis.T @ rows)
                return np.asarray(rows + rest - basis @ (right.T @ rest))

            latent = conjugate_gradients(
                apply, wanted[0] @ projection + wanted[1] - basis @ (right.T @ wanted[1]), latent, 5
            )
            previous, (basis, squares) = basis, _thin_svd(latent, latent.shape[1])
            right, loadings = right @ (previous.T @ basis), basis.T @ latent
            right = self._low_rank_step(right, loadings, latent - wanted[1], penalty, squares)
            misfits = [data - latent @ projection.T, latent - right @ loadings]
            errors = shrink_samples(
                [misfit + dual / penalty for misfit, dual in zip(misfits, duals, strict=True)],
                np.vstack([everyone] * 2),
                1 / penalty,
            )
            residuals = [misfit - error for misfit, error in zip(misfits, errors, strict=True)]
            duals = [dual + penalty * residual for dual, residual in zip(duals, residuals, strict=True)]
            penalty *= 1.2
            self.history_.append(max(float(np.abs(residual).max()) for residual in residuals))
            if self.history_[-1] < 1e-5:
                break
        return Solution(*_cluster_coefficients([(basis, right.T)], n_clusters, rng), weights)

    def _low_rank_step(
        self, right: Floats, loadings: Floats, target: Floats, penalty: float, squares: Floats
    ) -> Floats:
        """One reweighted least-squares step on w |right|_* + penalty / 2 |right @ loadings - target|^2."""
        values, vectors = np.linalg.eigh(right.T @ right if right.any() else np.eye(len(squares)))
        weights = (vectors / np.sqrt(np.maximum(values, 1e-8))) @ vectors.T
        return np.asarray(
            np.linalg.solve(np.diag(squares) + self.rank_weight / penalty * weights, loadings @ target.T).T
        )
