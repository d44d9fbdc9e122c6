"""What the page's script shows, as plain values. Budgets keep the page under 10 MB, whatever the data."""

from typing import Any

import numpy as np
import pandas as pd

from manyview._arrays import TINY, Floats, Ints
from manyview._threads import thread_map
from manyview.report.features import marker_values
from manyview.report.findings import Findings, categories
from manyview.report.items import thumbnail, typical_samples
from manyview.report.palette import colours

MOST_DESCRIBED = 200  # clusters of a level; nobody reads more
_LONGEST_NAME, _LONGEST_ITEM = 80, 160  # characters
_TEXT_BUDGET, _MARKER_CELLS, _METADATA_CELLS, _MOST_THUMBNAILS = 1_500_000, 3_000_000, 1_000_000, 400
_MARKERS_LISTED, _MOST_MARKERS, _MOST_CATEGORIES = 10, 1000, 200
_SHADES = 63  # of a colour scale; each is written as one character


def page_data(report: Findings) -> dict[str, Any]:
    model, data, (rows, components, places) = report.model, report.data, report.drawn
    ids = np.array(list(map(str, data.ids[rows])), dtype=object)
    kept = _within_budget(ids)
    rows, components, places = rows[kept], components[kept], places[kept]
    clusters = {level: model.levels_[level].to_numpy()[rows] for level in model.levels_}
    typical = {level: typical_samples(components, own, level, 6)[:MOST_DESCRIBED] for level, own in clusters.items()}
    markers, listed = _markers(report, rows)
    places = np.round((places - places.min(axis=0)) * 9999 / (np.ptp(places, axis=0).max() + TINY)).astype(int)
    levels = [
        _level(report, level, rows) | {"markers": listed[level], "typical": [own.tolist() for own in typical[level]]}
        for level in clusters
    ]
    wanted = pd.unique(np.concatenate([own for level in _chosen_first(report) for own in typical[level]]))
    return {
        "ids": ids[kept].tolist(),
        "x": places[:, 0].tolist(),
        "y": places[:, 1].tolist(),
        "levels": levels,
        "chosen": list(clusters).index(model.n_clusters_),
        "hasClusters": model.verdict_ != "none",
        "views": model.view_names_,
        "columns": _columns(report, rows) + markers,
        "clusterColours": colours(min(max(clusters), MOST_DESCRIBED)),
        "labelColours": colours(_MOST_CATEGORIES, for_labels=True),
        "scores": sorted(model.n_clusters_scores_.items()),
        "curves": list(report.convergence.items()),
        **_items(report, rows, wanted),
    }


def _within_budget(ids: Any) -> Ints:
    """Ids are never cut, as they are searched and saved. So where they are very long, fewer samples are shown."""
    order = np.random.default_rng(0).permutation(len(ids))
    return np.sort(order[: max(np.searchsorted(np.cumsum([len(one) for one in ids[order]]), 2 * _TEXT_BUDGET), 1)])


def _chosen_first(report: Findings) -> list[int]:
    return sorted(report.model.levels_, key=lambda level: level != report.model.n_clusters_)


