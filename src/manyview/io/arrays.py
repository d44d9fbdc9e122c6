"""NumPy files. Nothing is ever unpickled."""

from pathlib import Path

import numpy as np
from scipy import sparse

from manyview.io.contents import Contents, ReadOptions
from manyview.io.limits import require_room, zip_bytes
from manyview.io.variables import find_views


def read_npy(path: Path, options: ReadOptions) -> Contents:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    array = array[:, None] if array.ndim == 1 else array
    return Contents({path.stem: array.T if options.samples == "columns" else array})


def read_npz(path: Path, options: ReadOptions) -> Contents:
    require_room(zip_bytes(path))
    with np.load(path, allow_pickle=False) as archive:
        if not {"format", "shape", "data"} <= set(archive.files):
            return find_views(dict(archive), options, by_rows=True)
    matrix = sparse.load_npz(path)
    return Contents({path.stem: matrix.T if options.samples == "columns" else matrix})
