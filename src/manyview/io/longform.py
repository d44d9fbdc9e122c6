"""Tables with a row for each sample and feature."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from manyview.data.vocabulary import FEATURE_NAME, ID_NAME, VIEW_NAME
from manyview.errors import InputError
from manyview.io.contents import ReadOptions
from manyview.io.limits import require_room
from manyview.io.tables import Table, from_frame

_MOST_COLUMNS = 6  # sample, feature, value, view, and a group or a unit
_MOSTLY = 0.5  # of all pairs; without telling names, a long table must have so many
_FULL = 0.9  # of all pairs; counts that fill fewer, and are never zero, have left their zeros out


class _Roles(NamedTuple):
    sample: int
    feature: int
    value: int
    view: int | None


def widened(table: Table, options: ReadOptions) -> list[Table]:
    """One table per view if this one is in long form, and else just this one."""
    if len(table.names) > _MOST_COLUMNS or options.columns or (roles := _roles(table, options)) is None:
        return [table]
    cells = pd.DataFrame({"sample": table.words[roles.sample], "feature": table.words[roles.feature]})
    cells["view"] = table.name if roles.view is None else table.words[roles.view]
    names_features = FEATURE_NAME.fullmatch(table.names[roles.feature])
    is_named = names_features or ID_NAME.fullmatch(table.names[roles.sample])
    if not is_named and len(cells) < _MOSTLY * cells["sample"].nunique() * cells["feature"].nunique():
        return [table]  # two columns of categories, whose pairs happen not to repeat
    for sample, feature, _ in cells[cells.duplicated()].to_numpy()[:1]:
        if not names_features:
            return [table]
        raise InputError(f"It is in long form, but has several values of {feature!r} for {sample!r}. Keep one of them.")
    if fault := table.faults.get(roles.value):
        raise InputError(f"Data row {fault[0] + 1} holds {fault[1][:40]!r}, which is not a number. Correct the cell.")
    samples = "rows" if is_named else None
    views = cells[cells["sample"] != ""].groupby("view", sort=False)
    return [replace(_pivot(str(view), own, table, roles, options), samples=samples) for view, own in views]


def _roles(table: Table, options: ReadOptions) -> _Roles | None:
    """There must be one column of numbers, and at least two whose names or numbers all repeat."""
    names = table.names
    free = [at for at, name in enumerate(names) if name not in options.text_columns and (name or table.is_text[at])]
    samples, features, views = (
        [at for at in free if one.fullmatch(names[at])] for one in (ID_NAME, FEATURE_NAME, VIEW_NAME)
    )
    keys = [at for at in free if at in table.words and (table.is_text[at] or at in (0, *samples, *features))]
    values = [at for at in free if at not in keys]
    if len(values) != 1 or len(keys) < 2 or any(table.words[at].is_unique for at in keys):
        return None
    view = views[0] if views and views[0] in keys and len(keys) > 2 else None
    # Samples come first, unless their names say otherwise.
    keys = sorted((at for at in keys if at != view), key=lambda at: (at in features, at not in samples))
    return _Roles(keys[0], next((at for at in keys[1:] if at in features), keys[1]), values[0], view)


def _pivot(view: str, cells: pd.DataFrame, table: Table, roles: _Roles, options: ReadOptions) -> Table:
    (rows, ids), (columns, names) = pd.factorize(cells["sample"]), pd.factorize(cells["feature"])
    given, key = table.values[cells.index, roles.value], table.names[roles.sample]
    require_room(8 * len(ids) * len(names))
    are_counts = len(given) < _FULL * len(ids) * len(names) and given.min() == 1 and not (given % 1).any()
    values = np.full((len(ids), len(names)), 0.0 if are_counts else np.nan)
    values[rows, columns] = given
    frame = pd.DataFrame(values, pd.Index(ids, name=key), names)
    for at in (at for at in table.words if table.names[at] in options.text_columns):
        frame[table.names[at]] = pd.Series(table.words[at][cells.index]).groupby(rows).first().to_numpy()
    note = f"read in long form, with samples from {key!r}; absent values are {'zeros' if are_counts else 'gaps'}."
    return replace(from_frame(view, frame, options), place=table.place, folder=table.folder, notes=[*table.notes, note])
