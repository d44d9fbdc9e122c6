"""The safetensors file around a model: a JSON tree in its header, and the tree's arrays and texts as tensors."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from manyview import __version__
from manyview.errors import InputError
from manyview.io.limits import require_room

_KEY = "manyview_model"
SIGNATURE = f'"{_KEY}"'.encode()
DAMAGE = (safetensors.SafetensorError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


@dataclass
class Texts:
    """A list that may be long, and so goes into a tensor. It is read back as a plain list."""

    items: list[Any]


def pack(version: int, tree: Any) -> bytes:
    tensors: dict[str, Any] = {}

    def store(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        key = str(len(tensors))
        if isinstance(value, Texts):
            tensors[key] = np.frombuffer(json.dumps(value.items, separators=(",", ":")).encode(), np.uint8)
            return {"texts": key}
        if not isinstance(value, np.ndarray):
            raise InputError(f"A model file cannot hold a {type(value).__name__}.")
        tensors[key] = np.ascontiguousarray(value)
        return {"array": key}

    text = json.dumps(tree, default=store)
    header = {"format": version, "written_by": __version__, "sha256": _digest(text, tensors), "tree": text}
    return safetensors.numpy.save(tensors, {_KEY: json.dumps(header)})


def unpack(path: Path, newest: int) -> tuple[int, Any]:
    """The file's format, and its tree with the tensors in their places."""
    require_room(path.stat().st_size)
    with safetensors.safe_open(path, framework="numpy") as file:
        header = json.loads(file.metadata()[_KEY])
        if header["format"] > newest:
            raise InputError(
                f"{path} was written by manyview {header['written_by']} in format {header['format']}, and this "
                f"version reads up to format {newest}. Upgrade manyview."
            )
        tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    if _digest(header["tree"], tensors) != header["sha256"]:
        raise ValueError("its checksum is wrong")

    def restore(node: dict[str, Any]) -> Any:
        if node.keys() == {"texts"}:
            return json.loads(tensors[node["texts"]].tobytes())
        return tensors[node["array"]] if node.keys() == {"array"} else node

    return header["format"], json.loads(header["tree"], object_hook=restore)


def _digest(tree: str, tensors: dict[str, Any]) -> str:
    digest = hashlib.sha256(tree.encode())
    for key in sorted(tensors):
        digest.update(f"{key}{tensors[key].dtype}{tensors[key].shape}".encode())
        digest.update(tensors[key].ravel())
    return digest.hexdigest()
