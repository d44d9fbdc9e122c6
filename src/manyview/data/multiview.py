"""Several tables about the same samples."""

from collections.abc import Mapping, Sequence
from copy import copy
from numbers import Number
from os import PathLike
from os.path import isdir
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from manyview._arrays import Bools, Matrix
from manyview.data.alignment import align, align_labels, is_row_numbers
from manyview.data.conversion import feature_types, is_anndata, native, split_by_feature_type
from manyview.data.expansion import expand_views
from manyview.data.ids import Matching
from manyview.data.metadata import batch_names, joined, obs_tables
from manyview.data.mixed import Wishes
from manyview.data.pictures import list_pictures
from manyview.data.validation import check_view
from manyview.errors import InputError, some

type Views = MultiView | Mapping[str, Any] | Sequence[Any] | pd.DataFrame | NDArray[Any]


class MultiView:
    """Views of the same samples, checked and brought into one row order.

    Parameters
    ----------
    views : list or dict
        Arrays, sparse matrices or DataFrames with samples in rows. DataFrames are matched by index.
        The views of a list are named "view1", "view2" and so on. A DataFrame may mix numbers, dates, categories,
        text and paths of pictures. In a dict, a view may also be a list of texts or a folder of pictures.
    ids : sequence, optional
        One name per sample, for views that have no index.
    labels : sequence or Series, optional
        Known classes, used only for scores. A Series is matched by its index.
    text : list of column names, optional
        Each of these columns of free text becomes a view of word counts, named after the column.
    categorical : list of column names, optional
        Each of these columns becomes one column of 0 and 1 per category, within its view.
    encode : dict of column -> encoder, optional
        Embed these texts or pictures with a pretrained encoder: "auto", a name on Hugging Face, or a folder.
    like : fitted model, optional
        Read the columns as that model's training data was read.
    batch : sequence, Series or column name, optional
        Each sample's technical batch, whose effects a fit removes. A name is that of a column of the metadata.
    metadata : DataFrame, optional
        Columns that stay out of the fit, and that a report sets against the clusters. An AnnData's `obs` is added.
    match_ids : "spelling", "prefix" or "exact"
        Ids that differ only in spelling, such as S-01 and s.1, are matched if that is one-to-one. "prefix" also
        matches those that begin alike, such as barcodes of two lengths.

    Attributes
    ----------
    views : dict of name -> matrix
        The raw values. A sample that lacks a dense view has a row of NaN there.
    ids : ndarray
        Sample ids; row numbers from 0 when `has_ids` is false.
    labels, known, batch : ndarray or None
    metadata : DataFrame
        With a row for each sample, in their order.
    columns : dict of name -> Index
        Column names of the views that have them.
    present : dict of name -> boolean ndarray
        Which samples have each view.
    n_gaps : dict of name -> int
        Scattered empty cells in each view.
    items : dict of name -> ndarray
        The texts or paths of the views that were made from them.
    parts : ndarray or None
        "train" or "test" for each sample, when the file had such parts.
    notes : list of str
        What a reader decided about the files.
    """

    def __init__(
        self,
        views: Views,
        *,
        ids: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        batch: ArrayLike | str | None = None,
        metadata: pd.DataFrame | None = None,
        text: Sequence[str] = (),
        categorical: Sequence[str] = (),
        encode: Mapping[str, str] | None = None,
        match_ids: Matching = "spelling",
        like: Any = None,
    ):
        if match_ids not in (ways := get_args(Matching.__value__)):
            raise InputError(f"match_ids is one of {some(ways)}, not {match_ids!r}.")
        self._match_ids = match_ids
        given = {name: view for name, view in named_views(views).items() if view is not None}
        expanded = expand_views(given, Wishes.of(text, categorical, encode or {}, like))
        self.expansions, self.notes = expanded.expansions, expanded.notes
        if not expanded.views:
            raise InputError("No views were given. Pass a list or dict with at least one matrix.")
        checked, index = align(expanded.views, match_ids, self.notes)
        self.views: dict[str, Matrix] = {view.name: view.values for view in checked}
        self.columns = {view.name: view.columns for view in checked if view.columns is not None}
        self.present: dict[str, Bools] = {view.name: view.present for view in checked}
        self.n_gaps = {view.name: view.n_gaps for view in checked}
        self.items = {view.name: view.items for view in checked if view.items is not None}
        self.parts: NDArray[Any] | None = None
        self.has_ids = ids is not None or (index is not None and not is_row_numbers(index))
        self.ids: NDArray[Any] = np.arange(len(checked[0].present)) if index is None else index.to_numpy()
        if ids is not None:
            self.ids = self._one_per_sample("ids", ids)
        self.labels: NDArray[Any] | None = None
        if labels is not None:
            self.labels = self.with_labels(labels).labels
        types = {name: feature_types(view).unique() for name, view in given.items() if is_anndata(view)}
        self.feature_types = {name: str(kinds[0]) for name, kinds in types.items() if len(kinds) == 1}
        self.metadata = joined(
            obs_tables(views, given) + expanded.annotations, self.ids if index is None else index.to_numpy()
        )
        if metadata is not None:
            self.metadata = self.with_metadata(metadata).metadata
        self.source: str | None = None  # the call that reads these very samples
        self.known: NDArray[Any] | None = None
        self.batch: NDArray[Any] | None = None
        if batch is not None:
            self.batch = self.with_batch(batch).batch

    def with_metadata(self, table: pd.DataFrame) -> MultiView:
        """The same samples with these further columns, which are matched as labels are."""
        rows = pd.Series(self._aligned("metadata", pd.Series(np.arange(len(table)), table.index)))
        own = table.reset_index(drop=True).reindex(rows.astype(float).fillna(-1).astype(int)).reset_index(drop=True)
        described = copy(self)
        described.metadata = joined([own, self.metadata], np.arange(len(self)))
        return described

    def with_batch(self, batch: ArrayLike | str | None) -> MultiView:
        """The same samples with these batches, or with those in this column of the metadata."""
        if isinstance(batch, str):
            if batch not in self.metadata:
                known = f" The metadata has {some(self.metadata, 12)}." * bool(self.metadata.shape[1])
                raise InputError(f"There is no file or column named {batch!r} to take batches from.{known}")
            batch = self.metadata[batch].to_numpy()
        batched = copy(self)
        batched.batch = None if batch is None else batch_names(self._aligned("batches", batch), self.ids)
        return batched

    def with_known(self, known: ArrayLike | Mapping[Any, Any] | str | None) -> MultiView:
        """The same samples with a few labels that guide a fit: by id, one per sample, or in a column of this name."""
        guided = copy(self)
        if isinstance(known, str):
            if known not in self.metadata:
                raise InputError(f"There is no file or column named {known!r} to take known labels from.")
            known, guided.metadata = self.metadata[known].to_numpy(), self.metadata.drop(columns=known)
        given = pd.Series(known) if isinstance(known, Mapping) else known
        guided.known = None if given is None else self._aligned("known labels", given)
        if given is not None and guided.known_names.empty:
            raise InputError("None of the known labels belongs to a sample. Name the samples alike in both.")
        return guided

    @property
    def known_names(self) -> pd.Series[str]:
        """The known labels as text, by row."""
        names = pd.Series([] if self.known is None else self.known, dtype=object).dropna()
        names = names.astype(str).str.strip().str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
        return names[names != ""]

    def _aligned(self, what: str, values: ArrayLike) -> NDArray[Any]:
        if isinstance(values, pd.Series) and (self.ids.dtype.kind in "iu" or not is_row_numbers(values.index)):
            values = align_labels(values, pd.Index(self.ids), self.has_ids, self._match_ids)
        return self._one_per_sample(what, values)

    def with_labels(self, labels: ArrayLike | None) -> MultiView:
        """The same samples with these labels. Where a Series has no entry for an id, the label is missing."""
        labelled = copy(self)
        labelled.labels = None if labels is None else self._aligned("labels", labels)
        return labelled

    def labelled(self) -> MultiView:
        """The samples that have a label."""
        if self.labels is None or pd.isna(self.labels).all():
            raise InputError("No sample has a label. Name the labels with --labels.")
        return self.take(~pd.isna(self.labels))

    def described(self) -> MultiView:
        """The samples that have at least one of the views."""
        has_any = np.any(list(self.present.values()), axis=0)
        return self if has_any.all() else self.take(has_any)

    def _one_per_sample(self, what: str, values: ArrayLike) -> NDArray[Any]:
        has_gaps = isinstance(values, list) and pd.isna(values).any()  # NumPy would make NaN among words a word
        array = np.asarray(values, dtype=object if has_gaps else None)
        if array.shape != (len(self),):
            raise InputError(f"There are {len(self)} samples, but the {what} have shape {array.shape}.")
        return array

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def shape(self) -> tuple[int, int]:
        """Samples, and the columns of all views together."""
        return len(self), sum(view.shape[1] for view in self.views.values())

    def __getitem__(self, rows: Any) -> MultiView:
        """As `take`. With `shape`, this lets scikit-learn split a MultiView as it would an array."""
        rows = rows[0] if isinstance(rows, tuple) and rows[1:] == (...,) else rows
        if isinstance(rows, str | tuple):
            raise InputError("Brackets pick samples by position. For a view, use `views[name]` or `select`.")
        return self.take([rows] if isinstance(rows, int | np.integer) else rows)

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name}: {view.shape[1]} columns" for name, view in self.views.items())
        return f"MultiView({len(self)} samples; {shapes}{'' if self.labels is None else '; labelled'})"

    def take(self, rows: Any) -> MultiView:
        """The samples picked by positions, a slice or a boolean mask."""
        part, rows = copy(self), rows if isinstance(rows, slice) else np.asarray(rows, None if len(rows) else int)
        part.views = {name: view[rows] for name, view in self.views.items()}
        part.present = {name: present[rows] for name, present in self.present.items()}
        part.items = {name: items[rows] for name, items in self.items.items()}
        part.ids = self.ids[rows]
        part.labels = None if self.labels is None else self.labels[rows]
        part.source = None
        part.known = None if self.known is None else self.known[rows]
        part.batch = None if self.batch is None else self.batch[rows]
        part.metadata = self.metadata.iloc[rows].reset_index(drop=True)
        part.parts = None if self.parts is None else self.parts[rows]
        if any(self.n_gaps.values()):
            part.n_gaps = {name: check_view(name, view).n_gaps for name, view in part.views.items()}
        return part

    def select(self, names: Sequence[str]) -> MultiView:
        """The named views only."""
        for name in names:
            if name not in self.views:
                raise InputError(f"There is no view {name!r}. The views are: {', '.join(self.views)}.")
        return self.rename({name: name for name in names})

    def by_view(self) -> dict[str, MultiView]:
        """Each view alone, with the samples that have it."""
        return {name: self.select([name]).described() for name, has in self.present.items() if has.any()}

    def rename(self, names: Mapping[str, str]) -> MultiView:
        """The views that `names` maps to new names, and no others."""
        part = copy(self)
        part.source = None
        for field in ("views", "columns", "present", "n_gaps", "items", "expansions", "feature_types"):
            held = getattr(self, field)
            setattr(part, field, {new: held[old] for old, new in names.items() if old in held})
        return part

    def split(self) -> tuple[MultiView, MultiView]:
        """The train and test parts of a file that has them."""
        if self.parts is None:
            raise InputError("The data has no train and test parts.")
        return self.take(self.parts == "train"), self.take(self.parts == "test")


