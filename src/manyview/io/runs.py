"""The table of labels that `manyview cluster` writes, and reading one cluster back from it."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from manyview._arrays import Ints
from manyview.data.multiview import MultiView
from manyview.errors import InputError, blaming, some
from manyview.io import LABELS_FILE, LABELS_SIGNATURE
from manyview.io.atomic import has_signature
from manyview.io.results import csv_text


def labels_table(model: Any) -> pd.DataFrame:
    """Each sample's cluster and confidence, then its cluster at each level if there are several."""
    levels = model.levels_ if model.levels_.shape[1] > 1 else {}
    table: pd.DataFrame = model.to_frame()
    return table.assign(**{f"level_{count}": levels[count].to_numpy() for count in levels})


def cluster_members(folder: Path, cluster: int, level: int | None, data: MultiView) -> Ints:
    """The rows of `data` that the run in this folder put into that cluster."""
    if not has_signature(path := folder / LABELS_FILE, LABELS_SIGNATURE):
        raise InputError(f"There is no earlier run in {folder}. Name its folder, as in --within FOLDER:{cluster}.")
    with blaming(path):
        table = pd.read_csv(path, dtype={"id": str}, keep_default_na=False)
        by_count = {table[name].nunique(): table[name] for name in table if str(name).startswith(("cluster", "level_"))}
    if level is not None and level not in by_count:
        raise InputError(f"{path} has no level {level}. Its levels are: {', '.join(map(str, sorted(by_count)))}.")
    clusters = table["cluster"] if level is None else by_count[level]
    if cluster not in clusters.to_numpy():
        raise InputError(f"{path} has no cluster {cluster}. Its clusters go from 0 to {clusters.max()}.")
    wanted, ids = table["id"][clusters == cluster], pd.Index(csv_text(pd.Series(data.ids)))
    if len(absent := wanted[~wanted.isin(ids)]):
        raise InputError(f"The input lacks samples of cluster {cluster}: {some(absent)}. Give the files of that run.")
    return np.flatnonzero(ids.isin(wanted))
