"""The tables of one data set. All are opened before any is read, as each helps to make sense of the others."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from manyview.data.alignment import is_row_numbers
from manyview.data.cells import NUMBER
from manyview.data.ids import Ids
from manyview.errors import InputError, blaming
from manyview.io.arrangement import to_view
from manyview.io.choice import by_position, choose
from manyview.io.contents import Contents, ReadOptions, free_name
from manyview.io.labels import parquet_cells, sheet_cells
from manyview.io.layout import Head
from manyview.io.longform import widened
from manyview.io.parquet import read_parquet
from manyview.io.parsing import parse_sheet
from manyview.io.readings import NAMED, Reading, list_readings
from manyview.io.sheets import Sheet, open_text, open_workbook
from manyview.io.splitting import by_patterns, by_prefix
from manyview.io.tables import Table, from_frame

TEXT, WORKBOOKS = (".csv", ".tsv", ".tab", ".txt", ".gct", ".gz"), (".xlsx", ".xlsm", ".xls", ".ods")


def _open_sheets(path: Path, options: ReadOptions) -> list[Sheet]:
    return open_workbook(path, options) if path.suffix.lower() in WORKBOOKS else [open_text(path, options)]


class TableSet:
    def __init__(self, options: ReadOptions):
        self._options = options
        self._opened: dict[str, tuple[str, Table | tuple[Sheet, Head]]] = {}
        self._notes: list[str] = []
        self._folders: dict[str, Path] = {}
        self.label_sheet: Sheet | None = None

    def add(self, name: str | None, path: Path) -> None:
        options, self._folders[str(path)] = self._options, path.parent
        with blaming(path):
            if path.suffix.lower() == ".parquet":
                for table in read_parquet(path, name or path.stem, options):
                    self._opened[free_name(table.name, path, self._opened)] = str(path), table
                return
            sheets = _open_sheets(path, options)
        if len(sheets) == 1:
            with blaming(path):
                opened = sheets[0], Head(sheets[0], options)
            self._opened[free_name(name or sheets[0].name, path, self._opened)] = str(path), opened
            return
        for sheet in sheets:
            with blaming(place := f"{path}, sheet {sheet.name!r}"):
                head, self._folders[place] = Head(sheet, options), path.parent
            if sheet.name == options.labels:
                self.label_sheet = sheet
            elif (head.kinds == NUMBER).any() or any(options.text_columns & set(row) for row in head.rows):
                self._opened[free_name(sheet.name, path, self._opened)] = place, (sheet, head)
            else:
                self._notes.append(f"Left out the sheet {sheet.name!r}, which has no numbers.")

    def add_frame(self, name: str, path: Path, frame: pd.DataFrame) -> None:
        with blaming(place := f"{path}, {name}"):
            self._opened[free_name(name, path, self._opened)] = place, from_frame(name, frame, self._options)

    def read(self, fixed: Sequence[Ids]) -> Contents:
        """`fixed` are the ids of the views that are no tables."""
        options, contents, tables = self._options, Contents({}), self._tables()
        for name in options.drop:
            if not options.for_model and not any(name in table.names for table in tables):
                raise InputError(f"No table has a column {name!r} to drop.")
        headers = [table.names for table in tables if table.has_header]
        if options.id_column and headers and not any(options.id_column in names for names in headers):
            raise InputError(f"No table has a column {options.id_column!r} to take ids from.")
        if not tables:
            return Contents({}, notes=self._notes)
        readings = [list_readings(table, options) for table in tables]
        chosen = choose(readings, [Reading(None, ids, merit=NAMED) for ids in fixed], options)
        chosen = chosen if fixed else by_position(chosen)
        views: dict[str, pd.DataFrame] = {}
        for table, one, others in zip(tables, chosen, readings, strict=True):
            with blaming(table.place):
                views[free_name(table.name, Path(table.place), views)] = to_view(table, one, others, options)
            contents.notes += [f"{table.name}: {note}" for note in table.notes]
        for name, view in _without_blank_rows(views).items():
            if options.labels in view:
                found = view[options.labels]
                contents.labels = found if contents.labels is None else contents.labels.combine_first(found)
            if aside := [column for column in options.aside if column in view]:
                contents.metadata.append(view[aside])
            for column in [one for one in {options.labels, *aside} if one in view]:
                del view[column]
            if view.shape[1]:
                contents.views |= by_prefix(name, view, options) if options.split_prefix else {name: view}
        contents.notes += self._notes
        return contents

    def _tables(self) -> list[Table]:
        options, tables = self._options, []
        splits = options.split_prefix or options.text or options.encode or options.columns
        by_file = not splits and set(options.views) & set(self._opened)
        opened = {name: one for name, one in self._opened.items() if not by_file or name in options.views}
        heads = [one[1] for _, one in opened.values() if isinstance(one, tuple)]
        for name, (place, one) in opened.items():
            with blaming(place):
                if isinstance(one, tuple):
                    one = parse_sheet(one[0], one[1].layout([head for head in heads if head is not one[1]]), options)
                tables += widened(
                    replace(one, name=name, place=place, folder=self._folders.get(place, Path())), options
                )
        self._opened.clear()
        return by_patterns(tables, options)


def open_annotations(path: Path, column: str | None, options: ReadOptions) -> pd.DataFrame:
    """The cells of a file of labels or metadata as text; of a workbook, those of the sheet with that column."""
    options = replace(options, views=())
    if path.suffix.lower() == ".parquet":
        return parquet_cells(path, options)
    found = [sheet_cells(sheet) for sheet in _open_sheets(path, options)]
    return next((one for one in found if column in list(one.iloc[0])), found[0])


def _without_blank_rows(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Without ids, a blank row is a sample that lacks the view if the tables then line up, and else nothing."""
    blank = {name: table.isna().all(axis=1).to_numpy() for name, table in tables.items() if is_row_numbers(table.index)}
    if len({len(rows) for rows in blank.values()}) == 1:
        everywhere = np.logical_and.reduce(list(blank.values()))
        blank = {name: rows & everywhere for name, rows in blank.items()}
    elif len({int((~rows).sum()) for rows in blank.values()}) > 1:
        return tables
    return tables | {name: tables[name][~rows].reset_index(drop=True) for name, rows in blank.items() if rows.any()}
