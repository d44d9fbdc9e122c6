"""The JWHMSC estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from manyview._arrays import Floats
from manyview._checks import check_amount, check_choice, check_count
from manyview._memory import require_memory
from manyview.graph.eigen import spectral_embedding
from manyview.models.base import MultiViewClusterer, estimator
from manyview.models.jwhmsc import order_free, row_order
from manyview.models.jwhmsc.admm import Objective, Schedule
from manyview.models.problem import Problem, Solution
from manyview.partition.spectral import basis_eigenvectors, cut_eigenvectors, spectral_clustering


@estimator
class JWHMSC(MultiViewClusterer):
    """Hyper-Laplacian subspace clustering with a weighted tensor nuclear norm.

    Each view X_v is rebuilt from its own samples, X_v = X_v Z_v + E_v, so as to minimise

        error_weight |E|_2,1 + hypergraph_weight sum_v tr(Z_v L_v Z_v') + tensor_weight |Z|_omega,

    where L_v is the Laplacian of a view's hypergraph and the last norm asks the views' coefficients to agree.
    The graph of the coefficients is then cut into clusters. Pick it when clusters lie near linear subspaces, as faces
    under changing light do, or to compare with the article.

    Parameters
    ----------
    n_clusters : int or "auto"
    basis : "graph" or "row_order"
        What the tensor norm counts as smooth. "graph" follows the data's neighbour graph, ignores the order
        of the rows and needs memory linear in their number. "row_order" is the published form: it takes
        adjacent rows to be alike, which suits time series and leaks the labels of a file sorted by class.
    error_weight, hypergraph_weight, tensor_weight : float
        The article's lambda1, lambda2 and lambda3. Zero turns off either of the last two terms.
    singular_weights : sequence of float, optional
        The article's omega: one weight per singular value, from the largest down, never decreasing. There
        are as many as views; one number weights all alike. By default they rise evenly from 1 to 2.
    hyperedge_size : int
        Samples per hyperedge, the sample itself included.
    tol, max_iter : optional
        ADMM stops once both residuals are under `tol`. The defaults depend on the basis.
    view_weights, scaling, max_rank, device, random_state
        As for `AutoCluster`.

    Attributes
    ----------
    residuals_ : ndarray of shape (n_iter_, 2)
        After each iteration, the largest misfit of X = XZ + E and of Z against its low-rank copy.
    n_iter_ : int

    References
    ----------
    The article that names JWHMSC is in the Journal of Intelligent & Fuzzy Systems, doi:10.3233/JIFS-212316.
    It builds on t-SVD-MSC (Xie et al., IJCV 2018), HLR-M2VS (Xie et al., IEEE Transactions on Cybernetics 2020)
    and WTNNM (Gao et al., AAAI 2020).

    Examples
    --------
    >>> import manyview as mv
    >>> model = mv.JWHMSC(10, hyperedge_size=5).fit(mv.datasets.digits().take(slice(500)))
    >>> model.labels_.shape, model.residuals_.shape[1]
    ((500,), 2)
    """

    basis: Literal["graph", "row_order"] = "graph"
    error_weight: float = Objective.error_weight
    hypergraph_weight: float = Objective.hypergraph_weight
    tensor_weight: float = Objective.tensor_weight
    singular_weights: Sequence[float] | float | None = None
    hyperedge_size: int = Objective.hyperedge_size
    tol: float | None = None
    max_iter: int | None = None

    def _objective(self) -> Objective:
        return Objective(
            self.error_weight,
            self.hypergraph_weight,
            self.tensor_weight,
            self.singular_weights,
            check_count("hyperedge_size", self.hyperedge_size, least=2),
        )

    def _schedule(self) -> Schedule:
        schedule = order_free.SCHEDULE if self.basis == "graph" else row_order.SCHEDULE
        return replace(
            schedule,
            tolerance=schedule.tolerance if self.tol is None else check_amount("tol", self.tol),
            max_iter=schedule.max_iter if self.max_iter is None else check_count("max_iter", self.max_iter),
        )

    def _check(self, n_samples: int, n_views: int) -> None:
        self._objective().thresholds(n_views)
        if check_choice("basis", self.basis, ("graph", "row_order")) == "row_order":
            needed = 8 * row_order.MATRICES_PER_VIEW * n_views * n_samples**2
            require_memory(needed, f"The row-order form on {n_samples:,} samples", "Use JWHMSC's default basis.")

    def _keeps_row_order(self) -> bool:
        return self.basis == "row_order"

    def _solve(self, problem: Problem) -> Solution:
        fusion, n_clusters, rng = problem.fusion, problem.n_clusters, problem.rng
        objective, schedule = self._objective(), self._schedule()
        if self.basis == "row_order":
            affinity, residuals = row_order.learn_affinity(fusion, objective, schedule)
            solution = Solution(*spectral_clustering(affinity, n_clusters, rng), fusion.plain_weights)
        else:
            fused = fusion.graph(n_clusters)
            basis = basis_eigenvectors(fused.affinity, n_clusters, rng)
            affinity, residuals = order_free.learn_affinity(fusion, fused, basis, objective, schedule)
            vectors = cut_eigenvectors(affinity, n_clusters, rng, basis)
            good = order_free.best_cuts(fusion, affinity, vectors, n_clusters, rng)
            solution = Solution(good[0], spectral_embedding(vectors, good[0]), fusion.weights, fused.affinity, good)
        self.residuals_: Floats = residuals
        self.n_iter_ = len(residuals)
        return solution
