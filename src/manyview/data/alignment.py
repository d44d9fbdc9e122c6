"""Bring the rows of all views into one order."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview.data.validation import CheckedView
from manyview.errors import InputError, some


def align(views: list[CheckedView]) -> tuple[list[CheckedView], "pd.Index[Any] | None"]:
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
    _require_overlap(named)
    union = named[0][1].append([ids for _, ids in named[1:]]).unique()
    return [_reindex(view, ids, union) for view, ids in named], union


def is_row_numbers(index: "pd.Index[Any]") -> bool:
    """pandas' default index names nothing, so a table that is shorter cannot be said to lack given samples."""
    return isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1


def _require_equal_lengths(views: list[CheckedView]) -> None:
    if len({view.values.shape[0] for view in views}) > 1:
        counts = ", ".join(f"{view.name!r} has {view.values.shape[0]}" for view in views)
        raise InputError(
            f"The views differ in their number of rows: {counts}. Samples go in rows. "
            "If some samples lack a view, give every view ids, or give those samples a row of NaN."
        )


def _require_overlap(named: list[tuple[CheckedView, "pd.Index[Any]"]]) -> None:
    """Every view must be linked to the first through shared ids, directly or by way of other views."""
    (first, reached), *waiting = named
    while waiting:
        linked = [bool(ids.isin(reached).any()) for _, ids in waiting]
        if not any(linked):
            view, ids = waiting[0]
            raise InputError(
                f"Views {first.name!r} and {view.name!r} have no ids in common: the first has "
                f"{some(reached, 3)} and the second {some(ids, 3)}. Name the samples alike in both."
            )
        reached = reached.append([ids for (_, ids), link in zip(waiting, linked, strict=True) if link])
        waiting = [entry for entry, link in zip(waiting, linked, strict=True) if not link]


def _reindex(view: CheckedView, ids: "pd.Index[Any]", union: "pd.Index[Any]") -> CheckedView:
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
    return replace(view, values=values, ids=union, present=view.present[source] & found)
