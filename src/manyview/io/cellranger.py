"""Cell Ranger's count matrices: a folder with matrix.mtx, or an .h5 file."""

from pathlib import Path
from typing import Any

import h5py
import pandas as pd
from anndata import AnnData
from scipy import sparse
from scipy.io import mminfo, mmread

from manyview.errors import InputError
from manyview.io.contents import Contents, ReadOptions
from manyview.io.limits import hdf5_bytes, require_room
from manyview.io.singlecell import by_feature_type


def read_folder(path: Path, options: ReadOptions) -> Contents:
    def table(*stems: str) -> pd.DataFrame:
        for file in (file for stem in stems for file in sorted(path.glob(f"*{stem}.tsv*"))):
            return pd.read_csv(file, sep="\t", header=None, dtype=str, keep_default_na=False)
        raise InputError(f"It has a matrix.mtx, but no {stems[0]}.tsv.")

    matrix, *others = sorted(path.glob("*matrix.mtx*"))
    if others:
        raise InputError(f"It holds several matrices, such as {matrix.name}. Give each a folder of its own.")
    require_room(16 * mminfo(matrix)[2])
    features = table("features", "genes")
    names = features[min(1, features.shape[1] - 1)]
    return _views(
        path.resolve().name, mmread(matrix, spmatrix=False).T, table("barcodes")[0], names, features.get(2), options
    )


def read_h5(path: Path, options: ReadOptions) -> Contents:
    require_room(hdf5_bytes(path))
    with h5py.File(path, "r") as file:
        groups = [group for group in file.values() if isinstance(group, h5py.Group) and "barcodes" in group]
        if len(groups) != 1:
            raise InputError("It is not one count matrix of Cell Ranger, the only kind of .h5 file that can be read.")
        (group,) = groups
        matrix = sparse.csr_array(
            (group["data"], group["indices"], group["indptr"]), shape=tuple(group["shape"][:][::-1])
        )
        names = group["features/name" if "features" in group else "gene_names"].asstr()[:]
        types = group["features/feature_type"].asstr()[:] if "features" in group else None
        return _views(path.stem, matrix, group["barcodes"].asstr()[:], names, types, options)


def _views(name: str, matrix: Any, barcodes: Any, names: Any, types: Any, options: ReadOptions) -> Contents:
    cells = AnnData(sparse.csr_array(matrix))
    cells.obs_names, cells.var_names = list(barcodes), list(names)
    if types is not None:
        cells.var["feature_types"] = list(types)
    return Contents(by_feature_type(name, cells, options))
