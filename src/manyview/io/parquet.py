"""Parquet files."""

from dataclasses import replace
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from manyview.errors import InputError
from manyview.io.contents import ReadOptions
from manyview.io.limits import require_room
from manyview.io.tables import Table, from_frame


def read_parquet(path: Path, name: str, options: ReadOptions) -> list[Table]:
    """A view of its plain columns, and one for each column of vectors."""
    with pyarrow.parquet.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        require_room(8 * sum(group.column(at).num_values for group in groups for at in range(group.num_columns)))
        cells = file.read()
    nested = [one.name for one in cells.schema if hasattr(one.type, "value_field") and one.name not in options.drop]
    vectors = {column: _vectors(column, cells[column].combine_chunks()) for column in nested}
    for at, one in enumerate(cells.schema):
        if getattr(one.type, "storage_type", one.type) == pa.binary(16):
            uuids = [
                cell and str(cell if isinstance(cell, UUID) else UUID(bytes=cell)) for cell in cells[at].to_pylist()
            ]
            cells = cells.set_column(at, one.name, pa.array(uuids, pa.string()))
    frame = cells.drop_columns(nested).to_pandas()
    n_plain = frame.index.nlevels + frame.shape[1]
    parts = [pd.DataFrame(values, frame.index).add_prefix(f"{column}_") for column, values in vectors.items()]
    table = from_frame(name, pd.concat([frame, *parts], axis=1) if parts else frame, options)
    owners = np.repeat(np.arange(len(parts) + 1), [n_plain, *(part.shape[1] for part in parts)])
    if len(parts) < 2:
        return [table]
    return [replace(table, name=view, measured=owners == at, notes=[]) for at, view in enumerate([name, *nested])]


def _vectors(name: str, cells: pa.Array) -> np.ndarray:
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    if len(set(lengths) - {0}) != 1 or not pa.types.is_primitive(cells.type.value_type):
        raise InputError(f"Column {name!r} holds lists that are not vectors of one length. Leave it out with --drop.")
    values = np.full((len(cells), lengths.max()), np.nan)
    values[lengths > 0] = cells.flatten().to_numpy(zero_copy_only=False).reshape(-1, lengths.max())
    return values
