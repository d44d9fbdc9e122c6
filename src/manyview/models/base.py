"""The fit path that every estimator shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from manyview._arrays import Floats, Ints
from manyview._threads import thread_map
from manyview.data.encoding import Scores, ViewEncoder, encode, fit_encoder
from manyview.data.multiview import MultiView, Views, as_multiview
from manyview.data.ordering import content_order
from manyview.errors import InputError
from manyview.graph.certainty import certainty
from manyview.graph.count import ClusterCount, count_clusters
from manyview.graph.fusion import Fusion
from manyview.models.novelty import fit_spreads, strangeness
from manyview.models.options import Scaling, Seed, ViewWeights, check_choice, check_count, check_scalings, check_view_weights
from manyview.models.placement import Placed, fit_placement


@dataclass
class Solution:
    """What a method finds for the samples it is given."""

    labels: Ints
    embedding: Floats
    alternatives: list[Ints] = field(default_factory=list)  # other partitions that were nearly as good
    explanation: str = ""


class MultiViewClusterer(ClusterMixin, BaseEstimator, ABC):
    """Checks, orders, scales and compresses the views, runs a method on them, and places new samples.

    A method implements `_solve`. It sees the distinct samples in an order that depends on content alone.
    """

    n_clusters: int | Literal["auto"]
    view_weights: ViewWeights
    scaling: Scaling
    max_rank: int | None
    device: str
    random_state: Seed

    @abstractmethod
    def _solve(self, fusion: Fusion, n_clusters: int, rng: np.random.Generator) -> Solution: ...

    def _check(self, n_samples: int, n_views: int) -> None:
        """Refuse wrong options, and sizes that the method cannot take, before any work is done."""

    def _fit_order(self, data: MultiView) -> tuple[Ints, Ints]:
        return content_order(data)

    def _fit_placement(self, fusion: Fusion, solution: Solution) -> Callable[[Scores], Placed]:
        return fit_placement(fusion.scores, fusion.weights, solution.labels, solution.embedding)

    def fit(self, views: Views, y: None = None) -> Self:
        """Cluster the samples of `views`: a list or dict of matrices, or a MultiView. `y` is ignored."""
        data = as_multiview(views)
        names = list(data.views)
        weights = check_view_weights(self.view_weights, names)
        rows, places = self._fit_order(data)
        self._check(len(rows), len(names))
        n_clusters = self._requested_clusters(len(data), len(rows))
        encoders = self._fit_encoders(data, rows)
        structure = np.array([encoder.structure for encoder in encoders])
        fusion = Fusion(encode(encoders, data, rows), structure, weights, self.device)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        solving, counting = rng.spawn(2)  # apart, so that asking for the chosen number gives the same fit
        count = count_clusters(fusion, counting) if n_clusters is None else ClusterCount(n_clusters)
        solution = self._solve(fusion, count.n_clusters, solving)
        solution.labels = _largest_first(solution.labels)
        confidence, stability = certainty(fusion.graph(count.n_clusters), solution.labels, solution.alternatives, solving)

        self._encoders, self._placement = encoders, self._fit_placement(fusion, solution)
        self._spreads = fit_spreads(fusion.scores, solution.labels)
        self.view_names_, self.view_weights_ = names, fusion.weights
        self.scalings_ = {encoder.name: encoder.scaler.kind for encoder in encoders}
        self.view_agreement_ = fusion.agreement
        self.n_clusters_, self.n_clusters_scores_ = int(solution.labels.max()) + 1, count.scores
        self.explanation_ = " ".join(filter(None, [count.explanation, solution.explanation]))
        self.confidence_, self.cluster_stability_ = confidence[places], stability
        self.ids_, self.labels_, self.embedding_ = data.ids, solution.labels[places], solution.embedding[places]
        return self

    def _requested_clusters(self, n_samples: int, n_distinct: int) -> int | None:
        if self.n_clusters == "auto":
            return None
        n_clusters = check_count('n_clusters, unless "auto",', self.n_clusters)
        if n_clusters > n_distinct:
            distinct = "" if n_distinct == n_samples else " distinct"
            raise InputError(f"n_clusters is {n_clusters}, but there are only {n_distinct}{distinct} samples.")
        return n_clusters

    def _fit_encoders(self, data: MultiView, rows: Ints) -> list[ViewEncoder]:
        names = list(data.views)
        rank = None if self.max_rank is None else check_count("max_rank", self.max_rank)
        jobs = zip(names, check_scalings(self.scaling, names), strict=True)
        return thread_map(lambda job: fit_encoder(data, job[0], rows, job[1], rank), jobs)

    def fit_transform(self, views: Views, y: None = None) -> Floats:
        return self.fit(views).embedding_

    def predict(self, views: Views) -> Ints:
        """The cluster of each new sample. Views may be left out: None in a list, or no key in a dict."""
        return self._place(views).labels

    def assign(self, views: Views) -> pd.DataFrame:
        """As `predict`, in a table by id, with a confidence and a flag on the samples that fit no cluster."""
        data = self._as_known_views(views)
        scores = self._encode(data)
        placed = self._placement(scores)
        strange = strangeness(self._spreads, self.view_weights_, scores, placed.labels)
        confidence = placed.confidence / np.maximum(strange, 1) ** 2
        columns = {"cluster": placed.labels, "confidence": confidence, "outlier": strange > 1}
        return pd.DataFrame(columns, index=pd.Index(data.ids, name="id"))

    def transform(self, views: Views) -> Floats:
        """New samples in the space of `embedding_`, from any subset of the views."""
        return self._place(views).embedding

    def transform_view(self, X: Any, view: str | int) -> Floats:
        """Embed the rows of one view, given by name or position. All views land in the same space."""
        return self.transform({self._view_name(view): X})

    def _view_name(self, view: str | int) -> str:
        check_is_fitted(self)
        names = self.view_names_
        if isinstance(view, int | np.integer) and -len(names) <= view < len(names):
            return names[view]
        return check_choice("The view", view, names)

    def _as_known_views(self, views: Views) -> MultiView:
        check_is_fitted(self)
        data = as_multiview(views, self.view_names_)
        for name in data.views:
            self._view_name(name)
        return data

    def _encode(self, data: MultiView) -> Scores:
        return encode(self._encoders, data, np.arange(len(data)))

    def _place(self, views: Views) -> Placed:
        scores = self._encode(self._as_known_views(views))
        return self._placement(scores)


def _largest_first(labels: Ints) -> Ints:
    """Number the clusters from 0 by falling size."""
    _, dense, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[dense]
