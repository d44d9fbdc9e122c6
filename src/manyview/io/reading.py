"""`manyview.read`: pick a reader for each file, and put the views together."""

import re
from collections.abc import Mapping, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from manyview.data.conversion import is_anndata
from manyview.data.ids import Matching
from manyview.data.multiview import MultiView
from manyview.errors import InputError, blaming
from manyview.io.contents import Contents, ReadOptions
from manyview.io.labels import find_labels, find_metadata, sheet_cells
from manyview.io.tableset import TEXT, WORKBOOKS, TableSet, open_annotations

File: TypeAlias = str | PathLike[str]
Files: TypeAlias = File | Sequence[File | tuple[str | None, File]] | Mapping[str, File]

# These readers are imported on first use, as each brings a library of its own.
_READERS = {
    ".mat": "matlab.read_matlab",
    ".npy": "arrays.read_npy",
    ".npz": "arrays.read_npz",
    ".rds": "r.read_r",
    ".rda": "r.read_r",
    ".rdata": "r.read_r",
    ".h5": "cellranger.read_h5",
    ".h5ad": "singlecell.read_cells",
    ".zarr": "singlecell.read_cells",
    ".h5mu": "singlecell.read_cells",
}
_SUFFIXES = (*_READERS, *TEXT, *WORKBOOKS, ".parquet")


def read(
    files: Files,
    *,
    views: Sequence[str] = (),
    labels: File | None = None,
    batch: File | None = None,
    metadata: File | None = None,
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
    layer: str | Mapping[str, str] | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    missing: Sequence[str] = (),
    match_ids: Matching = "spelling",
    like: Any = None,
) -> MultiView:
    """Read tables of text, Excel or Parquet, MATLAB, R, NumPy and single-cell files, or folders of them.

    Most files need no options. Where one is ambiguous, the error names the option that settles it.

    Parameters
    ----------
    files : path, list of paths, or dict of view name -> path
    views : the views to keep: variables, sheets, modalities or file names without their extension
    labels : a file of labels, "file:column", or the name of the column, variable, sheet or `obs` column that holds them
    batch : the technical batch of each sample, whose effects a fit removes; named as `labels` is
    metadata : a table of columns that stay out of the fit, and that a report sets against the clusters
    part : one part of a file that has train and test variables
    samples : whether samples are in "rows" or in "columns"
    id_column : the name of the column of ids, or "" if there is none
    header : the line number of the header, from 1, or 0 if there is none
    decimal, encoding : the decimal mark and the text encoding
    split_prefix : split wide tables into views by what stands before this mark in the column names
    text, categorical, drop : columns to turn into word counts, to encode as categories, or to leave out
    layer : what to use in place of an AnnData's X: a layer, "raw" or an entry of `obsm`; a dict gives one per view
    columns : for each view, the pattern or patterns of the columns that are its measurements, such as "LFQ *"
    missing : further words or numbers that stand for a gap
    match_ids : "exact"; "spelling", which also matches ids that are spelled differently; or "prefix", which also
        matches those that begin alike
    like : a fitted model; tables are then read so that its features, text and categories are found
    """
    views, text, categorical, drop, missing = map(_listed, (views, text, categorical, drop, missing))
    model_columns = None
    if like is not None:
        text, categorical = [*text, *like.text_columns_], [*categorical, *like.categorical_columns_]
        model_columns = [frozenset(encoder.columns or ()) for encoder in getattr(like, "model_", like).encoders]
    label_file, label_column = file_and_column(labels)
    batch_file, batch_column = file_and_column(batch)
    label_name = None if labels is None or label_file else str(labels)
    options = ReadOptions(
        views=views, labels=label_name, samples=samples, id_column=id_column, header=header, decimal=decimal,
        encoding=encoding, split_prefix=split_prefix, text=text, categorical=categorical, drop=drop,
        layers={"": layer} if isinstance(layer, str) else layer or {},
        batch=None if batch_file or batch is None else str(batch),
        columns=[(view, one) for view, patterns in (columns or {}).items() for one in _listed(patterns)],
        missing=missing, match_ids=match_ids, model_columns=model_columns,
    )  # fmt: skip
    tables = TableSet(options)
    side_files = [Path(file) for file in (label_file, batch_file, metadata) if file]
    listed = list_files(files)
    kept = [(name, path) for name, path in listed if not any(one.exists() and path.samefile(one) for one in side_files)]
    data = _combine(_read_contents(kept, tables, options), options)
    data.notes += [
        f"{path.name} describes the samples, so it is no view." for name, path in listed if (name, path) not in kept
    ]
    if metadata is not None:
        with blaming(metadata):
            data = data.with_metadata(find_metadata(open_annotations(Path(metadata), None, options), data, options))
    if label_file:
        data = data.with_labels(_column_of(label_file, label_column, data, options))
    elif tables.label_sheet:
        with blaming(f"Sheet {label_name!r}"):
            data = data.with_labels(find_labels(sheet_cells(tables.label_sheet), None, data, options))
    elif label_name in data.metadata and data.labels is None:
        data = data.with_labels(data.metadata[label_name].to_numpy())
    elif label_name and data.labels is None:
        raise InputError(f"There is no file, column, variable or sheet named {label_name!r} to take labels from.")
    if batch is not None:
        data = data.with_batch(_column_of(batch_file, batch_column, data, options) if batch_file else str(batch))
    return data.split()[part == "test"] if part else data


