"""Read one table, of text or Parquet, into a DataFrame of numbers indexed by id."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from manyview._arrays import Floats
from manyview.errors import InputError
from manyview.io.cells import GAPS, gaps_to_nulls, to_names, to_numbers
from manyview.io.contents import ReadOptions
from manyview.io.ids import find_id_column
from manyview.io.layout import Layout, find_decimal_mark
from manyview.io.limits import require_room
from manyview.io.sheets import Sheet

_SUMMARY_ROW = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)
_GAP_SPELLINGS = sorted({form for gap in GAPS for form in (gap, gap.upper(), gap.title(), "NaN")})


def read_sheet(sheet: Sheet, layout: Layout, options: ReadOptions, shared_names: Collection[str]) -> pd.DataFrame:
    id_column = find_id_column(layout, options, shared_names)
    numeric = [at for at, name in enumerate(layout.names) if at != id_column and name not in options.text_columns]
    decimal = options.decimal or find_decimal_mark(layout, numeric, sheet.delimiter)
    with sheet.open() as file:
        row_bytes = np.mean([sum(map(len, row)) + len(row) for row in layout.rows[:20]])
        require_room(8 * len(layout.names) * file.size() / row_bytes)
    try:
        holder = [parse_rows(sheet, layout, numeric, decimal or ".")]
    except pa.ArrowInvalid:  # some cell needs a closer look
        holder = [parse_rows(sheet, layout, [], ".")]
    return _to_frame(holder, layout.names, id_column, decimal, options, sheet.notes)


def parse_rows(sheet: Sheet, layout: Layout, numeric: list[int], decimal: str) -> Any:
    """The rows of data, with the `numeric` columns as float64 and the others as text."""
    types = dict.fromkeys(map(str, range(len(layout.names))), pa.string()) | dict.fromkeys(
        map(str, numeric), pa.float64()
    )
    ragged: list[Any] = []

    def skip_if_blank(row: Any) -> str:
        if row.text.strip(f" \t`{sheet.delimiter}"):
            ragged.append(row)
            return "error"
        return "skip"

    block = max(2**22, 2000 * len(types))
    multiline = any("\n" in cell for row in layout.rows for cell in row) or len(numeric) < len(types) - 1
    try:
        with sheet.open() as file:
            return pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(
                    column_names=list(types), skip_rows=layout.skipped_lines, encoding=sheet.encoding, block_size=block
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=sheet.delimiter, newlines_in_values=multiline, invalid_row_handler=skip_if_blank
                ),
                pyarrow.csv.ConvertOptions(column_types=types, null_values=_GAP_SPELLINGS, decimal_point=decimal),
            )
    except pa.ArrowInvalid as error:
        if numeric:
            raise
        if ragged:
            row = ragged[0]
            raise InputError(
                f"The row {row.text[:60]!r} has {row.actual_columns} cells, and the others {len(types)}."
            ) from error
        if "UTF8" in str(error):
            raise InputError("Its later rows are not UTF-8. Save it as UTF-8, or use --encoding.") from error
        raise


def read_parquet(path: Path, options: ReadOptions, notes: list[str]) -> pd.DataFrame:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        require_room(8 * file.metadata.num_rows * file.metadata.num_columns)
        holder = [file.read()]
    names = holder[0].column_names
    index = [name for name in (holder[0].schema.pandas_metadata or {}).get("index_columns", []) if name in names]
    first_rows = [
        ["" if cell is None else str(cell) for cell in row.values()] for row in holder[0].slice(0, 20).to_pylist()
    ]
    if index and options.id_column is None:
        id_column: int | None = names.index(index[0])
    else:
        id_column = find_id_column(Layout(names, True, 0, first_rows), options, ())
    return _to_frame(holder, names, id_column, options.decimal, options, notes)


def _to_frame(
    holder: list[Any],
    names: list[str],
    id_column: int | None,
    decimal: str | None,
    options: ReadOptions,
    notes: list[str],
) -> pd.DataFrame:
    """`holder` has the only reference to the Arrow table, so that its memory can go as it is converted."""
    columns = dict(enumerate(holder.pop().columns))
    ids = None if id_column is None else to_names(columns.pop(id_column)).fill_null("").to_numpy(zero_copy_only=False)
    words = {
        name: gaps_to_nulls(to_names(columns.pop(at))).to_numpy(zero_copy_only=False)
        for at, name in enumerate(names)
        if at in columns and name in options.text_columns
    }
    n_rows = len(next(iter([*columns.values(), *words.values(), ids])))  # type: ignore[arg-type]
    for at, column in columns.items():
        columns[at] = _as_numbers(column, names[at] or f"number {at + 1}", ids, decimal)
    kept = [at for at, column in columns.items() if names[at] or column.null_count < len(column)]
    values = _matrix([columns.pop(at) for at in kept], n_rows)
    labelled = [names[at] or f"column {at + 1}" for at in kept] if any(names) else None
    frame = pd.DataFrame(values, columns=labelled, copy=False)
    for name, cells in words.items():
        frame[name] = cells
    if id_column is None:
        return frame
    return _index_by_id(frame, pd.Index(np.asarray(ids), dtype="object", name=names[id_column]), notes)


def _as_numbers(column: Any, name: str, ids: Any, decimal: str | None) -> Any:
    kinds = pa.types
    if any(
        test(column.type)
        for test in (kinds.is_floating, kinds.is_integer, kinds.is_boolean, kinds.is_decimal, kinds.is_null)
    ):
        return column.cast(pa.float64(), safe=False)
    numbers, wrong = to_numbers(cells := column.cast(pa.string()), decimal)
    if wrong >= 0:
        row = f"data row {wrong + 1}" + ("" if ids is None else f" ({ids[wrong]!r})")
        raise InputError(
            f"Column {name!r} holds {cells[wrong].as_py()[:40]!r} in {row}, which is not a number. "
            "Correct the cell, or name the column with --labels, --categorical, --text, --id-column or --drop."
        )
    return numbers


def _matrix(columns: list[Any], n_rows: int) -> Floats:
    values = np.empty((n_rows, len(columns)))
    if columns:
        start = 0
        for batch in pa.table(columns, list(map(str, range(len(columns))))).to_batches():
            values[start : start + len(batch)] = batch.to_tensor(null_to_nan=True).to_numpy()
            start += len(batch)
    return values


def _index_by_id(frame: pd.DataFrame, ids: Any, notes: list[str]) -> pd.DataFrame:
    frame.index = ids
    if (nameless := ids == "").any():
        for row in np.flatnonzero(nameless)[frame[nameless].notna().any(axis=1)][:1]:
            raise InputError(f"Data row {row + 1} has values but no id. Give it one, or remove it.")
        frame = frame[~nameless]
    if len(frame) > 1 and _SUMMARY_ROW.fullmatch(frame.index[-1]):
        notes.append(f"Left out the last row, {frame.index[-1]!r}, as a summary of the others.")
        frame = frame.iloc[:-1]
    if frame.index.has_duplicates:
        repeated = frame.index[frame.index.duplicated()][0]
        first, second = np.flatnonzero(ids == repeated)[:2] + 1
        raise InputError(
            f"The id {repeated!r} is repeated, in data rows {first} and {second}. Make the "
            "ids unique; or, if that column holds no ids, name it with --labels, --categorical or --drop."
        )
    return frame
