"""Delimited text and Excel sheets as grids of cells, before anything is known of their layout."""

import csv
import gzip
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import pyarrow as pa

from manyview.errors import InputError
from manyview.io.cells import is_number
from manyview.io.contents import ReadOptions
from manyview.io.limits import require_plausible, require_room, zip_bytes

HEAD_ROWS = 200  # room for any title lines, and a sample of the data
_HEAD_BYTES, _MOST_HEAD_BYTES = 2**20, 2**26  # the head grows for wide tables, up to this
_FEWEST_HEAD_LINES = 8  # a header and enough rows to compare
_DIALECT_CHARACTERS = 20_000  # finding the dialect is slow on more
# Tables are mostly digits, which leaves too little evidence to choose among all the world's encodings.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251"]


@dataclass
class Sheet:
    name: str
    source: Path | bytes
    encoding: str
    delimiter: str
    head: list[list[str]]  # the first rows, empty ones included
    line_ends: list[int]  # the number of lines up to and including each of those rows
    notes: list[str] = field(default_factory=list)

    def open(self) -> Any:
        return pa.OSFile(bytes(self.source)) if isinstance(self.source, Path) else pa.BufferReader(self.source)


def open_text(path: Path, options: ReadOptions) -> list[Sheet]:
    packed = path.suffix.lower() == ".gz"
    name = Path(path.stem).stem if packed else path.stem
    return [_sheet(name, b"".join(_unpack(path)) if packed else path, options.encoding, None)]


def _unpack(path: Path) -> Iterator[bytes]:
    with gzip.open(path) as file:
        while chunk := file.read(2**24):
            require_plausible(path, file.tell())
            yield chunk


def open_workbook(path: Path, options: ReadOptions) -> list[Sheet]:
    """Each visible sheet with cells, as text, so that one reader understands both kinds of table."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if path.suffix.lower() != ".xls":
        require_plausible(path, zip_bytes(path))
    sheets = []
    with CalamineWorkbook.from_path(path) as book:
        names = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        wanted = [name for name in names if name in (*options.views, options.labels)] if options.views else []
        for name in wanted or names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            if any(cell != "" for row in rows for cell in row):
                cells = (
                    (int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row)
                    for row in rows
                )
                csv.writer(text := StringIO()).writerows(cells)
                sheets.append(_sheet(name, text.getvalue().encode(), "utf_8", ","))
    if not sheets:
        raise InputError("It has no sheet with cells.")
    if len(sheets) == 1 and sheets[0].name not in options.views:
        sheets[0].name = path.stem
    return sheets


def _sheet(name: str, source: Path | bytes, encoding: str | None, delimiter: str | None) -> Sheet:
    sheet = Sheet(name, source, "", "", [], [])
    start = _first_lines(sheet)
    if encoding is None:
        guesses = charset_normalizer.from_bytes(start, cp_isolation=_ENCODINGS, threshold=1)
        guess = next((one for one in guesses if "utf_8" in one.could_be_from_charset), guesses.best())
        if guess is None:
            raise InputError("It is not text in a known encoding. Save it as UTF-8, or name one with --encoding.")
        encoding = guess.encoding
        if not encoding.startswith("utf"):
            sheet.notes.append(f"Read as {encoding}; if names look wrong, use --encoding.")
    text = start.decode(encoding).removeprefix("\ufeff")
    if not text.strip():
        raise InputError("It is empty.")
    sheet.encoding, sheet.delimiter = encoding, delimiter or _delimiter(text)
    if sheet.delimiter == " ":  # columns lined up with runs of spaces, as MATLAB's save -ascii writes them
        with sheet.open() as file:
            require_room(2 * file.size())
            text = re.sub(r"(?m)^ +| +(?=\r|$)|(?<= ) +", "", file.read().decode(encoding).removeprefix("\ufeff"))
        sheet.source, sheet.encoding = text.encode(), "utf_8"
    reader = csv.reader(StringIO(text, newline=""), delimiter=sheet.delimiter)
    for row in islice(reader, HEAD_ROWS):
        sheet.head.append(row)
        sheet.line_ends.append(reader.line_num)
    return sheet


def _first_lines(sheet: Sheet) -> bytes:
    """The start of the file, cut after a whole line."""
    with sheet.open() as file:
        start: bytes = file.read(_HEAD_BYTES)
        while max(start.count(b"\n"), start.count(b"\r")) < _FEWEST_HEAD_LINES and file.tell() < file.size():
            if len(start) >= _MOST_HEAD_BYTES:
                raise InputError("Its lines are over 8 MB long. Store so wide a view as .npy or .h5ad.")
            start += file.read(len(start))
        if file.tell() == file.size():
            return start
    end = max(start.rfind(b"\n"), start.rfind(b"\r")) + 1
    return start[: end + end % 2 if b"\0" in start else end]  # UTF-16 comes in pairs of bytes


def _delimiter(text: str) -> str:
    lines = [line for line in text.splitlines()[:HEAD_ROWS] if line.strip()]
    sample = "\n".join(lines[-max(2, _DIALECT_CHARACTERS // len(lines[-1])) :])
    choices = [mark for mark in ",;\t|" if mark in sample]
    if not choices:
        return " " if all(any(map(is_number, line.split()[1:])) for line in lines[1:]) and len(lines) > 1 else ","
    if len(choices) > 1:
        import clevercsv

        dialect = clevercsv.Detector().detect(sample, delimiters=choices, method="consistency")
        return str(dialect.delimiter if dialect and dialect.delimiter else ",")
    return choices[0]
