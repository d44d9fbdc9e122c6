"""Format 1, which named the classes of manyview 0.1.0 and their fields, rewritten as a tree of format 2."""

from typing import Any

import numpy as np

from manyview.storage import schema

Tree = dict[str, Any]

_DERIVED = ("labels_", "scalings_", "view_names_", "view_weights_", "text_columns_", "categorical_columns_")
_PLAIN_TABLE: Tree = {"dates": [], "gap_words": [], "encoder": None, "mixed": False}
_SPREAD = {"means": "means", "precisions": "precision", "widths": "widths"}


def read(tree: Tree) -> Any:
    return schema.read(_model(tree))


def _model(node: Tree) -> Tree:
    if node["class"] == "SearchIndex":
        index = node["fields"]
        return _model(index["model"]) | {"gallery": {"ids": index["ids"], "points": index["points"]}}
    fitted = node["fitted"]
    placement = fitted["_placement"]["fields"]
    readout, outputs = (_networks if fitted["_placement"]["class"] == "Networks" else _regressions)(placement)
    parts = zip(fitted["_encoders"], placement["weights"], outputs, strict=True)
    options = {"random_state": 0} | ({"checkpoint": None} if node["class"] == "MvLNet" else {}) | node["fields"]
    record = {name[:-1]: value for name, value in fitted.items() if name[-1] == "_" and name not in _DERIVED}
    n_clusters = record["n_clusters"]
    return {
        "method": node["class"],
        "options": {name: _option(value) for name, value in options.items()},
        "views": [_view(encoder["fields"]) | output | {"weight": weight} for encoder, weight, output in parts],
        "readout": readout,
        "outliers": {"kind": "ellipsoids"}
        | {new: [one["fields"][old] for one in fitted["_spreads"]] for new, old in _SPREAD.items()},
        "levels": {"counts": [n_clusters], "clusters": fitted["_renumbering"][None], "chosen": 0, "trust": 1.0},
        "record": record
        | {
            "finest": fitted["labels_"],
            "ancestors": np.arange(n_clusters)[None],
            "verdict": None,
            "warnings": [],
            "cluster_names": [],
        },
    }


def _option(value: Any) -> Any:
    if isinstance(value, dict) and "class" in value:
        return {value["class"].lower(): {name: _option(item) for name, item in value["fields"].items()}}
    return value


def _step(name: str, **parameters: Any) -> Tree:
    return {"step": name, **parameters}


def _view(encoder: Tree) -> Tree:
    scaler = encoder["scaler"]["fields"]
    return {
        "name": encoder["name"],
        "columns": encoder["columns"],
        "made_from": encoder["expansion"] and _PLAIN_TABLE | encoder["expansion"]["fields"],
        "scaling": scaler["kind"],
        "scaling_steps": _scaling(**scaler),
        "axes": encoder["axes"],
        "precomputed": scaler["kind"] in ("graph", "kernel", "distance"),
        "absent_if": "no_values" if scaler["kind"] in ("tfidf", "counts", "histogram", "unit", "graph") else None,
    }


def _scaling(kind: str, centre: Any, factor: Any, depth: float) -> list[Tree]:
    fill, positive, log, unit, centre_rows = map(
        _step, ("fill_gaps", "positive_part", "log1p", "unit_rows", "centre_rows")
    )
    total, multiply = _step("set_row_total", total=depth), _step("multiply", factors=factor)
    columns, clip = [_step("add", offsets=-centre), multiply], _step("clip", limit=4.0)
    return {
        "none": [fill],
        "unit": [fill, unit],
        "graph": [fill, total],
        "tfidf": [fill, positive, log, multiply, unit],
        "standard": [*columns, clip, fill],
        "centred": [*columns, clip, fill],
        "counts": [positive, total, log, *columns, clip, fill],
        "histogram": [positive, total, _step("power", exponent=0.5), *columns, clip, fill],
        "sample": [centre_rows, _step("unit_row_variance"), *columns, fill],
        "kernel": [centre_rows, *columns, fill],
        "distance": [_step("power", exponent=2.0), _step("multiply", factors=-0.5), centre_rows, *columns, fill],
    }[kind]


def _whiten(lens: Tree) -> Tree:
    return _step("whiten", **lens["fields"])


def _regressions(placement: Tree) -> tuple[Tree, list[Tree]]:
    def steps(lens: Tree, centres: Any, sharpness: float, coefficients: Any) -> list[Tree]:
        # The kernel was exp(sharpness (x.c - 1)), which on unit vectors is a Gaussian.
        kernel = _step("gaussian_kernel", centres=centres, gamma=sharpness / 2)
        return [_whiten(lens), kernel, _step("project", matrix=coefficients)]

    outputs = [{"output_steps": steps(**one["fields"]), "detail_steps": None} for one in placement["regressions"]]
    return {"kind": "regression", "groups": placement["n_clusters"]}, outputs


def _networks(networks: Tree) -> tuple[Tree, list[Tree]]:
    outputs = []
    for view, (lens, detail) in enumerate(zip(networks["lenses"], networks["detail_lenses"], strict=True)):
        width = len(lens["fields"]["gains"]) + 1
        steps = [_whiten(lens), _step("multiply", factors=float(np.sqrt(width)))]
        for stage in networks["stages"]:
            for depth, (weight, bias) in enumerate(
                zip(stage["fields"]["weights"], stage["fields"]["biases"], strict=True)
            ):
                # The first layer had rows for inputs that only padded the views to one width.
                layer = [_step("project", matrix=weight[view, :width]), _step("add", offsets=bias[view, 0])]
                steps += [_step("positive_part"), *layer] if depth else layer
                width = weight.shape[2]
        outputs.append({"output_steps": steps, "detail_steps": [_whiten(detail)]})
    return {"kind": "nearest_centroid", "centroids": networks["centroids"], "joint_length": 0.5}, outputs
