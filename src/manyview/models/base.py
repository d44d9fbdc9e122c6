"""The fit path that every estimator shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from manyview._arrays import Floats, Ints
from manyview._device import resolve_device
from manyview.data.multiview import MultiView, Views, as_multiview
from manyview.errors import InputError
from manyview.inference.model import FittedModel, as_fitted
from manyview.models.conclusion import Conclusion, conclude
from manyview.models.guiding import guided
from manyview.models.options import (
    Scaling,
    Seed,
    ViewWeights,
    check_clusters,
    check_numbers,
    check_scalings,
    check_seed,
    check_view_weights,
)
from manyview.models.problem import Problem, Solution
from manyview.partition.scoring import modularity_on_own_graph
from manyview.preprocessing.encoders import DEFAULT_RANK, learn_views, settle_pairwise
from manyview.preprocessing.ordering import content_order, given_order
from manyview.preprocessing.scaling import PAIRWISE

_DIAGNOSTICS = ("candidates_", "history_", "loss_history_", "n_iter_", "residuals_")  # what `_solve` may set


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def estimator[Value](cls: type[Value]) -> type[Value]:
    """Make a class's fields its scikit-learn parameters: keyword-only, and stored as they are given."""
    return dataclass(cls, kw_only=True, eq=False, repr=False)


class _OutputContainer(TransformerMixin):
    """scikit-learn wraps this `transform` for `set_output`, and takes the rows' index from `X`."""

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns of `embedding_`."""
        check_is_fitted(self)
        return np.array([f"dimension_{at + 1}" for at in range(self._n_dimensions)], dtype=object)

    def transform(self, X: pd.DataFrame, embedding: Floats) -> Any:
        return embedding


@estimator
class MultiViewEstimator(_OutputContainer, BaseEstimator, ABC, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Keeps its fitted model in `model_`, and embeds new samples through it."""

    scaling: Scaling = "auto"
    max_rank: int | None = DEFAULT_RANK
    device: str = "auto"
    random_state: Seed = 0

    def fit_transform(self, views: Views, y: Any = None) -> Any:
        """Fit, and return the samples' embedding."""
        return self.fit(data := as_multiview(views)).transform(data)

    def _hold(self, model: FittedModel) -> None:
        self.model_ = replace(model, method=type(self).__name__, options=self.get_params())
        for name, value in self.model_.attributes().items():
            setattr(self, name, value)

    def transform(self, views: Views) -> Any:  # type: ignore[override]
        """New samples in the space of `embedding_`, from any subset of the views."""
        data = self.prepare(views)
        return self._contained(self.model_.transform(data), data.ids)

    def transform_shared(self, views: Views) -> Floats:
        """New samples in the space that all views share, where samples with different views can be compared."""
        return as_fitted(self).transform_shared(views)

    def transform_view(self, X: Any, view: str | int) -> Floats:
        """The rows of one view, given by name or position, in the space that all views share."""
        return as_fitted(self).transform_view(X, view)

    def prepare(self, views: Views) -> MultiView:
        """New data as a MultiView, under the model's names for its views."""
        return as_fitted(self).prepare(views)

    def _contained(self, embedding: Floats, ids: Any) -> Any:
        return _OutputContainer.transform(self, pd.DataFrame(index=ids), embedding)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


