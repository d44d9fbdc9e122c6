"""A table's cells as numbers and words, before it is known which way round it is and what names its samples."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from manyview._arrays import Bools, Floats
from manyview.data.alignment import is_row_numbers
from manyview.data.cells import NUMBER, TEXT, cell_kinds, to_names, to_numbers
from manyview.data.vocabulary import ID_NAME
from manyview.io.contents import ReadOptions

Faults = dict[int, tuple[int, str]]  # the row and text of each column's first cell that is no number

_ENDS = 500  # in a wide table, ids are looked for in so many of the first and last columns
PROBED_ROWS = 200  # enough to see what a column holds


@dataclass(eq=False)
class Table:
    name: str
    names: list[str]  # of the columns; "" for one without
    values: Floats  # of all columns; NaN where a cell is no number
    is_text: Bools
    words: dict[int, pd.Index[Any]]  # the cells as they are spelled, of columns of text and of possible ids
    faults: Faults
    measured: Bools  # the columns that may be used as numbers
    has_header: bool = True
    has_default_index: bool = False  # its first column only stands for pandas' row numbers
    samples: str | None = None  # "rows" or "columns", if its format says so
    affixes: tuple[str, str] = ("", "")  # what the names of the measured columns have in common
    decimal: str | None = None
    folder: Path = Path()  # against which the paths in its cells are read
    place: str = ""
    notes: list[str] = field(default_factory=list)


def ends(width: int) -> list[int]:
    return sorted({*range(width)[:_ENDS], *range(width)[-_ENDS:]})


def from_frame(name: str, frame: pd.DataFrame, options: ReadOptions) -> Table:
    """A typed table, as Parquet, MATLAB and R have them. Its index becomes the first column."""
    names = to_names(pa.array([*(str(name or "") for name in frame.index.names), *map(str, frame.columns)])).to_pylist()
    n_keys, has_header = frame.index.nlevels, not isinstance(frame.columns, pd.RangeIndex)
    values, numeric = (
        np.empty((len(frame), len(names))),
        np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool),
    )
    values[:, n_keys + np.flatnonzero(numeric)] = frame.iloc[:, numeric].to_numpy(float, na_value=np.nan)
    table = Table(name, names, values, np.zeros(len(names), bool), {}, {}, np.ones(len(names), bool), has_header)
    table.has_default_index = is_row_numbers(frame.index) and frame.index.name is None
    named = pd.Index(names).isin(options.spelled_columns)
    named[ends(len(names))] |= np.array([bool(ID_NAME.fullmatch(names[at])) for at in ends(len(names))])
    for at in np.flatnonzero(np.r_[[True] * n_keys, ~numeric] | named).tolist():
        column = pd.Series(frame.index.get_level_values(at)) if at < n_keys else frame.iloc[:, at - n_keys]
        column = column.convert_dtypes() if column.dtype.kind == "f" else column  # 7, and not 7.0
        cells = pa.array(column.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True)
        kinds = cell_kinds(cells[:PROBED_ROWS], options.missing)
        table.is_text[at] = (kinds == TEXT).any() and np.sum(kinds == TEXT) >= np.sum(kinds == NUMBER)
        add_words(table, at, cells, options.decimal, options)
    return table


def add_words(table: Table, at: int, cells: Any, decimal: str | None, options: ReadOptions) -> None:
    table.words[at] = pd.Index(to_names(cells).fill_null("").to_numpy(zero_copy_only=False), dtype=object)
    numbers, wrong = to_numbers(cells[:PROBED_ROWS] if table.is_text[at] else cells, decimal, options.missing)
    table.values[:, at] = np.nan if table.is_text[at] else numbers
    if len(wrong):
        table.faults[at] = int(wrong[0]), table.words[at][wrong[0]]


def as_slice(chosen: Bools) -> Any:
    """A slice if the chosen places are in one run, so that indexing copies nothing."""
    places = np.flatnonzero(chosen)
    return slice(places[0], places[-1] + 1) if len(places) and places[-1] - places[0] < len(places) else places
