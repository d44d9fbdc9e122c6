"""The report's plots as Matplotlib figures, sized for a paper. Each takes a `manyview.Report`."""

import textwrap
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from manyview.errors import InputError
from manyview.report.findings import Findings, categories
from manyview.report.palette import colours

__all__ = [
    "cluster_count",
    "cluster_map",
    "cluster_sizes",
    "confusion",
    "convergence",
    "features",
    "survival",
    "view_support",
    "view_weights",
]
_LEGEND_ROWS, _LINE, _LINES = 20, 32, 2  # what fits beside a figure of a paper's size
_MOST_LEGEND_ENTRIES, _VECTORS_UP_TO = 100, 5000  # more points make a PDF slow to open


def _figure(width: float = 4.5, height: float = 3.0, **labels: str) -> tuple[Figure, Any]:
    figure = Figure((width, height), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(**labels)
    return figure, axes


def _plain(names: Any) -> list[str]:
    """Matplotlib would read text between dollar signs as a formula, and long names would crowd out the plot."""
    return [_fitted(str(name)).replace("$", r"\$") for name in names]


def _fitted(name: str) -> str:
    """On at most two lines. A longer name loses its middle, as names often differ only at their ends."""
    half = _LINE * _LINES // 2 - 4
    return "\n".join(textwrap.wrap(name if len(name) <= 2 * half else f"{name[:half]}…{name[-half:]}", _LINE))


def _row_height(names: list[str]) -> float:
    return 0.1 + 0.15 * max((name.count("\n") + 1 for name in names), default=1)


def cluster_map(report: Findings, colour: Literal["cluster", "confidence", "label"] = "cluster") -> Figure:
    """The samples in two dimensions."""
    table = report.map
    if colour not in table:
        raise InputError(
            f"The map can be coloured by cluster, confidence or, if the data has labels, label; not {colour!r}."
        )
    figure, axes = _figure(5.5, 4.0)
    axes.set_axis_off()
    axes.set_aspect("equal", adjustable="datalim")
    style = {"s": float(np.clip(8000 / len(table), 2, 25)), "linewidths": 0, "rasterized": len(table) > _VECTORS_UP_TO}
    if colour == "confidence":
        figure.colorbar(
            axes.scatter(table["x"], table["y"], c=table[colour], vmin=0, vmax=1, **style), label="Confidence"
        )
        return figure
    if colour == "cluster":
        known = report.model.cluster_names_ or [""] * report.model.n_clusters_
        codes, names = table[colour].to_numpy(), [f"{at} {name}".strip() for at, name in enumerate(known)]
        for cluster, (x, y) in table.groupby("cluster")[["x", "y"]].median().iterrows():
            axes.text(
                x, y, cluster, ha="center", va="center", size=8, path_effects=[withStroke(linewidth=2, foreground="w")]
            )
    else:
        codes, names = categories(table[colour].to_numpy())
    palette = np.array([*colours(len(names), for_labels=colour == "label"), "#bbbbbb"])
    axes.scatter(table["x"], table["y"], c=palette[codes], **style)
    if len(names) <= _MOST_LEGEND_ENTRIES:
        keys = [axes.scatter([], [], c=one) for one in palette[:-1]]
        names = _plain(names)
        n_columns = -(-int(len(names) * _row_height(names) / 0.25) // _LEGEND_ROWS)
        figure.set_figwidth(4.6 + n_columns * (0.6 + 0.065 * min(max(map(len, names)), _LINE)))
        layout = {"loc": "outside right center", "ncols": n_columns, "fontsize": 8, "frameon": False}
        figure.legend(keys, names, title=colour.capitalize(), **layout)  # type: ignore[call-overload]
    return figure


def cluster_sizes(report: Findings) -> Figure:
    """Samples per cluster."""
    table = pd.DataFrame(report.summary["clusters"])
    figure, axes = _figure(xlabel="Cluster", ylabel="Samples")
    axes.bar(table["cluster"], table["size"], color=colours(len(table)))
    axes.locator_params(axis="x", integer=True)
    return figure


def cluster_count(report: Findings) -> Figure:
    """The score of each number of clusters that was weighed."""
    scores = dict(sorted(report.model.n_clusters_scores_.items()))
    if not scores:
        raise InputError('No numbers were weighed. Fit with n_clusters="auto".')
    figure, axes = _figure(xlabel="Number of clusters", ylabel="Score")
    chosen = [colours(1)[0] if number == report.model.n_clusters_ else "#b8bfc9" for number in scores]
    axes.bar(list(map(str, scores)), list(scores.values()), color=chosen)
    return figure


def _bars(names: Any, values: Any, label: str, title: str = "") -> Figure:
    names = _plain(names)
    width = 3.5 + 0.075 * min(max(map(len, names)), _LINE)
    figure, axes = _figure(width, 1.0 + _row_height(names) * len(names), xlabel=label, title=title)
    axes.barh(range(len(names)), values, tick_label=names, color=colours(1)[0])
    axes.invert_yaxis()
    return figure


def view_weights(report: Findings) -> Figure:
    """How much each view counted."""
    return _bars(report.model.view_names_, report.model.view_weights_, "Weight")


def features(report: Findings, cluster: int, top: int = 10) -> Figure:
    """The features that set one cluster apart."""
    rows = report.features[report.features["cluster"] == cluster].head(top)
    if rows.empty:
        raise InputError(f"There are no features for a cluster {cluster!r}.")
    (title,) = _plain([" ".join([f"Cluster {cluster}", *report.model.cluster_names_[cluster : cluster + 1]])])
    return _bars(
        rows["feature"] + " (" + rows["view"] + ")", rows["effect"], "Difference in standard deviations", title
    )


def _heat_map(table: pd.DataFrame, rows: str, scale: str) -> Figure:
    names = _plain(table.index)
    width = min(2.4 + 0.3 * table.shape[1], 10) + 0.075 * min(max(map(len, names)), _LINE)
    figure, axes = _figure(width, 1.4 + _row_height(names) * len(table), xlabel="Cluster", ylabel=rows)
    figure.colorbar(axes.imshow(table, cmap="Blues", vmin=0, vmax=1, aspect="auto"), label=scale)
    step = 1 + table.shape[1] // 30
    axes.set_xticks(range(0, table.shape[1], step), table.columns[::step])
    axes.set_yticks(range(len(table)), names)
    return figure


def view_support(report: Findings) -> Figure:
    """How clearly each view alone sees each cluster."""
    return _heat_map(pd.DataFrame(report.model.view_support_, report.model.view_names_), "View", "Neighbours inside")


def confusion(report: Findings) -> Figure:
    """Where each known class went."""
    if report.confusion is None:
        raise InputError("A confusion matrix needs labels.")
    return _heat_map(report.confusion.div(report.confusion.sum(axis=1), axis=0), "Label", "Share of the class")


def convergence(report: Findings) -> Figure:
    """The solver's residuals, or the networks' losses."""
    if not report.convergence:
        raise InputError(f"{type(report.model).__name__} does not iterate.")
    figure, axes = _figure(xlabel="Iteration or epoch")
    for (name, values), colour in zip(report.convergence.items(), colours(10), strict=False):
        axes.plot(range(1, len(values) + 1), values, label=name, color=colour)
    axes.set_yscale("log" if min(map(min, report.convergence.values())) > 0 else "linear")
    axes.legend(frameon=False)
    return figure


def survival(report: Findings) -> Figure:
    """The clusters' Kaplan-Meier curves."""
    if report.survival is None:
        raise InputError("The report has no survival times. Name them, as in Report(..., survival=(time, event)).")
    title = f"Log-rank p = {report.survival.p_value:.2g}"
    figure, axes = _figure(xlabel="Time", ylabel="Share without the event", title=title)
    axes.set_ylim(0, 1.02)
    palette = colours(report.model.n_clusters_)
    for cluster in report.survival.summary.index:
        curve = report.survival.curves[report.survival.curves["cluster"] == cluster]
        axes.step([0, *curve["time"]], [1, *curve["survival"]], where="post", color=palette[cluster], label=cluster)
    axes.legend(title="Cluster", frameon=False)
    return figure
