"""The fitted model: a plain value that holds what new samples need."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from manyview._arrays import Floats, Ints, row_blocks
from manyview._checks import check_choice
from manyview._progress import track
from manyview._threads import thread_map
from manyview.data.multiview import MultiView, Views
from manyview.errors import InputError
from manyview.inference.batches import Correction
from manyview.inference.encoding import EncodedViews, ViewEncoder, encode
from manyview.inference.extension import Extension, Outputs
from manyview.inference.levels import Levels
from manyview.inference.matching import match_views
from manyview.inference.outliers import Outliers

_ROWS_AT_ONCE = 50_000  # bounds the memory that encoded rows take
_TYPICAL_WIDTH = 1024  # of an extension's kernel or hidden layers, by which rows are cut into blocks


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """What `fit` leaves in an estimator's `model_`, and what `manyview.load` returns.

    It places new samples as the estimator does, and has the estimator's fitted attributes, apart from `ids_`,
    `embedding_` and `confidence_`. `sklearn.base.clone` turns it into a new estimator with the same options.
    """

    encoders: list[ViewEncoder]
    view_weights_: Floats
    extension: Extension
    outliers: Outliers | None  # a Matcher has neither
    hierarchy: Levels | None
    method: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    record: dict[str, Any] = field(default_factory=dict)  # attributes that describe the fit, and place nothing
    correction: Correction | None = None

    @property
    def levels(self) -> Levels:
        if self.hierarchy is None:
            raise InputError("A Matcher has no clusters. Use it to search, or fit another method.")
        return self.hierarchy

    def predict(self, views: Views, level: int | None = None) -> Ints:
        """The cluster of each new sample. Views may be left out: None in a list, or no key in a dict.

        `level` is a column of `levels_`; by default, that of `labels_`.
        """
        clusters = self.levels.clusters[self.levels.position(level)]
        (groups,) = self.collect(self.prepare(views), lambda _, outputs: [self.levels.best_groups(outputs.support)[0]])
        return np.asarray(clusters[groups])

    def assign(self, views: Views, level: int | None = None) -> pd.DataFrame:
        """As `predict`, in a table by id, with a confidence and a flag on the samples that fit no cluster."""
        clusters = self.levels.clusters[self.levels.position(level)]

        def columns(encoded: EncodedViews, outputs: Outputs) -> list[Any]:
            groups, confidence = self.levels.best_groups(outputs.support, level)
            assert self.outliers is not None
            far = self.outliers(encoded, self.view_weights_, groups)
            return [clusters[groups], confidence / np.maximum(far, 1) ** 2, far > 1]

        data = self.prepare(views)
        table = dict(zip(("cluster", "confidence", "outlier"), self.collect(data, columns), strict=True))
        placed = pd.DataFrame(table, pd.Index(data.ids, name="id"))
        return self.with_names(placed) if self.levels.position(level) == self.levels.chosen else placed

    def with_names(self, table: pd.DataFrame) -> pd.DataFrame:
        """If known labels guided the fit, with a column that names each row's cluster; empty for a new group."""
        names = np.array(self.cluster_names_, dtype=object)
        return table.assign(name=names[table["cluster"]]) if len(names) else table

    def transform(self, views: Views) -> Floats:
        """New samples in the space of `embedding_`, from any subset of the views."""
        return np.asarray(self.collect(self.prepare(views), lambda _, outputs: [outputs.embedding])[0])

    def transform_shared(self, views: Views) -> Floats:
        """New samples in the space that all views share, where samples with different views can be compared."""
        return np.asarray(self.collect(self.prepare(views), lambda _, outputs: [outputs.shared])[0])

    def transform_view(self, X: Any, view: str | int) -> Floats:
        """The rows of one view, given by name or position, in the space that all views share."""
        names = self.view_names_
        by_position = isinstance(view, int | np.integer) and -len(names) <= view < len(names)
        return self.transform_shared({names[int(view)] if by_position else check_choice("The view", view, names): X})

    def prepare(self, views: Views) -> MultiView:
        """New data as a MultiView, under the model's names for its views."""
        return match_views(self, views)

    def absent_columns(self, views: Views) -> dict[str, list[str]]:
        """For each view that new data has, the model's columns that it lacks. They are filled as gaps are."""
        data = self.prepare(views)
        return {
            one.name: one.absent_columns(one.match_columns(data)) for one in self.encoders if one.name in data.views
        }

    def encoding(self, data: MultiView) -> Callable[[Ints], EncodedViews]:
        """A function from rows to their components, with batches corrected. Samples without one form a new batch."""
        plain = partial(encode, self.encoders, data)
        if self.correction is None:
            return plain
        correction, batches = self.correction.covering(
            np.full(len(data), "") if data.batch is None else data.batch, plain
        )
        return lambda rows: correction(plain(rows), batches[rows])

    def collect(self, data: MultiView, pick: Callable[[EncodedViews, Outputs], list[Any]]) -> list[Any]:
        """What `pick` takes from the extension's outputs. Only that is held for all samples at once."""
        results: list[Any] = []
        encoding = self.encoding(data)

        def place(block: EncodedViews) -> list[Any]:
            return pick(block, self.extension(block, self.view_weights_))

        for start in track(range(0, len(data), _ROWS_AT_ONCE), "Placing samples"):
            encoded = encoding(np.arange(start, min(start + _ROWS_AT_ONCE, len(data))))
            blocks = row_blocks(len(encoded), _TYPICAL_WIDTH)
            for rows, parts in zip(blocks, thread_map(place, map(encoded.take, blocks)), strict=True):
                results = results or [np.empty((len(data), *part.shape[1:]), dtype=part.dtype) for part in parts]
                for result, part in zip(results, parts, strict=True):
                    result[start:][rows] = part
        return results

    @property
    def view_names_(self) -> list[str]:
        return [encoder.name for encoder in self.encoders]

    @property
    def levels_(self) -> pd.DataFrame:
        """The fitted samples' clusters at each level, in the order of the input."""
        return pd.DataFrame(
            self.record["ancestors_"].T.astype(np.int32)[self.record["finest_"]], columns=self.levels.counts
        )

    def attributes(self) -> dict[str, Any]:
        """All fitted attributes, by name."""
        expansions = [encoder.expansion for encoder in self.encoders if encoder.expansion]
        return {name: value for name, value in self.record.items() if name not in ("finest_", "ancestors_")} | {
            "view_names_": self.view_names_,
            "view_weights_": self.view_weights_,
            "scalings_": {encoder.name: encoder.scaling for encoder in self.encoders},
            "text_columns_": [one.text for one in expansions if one.text and not one.encoder],
            "categorical_columns_": [column for one in expansions for column in one.categorical],
            "n_features_in_": sum(encoder.width for encoder in self.encoders),
        }

    def __getattr__(self, name: str) -> Any:
        known = {} if name.startswith("_") else self.options | self.attributes()
        if name not in known:
            raise AttributeError(f"A fitted model has no {name!r}. It holds only what new samples need.")
        return known[name]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options that it was fitted with."""
        return dict(self.options)

    def __sklearn_clone__(self) -> Any:
        return type(import_module("manyview.methods").make_method(self.method))(**self.options)

    def __repr__(self) -> str:
        clusters = f" {self.n_clusters_} clusters;" if self.hierarchy else ""
        return f"FittedModel({self.method};{clusters} views {', '.join(self.view_names_)})"


def as_fitted(model: Any) -> FittedModel:
    """The fitted model itself, or the one that an estimator holds."""
    if not isinstance(fitted := getattr(model, "model_", model), FittedModel):
        if not hasattr(model, "fit"):
            raise InputError(f"A fitted manyview model is needed, not {type(model).__name__}.")
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"This {type(model).__name__} is not a fitted manyview model. Call fit first.")
    return fitted