def _column_of(path: Path, column: str | None, data: MultiView, options: ReadOptions) -> Any:
    with blaming(path):
        if path.suffix.lower() == ".npy":
            return np.load(path, allow_pickle=False).ravel()
        return find_labels(open_annotations(path, column, options), column, data, options)


def _listed(names: Any) -> list[str]:
    return [str(names)] if isinstance(names, str | int | float) else list(map(str, names))


def file_and_column(labels: File | None) -> tuple[Path | None, str | None]:
    """The parts of FILE or FILE:COLUMN, if there is such a file."""
    text = "" if labels is None else str(labels)
    for end in [len(text), *(at for at, mark in enumerate(text) if mark == ":")]:
        if Path(text[:end]).is_file():
            return Path(text[:end]), text[end + 1 :] or None
    return None, None


def _is_matrix_folder(path: Path) -> bool:
    return path.is_dir() and any(path.glob("*matrix.mtx*"))


def list_files(files: Files) -> list[tuple[str | None, Path]]:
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
        if not path.is_dir() or _is_matrix_folder(path) or path.suffix.lower() == ".zarr":
            found.append((name, path))
            continue
        inside = [one for one in sorted(path.iterdir()) if one.suffix.lower() in _SUFFIXES and one.is_file()]
        inside = [one for one in inside if not one.name.lower().startswith((".", "~$", "readme"))]
        if not inside:
            raise InputError(f"The folder {path} has no files of a known kind ({' '.join(_SUFFIXES)}).")
        found += [(None, one) for one in inside]
    return found


def _read_contents(files: list[tuple[str | None, Path]], tables: TableSet, options: ReadOptions) -> Contents:
    found = Contents({})
    for name, path in files:
        suffix = path.suffix.lower()
        if reader := "cellranger.read_folder" if _is_matrix_folder(path) else _READERS.get(suffix):
            module, function = reader.split(".")
            with blaming(path):
                contents = getattr(import_module(f"manyview.io.{module}"), function)(path, options)
            alone = len(contents.views) == 1
            for own in [own for own, view in contents.views.items() if isinstance(view, pd.DataFrame)]:
                tables.add_frame(name if name and alone else own, path, contents.views.pop(own))
            found.absorb(contents, path, name)
        elif suffix in _SUFFIXES:
            tables.add(name, path)
        else:
            raise InputError(f"{path} is of no known kind. The known kinds are {' '.join(_SUFFIXES)}.")
    found.absorb(tables.read([view.obs_names for view in found.views.values() if is_anndata(view)]), Path("table"))
    return found


def _combine(found: Contents, options: ReadOptions) -> MultiView:
    """The views that were asked for, aligned. A MATLAB cell, once named, stands for its numbered members."""
    frames = [view for view in found.views.values() if isinstance(view, pd.DataFrame)]
    text, categorical = (
        [name for name in dict.fromkeys(names) if not options.for_model or any(name in one for one in frames)]
        for names in (options.text, options.categorical)
    )
    names, wanted = [*found.views, *text], []
    for name in options.views:
        members = [name] if name in names else [key for key in names if re.fullmatch(rf"{re.escape(name)}\d+", key)]
        if not members:
            raise InputError(f"There is no view {name!r}." + f" The views are: {', '.join(names)}." * bool(names))
        wanted += members
    views = {name: view for name, view in found.views.items() if not wanted or name in wanted or text}
    data = MultiView(views, labels=found.labels, text=text, categorical=categorical, match_ids=options.match_ids)
    for table in found.metadata[::-1]:
        data = data.with_metadata(table)
    data.parts, data.notes = found.parts, found.notes + data.notes
    return data.select(wanted).described() if wanted else data