def _short(names: Any) -> list[str]:
    return [text if len(text := str(name)) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…" for name in names]


def _rounded(values: Any, digits: int = 2) -> Any:
    values = np.asarray(values, dtype=float)
    return np.where(np.isfinite(values), values.round(digits), np.array(None)).tolist()


def _level(report: Findings, level: int, rows: Ints) -> dict[str, Any]:
    model = report.model
    labels, evidence = model.levels_[level].to_numpy(), model.evidence_[level]
    sizes, parents = np.bincount(labels, minlength=level), np.zeros(level, dtype=int)
    if (at := list(model.levels_).index(level)) > 0:
        parents[labels] = model.levels_.iloc[:, at - 1]
    confusion, survival = report.confusion_at(level), report.survival_at(level)
    return {
        "count": level,
        "cluster": labels[rows].tolist(),
        "confidence": np.round(100 * evidence.confidence[rows]).astype(int).tolist(),
        "sizes": sizes.tolist(),
        "parents": parents.tolist(),
        "names": _short(model.cluster_names_) if level == model.n_clusters_ else [],
        "stability": _rounded(evidence.stability),
        "meanConfidence": _rounded(np.bincount(labels, evidence.confidence, level) / np.maximum(sizes, 1)),
        "support": _rounded(evidence.view_support[:, :MOST_DESCRIBED]),
        "scores": report.scores_at(level),
        "confusion": None
        if confusion is None
        else {"labels": _short(confusion.index), "counts": confusion.to_numpy()[:, :MOST_DESCRIBED].tolist()},
        "covariates": [_covariate(own) for _, own in report.covariates_at(level).groupby("column", sort=False)],
        "survival": survival and [_staircase(*own) for own in survival.curves.groupby("cluster")][:MOST_DESCRIBED],
    }


def _covariate(rows: pd.DataFrame) -> dict[str, Any]:
    shown = rows[rows["cluster"] < MOST_DESCRIBED]
    table = shown.pivot(index="cluster", columns="measure", values="value")[shown["measure"].unique()]
    first = rows.iloc[0]
    about = {"name": _short([first["column"]])[0], "test": first["test"], "p": float(first["p_adjusted"])}
    return about | {"measures": _short(table.columns), "clusters": table.index.tolist(), "values": _rounded(table, 9)}


def _staircase(cluster: Any, curve: pd.DataFrame) -> dict[str, Any]:
    steps = curve[["time", "survival"]].to_numpy()
    return {"cluster": int(cluster), "steps": [[0, 1], *_rounded(steps[:: -1 - len(steps) // 300][::-1], 4)]}


def _shades(values: Floats) -> dict[str, Any]:
    """A few extremes must not take the whole scale."""
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, [0.01, 0.99]) if len(known) else (0, 0)
    low, high = (known.min(), known.max()) if low == high and len(known) else (low, high)
    shades = np.clip(np.round(_SHADES * (values - low) / (high - low + TINY)), 0, _SHADES)
    text = np.where(np.isfinite(values), 35 + shades, 32).astype(np.uint8).tobytes().decode()
    return {"low": float(low), "high": float(high), "shades": text}


def _columns(report: Findings, rows: Ints) -> list[dict[str, Any]]:
    """The labels and the metadata, with the columns that differ most between the clusters first."""
    data, found = report.data, []
    tested = [name for name in report.covariates["column"].unique() if name in data.metadata]
    names = list(dict.fromkeys([*tested, *data.metadata]))[: _METADATA_CELLS // len(rows)]
    given = {"given label": data.labels, "batch": None if "batch" in names else data.batch}
    for name, values in [*given.items(), *((name, data.metadata[name].to_numpy()) for name in names)]:
        if values is None:
            continue
        is_label, (codes, distinct) = values is data.labels, categories(values[rows])
        about = {"name": _short([name])[0], "group": "label" if is_label else "metadata"}
        if values.dtype.kind in "iuf" and len(distinct) > 10 and not is_label:
            found.append(about | _shades(values[rows].astype(float)))
        elif is_label or 1 < len(distinct) <= _MOST_CATEGORIES:
            found.append(about | {"codes": codes.tolist(), "categories": _short(distinct)})
    return found


def _markers(report: Findings, rows: Ints) -> tuple[list[dict[str, Any]], dict[int, list[list[dict[str, Any]]]]]:
    """The columns that can colour the map; and each level's and cluster's markers, with the number of that column."""
    tables = [report.markers[level].assign(level=level) for level in _chosen_first(report)]
    table = pd.concat([own for own in tables if len(own)] or tables, ignore_index=True)
    numbered = table["view"].isin([name for name, view in report.described_views.items() if view.names is None])
    if len(report.described_views) > 1:  # each has a column 0
        table = table.assign(feature=table["feature"].mask(numbered, table["view"] + " " + table["feature"]))
    table = table[(table["cluster"] < MOST_DESCRIBED) & (table["effect"].abs() > 0)]
    table = table.assign(rank=table.groupby(["level", "cluster"]).cumcount()).query(f"rank < {_MARKERS_LISTED}")
    best = table.sort_values("rank", kind="stable").drop_duplicates(["view", "position"])
    best = best[: min(_MARKER_CELLS // len(rows), _MOST_MARKERS)]
    columns: list[dict[str, Any]] = []
    numbers = {}
    for view, own in best.groupby("view", sort=False):
        values = marker_values(report.described_views[str(view)], rows, own["position"].to_numpy())
        for name, position, cells in zip(_short(own["feature"]), own["position"], values.T, strict=True):
            numbers[view, position] = len(columns)
            columns.append(
                {"name": name, "group": "marker", "view": view, "scale": own["scale"].iloc[0]} | _shades(cells)
            )
    listed: dict[int, Any] = {level: [[] for _ in range(min(level, MOST_DESCRIBED))] for level in report.markers}
    for one, name in zip(table.to_dict("records"), _short(table["feature"]), strict=True):
        figures = dict(zip(("effect", "auc"), _rounded([one["effect"], one["auc"]]), strict=True))
        about = {"name": name, "view": one["view"], "marker": numbers.get((one["view"], one["position"]))}
        listed[one["level"]][one["cluster"]].append(about | figures)
    return columns, listed


def _items(report: Findings, rows: Ints, typical: Ints) -> dict[str, Any]:
    """By sample: texts for as many as the budget allows, and thumbnails of the typical ones."""
    texts: dict[int, str] = {}
    pictures: dict[int, str | None] = {}
    for name, items in report.data.items.items():
        items, encoder = items[rows], report.data.expansions[name].encoder
        if encoder and encoder.reads == "pictures":
            wanted = [int(at) for at in typical if items[at] and at not in pictures][: _MOST_THUMBNAILS - len(pictures)]
            pictures |= zip(wanted, thread_map(thumbnail, items[wanted]), strict=True)
        elif not texts:
            cut = pd.Series(items).dropna().astype(str).str[:_LONGEST_ITEM]
            cut = cut if cut.str.len().sum() <= _TEXT_BUDGET else cut[cut.index.isin(typical)]
            texts = dict(zip(cut.index.tolist(), cut, strict=True))
    return {"texts": texts, "pictures": pictures}
