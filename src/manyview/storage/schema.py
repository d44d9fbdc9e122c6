"""Format 2, as docs/model-file.md describes it. Every name in a file is spelled out here or is a step's."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from manyview.data.mixed import Expansion
from manyview.data.pretrained import Pretrained
from manyview.inference.batches import Correction
from manyview.inference.encoding import ViewEncoder
from manyview.inference.extension import Extension, NearestCentroid, Projection, Regression
from manyview.inference.levels import Levels
from manyview.inference.model import FittedModel, as_fitted
from manyview.inference.outliers import Distances, Ellipsoids, Outliers
from manyview.inference.steps import Step
from manyview.models.mvlnet.recipe import Recipe, Schedule
from manyview.storage.container import Texts
from manyview.tasks.index import SearchIndex
from manyview.tasks.inverted import InvertedFile

_OUTLIERS: dict[str, tuple[type[Outliers], tuple[str, ...]]] = {
    "distances": (Distances, ("means", "usual", "covariance", "limit", "shortest")),
    "ellipsoids": (Ellipsoids, ("means", "precisions", "widths")),
}
_CORRECTION = ("names", "weights", "means", "shifts", "log_priors", "sizes")
_INVERTED = ("starts", "centres", "reach")
_PRETRAINED = ("source", "reads", "revision", "digest")
_LEVELS = ("counts", "clusters", "chosen", "trust")
_SETTINGS = {"recipe": Recipe, "schedule": Schedule}


def write(model: Any) -> dict[str, Any]:
    if isinstance(model, SearchIndex):
        ids = model.ids if model.ids.dtype.kind in "iuf" else Texts(model.ids.tolist())
        inverted = model.inverted and {key: getattr(model.inverted, key) for key in _INVERTED}
        gallery = {"ids": ids, "points": model.points, "views": model.views, "inverted": inverted}
        return write(model.model) | {"gallery": gallery}
    model = as_fitted(model)
    extension, details = model.extension, getattr(model.extension, "details", None)
    views = [
        _write_encoder(encoder)
        | {
            "weight": model.view_weights_[at],
            "output_steps": _write_steps(extension.steps[at]),
            "detail_steps": details and _write_steps(details[at]),
        }
        for at, encoder in enumerate(model.encoders)
    ]
    # A generator's state and a path on this computer mean nothing to whoever gets the file.
    options = {
        name: _write_value(None if name == "checkpoint" or isinstance(value, np.random.RandomState) else value)
        for name, value in sorted(model.options.items())
    }
    record = dict(model.record)
    if model.hierarchy:
        record["finest_"] = record["finest_"].astype(np.min_scalar_type(record["finest_"].max()))
        del record["labels_"]  # they follow from the finest clusters
    return {
        "method": model.method,
        "options": options,
        "views": views,
        "readout": _write_readout(extension),
        "outliers": model.outliers and _write_outliers(model.outliers),
        "batches": model.correction and {key: getattr(model.correction, key) for key in _CORRECTION},
        "levels": model.hierarchy and {key: getattr(model.hierarchy, key) for key in _LEVELS},
        "record": {name.removesuffix("_"): _write_value(value) for name, value in record.items()},
    }


def read(tree: dict[str, Any]) -> FittedModel | SearchIndex:
    views = tree["views"]
    record = {f"{name}_": _read_value(value) for name, value in tree["record"].items()}
    if levels := tree["levels"] and Levels(*(tree["levels"][key] for key in _LEVELS)):
        record["labels_"] = record["ancestors_"][levels.chosen, record["finest_"]]
    model = FittedModel(
        [_read_encoder(view) for view in views],
        np.array([view["weight"] for view in views]),
        _read_extension(tree["readout"], views),
        tree["outliers"] and _read_outliers(tree["outliers"]),
        levels,
        tree["method"],
        {name: _read_value(value) for name, value in tree["options"].items()},
        record,
        tree.get("batches") and Correction(*(tree["batches"][key] for key in _CORRECTION)),
    )
    if "gallery" not in tree:
        return model
    gallery = tree["gallery"]
    ids = np.array(gallery["ids"], dtype=object) if isinstance(gallery["ids"], list) else gallery["ids"]
    inverted = gallery.get("inverted") and InvertedFile(*(gallery["inverted"][key] for key in _INVERTED))
    return SearchIndex(model, ids, gallery["points"], gallery.get("views", []), inverted)


def _write_encoder(encoder: ViewEncoder) -> dict[str, Any]:
    made = encoder.expansion
    return {
        "name": encoder.name,
        "columns": None if encoder.columns is None else Texts(encoder.columns),
        "made_from": made and _write_expansion(made),
        "scaling": encoder.scaling,
        "scaling_steps": _write_steps(encoder.steps),
        "axes": encoder.axes,
        "absent_if": encoder.absent_if,
        "precomputed": not encoder.axes_are_principal,
    }


def _read_encoder(view: dict[str, Any]) -> ViewEncoder:
    made = view["made_from"] and _read_expansion(view["made_from"])
    steps = _read_steps(view["scaling_steps"])
    return ViewEncoder(
        view["name"],
        view["columns"],
        made,
        view["scaling"],
        steps,
        view["axes"],
        view["absent_if"],
        not view["precomputed"],
    )


def _write_expansion(made: Expansion) -> dict[str, Any]:
    return {
        "text": made.text,
        "categorical": made.categorical,
        "dates": list(made.dates.items()),
        "gap_words": made.gap_words,
        "encoder": made.encoder and {key: getattr(made.encoder, key) for key in _PRETRAINED},
        "mixed": made.mixed,
    }


def _read_expansion(node: dict[str, Any]) -> Expansion:
    encoder = Pretrained(*(node["encoder"][key] for key in _PRETRAINED)) if node["encoder"] else None
    return Expansion(node["text"], node["categorical"], dict(node["dates"]), node["gap_words"], encoder, node["mixed"])


def _write_readout(extension: Extension) -> dict[str, Any]:
    if isinstance(extension, Regression):
        return {"kind": "regression", "groups": extension.n_groups}
    if isinstance(extension, Projection):
        return {"kind": "projection", "odds": extension.odds}
    return {"kind": "nearest_centroid", "centroids": extension.centroids, "joint_length": extension.joint_length}


def _read_extension(readout: dict[str, Any], views: list[dict[str, Any]]) -> Extension:
    steps = [_read_steps(view["output_steps"]) for view in views]
    if readout["kind"] == "regression":
        return Regression(steps, readout["groups"])
    if readout["kind"] == "projection":
        return Projection(steps, readout["odds"])
    details = views[0]["detail_steps"] and [_read_steps(view["detail_steps"]) for view in views]
    return NearestCentroid(steps, readout["centroids"], details, readout["joint_length"])


def _write_outliers(outliers: Outliers) -> dict[str, Any]:
    kind = "distances" if isinstance(outliers, Distances) else "ellipsoids"
    return {"kind": kind, **dict(zip(_OUTLIERS[kind][1], vars(outliers).values(), strict=True))}


def _read_outliers(node: dict[str, Any]) -> Outliers:
    make, keys = _OUTLIERS[node["kind"]]
    return make(*(node[key] for key in keys))


def _write_steps(steps: list[Step]) -> list[dict[str, Any]]:
    return [{"step": step.operation, **step.parameters} for step in steps]


def _read_steps(steps: list[dict[str, Any]]) -> list[Step]:
    return [Step(step.pop("step"), **step) for step in map(dict, steps)]


def _write_value(value: Any) -> Any:
    """Options and the record hold a few types that JSON lacks."""
    for tag, kind in _SETTINGS.items():
        if isinstance(value, kind):
            return {tag: {one.name: _write_value(getattr(value, one.name)) for one in fields(kind)}}
    if isinstance(value, Mapping):
        return {"dict": [[key, _write_value(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": _write_value(list(value))}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value
    is_list = isinstance(value, list | range | np.ndarray | pd.Series | pd.Index)
    return [_write_value(item) for item in value] if is_list else value


def _read_value(node: Any) -> Any:
    if not isinstance(node, dict):
        return [_read_value(item) for item in node] if isinstance(node, list) else node
    ((tag, content),) = node.items()
    if tag in _SETTINGS:
        return _SETTINGS[tag](**{name: _read_value(item) for name, item in content.items()})
    return {"dict": dict, "tuple": tuple}[tag](_read_value(content))
