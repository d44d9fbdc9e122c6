"""The fit path that every estimator shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from manyview._arrays import Floats, Ints
from manyview._device import resolve_device
from manyview._progress import track
from manyview._threads import thread_map
from manyview.data.encoding import Scores, ViewEncoder, encode, fit_encoder
from manyview.data.matching import match_views
from manyview.data.multiview import MultiView, Views, as_multiview
from manyview.data.ordering import content_order
from manyview.data.scaling import PAIRWISE
from manyview.graph.certainty import certainty
from manyview.graph.count import ClusterCount, count_clusters
from manyview.graph.fusion import Fusion
from manyview.graph.landmarks import choose_landmarks
from manyview.models.novelty import fit_spreads, strangeness
from manyview.models.options import (
    Scaling,
    Seed,
    ViewWeights,
    check_choice,
    check_clusters,
    check_numbers,
    check_scalings,
    check_seed,
    check_view_weights,
)
from manyview.models.placement import Placed, fit_placement

Value = TypeVar("Value")

_POOL_ROWS = 200_000  # landmarks and networks draw on at most this many samples
_ROWS_AT_ONCE = 50_000


@dataclass
class Problem:
    """What a method is given. The landmarks are all of the samples, unless there are very many."""

    fusion: Fusion  # of the landmarks
    n_clusters: int
    rng: np.random.Generator
    scores: Scores
    landmarks: Ints  # rows of `scores`


@dataclass
class Solution:
    """What a method finds for the landmarks."""

    labels: Ints
    embedding: Floats
    alternatives: list[Ints] = field(default_factory=list)  # other partitions that were nearly as good
    explanation: str = ""
    placement: Callable[[Scores], Placed] | None = None  # for a method that has its own way


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def estimator(cls: type[Value]) -> type[Value]:
    """Make a class's fields its scikit-learn parameters: keyword-only, and stored as they are given."""
    return dataclass(cls, kw_only=True, eq=False, repr=False)


