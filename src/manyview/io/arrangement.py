"""Turn a table into a view, by the reading that was chosen for it."""

import re
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from manyview._arrays import Bools, Floats, row_blocks
from manyview.data.ids import Ids
from manyview.errors import InputError, some
from manyview.io.cells import UNDETECTED, to_words
from manyview.io.contents import ReadOptions
from manyview.io.readings import FEW, NAMED, PADDED, Reading
from manyview.io.tables import Table, as_slice, ends
from manyview.io.vocabulary import COUNTER_SUMMARY, LABEL_NAME, LESSER_SUMMARY, SUMMARY

_MOST_CLASSES_SHARE = 0.5  # with more distinct values than this, a column is a measurement


def to_view(table: Table, chosen: Reading, others: list[Reading], options: ReadOptions) -> pd.DataFrame:
    """Samples by features, with the columns that options name as words. `others` are its other readings."""
    keys = table.words.get(-1 if chosen.key is None else chosen.key)
    rows = _rows_of_data(table, keys)
    columns = _sample_columns(table, chosen) if chosen.turned else _feature_columns(table, chosen, others, options)
    for at, (row, cell) in sorted(table.faults.items()):
        if columns[at] and rows[row]:
            place = f"data row {row + 1}" + ("" if keys is None else f" ({keys[row]!r})")
            raise InputError(
                f"Column {table.names[at] or f'number {at + 1}'!r} holds {cell[:40]!r} in {place}, which is not a "
                "number. Correct the cell, name the word with --missing, or name the column with --labels, "
                "--categorical, --text, --id-column or --drop."
            )
    values = table.values[as_slice(rows)][:, as_slice(columns)]
    if chosen.turned:
        assert chosen.ids is not None and chosen.samples is not None
        ids = chosen.ids[columns[chosen.samples]] if table.has_header else chosen.ids
        features = None if keys is None else keys[rows].where(keys[rows] != "", "unnamed")
        return _indexed(pd.DataFrame(_at_lowest(values.T, table), columns=features, copy=False), ids, "columns")
    names = [table.names[at] or f"column {at + 1}" for at in np.flatnonzero(columns)] if table.has_header else None
    frame = pd.DataFrame(_at_lowest(values, table), columns=names, copy=False)
    _refuse_labels(table.name, frame)
    for at, cells in table.words.items():
        if table.names[at] in (options.labels, options.batch) or (
            table.measured[at] and table.names[at] in options.word_columns
        ):
            frame[table.names[at]] = to_words(pa.array(cells[rows], pa.string()), options.missing)
    if chosen.ids is None:
        return frame
    return _indexed(frame, chosen.ids if rows.all() else chosen.ids[rows], "data rows")


def _rows_of_data(table: Table, keys: "Ids | None") -> Bools:
    """All but the totals and means that close a table, and the rows in which read counters report the rest."""
    if keys is None:
        return np.ones(len(table.values), dtype=bool)
    outer = [keys[at] for at in ends(len(keys)) if keys[at]]
    last = list(takewhile(lambda name: SUMMARY.fullmatch(name) or LESSER_SUMMARY.fullmatch(name), outer[:0:-1]))[::-1]
    summaries = [*(last if any(map(SUMMARY.fullmatch, last)) else []), *filter(COUNTER_SUMMARY.fullmatch, outer)]
    if not summaries:
        return np.ones(len(table.values), dtype=bool)
    table.notes.append(f"left out {some(summaries)}, as a summary of the other rows.")
    return ~keys.isin(summaries)


