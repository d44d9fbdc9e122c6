"""The default estimator."""

from collections import Counter

from manyview.graph.eigen import spectral_embedding
from manyview.models.base import MultiViewClusterer, estimator
from manyview.models.jwhmsc.admm import Objective
from manyview.models.jwhmsc.order_free import learn_affinity
from manyview.models.problem import Problem, Solution
from manyview.partition.consensus import consensus
from manyview.partition.cuts import Cut
from manyview.partition.spectral import basis_eigenvectors


@estimator
class AutoCluster(MultiViewClusterer):
    """Cluster multi-view data with no tuning. Start here.

    Three graphs are cut spectrally, five ways each: the fused neighbour graph of all views, the graph of the
    whitened views side by side, and the graph that JWHMSC learns. Every cut is scored without labels on the
    fused graph, and those within a fifth of the best score are merged into one partition.

    Parameters
    ----------
    n_clusters : int or "auto"
        "auto" chooses the number, and gives 1 for data without clusters.
    view_weights : list or dict, optional
        How much each view counts. By default, by how well it agrees with another view. Views that a dict
        leaves out get 1.
    scaling : str, list or dict
        For all views or for each: "auto", "tfidf", "counts", "histogram", "standard", "centred", "sample",
        "unit" or "none"; or "graph", "kernel" or "distance" for a precomputed square matrix.
    max_rank : int or None
        Each scaled view is compressed to at most this many principal axes. None keeps all.
    device : str
        "cpu", a PyTorch device such as "cuda", or "auto", which takes a CUDA GPU for large data.
    random_state : int, RandomState or None

    Attributes
    ----------
    ids_, labels_, confidence_, embedding_ : ndarray
        One entry or row per sample, in input order. Cluster 0 is the largest.
    n_clusters_ : int
    n_clusters_scores_ : dict of int -> float
        The numbers of clusters that were weighed, best first. Empty when the number was given.
    cluster_stability_ : ndarray
        How well each cluster recurs in other good partitions, from 0 to 1.
    view_names_, view_weights_, view_agreement_, scalings_
        The views, their weights, how far each pair agrees, and how each was scaled.
    view_support_ : ndarray of shape (views, clusters)
        The share of a cluster's neighbours in each view that lie in that cluster.
    candidates_ : dict of str -> float
        The best score of each graph's cuts.
    residuals_ : ndarray
        The convergence of the JWHMSC candidate.
    explanation_ : str
        What was chosen and why.
    model_ : FittedModel
        What new samples need. This is what `manyview.save` writes.

    References
    ----------
    Ng, Jordan and Weiss, "On spectral clustering: analysis and an algorithm", NIPS 2001.
    Strehl and Ghosh, "Cluster ensembles", Journal of Machine Learning Research 3, 2002.

    Examples
    --------
    >>> import manyview as mv
    >>> data = mv.datasets.digits().take(slice(500))
    >>> model = mv.AutoCluster().fit(data)
    >>> model.predict({"pixels": data.views["pixels"][:3]}).shape
    (3,)
    """

    def _solve(self, problem: Problem) -> Solution:
        fusion, n_clusters, rng = problem.fusion, problem.n_clusters, problem.rng
        fused = fusion.graph(n_clusters)
        basis = basis_eigenvectors(fused.affinity, n_clusters, rng)
        learned, self.residuals_ = learn_affinity(fusion, fused, basis, Objective())
        found = consensus(fused, basis, rng, {"JWHMSC": learned})
        self.candidates_ = {cut.source: cut.quality for cut in sorted(found.candidates, key=lambda cut: cut.quality)}
        return Solution(
            found.labels,
            spectral_embedding(basis, found.labels),
            fusion.weights,
            fused.affinity,
            [cut.labels for cut in found.good],
            _explain(found.good) if n_clusters > 1 else "",
        )


def _explain(good: list[Cut]) -> str:
    sources = ", ".join(f"{count} from the {name} cuts" for name, count in Counter(cut.source for cut in good).items())
    return (
        f"Merged the partitions with the most modularity per unit of conductance ({sources}); "
        f"the best had modularity {good[0].modularity:.2f} and conductance {good[0].conductance:.2f}."
    )
