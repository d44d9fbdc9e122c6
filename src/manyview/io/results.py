"""Result tables as CSV that is safe to open in a spreadsheet."""

import re
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from manyview.data.cells import FORMULA_START, number_pattern
from manyview.io.atomic import write_files


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading quote, which `manyview.read` removes."""
    if any(table.index.names):
        table = table.reset_index()
    columns = [_column(table[name]) for name in table]
    names = _column(pd.Series(table.columns.astype(str))).to_pylist()
    plain = not any(
        pc.any(pc.match_substring_regex(column, '[",\r\n]')).as_py() for column in columns if column.type == pa.string()
    )
    header = ",".join('"' + name.replace('"', '""') + '"' if re.search('[",\r\n]', name) else name for name in names)
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none" if plain else "needed")
    pyarrow.csv.write_csv(pa.table(columns, names), body := BytesIO(), options)
    return f"{header}\n".encode() + body.getvalue()


def _column(values: pd.Series[Any]) -> pa.Array:
    if values.dtype.kind in "biuf":
        return pa.array(values.astype("float32") if values.dtype.kind == "f" else values)
    text = pa.array(values.astype(str).to_numpy(dtype=object), pa.string(), mask=values.isna().to_numpy())
    guarded = pc.replace_substring_regex(text, f"^({FORMULA_START})", r"'\1")
    return pc.if_else(pc.match_substring_regex(text, f"^{number_pattern('.')}$"), text, guarded)


def write_csv(table: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a result table atomically, with its named index as the first columns and formulas made harmless."""
    write_files({Path(path): csv_bytes(table)})


def csv_text(values: pd.Series[Any]) -> list[str]:
    """The cells that `csv_bytes` writes for these values."""
    return list(_column(values).cast(pa.string()).to_pylist())
