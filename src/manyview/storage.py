"""The model file: arrays in safetensors, and the structure that holds them as JSON in its header."""

import hashlib
import json
from dataclasses import fields
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from sklearn.utils.validation import check_is_fitted

from manyview import __version__
from manyview.errors import InputError
from manyview.io.atomic import check_output, write_files
from manyview.io.limits import require_room
from manyview.models.base import MultiViewClusterer

FORMAT_VERSION = 1
SIGNATURE = b'"manyview_model"'
_KEY = "manyview_model"
_PER_SAMPLE = ("ids_", "embedding_", "confidence_")

# The only classes that a file can name. Their names and fields are part of the format.
_CLASSES = {
    "baselines.factorisation": ("BMVC", "MvDMF"),
    "baselines.rank_constrained": ("GMC", "MCGL", "SwMC"),
    "baselines.special_cases": ("SpectralNet",),
    "baselines.spectral": ("AMGL", "AWP", "NESE", "SMVSC", "Spectral", "WeightedSpectral"),
    "baselines.subspace": ("DiMSC", "LMSC", "LRR"),
    "data.encoding": ("ViewEncoder",),
    "data.expansion": ("Expansion",),
    "data.scaling": ("Scaler",),
    "graph.lens": ("Lens",),
    "models.auto": ("AutoCluster",),
    "models.jwhmsc.estimator": ("JWHMSC",),
    "models.mvlnet.estimator": ("MvLNet",),
    "models.mvlnet.fitted": ("Networks",),
    "models.mvlnet.perceptron": ("Perceptron",),
    "models.mvlnet.recipe": ("Recipe", "Schedule"),
    "models.novelty": ("Spread",),
    "models.placement": ("Placement", "ViewRegression"),
    "tasks.index": ("SearchIndex",),
}


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted model or a search index to one file, without pickle.

    An earlier model file is replaced only once the new one is complete. A model keeps `labels_` but not the
    training samples' ids, embedding or confidence.
    """
    check_output(Path(path), SIGNATURE)
    write_files({Path(path): to_bytes(model)})


def to_bytes(model: Any) -> bytes:
    arrays: dict[str, Any] = {}
    try:
        tree = json.dumps(_pack(model, arrays))
    except TypeError as error:
        raise InputError(f"This {type(model).__name__} cannot be saved: {error}. Use pickle for it.") from error
    header = {"format": FORMAT_VERSION, "written_by": __version__, "sha256": _digest(tree, arrays), "tree": tree}
    return safetensors.numpy.save(arrays, {_KEY: json.dumps(header)})


def load(path: str | PathLike[str]) -> Any:
    """Open a file written by `save`. Nothing in it is run as code."""
    try:
        require_room(Path(path).stat().st_size)
        with safetensors.safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()[_KEY])
            if header["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} was written by manyview {header['written_by']} in format {header['format']}, and this "
                    f"version reads up to format {FORMAT_VERSION}. Upgrade manyview."
                )
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        if _digest(header["tree"], arrays) != header["sha256"]:
            raise ValueError("its checksum is wrong")
        return _unpack(json.loads(header["tree"]), arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (safetensors.SafetensorError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged or is not a manyview model ({error}).") from error


def _digest(tree: str, arrays: dict[str, Any]) -> str:
    digest = hashlib.sha256(tree.encode())
    for key in sorted(arrays):
        digest.update(f"{key}{arrays[key].dtype}{arrays[key].shape}".encode())
        digest.update(arrays[key].ravel())
    return digest.hexdigest()


def _class(name: str) -> Any:
    for module, names in _CLASSES.items():
        if name in names:
            return getattr(import_module(f"manyview.{module}"), name)
    raise TypeError(f"{name} cannot be stored in a model file")


def _pack(value: Any, arrays: dict[str, Any]) -> Any:
    def pack_all(values: dict[str, Any]) -> dict[str, Any]:
        return {name: _pack(item, arrays) for name, item in values.items()}

    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays[key := str(len(arrays))] = np.ascontiguousarray(value)
        return {"array": key}
    if isinstance(value, np.ndarray | np.generic):
        return _pack(value.tolist(), arrays)
    if isinstance(value, list):
        return [_pack(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _pack(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": _pack([list(item) for item in value.items()], arrays)}
    if value is None or isinstance(value, str | int | float):
        return value
    name = _class(type(value).__name__).__name__
    if not isinstance(value, MultiViewClusterer):
        return {"class": name, "fields": pack_all({one.name: getattr(value, one.name) for one in fields(value)})}
    check_is_fitted(value)
    options = value.get_params(deep=False)
    fitted = {name: item for name, item in vars(value).items() if name not in options and name not in _PER_SAMPLE}
    fitted["labels_"] = value.labels_.astype(np.min_scalar_type(value.n_clusters_))
    # A generator's state and a path on this computer mean nothing to whoever gets the file.
    options = {
        key: item
        for key, item in options.items()
        if key != "checkpoint" and not isinstance(item, np.random.RandomState)
    }
    return {"class": name, "fields": pack_all(options), "fitted": pack_all(fitted)}


def _unpack(node: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_unpack(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    if "tuple" in node:
        return tuple(_unpack(node["tuple"], arrays))
    if "dict" in node:
        return dict(_unpack(node["dict"], arrays))
    built = _class(node["class"])(**{name: _unpack(item, arrays) for name, item in node["fields"].items()})
    if isinstance(built, MultiViewClusterer):
        for name, item in node["fitted"].items():
            setattr(built, name, _unpack(item, arrays))
        built.labels_ = built.labels_.astype(np.intp)
    return built
