"""The default estimator."""

from manyview.graph.eigen import spectral_embedding
from manyview.models.base import MultiViewClusterer, estimator
from manyview.models.problem import Problem, Solution


@estimator
class AutoCluster(MultiViewClusterer):
    """Cluster multi-view data with no tuning. Start here.

    If the samples form plain clouds with gaps between them, those are the clusters. Otherwise the views' neighbour
    graphs are fused, and cut by Leiden's algorithm, spectrally and by k-means. Each candidate is scored by its
    modularity among the views' own neighbours, and the best are merged into one partition.

    Parameters
    ----------
    n_clusters : int or "auto"
        "auto" chooses the number, and gives 1 for data without clusters.
    view_weights : list or dict, optional
        How much each view counts. By default they count alike, apart from noise, very narrow views and copies.
        Views that a dict leaves out get 1.
    scaling : str, list or dict
        For all views or for each: "auto", "tfidf", "counts", "rna", "log_rna", "antibody", "peaks", "intensity",
        "histogram", "mixed", "standard", "centred", "sample", "unit" or "none"; or "graph", "kernel" or "distance"
        for a precomputed square matrix.
    max_rank : int or None
        Each scaled view is compressed to at most this many principal axes. None keeps all.
    device : str
        "cpu", a PyTorch device such as "cuda", or "auto", which takes a CUDA GPU only for MvLNet's long training runs.
    random_state : int, RandomState or None

    Attributes
    ----------
    ids_, labels_, confidence_, embedding_ : ndarray
        One entry or row per sample, in input order. Cluster 0 is the largest.
    levels_ : DataFrame
        By id: up to five nested partitions, coarse to fine, each named by its number of clusters. `labels_` is one.
    verdict_ : "clear", "weak" or "none"
    explanation_ : str
        The reason for the verdict.
    warnings_ : list of str
        Views that seem paired wrongly, or whose own clusters were outvoted.
    n_clusters_ : int
    cluster_names_ : list of str
        With `known` labels, each cluster's name, or "" for a group that they do not cover. Else it is empty.
    guided_ : ndarray
        Which samples had a known label.
    n_clusters_scores_ : dict of int -> float
        The numbers of clusters that were weighed: the chosen one, then the others by score.
        Empty when the number was given.
    cluster_stability_ : ndarray
        How well each cluster recurs in other good partitions, from 0 to 1.
    view_names_, view_weights_, view_agreement_, scalings_
        The views, their weights, how far each pair agrees, and how each was scaled.
    view_support_ : ndarray of shape (views, clusters)
        The share of a cluster's neighbours in each view that lie in that cluster; NaN if its samples lack the view.
    evidence_ : dict
        For each level, its `confidence`, `stability` and `view_support`.
    candidates_ : dict of str -> float
        The best score of each kind of candidate. Empty if gaps decided.
    model_ : FittedModel
        What new samples need. This is what `manyview.save` writes.

    References
    ----------
    Ng, Jordan and Weiss, "On spectral clustering: analysis and an algorithm", NIPS 2001.
    Traag, Waltman and van Eck, "From Louvain to Leiden", Scientific Reports 9, 2019.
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
        fusion, n_clusters = problem.fusion, problem.n_clusters
        found, levels = problem.tree.levels(n_clusters)
        self.candidates_ = found.sources
        embedding = spectral_embedding(problem.tree.eigenvectors(n_clusters), found.labels)
        affinity = problem.tree.affinity(n_clusters)
        return Solution(found.labels, embedding, fusion.weights, affinity, found.alternatives, levels=levels)
