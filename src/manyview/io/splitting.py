"""Tables that hold several views side by side."""

import re
from dataclasses import replace
from fnmatch import translate

import numpy as np
import pandas as pd

from manyview.errors import InputError, some
from manyview.io.contents import ReadOptions
from manyview.io.tables import Table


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
                if not parts[table]:
                    chosen |= pd.Index(table.names).isin(options.word_columns)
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
