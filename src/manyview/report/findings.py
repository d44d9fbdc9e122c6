"""Everything that the page and the plots show of one fit."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from manyview._arrays import Ints
from manyview.data.multiview import Views, as_multiview
from manyview.errors import InputError
from manyview.report.covariates import covariate_table, survival_analysis
from manyview.report.features import distinctive_features
from manyview.report.layout import map_points
from manyview.report.summary import summarise

MOST_POINTS = 10_000  # more only overprint
_FEWEST_POINTS_PER_CLUSTER = 10  # enough to be seen as a group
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
        self._outcome = survival or ()
        self.survival = survival and survival_analysis(self.data.metadata, *survival, model.labels_)

    @cached_property
    def summary(self) -> dict[str, Any]:
        tests = self.covariates.drop_duplicates("column")[["column", "test", "p_adjusted"]]
        return summarise(self.model, self.data) | {
            "covariates": tests.rename(columns={"p_adjusted": "p"}).to_dict("records")
        }

    @cached_property
    def covariates(self) -> pd.DataFrame:
        """Each column of the metadata by cluster, with a test. The most telling column comes first."""
        metadata = self.data.metadata.drop(columns=list(self._outcome))
        return covariate_table(metadata, self.model.labels_, self.survival)

    @cached_property
    def _features(self) -> dict[int, pd.DataFrame]:
        return distinctive_features(self.model, self.data)

    @cached_property
    def features_by_level(self) -> pd.DataFrame:
        """As `features`, for every level."""
        tables = {level: table for level, table in self._features.items() if len(table)} or self._features
        return pd.concat(tables, names=["level"]).reset_index(level=0).reset_index(drop=True)

    @property
    def features(self) -> pd.DataFrame:
        return self._features[self.model.n_clusters_]

    @cached_property
    def _shown(self) -> Ints:
        """A random sample, in which even the smallest cluster has some members."""
        order = np.random.default_rng(0).permutation(len(self.samples))
        later = pd.Series(order).groupby(self.model.labels_[order]).cumcount().to_numpy() >= _FEWEST_POINTS_PER_CLUSTER
        return np.random.default_rng(0).permutation(order[np.argsort(later, kind="stable")[:MOST_POINTS]])

    @cached_property
    def map(self) -> pd.DataFrame:
        """Up to 10,000 samples by id: x, y, cluster, confidence and, if known, label."""
        places = map_points(self.model.embedding_[self._shown], np.random.default_rng(0))
        table = self.samples.iloc[self._shown].assign(x=places[:, 0], y=places[:, 1])
        return table if self.data.labels is None else table.assign(label=self.data.labels[self._shown])

    def examples(self, count: int = 3) -> dict[int, tuple[list[str], list[str]]]:
        """For each cluster, the ids of its surest and of its most doubtful samples."""
        order = np.lexsort((-self.model.confidence_, self.model.labels_))
        groups = np.split(order, np.cumsum(np.bincount(self.model.labels_, minlength=self.model.n_clusters_))[:-1])
        ids = self.data.ids
        return {
            at: (list(map(str, ids[rows[:count]])), list(map(str, ids[rows[count:][::-1][:count]])))
            for at, rows in enumerate(groups)
        }

    @cached_property
    def confusion(self) -> pd.DataFrame | None:
        """Counts of the largest classes by cluster, each class in the place of its main cluster."""
        if self.data.labels is None:
            return None
        labels = pd.Series(self.data.labels, name="label")
        common = labels.isin(labels.value_counts().index[:_MOST_CLASSES]).to_numpy()
        table = pd.crosstab(
            labels[common].to_numpy(), self.model.labels_[common], rownames=["label"], colnames=["cluster"]
        )
        return table.iloc[np.argsort(table.to_numpy().argmax(axis=1), kind="stable")] if len(table) else None

    @property
    def convergence(self) -> dict[str, list[float]]:
        """The solver's residuals by iteration, or the networks' losses by epoch."""
        model = self.model
        if hasattr(model, "residuals_"):
            return {
                "misfit of the data": model.residuals_[:, 0].tolist(),
                "misfit of the low-rank copy": model.residuals_[:, 1].tolist(),
            }
        if hasattr(model, "loss_history_"):
            return {f"loss of the {name} stage": losses for name, losses in model.loss_history_.items()}
        return {"objective": model.history_} if getattr(model, "history_", None) else {}


def colours(count: int) -> list[str]:
    """Distinct colours: ten that most readers can tell apart, then hues spread by the golden angle."""
    from colorsys import hls_to_rgb

    first = [
        "#3b75c4",
        "#ee8a22",
        "#2fa37c",
        "#d6455d",
        "#8d62c9",
        "#8a6240",
        "#e27fc0",
        "#7b858f",
        "#b5b021",
        "#27b4cf",
    ]
    more = (hls_to_rgb(at * 0.381966 % 1, 0.38 + 0.12 * (at % 3), 0.6) for at in range(max(count - 10, 0)))
    return first[:count] + ["#" + "".join(f"{round(255 * part):02x}" for part in rgb) for rgb in more]
