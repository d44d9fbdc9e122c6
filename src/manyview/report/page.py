"""The report: one HTML page that works offline."""

from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from manyview import __version__
from manyview.data.multiview import Views
from manyview.io.atomic import check_output, write_files
from manyview.preprocessing.scaling import SCALINGS
from manyview.report import REPORT_SIGNATURE
from manyview.report.findings import Findings, colours

_LONGEST_TEXT = 80  # characters of an id or label, which bounds the page's size
_MOST_CLUSTERS_LISTED = 200  # nobody reads more; labels.csv has them all


class Report(Findings):
    """What was read, what was found and how sure it is. Shows itself in a notebook; `save` writes the page.

    Its tables are attributes: `summary`, `map`, `features`, `features_by_level`, `covariates`, `survival` and
    `confusion`. `manyview.plots` draws them. `survival` names the metadata's columns of times and of events.
    """

    def __init__(
        self, model: Any, views: Views, *, survival: tuple[str, str] | None = None, command: str | None = None
    ):
        super().__init__(model, views, survival)
        self.command = command or f"mv.{model!r}.fit(views)"

    def html(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("manyview.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        shown = self.features[self.features["effect"].abs() > 0].groupby("cluster").head(6)
        return templates.get_template("page.html").render(
            report=self,
            version=__version__,
            scalings=SCALINGS,
            clusters=self.summary["clusters"][:_MOST_CLUSTERS_LISTED],
            colours=colours(self.model.n_clusters_),
            features={cluster: rows.to_dict("records") for cluster, rows in shown.groupby("cluster")},
            examples=self.examples(),
            curves={name: (values, _polyline(values)) for name, values in self.convergence.items()},
            covariates=self._covariate_tables(),
            survival=self.survival and _survival_lines(self.survival.curves),
            points=self._points(),
        )

    def _covariate_tables(self) -> list[tuple[Any, pd.DataFrame]]:
        """For each column, its test and its measures by cluster."""
        shown = self.covariates[self.covariates["cluster"] < _MOST_CLUSTERS_LISTED]
        return [
            (rows.iloc[0], rows.pivot(index="measure", columns="cluster", values="value").loc[rows["measure"].unique()])
            for _, rows in shown.groupby("column", sort=False)
        ]

    def _points(self) -> dict[str, Any]:
        table = self.map
        codes, names = pd.factorize(table["label"] if "label" in table else pd.Series([], dtype=object))
        return {
            **{name: table[name].astype(float).round(3).tolist() for name in ("x", "y", "confidence")},
            "id": [str(one)[:_LONGEST_TEXT] for one in table.index],
            "cluster": table["cluster"].tolist(),
            "label": codes.tolist(),
            "labelNames": [str(name)[:_LONGEST_TEXT] for name in names],
            "clusterCount": self.model.n_clusters_,
            "colours": colours(max(self.model.n_clusters_, len(names))),
        }

    def save(self, path: str | PathLike[str]) -> None:
        check_output(Path(path), REPORT_SIGNATURE)
        write_files({Path(path): self.html().encode()})

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width:100%;height:48rem;border:0"'
        return f'<div><iframe {frame} srcdoc="{escape(self.html())}"></iframe></div>'


def _survival_lines(curves: pd.DataFrame) -> dict[str, Any]:
    """Each cluster's staircase in a box of 500 by 240, and the last time."""
    last = float(curves["time"].max()) or 1.0
    steps = curves.assign(
        step=[f"H{500 * t / last:.1f}V{240 * (1 - s):.1f}" for t, s in curves[["time", "survival"]].to_numpy()]
    )
    return {
        "paths": {cluster: "M0 0" + "".join(own) for cluster, own in steps.groupby("cluster")["step"]},
        "last": last,
    }


def _polyline(values: list[float]) -> str:
    """Points in a box of 300 by 80, on a log scale if the values allow it."""
    heights = np.log(values) if min(values) > 0 else np.array(values)
    heights = 76 - 72 * (heights - heights.min()) / (np.ptp(heights) or 1)
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(np.linspace(4, 296, len(heights)), heights, strict=True))
