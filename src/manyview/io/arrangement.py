"""Turn a table into a view, by the reading that was chosen for it."""

import re
from itertools import takewhile
from os.path import isfile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from manyview._arrays import Bools, Floats, row_blocks
from manyview.data.cells import UNDETECTED, to_numbers, to_words
from manyview.data.columns import label_problems, words_among_numbers
from manyview.data.ids import Ids
from manyview.data.mixed import Wishes, read_columns
from manyview.data.vocabulary import COUNTER_SUMMARY, IMAGE_FILE, LESSER_SUMMARY, SUMMARY
from manyview.errors import raise_all, some
from manyview.io.contents import ReadOptions
from manyview.io.readings import FEW, NAMED, PADDED, Reading
from manyview.io.tables import PROBED_ROWS, Table, as_slice, ends


def to_view(table: Table, chosen: Reading, others: list[Reading], options: ReadOptions) -> pd.DataFrame:
    """Samples by features, with words where a column has them. `others` are its other readings."""
    keys = table.words.get(-1 if chosen.key is None else chosen.key)
    rows = _rows_of_data(table, keys)
    columns = _sample_columns(table, chosen) if chosen.turned else _feature_columns(table, chosen, others, options)
    words = {} if chosen.turned else _word_columns(table, columns, rows, options)
    problems = [
        f"Column {table.names[at] or f'number {at + 1}'!r} holds {cell[:40]!r} in data row {row + 1}"
        + ("" if keys is None else f" ({keys[row]!r})")
        + ", which is not a number. Correct the cell, name the word with --missing, or name the column with --labels, "
        "--categorical, --text, --id-column or --drop."
        for at, (row, cell) in sorted(table.faults.items())
        if columns[at] and rows[row] and at not in words
    ]
    values = table.values[as_slice(rows)][:, as_slice(columns)]
    if chosen.turned:
        assert chosen.ids is not None and chosen.samples is not None
        ids = chosen.ids[columns[chosen.samples]] if table.has_header else chosen.ids
        features = None if keys is None else keys[rows].where(keys[rows] != "", "unnamed")
        frame = pd.DataFrame(_at_lowest(values.T, table), columns=features, copy=False)
        return _indexed(frame, ids, "columns", problems)
    names = [table.names[at] or f"column {at + 1}" for at in np.flatnonzero(columns)] if table.has_header else None
    frame = pd.DataFrame(_at_lowest(values, table), columns=names, copy=False)
    for at, cells in words.items():
        frame.isetitem(int(columns[:at].sum()), cells)
    problems += label_problems(table.name, frame)
    if problems:  # what the later reading of the columns would find is told now as well
        later = read_columns(table.name, frame, Wishes.of((), (), {}, options.like))[1]
        problems += [problem for problem in later if problem not in problems]
    for at, cells in table.words.items():
        is_used = table.measured[at] and (
            table.names[at] in options.word_columns
            or (not (options.has_pictures or options.for_model) and _is_only_content(table, chosen, at, columns))
        )
        if is_used or table.names[at] in (options.labels, *options.aside):
            frame[table.names[at]] = _as_words(table, cells[rows], options)
    return _indexed(
        frame, None if chosen.ids is None else chosen.ids if rows.all() else chosen.ids[rows], "data rows", problems
    )


def _word_columns(table: Table, columns: Bools, rows: Bools, options: ReadOptions) -> dict[int, Any]:
    """The columns whose words are no slips. Where one word stands for a gap, the other cells are numbers."""
    found = {}
    for at in (at for at in table.faults if columns[at] and at in table.words and table.has_header):
        cells = _as_words(table, table.words[at][rows], options)
        codes, distinct = pd.factorize(cells)
        numbers, wrong = to_numbers(pa.array(distinct, pa.string()), table.decimal, options.missing)
        role = words_among_numbers(
            np.bincount(codes + 1)[1:][wrong], int(np.sum(codes >= 0)), len(distinct) - len(wrong)
        )
        if role != "stray":
            found[at] = (
                np.where(codes == wrong[0], cells, np.append(numbers, np.nan)[codes]) if role == "gap" else cells
            )
    return found


def _as_words(table: Table, cells: pd.Index[Any], options: ReadOptions) -> Any:
    """With None for a gap. Paths of pictures start from the table's folder, if they lead somewhere from there."""
    words = to_words(pa.array(cells, pa.string()), options.missing)
    paths = [word for word in words[:PROBED_ROWS] if word and IMAGE_FILE.fullmatch(word)]
    if any(isfile(table.folder / path.replace("\\", "/")) for path in paths):  # noqa: PTH113 (any text may stand here)
        return np.array([word and str(table.folder / word.replace("\\", "/")) for word in words], dtype=object)
    return words


def _is_only_content(table: Table, chosen: Reading, at: int, columns: Bools) -> bool:
    """Whether this is a key of pictures in a table without measurements, which makes them a view as well."""
    if at != chosen.key or not table.is_text[columns].all() or not table.has_header:
        return False
    first = _as_words(table, table.words[at][:PROBED_ROWS], ReadOptions())
    return any(word and IMAGE_FILE.fullmatch(word) and isfile(word) for word in first)  # noqa: PTH113


def _rows_of_data(table: Table, keys: Ids | None) -> Bools:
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
        elif columns[one.key] and (
            (one.merit == NAMED and not table.is_text[one.key])
            or one.is_index
            or (one.counts_rows and len(table.values) > FEW)
        ):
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


def _indexed(frame: pd.DataFrame, ids: Any, what: str, problems: list[str]) -> pd.DataFrame:
    """Raises the `problems`, with any of the ids."""
    if ids is not None:
        frame.index = ids
    if ids is not None and "" in ids:
        nameless = ids == ""
        for row in np.flatnonzero(nameless)[frame[nameless].notna().any(axis=1)][:1]:
            problems.append(f"Data row {row + 1} has values but no id. Give it one, or remove it.")
        frame = frame[~nameless]
    for repeated in frame.index[frame.index.duplicated()][:1]:
        first, second = np.flatnonzero(ids == repeated)[:2] + 1
        problems.append(
            f"The id {repeated!r} is repeated, in {what} {first} and {second}. Make the ids unique. If they are no "
            "ids, name that column with --labels, --categorical or --drop; if they name features, use --samples."
        )
    raise_all(problems)
    return frame
