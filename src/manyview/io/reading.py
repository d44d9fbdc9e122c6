"""`manyview.read`: pick a reader for each file, and put the views together."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from manyview.data.multiview import MultiView
from manyview.errors import InputError
from manyview.io.contents import Contents, ReadOptions

File: TypeAlias = str | PathLike[str]
Files: TypeAlias = File | Sequence[File | tuple[str | None, File]] | Mapping[str, File]

# Readers are imported on first use, as each brings a library of its own.
_READERS = {
    ".mat": "matlab.read_matlab",
    ".npy": "arrays.read_npy",
    ".npz": "arrays.read_npz",
    ".h5ad": "singlecell.read_cells",
    ".h5mu": "singlecell.read_cells",
}
_TEXT, _WORKBOOKS = (".csv", ".tsv", ".tab", ".txt", ".gz"), (".xlsx", ".xlsm", ".xls", ".ods")
_SUFFIXES = (*_READERS, *_TEXT, *_WORKBOOKS, ".parquet")


def read(
    files: Files,
    *,
    views: Sequence[str] = (),
    labels: File | None = None,
    part: Literal["train", "test"] | None = None,
    samples: Literal["rows", "columns"] | None = None,
    id_column: str | None = None,
    header: int | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    split_prefix: str | None = None,
    text: Sequence[str] = (),
    categorical: Sequence[str] = (),
    drop: Sequence[str] = (),
    layer: str | None = None,
    like: Any = None,
) -> MultiView:
    """Read MATLAB, CSV, TSV, Excel, Parquet, NumPy, AnnData or MuData files, or folders of them.

    Most files need no options. Where one is ambiguous, the error names the option that settles it.

    Parameters
    ----------
    files : path, list of paths, or dict of view name -> path
    views : the views to keep: variables, sheets, modalities or file names without their extension
    labels : a file of labels, or the name of the column, variable, sheet or `obs` column that holds them
    part : one part of a file that has train and test variables
    samples : whether samples are in "rows" or in "columns"
    id_column : the name of the column of ids, or "" if there is none
    header : the line number of the header, from 1, or 0 if there is none
    decimal, encoding : the decimal mark and the text encoding
    split_prefix : split wide tables into views by what stands before this mark in the column names
    text, categorical, drop : columns to turn into word counts, to encode as categories, or to leave out
    layer : the AnnData layer to use in place of X
    like : a fitted model, whose text and categorical columns are then expanded wherever they occur
    """
    views, text, categorical, drop = (
        [names] if isinstance(names, str) else names for names in (views, text, categorical, drop)
    )
    if like is not None:
        text, categorical = [*text, *like.text_columns_], [*categorical, *like.categorical_columns_]
    label_file = Path(labels) if labels is not None and Path(labels).is_file() else None
    label_name = None if labels is None or label_file else str(labels)
    options = ReadOptions(
        views,
        label_name,
        part,
        samples,
        id_column,
        header,
        decimal,
        encoding,
        split_prefix,
        text,
        categorical,
        drop,
        layer,
        like is not None,
    )
    reading = _Reading(options)
    for name, path in list_files(files, skip=label_file):
        with _blaming(path):
            reading.add(name, path)
    data = reading.finish()
    if label_file:
        with _blaming(label_file):
            data = data.with_labels(_file_labels(label_file, data, options))
    elif label_name and data.labels is None:
        raise InputError(f"There is no file, column, variable or sheet named {label_name!r} to take labels from.")
    return data.split()[part == "test"] if part else data


def list_files(files: Files, skip: Path | None = None) -> list[tuple[str | None, Path]]:
    """Every file to be read, with the name that its view was given, if any."""
    if isinstance(files, Mapping):
        given: list[tuple[str | None, File]] = list(files.items())
    else:
        given = [
            file if isinstance(file, tuple) else (None, file)
            for file in ([files] if isinstance(files, str | PathLike) else files)
        ]
    found: list[tuple[str | None, Path]] = []
    for name, file in given:
        path = Path(file)
        if not path.exists():
            raise InputError(f"There is no file {path}.")
        if not path.is_dir():
            found.append((name, path))
            continue
        inside = [one for one in sorted(path.iterdir()) if one.suffix.lower() in _SUFFIXES and one.is_file()]
        inside = [one for one in inside if not one.name.lower().startswith((".", "~$", "readme"))]
        if not inside:
            raise InputError(f"The folder {path} has no files of a known kind ({' '.join(_SUFFIXES)}).")
        found += [(None, one) for one in inside]
    return [(name, path) for name, path in found if skip is None or not path.samefile(skip)]


@contextmanager
def _blaming(place: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # each library has exceptions of its own for a damaged file
        reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise InputError(f"{place} cannot be read, and may be damaged or of another kind: {reason}") from error


def _open_sheets(path: Path, options: ReadOptions) -> Any:
    from manyview.io.sheets import open_text, open_workbook

    return (open_workbook if path.suffix.lower() in _WORKBOOKS else open_text)(path, options)


def _is_prose(sheet: Any, options: ReadOptions) -> bool:
    from manyview.io.cells import is_number

    wanted = {*options.text, *options.categorical, options.labels}
    return not any(is_number(cell) or cell.strip() in wanted for row in sheet.head for cell in row)


def _file_labels(path: Path, data: MultiView, options: ReadOptions) -> Any:
    from manyview.io.labels import sheet_labels

    if path.suffix.lower() == ".npy":
        return np.load(path, allow_pickle=False).ravel()
    if path.suffix.lower() not in (*_TEXT, *_WORKBOOKS):
        raise InputError("A file of labels is a CSV, TSV, Excel or .npy file. For labels in an input, give their name.")
    return sheet_labels(_open_sheets(path, replace(options, views=()))[0], data, options)


class _Reading:
    """Collects the files. Tables wait until all are open, as each helps to make sense of the others."""

    def __init__(self, options: ReadOptions):
        self.options, self.found = options, Contents({})
        self.sheets: dict[str, tuple[str, Any, Any]] = {}
        self.tables: list[str] = []
        self.label_sheet: Any = None

    def add(self, name: str | None, path: Path) -> None:
        suffix = path.suffix.lower()
        if suffix in _READERS:
            module, function = _READERS[suffix].split(".")
            self._add_contents(
                name, path, getattr(import_module(f"manyview.io.{module}"), function)(path, self.options)
            )
        elif suffix == ".parquet":
            from manyview.io.tables import read_parquet

            self.tables.append(self._claim(name or path.stem, path, read_parquet(path, self.options, self.found.notes)))
        elif suffix in _SUFFIXES:
            self._add_sheets(name, path)
        else:
            raise InputError(f"Files of this kind cannot be read. The known kinds are {' '.join(_SUFFIXES)}.")

    def _claim(self, name: str, path: Path, view: Any) -> str:
        for free in (name, f"{path.stem}.{name}" if name != path.stem else f"{path.resolve().parent.name}.{name}"):
            if free not in self.found.views:
                self.found.views[free] = view
                return free
        raise InputError(f"Another view is already named {name!r}. Give each its own name, as NAME=FILE.")

    def _add_contents(self, name: str | None, path: Path, contents: Contents) -> None:
        for own, view in contents.views.items():
            self._claim(name if name and len(contents.views) == 1 else own, path, view)
        found = self.found
        found.labels = contents.labels if found.labels is None else found.labels
        found.parts = contents.parts if found.parts is None else found.parts
        found.notes += contents.notes

    def _add_sheets(self, name: str | None, path: Path) -> None:
        from manyview.io.layout import find_layout

        sheets = _open_sheets(path, self.options)
        for sheet in sheets:
            if len(sheets) > 1 and sheet.name == self.options.labels:
                self.label_sheet = sheet
            elif len(sheets) > 1 and _is_prose(sheet, self.options):
                self.found.notes.append(f"Left out the sheet {sheet.name!r}, which has no numbers.")
            elif (
                self.options.split_prefix
                or not self.options.views
                or (name or sheet.name) in self.options.views
                or self.options.text
            ):
                place = f"{path}, sheet {sheet.name!r}" if len(sheets) > 1 else str(path)
                with _blaming(f"sheet {sheet.name!r}") if len(sheets) > 1 else nullcontext():
                    layout = find_layout(sheet, self.options)
                key = self._claim(name if name and len(sheets) == 1 else sheet.name, path, None)
                self.sheets[key] = place, sheet, layout
                self.tables.append(key)

    def finish(self) -> MultiView:
        found, options = self.found, self.options
        if self.tables:
            self._read_tables()
        if unknown := [
            name for name in options.views if not any(key.startswith(name) for key in (*found.views, *options.text))
        ]:
            raise InputError(
                f"There is no view {unknown[0]!r}. The views are: {', '.join(found.views) or 'none of those named'}."
            )
        columns = {column for view in found.views.values() if isinstance(view, pd.DataFrame) for column in view}
        text, categorical = (
            [name for name in dict.fromkeys(names) if name in columns or not options.for_model]
            for names in (options.text, options.categorical)
        )
        data = MultiView(found.views, labels=found.labels, text=text, categorical=categorical)
        data.parts, data.notes = found.parts, found.notes
        if self.label_sheet:
            from manyview.io.labels import sheet_labels

            with _blaming(f"Sheet {options.labels!r}"):
                data = data.with_labels(sheet_labels(self.label_sheet, data, options))
        # A MATLAB cell, once named, stands for its numbered members.
        wanted = [
            key
            for name in options.views
            for key in data.views
            if key == name or (name not in data.views and key.removeprefix(name).isdigit())
        ]
        return data.select(wanted) if options.views else data

    def _read_tables(self) -> None:
        from manyview.io.arrangement import arrange
        from manyview.io.tables import read_sheet

        found = self.found
        firsts = Counter(layout.names[0] for _, _, layout in self.sheets.values() if layout.has_header)
        seconds = Counter(layout.names[-1] for _, _, layout in self.sheets.values())
        shared = [name for name, count in firsts.items() if count > 1 and max(seconds.values()) == 1]
        for key, (place, sheet, layout) in self.sheets.items():
            with _blaming(place):
                found.views[key] = read_sheet(sheet, layout, self.options, shared)
            found.notes += [f"{key}: {note}" for note in sheet.notes]
        tables: dict[str, pd.DataFrame] = {key: found.views.pop(key) for key in self.tables}
        arranged = arrange(tables, self.options)
        self._add_contents(None, Path("table"), arranged)
