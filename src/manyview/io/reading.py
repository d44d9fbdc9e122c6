"""`manyview.read`: pick a reader for each file and put the views together."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal

import pandas as pd

from manyview.data.multiview import MultiView
from manyview.errors import InputError
from manyview.io.contents import Contents, ReadOptions


def read(
    files: str | PathLike[str] | Sequence[str | PathLike[str]],
    *,
    views: Sequence[str] = (),
    labels: str | None = None,
    samples: Literal["rows", "columns"] | None = None,
) -> MultiView:
    """Read a MATLAB file, or one CSV table per view with ids in its first column."""
    options = ReadOptions(views, labels, samples)
    paths = [Path(files)] if isinstance(files, str | PathLike) else [Path(file) for file in files]
    contents = [_read_file(path, options) for path in paths]
    found = next((one.labels for one in contents if one.labels is not None), None)
    return MultiView({name: view for one in contents for name, view in one.views.items()}, labels=found)


def _read_file(path: Path, options: ReadOptions) -> Contents:
    from manyview.io.matlab import read_matlab

    try:
        if path.suffix.lower() == ".mat":
            return read_matlab(path, options)
        return Contents({path.stem: pd.read_csv(path, index_col=0, converters={0: str})})
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}. {error}") from error
