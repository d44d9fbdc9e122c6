"""Read the rows of a sheet into a table."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from manyview._arrays import Bools, Floats, Ints
from manyview._threads import thread_map
from manyview.data.cells import GAP_SPELLINGS, find_decimal, to_numbers
from manyview.data.vocabulary import FEATURE_NAME, ID_NAME
from manyview.errors import InputError
from manyview.io.contents import ReadOptions
from manyview.io.layout import Layout
from manyview.io.limits import require_room
from manyview.io.sheets import Sheet
from manyview.io.tables import Faults, Table, add_words, as_slice, ends

Block = Callable[[], Any]  # gives the cells of some rows, in whichever thread calls it

_ROOM = 1.2  # the first rows may be longer than the rest
_CODE = re.compile(r"0\d+|\d{16,}")  # digits that a float would not give back
_BLOCK_CELLS, _BLOCKS_AT_ONCE = 2**16, 8  # they stay within the processor's cache
_COLUMN_OVERHEAD = 4000  # Arrow's reader spends as much memory on a column as on so many cells


def parse_sheet(sheet: Sheet, layout: Layout, options: ReadOptions) -> Table:
    names, rows = layout.names, layout.rows
    is_word = layout.is_text | layout.has_text | pd.Index(names).isin(options.spelled_columns)
    for at in ends(len(names)):
        cells = [row[at].strip() for row in rows]
        is_key = ID_NAME.fullmatch(names[at]) or FEATURE_NAME.fullmatch(names[at]) or (at == 0 and cells[0].isdigit())
        is_word[at] |= bool(is_key or any(map(_CODE.fullmatch, cells)))
    probed = [at for at in ends(len(names)) if not layout.is_text[at] and (layout.has_text[at] or not is_word[at])]
    decimal = options.decimal or find_decimal(
        pa.array([row[at] for row in rows for at in probed], pa.string()), sheet.delimiter
    )
    n_rows = sheet.size / np.mean([sum(map(len, row)) + len(row) for row in rows])
    require_room(8 * len(names) * n_rows)
    values, words, faults = _cells(sheet, layout, is_word, decimal, options.missing, n_rows)
    table = Table(sheet.name, names, values, layout.is_text, {}, faults, np.arange(len(names)) >= layout.n_descriptions)
    table.has_header, table.decimal = layout.has_header, decimal
    table.samples = "columns" if layout.n_descriptions or names[0] == "ID_REF" else None  # GCT, or GEO's series matrix
    if not sheet.encoding.startswith("utf") and not options.encoding:
        table.notes.append(f"read as {sheet.encoding}; if names look wrong, use --encoding.")
    for at, cells in words.items():
        add_words(table, at, cells, decimal, options)
    return table


def _cells(
    sheet: Sheet, layout: Layout, is_word: Bools, decimal: str | None, missing: Sequence[str], n_rows: float
) -> tuple[Floats, dict[int, Any], Faults]:
    """By the quickest way that the file allows."""
    # Arrow would call Python from its threads to decode other text, which can abort the program as it exits.
    if n_rows > max(_COLUMN_OVERHEAD, len(is_word)) and sheet.encoding.startswith("utf-8") and not missing:
        with suppress(pa.ArrowInvalid, _IrregularError):
            return _by_columns(sheet, layout, is_word, decimal)
    with suppress(_IrregularError):
        return _by_rows(_split_lines(sheet, layout), is_word, decimal, missing, n_rows)
    return _by_rows(_parsed_rows(sheet, layout), is_word, decimal, missing, n_rows)


def _by_columns(
    sheet: Sheet, layout: Layout, is_word: Bools, decimal: str | None
) -> tuple[Floats, dict[int, Any], Faults]:
    """Arrow's reader, for tall tables of plain numbers."""
    types = {str(at): pa.string() if word else pa.float64() for at, word in enumerate(is_word)}
    source = pa.BufferReader(sheet.source) if isinstance(sheet.source, bytes) else pa.OSFile(bytes(sheet.source))
    with pa.input_stream(source, "gzip" if sheet.is_packed else None) as file:
        cells = pyarrow.csv.read_csv(
            file,
            pyarrow.csv.ReadOptions(
                column_names=list(types), skip_rows=layout.skipped_lines, block_size=max(2**22, 2000 * len(types))
            ),
            pyarrow.csv.ParseOptions(delimiter=sheet.delimiter, newlines_in_values=bool(layout.is_text[1:].any())),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=GAP_SPELLINGS, decimal_point=decimal or "."),
        )
    words = {at: cells.column(at).combine_chunks() for at in np.flatnonzero(is_word).tolist()}
    if any(pc.any(pc.match_substring(one, mark)).as_py() for one in words.values() for mark in "\r\n"):
        raise _IrregularError  # a quotation mark may have swallowed rows
    values, columns = np.empty((len(cells), len(types))), as_slice(~is_word)
    batches = [] if is_word.all() else cells.select(np.flatnonzero(~is_word).tolist()).to_batches()

    def copy(batch: Any, end: int) -> None:
        values[end - len(batch) : end, columns] = batch.to_tensor(null_to_nan=True).to_numpy()

    thread_map(lambda job: copy(*job), zip(batches, accumulate(map(len, batches)), strict=True))
    del cells, batches
    pa.default_memory_pool().release_unused()
    return values, words, {}


