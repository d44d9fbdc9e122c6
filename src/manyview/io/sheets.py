"""Delimited text and Excel sheets as rows of cells, before anything is known of their layout."""

import csv
import gzip
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from io import BytesIO, StringIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any

import chardet

from manyview.errors import InputError
from manyview.io.contents import ReadOptions
from manyview.io.limits import require_plausible, require_room, unpacked_bytes, zip_bytes

_HEAD_BYTES = 2**20  # they show the encoding
_HEAD_LINES, _DIALECT_LINES, _DIALECT_WIDTH = 100, 20, 1000  # finding the dialect is slow on more
_LONGEST_LINE = 2**27  # characters; ten million numbers
_FEW_NUMBERS, _MOST_LINES = 0.25, 0.75  # in running text, most lines have under that share of numbers
_NUMBER = re.compile(r"[-+]?[.,]?\d[-+.,\deE]*")

# The two that are excluded would claim almost any accented letter among digits.
_detect = partial(
    chardet.detect,
    encoding_era=chardet.EncodingEra.MODERN_WEB,
    exclude_encodings=["big5hkscs", "cp874"],
    max_bytes=_HEAD_BYTES,
)
csv.field_size_limit(_LONGEST_LINE)


@dataclass
class Sheet:
    name: str
    source: Path | bytes
    size: int  # in bytes, once unpacked
    encoding: str = "utf-8"
    delimiter: str = ","

    @property
    def is_packed(self) -> bool:
        return isinstance(self.source, Path) and self.source.suffix.lower() == ".gz"

    def open(self) -> Any:
        if isinstance(self.source, bytes):
            return BytesIO(self.source)
        return gzip.open(self.source) if self.is_packed else self.source.open("rb")

    def lines(self) -> Iterator[str]:
        with TextIOWrapper(self.open(), self.encoding, newline="") as file:
            try:
                line = file.readline(_LONGEST_LINE).removeprefix("\ufeff")
                is_geo = line.startswith(("!", "^"))  # a series matrix has long comments, with stray quotation marks
                while line:
                    if len(line) == _LONGEST_LINE:
                        raise InputError("It has a line of over 128 MB. Store so wide a view as .npy or .h5ad.")
                    if self.delimiter == " ":  # columns may be lined up, as by MATLAB's save -ascii
                        line = re.sub(r"^ +| +(?=\r|$)|(?<= ) +", "", line)
                    yield "\n" if is_geo and line.startswith(("!", "^")) else line
                    line = file.readline(_LONGEST_LINE)
            except UnicodeError as error:
                raise InputError(
                    f"It is not all text in {self.encoding}. Save it as UTF-8, or name its encoding with --encoding."
                ) from error

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not an empty line, after the number of its last line."""
        taken: list[str] = []
        reader = csv.reader((taken.append(line) or line for line in self.lines()), delimiter=self.delimiter)  # type: ignore[func-returns-value]
        may_span_lines = False
        for row in reader:
            if len(taken) > 1:
                done = reader.line_num - len(taken)
                if not may_span_lines and self._lines_are_rows(done):  # so the quotation mark is part of the text
                    for number, line in enumerate(islice(self.lines(), done, None), done + 1):
                        if line.strip():
                            yield number, [cell.strip('"') for cell in line.rstrip("\r\n").split(self.delimiter)]
                    return
                may_span_lines = True
                try:
                    next(csv.reader(taken, delimiter=self.delimiter, strict=True))
                except csv.Error:
                    raise InputError(
                        f"A quotation mark in line {done + 1} is not closed where its cell ends. Close or remove it."
                    ) from None
            if len(row) > 1 or "".join(row).strip():
                yield reader.line_num, row
            taken.clear()

    def _lines_are_rows(self, start: int) -> bool:
        counts = (line.count(self.delimiter) for line in islice(self.lines(), start, None) if line.strip())
        first = next(counts)
        return first > 0 and all(count == first for count in counts)


def open_text(path: Path, options: ReadOptions) -> Sheet:
    packed = path.suffix.lower() == ".gz"
    sheet = Sheet(
        Path(path.stem).stem if packed else path.stem, path, unpacked_bytes(path) if packed else path.stat().st_size
    )
    with sheet.open() as file:
        start = file.read(_HEAD_BYTES)
    guess = options.encoding or _detect(start)["encoding"]
    sheet.encoding = "utf-8" if guess in (None, "ascii") else str(guess).lower()
    sheet.delimiter = _delimiter(sheet)
    return sheet


def open_workbook(path: Path, options: ReadOptions) -> list[Sheet]:
    """Each visible sheet with cells, as text, so that one reader understands both kinds of table."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if path.suffix.lower() != ".xls":
        require_plausible(path, n_bytes := zip_bytes(path))
        require_room(n_bytes)
    sheets, has_merges = [], path.suffix.lower() != ".ods"
    with CalamineWorkbook.from_path(path) as book:
        names = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        wanted = [name for name in names if name in (*options.views, options.labels)] if options.views else []
        for name in wanted or names:
            grid = book.get_sheet_by_name(name, load_merged_cells=has_merges)
            rows = grid.to_python(skip_empty_area=False)
            for (top, column), (bottom, _) in grid.merged_cell_ranges if has_merges else ():
                for row in rows[top + 1 : bottom + 1]:  # a label that is merged over several samples holds for each
                    row[column : column + 1] = rows[top][column : column + 1]
            if any(cell != "" for row in rows for cell in row):
                csv.writer(text := StringIO()).writerows(
                    (int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row)
                    for row in rows
                )
                sheets.append(Sheet(name, content := text.getvalue().encode(), len(content)))
    if not sheets:
        raise InputError("It has no sheet with cells.")
    if len(sheets) == 1 and sheets[0].name not in options.views:
        sheets[0].name = path.stem
    return sheets


def _delimiter(sheet: Sheet) -> str:
    """Judged by the start of a few lines, below any titles."""
    import clevercsv

    lines = [line[:_DIALECT_WIDTH].strip("\r\n") for line in islice(filter(str.strip, sheet.lines()), _HEAD_LINES)]
    if not lines:
        raise InputError("It is empty.")
    dialect = clevercsv.Detector().detect("\n".join(lines[-_DIALECT_LINES:]), delimiters=list(",;\t| "))
    found = str(dialect.delimiter if dialect and dialect.delimiter else ",")
    return "," if found == " " and _are_sentences(lines) else found


def _are_sentences(lines: list[str]) -> bool:
    """Whether spaces part words, and not columns: few pieces are numbers, and the lines split unevenly."""
    rows = [next(csv.reader([" ".join(line.split())], delimiter=" ")) for line in lines if not line.startswith("#")]
    wordy = sum(sum(map(bool, map(_NUMBER.fullmatch, row))) < _FEW_NUMBERS * len(row) for row in rows)
    widths = [len(row) for row in rows] or [0]
    return wordy > _MOST_LINES * len(rows) and max(widths) - min(widths) > 1  # R's header is one cell short