@estimator
class MultiViewClusterer(ClusterMixin, MultiViewEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Poses the problem, lets a method solve it, and keeps the fitted model in `model_`.

    A method implements `_solve`. It sees distinct samples, in an order that depends on their content alone.
    """

    n_clusters: int | Literal["auto"] = field(default="auto", kw_only=False)
    view_weights: ViewWeights = None

    @abstractmethod
    def _solve(self, problem: Problem) -> Solution: ...

    def _check(self, n_samples: int, n_views: int) -> None:
        """Refuse wrong options, and sizes that the method cannot take, before any work is done."""

    def _keeps_row_order(self) -> bool:
        return False

    def fit(self, views: Views, y: Any = None, *, known: Any = None) -> Self:
        """Cluster the samples of `views`: a matrix, a list or dict of them, or a MultiView. `y` is ignored.

        `known` gives a few labels that guide the clusters: a dict or Series by id, or one entry per sample with None
        for the others. Clusters take those names, and groups that no label covers still get clusters of their own.
        """
        data = as_multiview(views)
        problem = self._pose(data if known is None else data.with_known(known))
        solution = self._solve(problem)
        self._keep(
            self._conclude(problem, guided(problem, solution) if len(problem.examples[0]) else solution), problem.data
        )
        return self

    def _pose(self, data: MultiView) -> Problem:
        names = list(data.views)
        weights = check_view_weights(self.view_weights, names)
        scalings = settle_pairwise(data, check_scalings(self.scaling, names))
        pairwise = [name for name, kind in scalings.items() if kind in PAIRWISE]
        order = given_order(data) if self._keeps_row_order() else content_order(data, pairwise)
        check_numbers(self)
        self._check(len(order.rows), len(names))
        n_clusters = check_clusters(self.n_clusters, len(data), len(np.unique(order.rows)))
        if n_clusters and n_clusters < (n_names := data.known_names.nunique()):
            raise InputError(f"n_clusters is {n_clusters}, but the known labels name {n_names} classes.")
        device, rng = self._device(len(order.rows)), check_seed(self.random_state)
        views = self._agree(lambda: learn_views(data, order.rows, scalings, self.max_rank))
        return Problem(data, order, views, weights, n_clusters, device, rng, self._agree)

    def _device(self, n_samples: int) -> str:
        return resolve_device(self.device)

    def _agree[Value](self, learn: Callable[[], Value]) -> Value:
        """Where several processes fit one model, one of them learns, and all use the result."""
        return learn()

    def _conclude(self, problem: Problem, solution: Solution) -> Conclusion:
        return conclude(problem, solution)

    def _keep(self, found: Conclusion, data: MultiView) -> None:
        record = found.model.record | {name: getattr(self, name) for name in _DIAGNOSTICS if hasattr(self, name)}
        self._hold(replace(found.model, record=record))
        self.ids_, self.embedding_, self.evidence_ = data.ids, found.embedding, found.evidence
        self.confidence_ = found.evidence[self.model_.n_clusters_].confidence
        self.guided_ = np.isin(np.arange(len(data)), data.known_names.index)
        self.levels_ = self.model_.levels_.set_axis(pd.Index(data.ids, name="id"))

    @property
    def _n_dimensions(self) -> int:
        return int(self.embedding_.shape[1])

    def to_frame(self) -> pd.DataFrame:
        """The fitted samples' clusters and confidence, in a table by id."""
        check_is_fitted(self)
        table = pd.DataFrame({"cluster": self.labels_, "confidence": self.confidence_}, pd.Index(self.ids_, name="id"))
        return self.model_.with_names(table)

    def fit_transform(self, views: Views, y: Any = None, *, known: Any = None) -> Any:
        """Fit, and return `embedding_`."""
        return self._contained(self.fit(views, known=known).embedding_, self.ids_)

    def predict(self, views: Views, level: int | None = None) -> Ints:
        """The cluster of each new sample. Views may be left out: None in a list, or no key in a dict.

        `level` is a column of `levels_`; by default, that of `labels_`.
        """
        return as_fitted(self).predict(views, level)

    def assign(self, views: Views, level: int | None = None) -> pd.DataFrame:
        """As `predict`, in a table by id, with a confidence and a flag on the samples that fit no cluster."""
        return as_fitted(self).assign(views, level)

    def score(self, views: Views, y: Any = None) -> float:
        """How well the predicted clusters follow these samples' own neighbours: their modularity, at most 1.

        It needs no labels. The neighbours are found with default options, so differently set models compare.
        """
        data = self.prepare(views)
        return modularity_on_own_graph(data, self.predict(data))