def _by_rows(
    blocks: Iterator[Block], is_word: Bools, decimal: str | None, missing: Sequence[str], expected_rows: float
) -> tuple[Floats, dict[int, Any], Faults]:
    """From blocks of rows that are each one list of cells, so that width costs nothing."""
    width, faults, n_rows = len(is_word), Faults(), 0
    values = np.empty((int(_ROOM * expected_rows) + 1, width))
    words: dict[int, list[Any]] = {int(at): [] for at in np.flatnonzero(is_word)}

    def convert(block: Block) -> tuple[Any, Floats, Ints]:
        cells = block()
        return cells, *to_numbers(cells, decimal, missing, np.tile(is_word, len(cells) // width))

    while found := thread_map(convert, islice(blocks, _BLOCKS_AT_ONCE)):
        for cells, numbers, wrong in found:
            for at, column in words.items():
                column.append(cells.take(np.arange(at, len(cells), width)))
            for cell in wrong[np.unique(wrong % width, return_index=True)[1]].tolist():
                faults.setdefault(cell % width, (n_rows + cell // width, cells[cell].as_py().strip()))
            if (end := n_rows + len(numbers) // width) > len(values):
                require_room(8 * width * (_ROOM - 1) * end)
                values.resize((int(_ROOM * end), width), refcheck=False)
            values[n_rows:end], n_rows = numbers.reshape(-1, width), end
    values.resize((n_rows, width), refcheck=False)
    return values, {at: pa.concat_arrays(column) for at, column in words.items()}, faults


class _IrregularError(Exception):
    """The lines cannot simply be split at the delimiter."""


def _split_lines(sheet: Sheet, layout: Layout) -> Iterator[Block]:
    def split(lines: list[str]) -> Any:
        rows = pc.split_pattern(pc.utf8_rtrim(pa.array(lines, pa.large_string()), "\r\n"), sheet.delimiter)
        cells = rows.flatten().cast(pa.string())
        if (pc.list_value_length(rows).to_numpy() != len(layout.names)).any():
            raise _IrregularError
        if n_quotes := sum(line.count('"') for line in lines):  # they may only stand around whole cells
            if n_quotes != 2 * pc.sum(pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"'))).as_py():
                raise _IrregularError
            return pc.ascii_trim(cells, '"')
        return cells

    lines = (line for line in islice(sheet.lines(), layout.skipped_lines, None) if not line.isspace())
    while block := list(islice(lines, 1 + _BLOCK_CELLS // len(layout.names))):
        yield partial(split, block)


def _parsed_rows(sheet: Sheet, layout: Layout) -> Iterator[Block]:
    cells: list[str] = []
    for line, row in (one for one in sheet.rows() if one[0] > layout.skipped_lines):
        if len(row) == len(layout.names):
            cells += row
        elif "".join(row).strip(" \t`") and not row[0].startswith("# "):
            raise InputError(f"Line {line} has {len(row)} cells, and the others {len(layout.names)}.")
        if len(cells) >= _BLOCK_CELLS:
            yield partial(pa.array, cells, pa.string())
            cells = []
    yield partial(pa.array, cells, pa.string())
