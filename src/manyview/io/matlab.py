"""MATLAB files, versions 4 to 7.3."""

import struct
import warnings
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy.io.matlab import matfile_version, whosmat

from manyview.errors import InputError
from manyview.io.contents import Contents, ReadOptions
from manyview.io.limits import hdf5_bytes, require_room
from manyview.io.variables import find_views

_HEADER_BYTES, _MATRIX, _COMPRESSED = 128, 14, 15  # from the MAT-file format, version 5


def read_matlab(path: Path, options: ReadOptions) -> Contents:
    names = None
    if h5py.is_hdf5(path):
        require_room(hdf5_bytes(path))
    elif matfile_version(path)[0] == 1:
        claimed, end = _walk_variables(path)
        require_room(claimed)
        if end < path.stat().st_size:  # SciPy would trip over what follows, unless told where to stop
            with path.open("rb") as file:
                names = [name for name, _, _ in whosmat(BytesIO(file.read(end)))]
    with warnings.catch_warnings(action="ignore"):  # of objects that are never views, and as mat-io is imported
        from matio import load_from_mat

        variables: dict[str, Any] = load_from_mat(str(path), variable_names=names, spmatrix=False)
    return find_views({name: _plain(variables[name]) for name in _natural_order(variables)}, options)


def _plain(value: Any) -> Any:
    """Cells as lists, structs as dicts, and strings and categoricals as arrays of text, without axes of length 1."""
    if isinstance(value, pd.Categorical):
        value = np.asarray(value, dtype=object)
        return np.squeeze(np.where(pd.isna(value), None, value))
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.names:
        return {name: _plain(value[name]) for name in value.dtype.names}
    if value.dtype == object:
        items = list(map(_plain, value.ravel(order="F")))
        return items[0] if len(items) == 1 else items
    return np.squeeze(value.astype(object) if value.dtype.kind == "T" else value)[()]


def _walk_variables(path: Path) -> tuple[int, int]:
    """How many bytes a version 5 file claims to unpack to, and where its last variable ends."""
    claimed, end, size = 0, _HEADER_BYTES, path.stat().st_size
    with path.open("rb") as file:
        tag = struct.Struct("<II" if file.read(_HEADER_BYTES).endswith(b"IM") else ">II")
        while len(start := file.read(1024)) >= tag.size:
            kind, length = tag.unpack_from(start)
            if kind not in (_MATRIX, _COMPRESSED):
                break
            end += tag.size + length
            if end > size:
                raise InputError("It ends in the middle of a variable. Copy or save it again.")
            inner = zlib.decompressobj().decompress(start[tag.size :], tag.size) if kind == _COMPRESSED else start
            claimed += tag.unpack_from(inner)[1]
            file.seek(end)
    return claimed, end


def _natural_order(variables: dict[str, Any]) -> list[str]:
    """X2 before X10. Version 7.3 files keep no order of their own."""
    stems = {name: name.rstrip("0123456789") for name in variables if not name.startswith("__")}
    return sorted(stems, key=lambda name: (stems[name], len(name), name))
