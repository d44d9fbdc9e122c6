"""Everything that the page and the plots show of one fit."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from manyview._arrays import Ints
from manyview.data.multiview import Views, as_multiview
from manyview.errors import InputError
from manyview.report.covariates import Survival, covariate_table, survival_analysis
from manyview.report.features import COLUMNS, Described, described_views, distinctive_features
from manyview.report.mapping import Map, draw_map
from manyview.report.summary import summarise

MOST_POINTS = 50_000  # a browser still draws so many at once
_MOST_CLASSES = 60  # rows of a table that can still be read


class Findings:
    """A fitted model with the data it was fitted on. Each table is made on first use."""

    def __init__(self, model: Any, views: Views, survival: tuple[str, str] | None = None):
        if not hasattr(model, "to_frame"):
            raise InputError("A report needs the estimator that was fitted. A loaded model holds no samples.")
        self.model, self.data = model, as_multiview(views)
        self.samples: pd.DataFrame = model.to_frame()
        if not np.array_equal(self.data.ids, model.ids_) or list(self.data.views) != model.view_names_:
            raise InputError("A report needs the data that the model was fitted on, in the same order.")
        self._outcome = survival
        self.survival = self.survival_at(model.n_clusters_)

    @cached_property
    def summary(self) -> dict[str, Any]:
        tests = self.covariates.drop_duplicates("column")[["column", "test", "p_adjusted"]]
        return summarise(self.model, self.data) | {
            "covariates": tests.rename(columns={"p_adjusted": "p"}).to_dict("records")
        }

    @cached_property
    def covariates(self) -> pd.DataFrame:
        """Each column of the metadata by cluster, with a test. The most telling column comes first."""
        return covariate_table(self._other_metadata, self.model.labels_, self.survival)

    def covariates_at(self, level: int) -> pd.DataFrame:
        if level == self.model.n_clusters_:
            return self.covariates
        return covariate_table(self._other_metadata, self._clusters(level), self.survival_at(level))

    def survival_at(self, level: int) -> Survival | None:
        return self._outcome and survival_analysis(self.data.metadata, *self._outcome, self._clusters(level))

    @property
    def _other_metadata(self) -> pd.DataFrame:
        return self.data.metadata.drop(columns=list(self._outcome or ()))

    @cached_property
    def described_views(self) -> dict[str, Described]:
        return described_views(self.model, self.data)

    @cached_property
    def markers(self) -> dict[int, pd.DataFrame]:
        """For each level, with the position of each feature in its view."""
        return distinctive_features(self.model, self.described_views)

    @cached_property
    def features_by_level(self) -> pd.DataFrame:
        """As `features`, for every level."""
        tables = {level: table for level, table in self.markers.items() if len(table)} or self.markers
        return pd.concat(tables, names=["level"])[COLUMNS].reset_index(level=0).reset_index(drop=True)

    @property
    def features(self) -> pd.DataFrame:
        return self.markers[self.model.n_clusters_][COLUMNS]

    @cached_property
    def drawn(self) -> Map:
        return draw_map(self.model.model_, self.data, MOST_POINTS)

    @cached_property
    def map(self) -> pd.DataFrame:
        """Up to 50,000 samples by id: x, y, cluster, confidence and, if known, label."""
        rows, _, places = self.drawn
        table = self.samples.iloc[rows].assign(x=places[:, 0], y=places[:, 1])
        return table if self.data.labels is None else table.assign(label=self.data.labels[rows])

    @cached_property
    def _classes(self) -> Ints:
        """Without the samples that guided the fit."""
        codes = -1 if self.data.labels is None else categories(self.data.labels)[0]
        return np.where(self.model.guided_, -1, codes)

    @property
    def confusion(self) -> pd.DataFrame | None:
        """Counts of the largest classes by cluster, each class in the place of its main cluster."""
        return self.confusion_at(self.model.n_clusters_)

    def confusion_at(self, level: int) -> pd.DataFrame | None:
        codes = self._classes
        sizes = np.bincount(codes + 1)[1:]
        largest = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_CLASSES)])
        if not len(largest):
            return None
        kept = np.isin(codes, largest)
        cells = np.searchsorted(largest, codes[kept]) * level + self._clusters(level)[kept]
        counts = np.bincount(cells, minlength=len(largest) * level).reshape(-1, level)
        labels = pd.Series(np.asarray(self.data.labels)[kept]).groupby(codes[kept]).first()
        table = pd.DataFrame(counts, pd.Index(labels, name="label"), pd.RangeIndex(level, name="cluster"))
        return table.iloc[np.argsort(counts.argmax(axis=1), kind="stable")]

    def scores_at(self, level: int) -> dict[str, float] | None:
        codes = self._classes
        if level == self.model.n_clusters_ or codes.max() < 0:
            return self.summary.get("scores")
        from manyview.tasks.metrics import clustering_scores

        return clustering_scores(codes[codes >= 0], self._clusters(level)[codes >= 0])

    def _clusters(self, level: int) -> Ints:
        return np.asarray(self.model.levels_[level])

    @property
    def convergence(self) -> dict[str, list[float]]:
        """The solver's residuals by iteration, or the networks' losses by epoch."""
        model = self.model
        if hasattr(model, "residuals_"):
            return {
                "error in rebuilding the samples": model.residuals_[:, 0].tolist(),
                "gap to the structure that the views share": model.residuals_[:, 1].tolist(),
            }
        if hasattr(model, "loss_history_"):
            return {f"loss of the {name} stage": losses for name, losses in model.loss_history_.items()}
        return {"objective": model.history_} if getattr(model, "history_", None) else {}


def categories(values: Any) -> tuple[Ints, list[str]]:
    """A code for each value, or -1 for a gap; and the names, in the order that a person would sort them."""
    codes, distinct = pd.factorize(values)
    names = [str(name).removesuffix(".0") if isinstance(name, float) else str(name) for name in distinct]
    keys = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()) for name in names]
    order = np.argsort(np.array(keys, dtype=object), kind="stable")
    return np.append(np.argsort(order), -1)[codes], [names[at] for at in order]
