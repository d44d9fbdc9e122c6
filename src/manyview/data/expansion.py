"""Make views of a mixed table: word counts or embeddings of its texts and pictures, and one of all the rest."""

import re
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview.data.columns import Column
from manyview.data.mixed import Expansion, Wishes, account, is_left_out, read_columns
from manyview.data.pretrained import Pretrained
from manyview.data.validation import CheckedView, check_view
from manyview.errors import InputError, raise_all, some

_COMMON = 64  # categories; a gap is filled with their shares, and the others' are next to zero
_DENSE_UP_TO = 256  # columns of categories
# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]{2,}")


@dataclass
class Expanded:
    views: list[CheckedView] = field(default_factory=list)
    expansions: dict[str, Expansion] = field(default_factory=dict)
    annotations: list[pd.DataFrame] = field(default_factory=list)  # the columns that stay out of the fit
    notes: list[str] = field(default_factory=list)


def expand_views(views: dict[str, Any], wishes: Wishes) -> Expanded:
    """Check every view, after expanding the columns that are not plain numbers."""
    tables = [view for view in views.values() if isinstance(view, pd.DataFrame)]
    unknown = [column for column in wishes.named if not any(column in table for table in tables)]
    if unknown and wishes.numeric is None:
        raise InputError(f"No table has a column {some(unknown)}.")
    found = Expanded()
    for name, view in views.items():
        columns, problems = (
            read_columns(name, view, wishes) if isinstance(view, pd.DataFrame) and view.size else ({}, [])
        )
        raise_all(problems)
        if columns:
            _expand_table(name, view, columns, wishes, found)
        else:
            found.views.append(check_view(name, view))
    names = pd.Index([view.name for view in found.views])
    for name in names[names.duplicated()]:
        raise InputError(f"The text column {name!r} would share its name with another view. Rename one.")
    return found


def _expand_table(name: str, table: pd.DataFrame, columns: dict[int, Column], wishes: Wishes, found: Expanded) -> None:
    own_views = [at for at, column in columns.items() if column.kind in ("text", "pictures")]
    aside = [at for at, column in columns.items() if is_left_out(column)]
    rest = np.setdiff1d(np.arange(table.shape[1]), own_views + aside).tolist()
    if wishes.numeric is None:
        found.notes += account(name, table, columns) if table.shape[1] > 1 else []
    elif own_views and not table.columns[rest].astype(str).isin([*wishes.numeric, *wishes.categorical]).any():
        rest = []
    if not rest and not own_views:
        raise InputError(f"View {name!r} has no column to use: {some(table.columns)} only name or describe its rows.")
    found.annotations += [table.iloc[:, aside]] if aside else []
    if rest:
        view, expansion = _measurements(name, table, {at: columns[at] for at in rest if at in columns}, rest, wishes)
        expansion.mixed |= bool(own_views) and wishes.numeric is None and not set(table) & {*wishes.text}
        found.views.append(view)
        found.expansions |= {name: expansion} if expansion != Expansion() else {}
    for at in own_views:
        column, cells = str(table.columns[at]), table.iloc[:, at]
        if encoder := wishes.encoders.get(column, Pretrained() if columns[at].kind == "pictures" else None):
            view, encoder = _embedded(cells, replace(encoder, reads=columns[at].kind), found.notes)  # type: ignore[arg-type]
        else:
            view = _word_counts(cells)
        found.views.append(replace(view, items=cells.astype(object).where(cells.notna(), None).to_numpy()))
        found.expansions[column] = Expansion(text=column, encoder=encoder)