def named_views(views: Any, names: Sequence[str] | None = None) -> dict[str, Any]:
    """Views by name. Those of a list get `names`, or numbered names."""
    views = views.mod if isinstance(getattr(views, "mod", None), Mapping) else native(views)  # MuData has `mod`
    if is_anndata(views) and (names is None or len(names) > 1):
        views = split_by_feature_type(views) or views
    if _is_one_view(views):
        views = [views]
    elif isinstance(views, Mapping):
        return {str(name): _as_view(str(name), view) for name, view in views.items()}
    elif isinstance(views, np.ndarray):
        views = list(views)
    if not isinstance(views, list | tuple):
        raise InputError(
            f"Views are a list or dict of matrices, or a MultiView, not {type(views).__name__}. "
            "To open files, use manyview.read."
        )
    names = names or [f"view{number + 1}" for number in range(len(views))]
    if len(names) != len(views):
        raise InputError(
            f"The model has {len(names)} views ({', '.join(names)}), but {len(views)} were given. "
            "Put None in place of a view that is left out, or pass a dict."
        )
    return dict(zip(names, map(native, views), strict=True))


def _as_view(name: str, view: Any) -> Any:
    """Also from a folder of pictures, and from one text or a list of texts or paths."""
    if isinstance(view, str | PathLike) and isdir(view):  # noqa: PTH112 (a sentence can be too long for Path)
        return list_pictures(Path(view), name)
    view = [view] if isinstance(view, str | PathLike) else view
    if isinstance(view, list) and any(isinstance(item, str | PathLike) for item in view):
        return pd.DataFrame({name: [None if pd.isna(item) else str(item) for item in view]})
    return native(view)


def _is_one_view(views: Any) -> bool:
    if isinstance(views, list):  # of rows, as scikit-learn takes them
        return bool(views) and isinstance(views[0], list) and bool(views[0]) and isinstance(views[0][0], Number)
    if isinstance(views, np.ndarray):
        return views.ndim == 2 or (views.ndim < 2 and views.dtype != object)
    return sparse.issparse(views) or is_anndata(views) or hasattr(views, "__array__")


def as_multiview(views: Views) -> MultiView:
    return views if isinstance(views, MultiView) else MultiView(views)
