"""Labels kept in a file or sheet of their own."""

from dataclasses import replace
from typing import Any

import pandas as pd

from manyview.data.multiview import MultiView
from manyview.errors import InputError, some
from manyview.io.cells import gaps_to_nulls, to_names
from manyview.io.contents import ReadOptions
from manyview.io.layout import find_layout
from manyview.io.sheets import Sheet
from manyview.io.tables import parse_rows
from manyview.io.variables import LABEL_NAME


def sheet_labels(sheet: Sheet, data: MultiView, options: ReadOptions) -> Any:
    """One column in the samples' order, or a column of ids and one of labels. A header is optional."""
    layout = find_layout(sheet, replace(options, header=0))
    first = next(
        at
        for at, row in enumerate(sheet.head)
        if len(row) == len(layout.names) and sum(map(bool, row)) >= min(len(row), 2) - (not row[0])
    )
    layout.skipped_lines = sheet.line_ends[first - 1] if first else 0
    columns = [to_names(column) for column in parse_rows(sheet, layout, [], ".").columns]
    table = pd.DataFrame({at: column.to_pylist() for at, column in enumerate(columns) if any(column.to_pylist())})
    values: dict[Any, Any] = {at: gaps_to_nulls(column).to_pylist() for at, column in enumerate(columns) if at in table}
    if table.shape[1] == 1:
        (labels,) = values.values()
        if len(labels) - len(data) not in (0, 1):
            raise InputError(f"It has {len(labels)} rows and no ids, but there are {len(data)} samples.")
        return labels[-len(data) :]
    ids = pd.Index(data.ids).astype(str)
    id_column = max(table, key=lambda at: ids.isin(table[at]).sum())
    if not ids.isin(table[id_column]).any():
        raise InputError(f"None of its columns holds the samples' ids, which are {some(ids, 3)}.")
    others = [at for at in table if at != id_column]
    named = others if len(others) == 1 else [at for at in others if LABEL_NAME.fullmatch(table[at].iloc[0])]
    if len(named) != 1:
        raise InputError(f"The labels could be in {some(table[others].iloc[0])}. Name one of these columns 'label'.")
    series = pd.Series(values[named[0]], index=table[id_column], dtype=object)
    series = series[series.index.isin(ids)]
    if series.index.has_duplicates:
        raise InputError(
            f"The id {series.index[series.index.duplicated()][0]!r} is repeated. Give each sample one label."
        )
    return series.reindex(ids).to_numpy()
