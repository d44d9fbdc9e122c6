"""Labels and metadata kept in a file or sheet of their own."""

from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from manyview._arrays import Ints
from manyview.data.alignment import align_labels
from manyview.data.cells import to_names, to_numbers, to_words
from manyview.data.ids import Ids, as_numbers, counting_from, find_ids
from manyview.data.multiview import MultiView
from manyview.data.vocabulary import INDEX_NAME, LABEL_NAME
from manyview.errors import InputError, some
from manyview.io.contents import ReadOptions
from manyview.io.parquet import read_parquet
from manyview.io.sheets import Sheet


def sheet_cells(sheet: Sheet) -> pd.DataFrame:
    """All rows as text, from the header or the first label on."""
    columns = zip_longest(*(row for _, row in sheet.rows()), fillvalue="")
    cells = pd.DataFrame({at: to_names(pa.array(one, pa.string())).to_pandas() for at, one in enumerate(columns)})
    cells = cells.loc[:, (cells != "").any()]
    if cells.shape[1] == 1 and (lines := cells.iloc[:, 0]).is_unique and lines[1:].str.contains(" ").all():
        cells = lines.str.partition(" ")[[0, 2]]  # labels repeat, so these are ids with labels after a space
    filled, first = (cells != "").sum(axis=1), cells.iloc[:, 0]
    is_row = (filled >= min(cells.shape[1], 2) - (first == "")) & (filled > 0) & ~first.str.match(r"#\D")
    cells = cells.iloc[int(is_row.argmax()) :]
    if cells.shape[1] > 1 and cells.iat[0, -1] == "" and cells.iat[0, 0] and (cells.iloc[1:, -1] != "").all():
        cells.iloc[0] = np.roll(cells.iloc[0], 1)  # R leaves out the name of the id column
    return cells


def parquet_cells(path: Path, options: ReadOptions) -> pd.DataFrame:
    import pyarrow.parquet

    names = pyarrow.parquet.read_schema(path).names
    table = read_parquet(path, "", replace(options, text=names, drop=()))[0]
    return pd.DataFrame({at: [table.names[at], *cells] for at, cells in table.words.items()})


def find_labels(cells: pd.DataFrame, column: str | None, data: MultiView, options: ReadOptions) -> Any:
    """One column in the samples' order, or a column of ids and others, one of which has the labels."""
    header = cells.iloc[0]
    wanted = list(header.index[header == column])[:1]
    if column is not None and not wanted:
        raise InputError(f"It has no column {column!r}. Its columns are {some(header, 12)}.")
    keys = [at for at in cells if at not in wanted and cells.shape[1] > 1]
    key, rows = _find_rows(cells, keys, bool(wanted) or not keys, data, options)
    others = wanted or [at for at in cells if at != key]
    others = [at for at in others if not INDEX_NAME.fullmatch(header[at])] or others
    named = others if len(others) == 1 else [at for at in others if LABEL_NAME.fullmatch(header[at])]
    if len(named) != 1:
        hint = f"Name one, as in FILE:{header[others[-1]]}."
        raise InputError(f"The labels could be in {some(header[others])}. {hint}")
    return _take(cells[named[0]], rows, options)


def find_metadata(cells: pd.DataFrame, data: MultiView, options: ReadOptions) -> pd.DataFrame:
    """All columns but the ids, in the samples' order. Those of numbers become numbers."""
    key, rows = _find_rows(cells, cells.columns, True, data, options)
    columns: dict[str, Any] = {}
    for at, name in cells.iloc[0].items():
        if at != key and not INDEX_NAME.fullmatch(name):
            words = pa.array(columns.setdefault(name, _take(cells[at], rows, options)), pa.string(), from_pandas=True)
            for numbers, wrong in (to_numbers(words, mark, options.missing) for mark in (options.decimal, ",")):
                if not len(wrong) and name not in options.aside and columns[name].dtype == object:
                    columns[name] = numbers
    return pd.DataFrame(columns, data.ids)


def _take(cells: pd.Series[str], rows: Ints, options: ReadOptions) -> Any:
    return np.where(rows >= 0, to_words(pa.array(cells, pa.string()), options.missing)[rows], None)


def _find_rows(
    cells: pd.DataFrame, columns: Any, by_position: bool, data: MultiView, options: ReadOptions
) -> tuple[Any, Ints]:
    """Which of these columns has the ids, and each sample's row or -1. `by_position` allows that none has them."""
    ids = pd.Index(data.ids)
    keys = {at: _as_ids(pd.Index(cells[at]), ids) for at in columns}
    shared = {at: np.sum(find_ids(key.unique(), ids, options.match_ids) >= 0) for at, key in keys.items()}
    key = max(shared, key=shared.__getitem__, default=None)
    # Without ids, any small numbers would match some rows.
    if (
        key is not None
        and shared[key] > (0 if data.has_ids else len(cells) / 2)
        and (data.has_ids or keys[key].is_unique)
    ):
        if not data.has_ids and not cells[key].isin(["0", str(len(ids))]).any():
            raise InputError("Its row numbers could count from 0 or from 1. Give the data ids, or label every sample.")
        rows = align_labels(pd.Series(np.arange(len(cells)), keys[key]), ids, True, options.match_ids)
        return key, np.nan_to_num(rows.astype(float), nan=-1).astype(np.intp)
    if keys and (data.has_ids or not by_position):
        for one in keys.values():
            align_labels(pd.Series(one, one), ids, True, options.match_ids)  # names any near miss
        raise InputError(f"None of its columns holds the samples' ids, which are {some(ids, 3)}.")
    if len(cells) - len(ids) not in (0, 1):
        raise InputError(f"It has {len(cells)} rows and no ids, but there are {len(ids)} samples.")
    return None, np.arange(len(cells))[-len(ids) :]


def _as_ids(cells: Ids, ids: Ids) -> Ids:
    """Where samples are only numbered, row numbers that count from 1 are brought to theirs from 0, or the reverse."""
    if (start := counting_from(ids)) is None:
        return cells
    places = pd.Series(as_numbers(cells)) - start
    shift = 1 if places.min() == -1 else -1 if places.max() == len(ids) and not start else 0
    places += shift * (places.max() - places.min() < len(ids))
    found = places.where(places.isin(range(len(ids))), -1).to_numpy().astype(int)
    return pd.Index(np.where(found >= 0, ids[found].to_numpy(object), ("row " + cells).to_numpy(object)))
