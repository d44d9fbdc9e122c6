"""Turn the tables of one data set into views: the right way round, split, and without their labels."""

import re
from typing import Any

import numpy as np
import pandas as pd

from manyview.data.alignment import is_row_numbers
from manyview.errors import InputError, some
from manyview.io.contents import Contents, ReadOptions
from manyview.io.variables import LABEL_NAME

_FEATURE_NAME = re.compile(r"gene|probe|feature|symbol|transcript|protein|peak|mirna|metabolite|otu", re.IGNORECASE)
_MOST_CLASSES_SHARE = 0.5  # with more distinct values than this, a column is a measurement


def arrange(tables: dict[str, pd.DataFrame], options: ReadOptions) -> Contents:
    contents = Contents({})
    for name in options.drop:
        if not options.for_model and not any(name in table for table in tables.values()):
            raise InputError(f"No table has a column {name!r} to drop.")
    tables = _without_blank_rows(tables)
    for name, table in tables.items():
        if options.labels in table:
            found = table[options.labels]
            contents.labels = found if contents.labels is None else contents.labels.combine_first(found)
        for column in (*options.drop, options.labels):
            if column in table:
                del table[column]
        _refuse_labels(name, table, options)
    tables = {name: table for name, table in tables.items() if table.shape[1]}
    for name in _transposed(tables, options):
        tables[name] = tables[name].T
        contents.notes.append(f"{name}: samples are in columns.")
    for name, table in tables.items():
        contents.views |= _split(name, table, options) if options.split_prefix else {name: table}
    return contents


def _without_blank_rows(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Without ids, a blank row is a sample that lacks the view if the tables then line up, and else nothing."""
    blank = {name: table.isna().all(axis=1).to_numpy() for name, table in tables.items() if is_row_numbers(table.index)}
    if len({len(rows) for rows in blank.values()}) == 1:
        everywhere = np.logical_and.reduce(list(blank.values()))
        blank = {name: rows & everywhere for name, rows in blank.items()}
    elif len({int((~rows).sum()) for rows in blank.values()}) > 1:
        return tables
    return tables | {name: tables[name][~rows].reset_index(drop=True) for name, rows in blank.items() if rows.any()}


def _refuse_labels(name: str, table: pd.DataFrame, options: ReadOptions) -> None:
    """Classes written as numbers would otherwise be clustered on, and give away the answer."""
    for column in table.columns:
        if (
            isinstance(column, str)
            and column not in (*options.text, *options.categorical)
            and LABEL_NAME.fullmatch(column)
        ):
            values = table[[column]].dropna().to_numpy()
            if not (values % 1).any() and 1 < len(np.unique(values)) <= _MOST_CLASSES_SHARE * len(values):
                raise InputError(
                    f"Column {column!r} of {name} looks like class labels. Score against it with --labels {column}, "
                    f"leave it out with --drop {column}, or cluster on it with --categorical {column}."
                )


def _transposed(tables: dict[str, pd.DataFrame], options: ReadOptions) -> list[str]:
    """The tables whose header names the samples, as another table's ids or a corner cell such as "gene" show."""
    if options.samples:
        return list(tables) if options.samples == "columns" else []

    def matches(names: "pd.Index[Any]", others: list["pd.Index[Any]"], least: float) -> bool:
        return not is_row_numbers(names) and any(names.isin(other).mean() > least for other in others)

    flipped = []
    for name, table in tables.items():
        others = [other for key, other in tables.items() if key != name]
        ids, headers = [other.index for other in others], [other.columns for other in others]
        if is_row_numbers(table.index):
            continue
        if matches(table.columns, ids, 0.5) and not matches(table.index, [*ids, table.columns], 0.5):
            flipped.append(name)
        elif matches(table.columns, headers, 0.5) and not matches(table.columns, ids, 0.5):
            if _FEATURE_NAME.match(str(table.index.name)):
                flipped.append(name)
            elif not matches(table.index, ids, 0):
                raise InputError(
                    f"{name} and the other tables have no ids in common, but their headers match. If the header names "
                    "the samples, say so with --samples columns; if not, name the samples alike in all tables."
                )
    return flipped


def _split(name: str, table: pd.DataFrame, options: ReadOptions) -> dict[str, pd.DataFrame]:
    groups: dict[str, list[str]] = {}
    for column in table.columns:
        prefix, mark, _ = str(column).partition(str(options.split_prefix))
        if not (mark and prefix) and column not in (*options.text, *options.categorical):
            raise InputError(
                f"Column {column!r} of {name} has no prefix before {options.split_prefix!r}, so it belongs to no view "
                f"({some(groups) or 'none so far'}). Rename it, or leave it out with --drop."
            )
        groups.setdefault(prefix if mark and column not in options.text else f"{name}", []).append(column)
    return {prefix: table[columns] for prefix, columns in groups.items()}
