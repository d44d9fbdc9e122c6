"""The tables of one data set. All are opened before any is read, as each helps to make sense of the others."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from manyview.data.multiview import MultiView
from manyview.errors import InputError, blaming
from manyview.io.arrangement import arrange
from manyview.io.cells import is_number
from manyview.io.contents import Contents, ReadOptions, free_name
from manyview.io.labels import sheet_labels
from manyview.io.layout import Layout, find_layout
from manyview.io.sheets import Sheet, open_text, open_workbook
from manyview.io.tables import read_parquet, read_sheet

TEXT, WORKBOOKS = (".csv", ".tsv", ".tab", ".txt", ".gz"), (".xlsx", ".xlsm", ".xls", ".ods")


def _open_sheets(path: Path, options: ReadOptions) -> list[Sheet]:
    return (open_workbook if path.suffix.lower() in WORKBOOKS else open_text)(path, options)


class TableSet:
    def __init__(self, options: ReadOptions):
        self._options = options
        self._tables: dict[str, pd.DataFrame] = {}
        self._waiting: dict[str, tuple[str, Sheet, Layout]] = {}
        self._notes: list[str] = []
        self.label_sheet: Sheet | None = None

    def add(self, name: str | None, path: Path) -> None:
        options = self._options
        with blaming(path):
            if path.suffix.lower() == ".parquet":
                name = free_name(name or path.stem, path, self._tables)
                self._tables[name] = read_parquet(path, options, self._notes)
                return
            sheets = _open_sheets(path, options)
        if len(sheets) == 1:
            self._add_sheet(name or sheets[0].name, path, str(path), sheets[0])
            return
        for sheet in sheets:
            if sheet.name == options.labels:
                self.label_sheet = sheet
            elif any(is_number(cell) or cell.strip() in options.text_columns for row in sheet.head for cell in row):
                self._add_sheet(sheet.name, path, f"{path}, sheet {sheet.name!r}", sheet)
            else:
                self._notes.append(f"Left out the sheet {sheet.name!r}, which has no numbers.")

    def _add_sheet(self, name: str, path: Path, place: str, sheet: Sheet) -> None:
        options = self._options
        if not options.views or name in options.views or options.split_prefix or options.text:
            with blaming(place):
                name = free_name(name, path, self._tables)
                self._tables[name], self._waiting[name] = pd.DataFrame(), (place, sheet, find_layout(sheet, options))

    def read(self) -> Contents:
        options, headers = self._options, [layout.names for _, _, layout in self._waiting.values() if layout.has_header]
        if options.id_column and headers and not any(options.id_column in names for names in headers):
            raise InputError(f"No table has a column {options.id_column!r} to take ids from.")
        # A first column that tables have in common, when their last ones differ, holds ids and not a feature.
        firsts, lasts = Counter(names[0] for names in headers), {names[-1] for names in headers}
        shared = [name for name, count in firsts.items() if count > 1 and len(lasts) == len(headers)]
        for name, (place, sheet, layout) in self._waiting.items():
            with blaming(place):
                self._tables[name] = read_sheet(sheet, layout, options, shared)
            self._notes += [f"{name}: {note}" for note in sheet.notes]
        contents = arrange(self._tables, options)
        contents.notes += self._notes
        return contents

    def labels(self, path: Path | None, data: MultiView) -> Any:
        """The labels in that file or, without one, in the sheet that was set aside."""
        with blaming(path or f"Sheet {self._options.labels!r}"):
            sheet = self.label_sheet if path is None else _open_sheets(path, replace(self._options, views=()))[0]
            return None if sheet is None else sheet_labels(sheet, data, self._options)