def _measurements(
    name: str, table: pd.DataFrame, columns: dict[int, Column], places: list[int], wishes: Wishes
) -> tuple[CheckedView, Expansion]:
    """The numbers and dates, followed by a column of 0 and 1 for each category."""
    categorical, table = [at for at, column in columns.items() if column.kind == "categories"], table.copy(deep=False)
    for at, column in columns.items():
        if column.values is not None:
            table.isetitem(at, column.values)
    dates = {str(table.columns[at]): column.day_first for at, column in columns.items() if column.kind == "dates"}
    gap_words = sorted({word for column in columns.values() for word in column.gap_words})
    expansion = Expansion(None, list(table.columns[categorical]), dates, gap_words, mixed=bool(categorical or dates))
    numbers = table.iloc[:, [at for at in places if at not in categorical]]
    if not categorical:
        return check_view(name, numbers), expansion
    blocks, names = zip(*(_indicators(table.iloc[:, at], wishes.categories) for at in categorical), strict=True)
    plain = [sparse.csr_array(check_view(name, numbers).values, dtype=float)] if numbers.shape[1] else []
    values, gaps = sparse.hstack([*plain, *blocks], format="csr"), table.iloc[:, places].isna().to_numpy()
    present = np.asarray(~gaps.all(axis=1))
    view = replace(
        _rows_of(name, table),
        values=values.toarray() if sum(map(len, names)) <= _DENSE_UP_TO else values,
        columns=pd.Index([*numbers.columns, *chain(*names)]),
        present=present,
        n_gaps=int(gaps[present].sum()),
    )
    return view, expansion


def _indicators(cells: pd.Series[Any], known: dict[str, list[str]]) -> tuple[Any, list[str]]:
    """A model's `known` categories come first, so that a row is read alike whatever rows come with it."""
    # pandas reads a column of whole numbers as floats once it has a gap.
    words = cells.astype(object).map(lambda cell: str(cell).strip().removesuffix(".0"), na_action="ignore")
    fitted = pd.Index(known.get(str(cells.name), []), dtype=object)
    categories = fitted.append(pd.Index(words.dropna().unique(), dtype=object).difference(fitted))
    codes = categories.get_indexer(pd.Index(words))
    filled, empty = np.flatnonzero(codes >= 0), np.flatnonzero(codes < 0)
    common = np.argsort(-np.bincount(codes[filled], minlength=1), kind="stable")[:_COMMON]
    common = np.arange(len(fitted)) if len(fitted) else common
    places = np.r_[filled, empty.repeat(len(common))], np.r_[codes[filled], np.tile(common, len(empty))]
    values = np.where(np.arange(len(places[0])) < len(filled), 1.0, np.nan)
    names = [f"{cells.name}={category}" for category in categories] or [f"{cells.name}="]
    return sparse.csr_array((values, places), (len(cells), len(names))), names


def _rows_of(name: str, table: pd.DataFrame | pd.Series[Any]) -> CheckedView:
    return check_view(name, pd.DataFrame({0: 0}, index=table.index))


def _embedded(cells: pd.Series[Any], encoder: Pretrained, notes: list[str]) -> tuple[CheckedView, Pretrained]:
    view, present = _rows_of(str(cells.name), cells), cells.notna().to_numpy()
    points, encoder, unreadable = encoder.embed(list(map(str, cells[present])))
    if unreadable:
        notes.append(f"{cells.name}: left out {len(unreadable):,} unreadable files: {some(unreadable, 100)}.")
    notes.append(f"{cells.name}: encoded with {encoder.source}.")
    values = np.full((len(cells), points.shape[1]), np.nan, dtype=np.float32)
    values[present] = points
    return replace(view, values=values, columns=None, present=~np.isnan(values[:, 0])), encoder


def count_words(cells: pd.Series[Any]) -> tuple[Any, pd.Index[Any]]:
    documents = cells.astype(object).fillna("").astype(str).str.normalize("NFC")
    words = [_WORD.findall(document.lower()) for document in documents]
    columns, vocabulary = pd.factorize(np.array(list(chain.from_iterable(words)), dtype=object), sort=True)
    starts = np.cumsum([0, *map(len, words)])
    names = pd.Index(vocabulary if len(vocabulary) else [""])  # a view needs a column, even without any word
    counts = sparse.csr_array((np.ones(len(columns), dtype=np.int64), columns, starts), (len(words), len(names)))
    counts.sum_duplicates()
    return counts, names


def _word_counts(cells: pd.Series[Any]) -> CheckedView:
    counts, names = count_words(cells)
    return replace(_rows_of(str(cells.name), cells), values=counts, columns=names, present=cells.notna().to_numpy())
