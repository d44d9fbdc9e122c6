"""The trials of a comparison, summed up for the screen, a spreadsheet or a paper."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from tabulate import tabulate

from manyview.io.results import csv_bytes

_KEYS = ["method", "setting", "order", "seed", "error", "clusters"]


@dataclass(repr=False)
class Comparison:
    """`runs` has one row per trial; `summary()` one per method."""

    runs: pd.DataFrame
    n_clusters: int

    @property
    def failures(self) -> dict[str, str]:
        """The first error of each method that raised one."""
        failed = self.runs[self.runs["error"].notna()] if "error" in self.runs else self.runs[:0].assign(error="")
        return {str(method): error for method, error in failed.groupby("method", sort=False)["error"].first().items()}

    @property
    def _finished(self) -> pd.DataFrame:
        return self.runs[self.runs["error"].isna()] if "error" in self.runs else self.runs

    def agreement(self) -> pd.DataFrame:
        """For data without labels: the mean adjusted Rand index between the runs of each two methods."""
        found = {method: list(runs["clusters"]) for method, runs in self._finished.groupby("method", sort=False)}

        def mean(first: list[list[int]], second: list[list[int]]) -> float:
            pairs = [adjusted_rand_score(one, other) for one, other in product(first, second) if one is not other]
            return float(np.mean(pairs)) if pairs else 1.0

        return pd.DataFrame(
            {name: [mean(runs, other) for other in found.values()] for name, runs in found.items()}, list(found)
        )

    def summary(self) -> pd.DataFrame:
        """Each score's mean and standard deviation over the seeds. A grid gives its best setting on the labels."""
        finished = self._finished
        if finished.empty:
            return pd.DataFrame(index=pd.Index([], name="method"))
        scores = [column for column in finished.columns if column not in _KEYS]
        rows = {}
        for method, runs in finished.groupby("method", sort=False):
            by_setting = (
                runs.sort_values("order", ascending=False).groupby(["order", "setting"], sort=False)[scores[0]].mean()
            )
            order, setting = by_setting[by_setting.index.get_level_values(0) == by_setting.index[0][0]].idxmax()
            best = runs[runs["setting"] == setting]
            kept = best[best["order"] == order]
            row = {
                f"{score}{suffix}": value
                for score in scores
                for suffix, value in (("", kept[score].mean()), ("_sd", kept[score].std(ddof=0)))
            }
            if "file" in set(self.runs["order"]):
                row["acc_in_file_order"] = best[best["order"] == "file"]["acc"].mean()
            rows[method] = row | {"label_tuned": runs["setting"].nunique() > 1, "setting": setting}
        summary = pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")
        return summary.join(self.agreement().add_prefix("ari_with_")) if "clusters" in finished else summary

    def _cells(self) -> list[dict[str, str]]:
        summary, rows = self.summary(), []
        scores = [
            name
            for name in summary.columns
            if name not in ("label_tuned", "setting", "seconds") and not str(name).endswith("_sd")
        ]
        for method, row in summary.iterrows():
            note = (
                f" (label-tuned: {row['setting']})"
                if row["label_tuned"]
                else f" ({row['setting']})" * bool(row["setting"])
            )
            cells = {"method": f"{method}{note}"}
            for score in scores:
                spread = f" ± {100 * row[f'{score}_sd']:.1f}" if f"{score}_sd" in row else ""
                cells[str(score).replace("_", " ")] = f"{100 * row[score]:.1f}{spread}"
            rows.append(cells | {"seconds": f"{row['seconds']:.2f}"})
        return rows + [{"method": f"{method} (failed)"} for method in self.failures]

    def render(self, style: str = "simple") -> str:
        """The summary in per cent, as "simple" text, "markdown" or "latex"; or unrounded as "csv"."""
        if style == "csv":
            return csv_bytes(self.summary()).decode()
        text = tabulate(
            self._cells(),
            "keys",
            {"markdown": "github", "latex": "latex_booktabs"}.get(style, style),
            disable_numparse=True,
        )
        return text.replace("±", r"$\pm$") if style == "latex" else text

    def __repr__(self) -> str:
        return self.render()