@estimator
class MultiViewClusterer(ClusterMixin, BaseEstimator, ABC):
    """Checks, orders, scales and compresses the views, runs a method on them, and places new samples.

    A method implements `_solve`. It sees distinct samples, in an order that depends on their content alone.
    """

    n_clusters: int | Literal["auto"] = field(default="auto", kw_only=False)
    view_weights: ViewWeights = None
    scaling: Scaling = "auto"
    max_rank: int | None = 128
    device: str = "auto"
    random_state: Seed = 0

    @abstractmethod
    def _solve(self, problem: Problem) -> Solution: ...

    def _check(self, n_samples: int, n_views: int) -> None:
        """Refuse wrong options, and sizes that the method cannot take, before any work is done."""

    def _keeps_row_order(self) -> bool:
        return False

    def _agree(self, value: Value) -> Value:
        """The value that all processes of a distributed fit are to use."""
        return value

    def fit(self, views: Views, y: None = None) -> Self:
        """Cluster the samples of `views`: a list or dict of matrices, or a MultiView. `y` is ignored."""
        data = as_multiview(views)
        names, in_order = list(data.views), self._keeps_row_order()
        weights = check_view_weights(self.view_weights, names)
        scalings = dict(zip(names, check_scalings(self.scaling, names), strict=True))
        pairwise = [name for name, kind in scalings.items() if kind in PAIRWISE]
        rows, places = (np.arange(len(data)),) * 2 if in_order else content_order(data, pairwise)
        check_numbers(self)
        self._check(len(rows), len(names))
        n_clusters = check_clusters(self.n_clusters, len(data), len(rows))
        device = resolve_device(self.device, len(rows))
        # Apart, so that asking for the number of clusters that was chosen gives the same fit.
        solving, counting = check_seed(self.random_state).spawn(2)

        encoders = thread_map(lambda name: fit_encoder(data, name, rows, scalings[name], self.max_rank), names)
        encoders = self._agree(encoders)
        scores = encode(encoders, data, rows[:_POOL_ROWS])
        landmarks = np.arange(len(scores)) if in_order else choose_landmarks(scores, solving)
        fusion = Fusion(scores.take(landmarks), np.array([encoder.structure for encoder in encoders]), weights, device)
        count = ClusterCount(n_clusters) if n_clusters else self._agree(count_clusters(fusion, counting))
        solution = self._solve(Problem(fusion, count.n_clusters, solving, scores, landmarks))
        self._keep_model(encoders, fusion, solution, count, len(rows))
        certain = certainty(fusion, count.n_clusters, solution.labels, self.n_clusters_, solution.alternatives, solving)

        self._renumbering = np.arange(self.n_clusters_)
        if len(landmarks) == len(rows):
            results: list[Any] = [found[places] for found in (solution.labels, solution.embedding, certain.confidence)]
        else:
            results = self._collect(data, "labels", "embedding", "confidence")
        labels, self.embedding_, self.confidence_ = results
        by_size = self._agree(np.argsort(-np.bincount(labels, minlength=self.n_clusters_), kind="stable"))
        self._renumbering = np.argsort(by_size)
        self.ids_, self.labels_ = data.ids, self._renumbering[labels]
        self.cluster_stability_, self.view_support_ = certain.stability[by_size], certain.view_support[:, by_size]
        return self

    def _keep_model(
        self, encoders: list[ViewEncoder], fusion: Fusion, solution: Solution, count: ClusterCount, n_samples: int
    ) -> None:
        """Store what new samples need, and what describes the fit as a whole."""
        # A method that cuts a graph into its components can end with another number than it was asked for.
        self.n_clusters_ = count.n_clusters if solution.placement else int(solution.labels.max()) + 1
        self._encoders = encoders
        self._placement = solution.placement or fit_placement(
            fusion.scores, fusion.weights, solution.labels, solution.embedding, n_samples
        )
        self._spreads = fit_spreads(fusion.scores, solution.labels, self.n_clusters_)
        self.scalings_ = {encoder.name: encoder.scaler.kind for encoder in encoders}
        self.view_names_ = list(self.scalings_)
        self.view_weights_, self.view_agreement_ = fusion.weights, fusion.agreement
        expansions = [encoder.expansion for encoder in encoders if encoder.expansion]
        self.text_columns_ = [one.text for one in expansions if one.text]
        self.categorical_columns_ = [column for one in expansions for column in one.categorical]
        self.n_clusters_scores_ = count.scores
        self.explanation_ = " ".join(filter(None, [count.explanation, solution.explanation]))

    def to_frame(self) -> pd.DataFrame:
        """The fitted samples' clusters and confidence, in a table by id."""
        check_is_fitted(self, "ids_", msg="This %(name)s holds no samples: fit it, or use `assign` on a loaded model.")
        return pd.DataFrame(
            {"cluster": self.labels_, "confidence": self.confidence_}, index=pd.Index(self.ids_, name="id")
        )

    def fit_transform(self, views: Views, y: None = None) -> Floats:
        return np.asarray(self.fit(views).embedding_)

    def predict(self, views: Views) -> Ints:
        """The cluster of each new sample. Views may be left out: None in a list, or no key in a dict."""
        return np.asarray(self._collect(self.prepare(views), "labels")[0])

    def assign(self, views: Views) -> pd.DataFrame:
        """As `predict`, in a table by id, with a confidence and a flag on the samples that fit no cluster."""
        data, tables = self.prepare(views), []
        for scores, placed in self._place(data):
            strange = strangeness(self._spreads, self.view_weights_, scores, placed.labels)
            confidence = placed.confidence / np.maximum(strange, 1) ** 2
            labels = self._renumbering[placed.labels]
            tables.append(pd.DataFrame({"cluster": labels, "confidence": confidence, "outlier": strange > 1}))
        return pd.concat(tables).set_index(pd.Index(data.ids, name="id"))

    def transform(self, views: Views) -> Floats:
        """New samples in the space of `embedding_`, from any subset of the views."""
        return np.asarray(self._collect(self.prepare(views), "embedding")[0])

    def transform_shared(self, views: Views) -> Floats:
        """New samples in the space that all views share, where samples with different views can be compared."""
        return np.asarray(self._collect(self.prepare(views), "shared")[0])

    def transform_view(self, X: Any, view: str | int) -> Floats:
        """The rows of one view, given by name or position, in the space that all views share."""
        return self.transform_shared({self._view_name(view): X})

    def prepare(self, views: Views) -> MultiView:
        """New data as a MultiView, under the model's names for its views."""
        check_is_fitted(self)
        return match_views(self._encoders, views)

    def _view_name(self, view: str | int) -> str:
        check_is_fitted(self)
        names = self.view_names_
        if isinstance(view, int | np.integer) and -len(names) <= view < len(names):
            return names[view]
        return check_choice("The view", view, names)

    def _place(self, data: MultiView) -> Iterator[tuple[Scores, Placed]]:
        for start in track(range(0, len(data), _ROWS_AT_ONCE), "Placing samples"):
            scores = encode(self._encoders, data, np.arange(start, min(start + _ROWS_AT_ONCE, len(data))))
            yield scores, self._placement(scores)

    def _collect(self, data: MultiView, *wanted: str) -> list[Any]:
        """The wanted fields of every sample's placement. Only these are held for all samples at once."""
        results: list[Any] = []
        for number, (_, placed) in enumerate(self._place(data)):
            placed.labels = self._renumbering[placed.labels]
            parts = [getattr(placed, name) for name in wanted]
            results = results or [np.empty((len(data), *part.shape[1:]), dtype=part.dtype) for part in parts]
            for result, part in zip(results, parts, strict=True):
                result[number * _ROWS_AT_ONCE :][: len(part)] = part
        return results
