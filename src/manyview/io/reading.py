"""`manyview.read`: pick a reader for each file, and put the views together."""

import re
from collections.abc import Mapping, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from manyview.data.conversion import is_anndata
from manyview.data.ids import Matching
from manyview.data.mixed import Wishes
from manyview.data.multiview import MultiView
from manyview.data.pictures import list_pictures
from manyview.data.vocabulary import IMAGE_FILE
from manyview.errors import InputError, blaming
from manyview.io.contents import Contents, ReadOptions
from manyview.io.labels import find_labels, find_metadata, sheet_cells
from manyview.io.tableset import TEXT, WORKBOOKS, TableSet, open_annotations

type File = str | PathLike[str]
type Files = File | Sequence[File | tuple[str | None, File]] | Mapping[str, File]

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
    known: File | None = None,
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
    encode: Mapping[str, str] | None = None,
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
    known : a few labels that guide a fit; named as `labels` is
    batch : the technical batch of each sample, whose effects a fit removes; named as `labels` is
    metadata : a table of columns that stay out of the fit, and that a report sets against the clusters
    part : one part of a file that has train and test variables
    samples : whether samples are in "rows" or in "columns"
    id_column : the name of the column of ids, or "" if there is none
    header : the line number of the header, from 1, or 0 if there is none
    decimal, encoding : the decimal mark and the text encoding
    split_prefix : split wide tables into views by what stands before this mark in the column names
    text, categorical, drop : columns to turn into word counts, to encode as categories, or to leave out
    encode : for a column of texts or paths, or a folder of pictures: "auto", a name on Hugging Face, or a folder
    layer : what to use in place of an AnnData's X: a layer, "raw" or an entry of `obsm`; a dict gives one per view
    columns : for each view, the pattern or patterns of the columns that are its measurements, such as "LFQ *"
    missing : further words or numbers that stand for a gap
    match_ids : "exact"; "spelling", which also matches ids that are spelled differently; or "prefix", which also
        matches those that begin alike
    like : a fitted model; tables are then read so that its features, text and categories are found
    """
    given = dict(locals())
    views, text, categorical, drop, missing = map(_listed, (views, text, categorical, drop, missing))
    model_columns, wishes, listed = None, Wishes.of(text, categorical, encode or {}, like), list_files(files)
    if like is not None:
        encoders = getattr(like, "model_", like).encoders
        model_columns = [frozenset(encoder.columns or ()) for encoder in encoders]
    label_file, label_column = file_and_column(labels)
    (batch_file, batch_column), (known_file, known_column) = file_and_column(batch), file_and_column(known)
    label_name = None if labels is None or label_file else str(labels)
    options = ReadOptions(
        views=views, labels=label_name, samples=samples, id_column=id_column, header=header, decimal=decimal,
        encoding=encoding, split_prefix=split_prefix, text=wishes.text, categorical=wishes.categorical, drop=drop,
        encode={name: encoder.source for name, encoder in wishes.encoders.items()}, like=like,
        has_pictures=any(_is_picture_folder(path) for _, path in listed),
        layers={"": layer} if isinstance(layer, str) else layer or {},
        aside=[str(name) for name, file in ((batch, batch_file), (known, known_file)) if name and not file],
        columns=[(view, one) for view, patterns in (columns or {}).items() for one in _listed(patterns)],
        missing=missing, match_ids=match_ids, model_columns=model_columns,
    )  # fmt: skip
    tables = TableSet(options)
    side_files = [Path(file) for file in (label_file, known_file, batch_file, metadata) if file]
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
    if known is not None:
        data = data.with_known(_column_of(known_file, known_column, data, options) if known_file else str(known))
    data = data.split()[part == "test"] if part else data
    data.source = None if like else _call(listed, given)
    return data


def _call(files: list[tuple[str | None, Path]], given: dict[str, Any]) -> str:
    """How to read the same data again, from any folder."""
    paths = [(name, str(path.resolve())) if name else str(path.resolve()) for name, path in files]
    for name in ("labels", "known", "batch", "metadata"):
        file, column = file_and_column(given[name])
        given[name] = str(file.resolve()) + f":{column}" * bool(column) if file else given[name]
    defaults = read.__kwdefaults__ or {}
    options = (f", {name}={given[name]!r}" for name in defaults if repr(given[name]) != repr(defaults[name]))
    return f"mv.read({paths!r}{''.join(options)})"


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


def _data_files(folder: Path) -> list[Path]:
    inside = [one for one in sorted(folder.iterdir()) if one.suffix.lower() in _SUFFIXES and one.is_file()]
    return [one for one in inside if not one.name.lower().startswith((".", "~$", "readme"))]


def _is_picture_folder(path: Path) -> bool:
    """A text beside a picture of its name is a caption or a credit, and no table."""
    if IMAGE_FILE.fullmatch(path.name):
        return True
    if not path.is_dir() or _is_matrix_folder(path) or path.suffix.lower() == ".zarr":
        return False
    stems = {one.stem for one in path.iterdir() if IMAGE_FILE.fullmatch(one.name)}
    has_tables = any(one.suffix.lower() != ".txt" or one.stem not in stems for one in _data_files(path))
    return not has_tables and any(IMAGE_FILE.fullmatch(one.name) for one in path.rglob("*"))


def _picture_view(name: str | None, path: Path, options: ReadOptions) -> str:
    """For a model with one view of pictures, any folder is that view."""
    known = Wishes.of((), (), {}, options.like).encoders
    fitted = [column for column, encoder in known.items() if encoder.reads == "pictures"]
    return name or (fitted[0] if len(fitted) == 1 else path.resolve().name if path.is_dir() else "pictures")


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
        if not path.is_dir() or _is_matrix_folder(path) or _is_picture_folder(path) or path.suffix.lower() == ".zarr":
            found.append((name, path))
            continue
        if not (inside := _data_files(path)):
            raise InputError(
                f"The folder {path} has no pictures, and no files of a known kind ({' '.join(_SUFFIXES)})."
            )
        found += [(None, one) for one in inside]
    return found


def _read_contents(files: list[tuple[str | None, Path]], tables: TableSet, options: ReadOptions) -> Contents:
    found, pictures = Contents({}), dict[str, pd.DataFrame]()
    for name, path in files:
        suffix = path.suffix.lower()
        if _is_picture_folder(path):
            name = _picture_view(name, path, options)
            pictures[name] = found.views[name] = pd.concat([pictures.get(name), list_pictures(path, name)])
        elif reader := "cellranger.read_folder" if _is_matrix_folder(path) else _READERS.get(suffix):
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
    cells = [view.obs_names for view in found.views.values() if is_anndata(view)]
    found.absorb(tables.read([*cells, *(view.index for view in pictures.values())]), Path("table"))
    return found


def _combine(found: Contents, options: ReadOptions) -> MultiView:
    """The views that were asked for, aligned. A MATLAB cell, once named, stands for its numbered members."""

    def members(name: str, names: Any) -> list[str]:
        return [name] if name in names else [key for key in names if re.fullmatch(rf"{re.escape(name)}\d+", key)]

    asked = [members(name, found.views) for name in options.views]
    # A name that no file has may be that of a column of text, which only becomes a view below.
    has_all = asked and all(asked) and not options.word_columns
    views = {name: view for name, view in found.views.items() if not has_all or any(name in own for own in asked)}
    data = MultiView(
        views, labels=found.labels, text=options.text, categorical=options.categorical, encode=options.encode,
        match_ids=options.match_ids, like=options.like,
    )  # fmt: skip
    for table in found.metadata[::-1]:
        data = data.with_metadata(table)
    data.parts, data.notes = found.parts, found.notes + data.notes
    if options.views:
        return data.select([one for name in options.views for one in members(name, data.views) or [name]]).described()
    return data.described() if any(made.encoder for made in data.expansions.values()) else data
