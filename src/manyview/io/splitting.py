"""Tables that hold several views, or hold one in long form."""

import re
from dataclasses import replace
from fnmatch import translate

import numpy as np
import pandas as pd

from manyview.errors import InputError, some
from manyview.io.contents import ReadOptions
from manyview.io.limits import require_room
from manyview.io.tables import Table, from_frame
from manyview.io.vocabulary import FEATURE_NAME, ID_NAME, VIEW_NAME

_MOST_LONG_COLUMNS = 6  # sample, feature, value, view, and a group or a unit


def by_patterns(tables: list[Table], options: ReadOptions) -> list[Table]:
    """A pattern picks the columns of the table that it is named after, or makes a new view of any table's columns."""
    parts: dict[Table, dict[str, Table]] = {table: {} for table in tables}
    for view, pattern in options.columns:
        fits, found = re.compile(translate(pattern)).match, False
        for table in [table for table in tables if table.name == view] or tables:
            if (chosen := np.array([name == pattern or bool(fits(name)) for name in table.names])).any():
                if found:
                    raise InputError(f"Several tables have columns like {pattern!r}. Name the view after one of them.")
                before, star, after = pattern.partition("*")
                affixes = (before, after) if star and not re.search(r"[*?\[]", before + after) else ("", "")
                if earlier := parts[table].get(view):
                    chosen, affixes = chosen | earlier.measured, ("", "")
                parts[table][view], found = replace(table, name=view, measured=chosen, affixes=affixes, notes=[]), True
        if not found and not options.for_model:
            names = (name for table in tables for name in table.names if name)
            raise InputError(f"No column is like {pattern!r}. The columns are {some(names, 12)}.")
    return [part for table in tables for part in parts[table].values() or [table]]


def by_prefix(name: str, view: pd.DataFrame, options: ReadOptions) -> dict[str, pd.DataFrame]:
    groups: dict[str, list[int]] = {}
    for at, column in enumerate(view.columns):
        prefix, mark, _ = str(column).partition(str(options.split_prefix))
        if not (mark and prefix) and column not in (*options.text, *options.categorical):
            raise InputError(
                f"Column {column!r} of {name} has no prefix before {options.split_prefix!r}, so it belongs to no view "
                f"({some(groups) or 'none so far'}). Rename it, or leave it out with --drop."
            )
        groups.setdefault(prefix if mark and column not in options.text else name, []).append(at)
    return {prefix: view.iloc[:, columns] for prefix, columns in groups.items()}


def widened(table: Table, options: ReadOptions) -> list[Table]:
    """One table per view if this one has a row for each sample and feature, and else just this one."""
    free = [at for at, name in enumerate(table.names[: _MOST_LONG_COLUMNS + 1]) if name not in options.text_columns]
    keys = [at for at in free if at in table.words and (table.is_text[at] or table.names[at])]
    keys = [
        at
        for at in keys
        if table.is_text[at] or at == 0 or ID_NAME.fullmatch(table.names[at]) or FEATURE_NAME.fullmatch(table.names[at])
    ]
    measures = [at for at in free if at not in keys and table.names[at]]
    if len(table.names) > _MOST_LONG_COLUMNS or len(measures) != 1 or options.columns:
        return [table]
    keys = [at for at in keys if not table.words[at].is_unique]
    views = [at for at in keys if VIEW_NAME.fullmatch(table.names[at])][: len(keys) > 2]
    named = [[at for at in keys if kind.fullmatch(table.names[at])] for kind in (ID_NAME, FEATURE_NAME)]
    samples = [at for at in [*named[0], *keys] if at not in named[1] + views][:1]
    features = [at for at in [*named[1], *keys] if at not in samples + views][:1]
    if (
        not samples
        or not features
        or any(table.is_text[at] and table.words[at].is_unique for at in free if at in table.words)
    ):
        return [table]
    cells = pd.DataFrame({"view": table.words[views[0]] if views else table.name, "sample": table.words[samples[0]]})
    cells["feature"] = table.words[features[0]]
    if (repeats := cells.duplicated()).any():
        if not named[1]:
            return [table]
        _, sample, feature = cells[repeats].iloc[0]
        raise InputError(f"It is in long form, but has several values of {feature!r} for {sample!r}. Keep one of them.")
    for row, cell in [table.faults[measures[0]]] if measures[0] in table.faults else []:
        raise InputError(
            f"Data row {row + 1} holds {cell[:40]!r}, which is not a number. Correct it, or use --missing."
        )
    cells["value"], wide = table.values[:, measures[0]], []
    for view, own in cells[cells["sample"] != ""].groupby("view", sort=False):
        (rows, ids), (columns, names) = pd.factorize(own["sample"]), pd.factorize(own["feature"])
        require_room(8 * len(ids) * len(names))
        are_counts = len(own) < len(ids) * len(names) and (own["value"] % 1 == 0).all() and own["value"].min() == 1
        values = np.full((len(ids), len(names)), 0 if are_counts and len(own) < 0.9 * len(ids) * len(names) else np.nan)
        absent = "zeros" if values[0, 0] == 0 else "gaps"
        values[rows, columns] = own["value"]
        frame = pd.DataFrame(values, pd.Index(ids, name=table.names[samples[0]]), names)
        for at in (at for at in table.words if table.names[at] in options.text_columns):
            frame[table.names[at]] = pd.Series(table.words[at][own.index]).groupby(rows).first().to_numpy()
        wide.append(
            replace(from_frame(str(view), frame, options), place=table.place, samples="rows" if any(named) else None)
        )
        wide[-1].notes = [
            *table.notes,
            f"read in long form, with samples from {frame.index.name!r}; absent values are {absent}.",
        ]
    return wide
