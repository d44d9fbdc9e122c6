"""What was read and what was found, as plain values fit for JSON."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview.data.multiview import MultiView, Views, as_multiview
from manyview.errors import some
from manyview.preprocessing.encoders import scaling_of
from manyview.preprocessing.ordering import content_order
from manyview.preprocessing.pairwise import pairwise_kind


def describe(data: Views, scalings: dict[str, str] | None = None) -> dict[str, Any]:
    """How the input was understood. Without `scalings`, they are the ones that a fit would choose."""
    data = as_multiview(data)
    if scalings is None:
        order = content_order(data).rows
        scalings = {name: pairwise_kind(data, name) or scaling_of(data, name, order) for name in data.views}
    views = [
        {
            "name": name,
            "columns": view.shape[1],
            "storage": "sparse" if sparse.issparse(view) else "dense",
            "scaling": scalings[name],
            "samples_without": int((~data.present[name]).sum()),
            "cells_filled": data.n_gaps[name],
        }
        for name, view in data.views.items()
    ]
    labels = pd.Series([] if data.labels is None else data.labels).dropna()
    parts = (
        {}
        if data.parts is None
        else {str(part): int(size) for part, size in pd.Series(data.parts).value_counts().items()}
    )
    return {
        "samples": len(data),
        "first_ids": list(map(str, data.ids[:3])) if data.has_ids else [],
        "labelled": len(labels),
        "classes": labels.nunique(),
        "parts": parts,
        "batches": 0 if data.batch is None else len(set(data.batch)),
        "views": views,
        "notes": data.notes,
    }


def summarise(model: Any, data: MultiView) -> dict[str, Any]:
    """`describe`, with the results of a model that was fitted on this data, and scores if it has labels."""
    summary = describe(data, model.scalings_)
    if not hasattr(model, "labels_"):
        found = {"recall": model.recall_, "held_back": model.n_held_back_, "settings": model.settings_}
        return summary | {"method": type(model).__name__} | found
    for view, weight in zip(summary["views"], model.view_weights_, strict=True):
        view["weight"] = float(weight)
    sizes = np.bincount(model.labels_, minlength=model.n_clusters_)
    confidence = np.bincount(model.labels_, model.confidence_, model.n_clusters_) / np.maximum(sizes, 1)
    summary |= {
        "method": type(model).__name__,
        "n_clusters": model.n_clusters_,
        "n_clusters_scores": model.n_clusters_scores_,
        "known": int(model.guided_.sum()),
        "cluster_names": model.cluster_names_,
        "levels": list(map(int, model.levels_.columns)),
        "verdict": model.verdict_,
        "explanation": model.explanation_,
        "warnings": model.warnings_,
        "remarks": _remarks(model),
        "clusters": [
            {"cluster": number, "size": int(size), "stability": float(stability), "confidence": float(sure)}
            for number, (size, stability, sure) in enumerate(
                zip(sizes, model.cluster_stability_, confidence, strict=True)
            )
        ],
    }
    unguided = ~model.guided_  # a sample whose label the fit was given says nothing of it
    if data.labels is not None and not pd.isna(data.labels[unguided]).all():
        from manyview.tasks.metrics import clustering_scores

        summary["scores"] = clustering_scores(data.labels[unguided], model.labels_[unguided])
    return summary


def _remarks(model: Any) -> list[str]:
    """In the words that the page and the command both use."""
    remarks = ["The number of clusters was given."] * (model.n_clusters != "auto")
    if names := [name or "a new group" for name in model.cluster_names_]:
        remarks.append(
            f"{model.guided_.sum():,} known labels guided the clusters, and are not scored: {some(names, 20)}."
        )
    if model.levels_.shape[1] > 1:
        remarks.append(f"The clusters nest in levels of {', '.join(map(str, model.levels_))}.")
    return remarks