def _feature_columns(table: Table, chosen: Reading, others: list[Reading], options: ReadOptions) -> Bools:
    names = pd.Index(table.names)
    columns = table.measured & ~names.isin(options.text_columns)
    for at in np.flatnonzero((names == "") & table.has_header & ~table.is_text):
        columns[at] &= not np.isnan(table.values[:, at]).all()
    for one in others:
        if one.key is None or one.turned:
            continue
        name = repr(one.key_name or one.key + 1)
        if one.key == chosen.key:
            columns[one.key] = False
            if one.merit < PADDED and not (table.is_text[one.key] or one.counts_rows or one.is_index):
                table.notes.append(f"ids come from column {name}; if it is a feature, use --id-column ''.")
        elif columns[one.key] and (one.merit == NAMED or one.is_index or (one.counts_rows and len(table.values) > FEW)):
            columns[one.key] = False
            if one.key_name:
                table.notes.append(f"left out column {name}, which only numbers or names the rows.")
    return np.asarray(columns)


def _sample_columns(table: Table, chosen: Reading) -> Bools:
    """Without a column at either end that is unlike the samples in its name and in its values."""
    assert chosen.samples is not None
    columns, places = chosen.samples.copy(), np.flatnonzero(chosen.samples)
    probed = places[ends(len(places))]
    numbered = np.array([bool(re.search(r"\d", table.names[at])) for at in probed])
    if numbered.mean() >= 0.75 and numbered.sum() > 3:
        head = np.arcsinh(np.nan_to_num(table.values[:: 1 + len(table.values) // 500, probed]))
        profile = np.median(head[:, numbered], axis=1, keepdims=True)
        misfits = np.abs(head - profile).mean(axis=0)
        inside = np.maximum.accumulate(numbered) & np.maximum.accumulate(numbered[::-1])[::-1]
        columns[probed[~inside & (misfits > 1.5 * misfits[numbered].max())]] = False
    left_out = [
        name
        for at in ends(len(columns))
        if (name := table.names[at]) and table.measured[at] and not columns[at] and at != chosen.key
    ]
    described = f" Left out {some(left_out)}, as describing the features." if left_out else ""
    table.notes.append(f"samples are in columns.{described}")
    return columns


def _at_lowest(values: Floats, table: Table) -> Floats:
    """A value below the limit of detection is no gap: it becomes the lowest that its feature has."""
    if not any(np.fmin.reduce(table.values[rows], axis=None) == UNDETECTED for rows in row_blocks(*table.values.shape)):
        return values
    low = values == UNDETECTED
    if low.any():
        table.notes.append(f"{low.sum():,} values below the limit of detection count as their feature's lowest.")
    values[low] = np.nan
    np.copyto(values, np.fmin.reduce(values, axis=0), where=low)
    return values


def _indexed(frame: pd.DataFrame, ids: Any, what: str) -> pd.DataFrame:
    frame.index = ids
    if "" in ids:
        nameless = ids == ""
        for row in np.flatnonzero(nameless)[frame[nameless].notna().any(axis=1)][:1]:
            raise InputError(f"Data row {row + 1} has values but no id. Give it one, or remove it.")
        frame = frame[~nameless]
    if frame.index.has_duplicates:
        repeated = frame.index[frame.index.duplicated()][0]
        first, second = np.flatnonzero(ids == repeated)[:2] + 1
        raise InputError(
            f"The id {repeated!r} is repeated, in {what} {first} and {second}. Make the ids unique. If they are no "
            "ids, name that column with --labels, --categorical or --drop; if they name features, use --samples."
        )
    return frame


def _refuse_labels(name: str, frame: pd.DataFrame) -> None:
    """Classes written as numbers would otherwise be clustered on, and give away the answer."""
    for at, column in enumerate(frame.columns):
        if isinstance(column, str) and LABEL_NAME.fullmatch(column):
            values = frame.iloc[:, at].dropna().to_numpy()
            if not (values % 1).any() and 1 < len(np.unique(values)) <= _MOST_CLASSES_SHARE * len(values):
                raise InputError(
                    f"Column {column!r} of {name} looks like class labels. Score against it with --labels {column}, "
                    f"leave it out with --drop {column}, or cluster on it with --categorical {column}."
                )
