"""Bring the rows of all views, and the labels, into one order."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from manyview._arrays import Ints
from manyview.data.ids import Ids, Matching, find_ids, refuse_near_misses
from manyview.data.validation import CheckedView
from manyview.errors import InputError, some


def align(views: list[CheckedView], how: Matching, notes: list[str]) -> tuple[list[CheckedView], Ids | None]:
    """Match rows by id where views have ids, else by position. Ids keep the order they first appear in."""
    named = [(view, view.ids) for view in views if view.ids is not None]
    if all(is_row_numbers(ids) for _, ids in named) or all(ids.equals(named[0][1]) for _, ids in named):
        _require_equal_lengths(views)
        return views, named[0][1] if named else None
    for view in views:
        if view.ids is None or (is_row_numbers(view.ids) and any(ids.dtype.kind not in "iu" for _, ids in named)):
            raise InputError(
                f"View {view.name!r} has no ids, so its rows cannot be matched with the other views' ids. "
                "Give every view an id column or index."
            )
    spelled = _spelled_alike(named, how, notes)
    union = named[0][1].append([spelled[view.name] for view in views[1:]]).unique()
    return [_reindex(view, spelled[view.name], union) for view in views], union


def align_labels(labels: pd.Series[Any], ids: Ids, has_ids: bool, how: Matching) -> NDArray[Any]:
    """One label per id, or a gap. Samples without ids are numbered from 0, and their labels from 0 or 1."""
    labels = labels.astype(object)
    if not has_ids and len(labels) == len(ids) and labels.index.isin(ids + 1).all():
        ids = ids + 1
    distinct = labels[~labels.index.duplicated()]
    places = find_ids(distinct.index, ids, how)
    if how != "exact":
        refuse_near_misses(places, distinct.index, ids, "The table of labels")
    for repeated in labels.index[labels.index.duplicated()].intersection(distinct.index[places >= 0])[:1]:
        raise InputError(f"The id {repeated!r} is repeated. Give each sample one label.")
    return np.asarray(distinct[places >= 0].set_axis(places[places >= 0]).reindex(range(len(ids))))


def is_row_numbers(index: Ids) -> bool:
    """pandas' default index names nothing, so a table that is shorter cannot be said to lack given samples."""
    return isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1


def _require_equal_lengths(views: list[CheckedView]) -> None:
    if len({view.values.shape[0] for view in views}) > 1:
        counts = ", ".join(f"{view.name!r} has {view.values.shape[0]}" for view in views)
        raise InputError(
            f"The views differ in their number of rows: {counts}. Samples go in rows. "
            "If some samples lack a view, give every view ids, or give those samples a row of NaN."
        )


def _spelled_alike(named: list[tuple[CheckedView, Ids]], how: Matching, notes: list[str]) -> dict[str, Ids]:
    """Each view's ids in one spelling. Every view must be linked to the first, directly or by way of others."""
    (first, known), *waiting = named
    spelled = {first.name: known}
    while waiting:
        for at, (view, ids) in enumerate(waiting):
            places = find_ids(ids, known, how)
            if how != "exact" and ((places >= 0).any() or at == len(waiting) - 1):
                refuse_near_misses(places, ids, known, f"View {view.name!r}")
            if (places >= 0).any():
                break
        else:
            raise InputError(
                f"Views {first.name!r} and {view.name!r} have no ids in common: the first has "
                f"{some(known, 3)} and the second {some(ids, 3)}. Name the samples alike in both."
            )
        spelled[view.name] = _respelled(view.name, ids, known, places, notes)
        known = known.append(ids[places < 0])
        del waiting[at]
    return spelled


def _respelled(name: str, ids: Ids, known: Ids, places: Ints, notes: list[str]) -> Ids:
    if not len(changed := np.flatnonzero((places >= 0) & (known[places].to_numpy() != ids.to_numpy()))):
        return ids
    example = f"{str(ids[int(changed[0])])!r} with {str(known[int(places[changed[0]])])!r}"
    notes.append(f"{name}: matched {len(changed):,} ids that are spelled differently, such as {example}.")
    respelled: Ids = pd.Index(np.where(places >= 0, known[places].astype(object), ids.astype(object)))
    return respelled


def _reindex(view: CheckedView, ids: Ids, union: Ids) -> CheckedView:
    if ids.equals(union):
        return view
    source = ids.get_indexer(union)
    found = source >= 0
    if sparse.issparse(view.values):
        blank = sparse.csr_array((1, view.values.shape[1]), dtype=view.values.dtype)
        values = sparse.vstack([view.values, blank], format="csr")[source]
    else:
        values = view.values[source]
        if not found.all():
            values = values.astype(np.result_type(values.dtype, np.float32), copy=False)
            values[~found] = np.nan
    items = None if view.items is None else np.append(view.items, np.array([None]))[source]
    return replace(view, values=values, ids=union, present=view.present[source] & found, items=items)
