"""Find the header in the first rows of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from manyview._arrays import Bools, Floats
from manyview.data.cells import GAP, NUMBER, TEXT, cell_kinds, to_names
from manyview.data.vocabulary import FEATURE_NAME, ID_NAME
from manyview.errors import InputError
from manyview.io.contents import ReadOptions
from manyview.io.sheets import Sheet

_HEAD_ROWS, _HEAD_CELLS, _FEWEST_HEAD_ROWS = 200, 2**15, 6  # room for titles, and a sample of the data
_MANY_WORDS = 0.05  # of a column; so many may be no slips, so its cells are kept as they are spelled
_TELLING = 8  # so many numbers are not in order by chance


@dataclass
class Layout:
    names: list[str]  # "" for a column without one
    has_header: bool
    skipped_lines: int  # above the first row of data
    rows: list[list[str]]  # the first rows of data
    is_text: Bools  # for each column: whether most of its cells are no numbers
    has_text: Bools  # whether many are
    n_descriptions: int = 0  # leading columns, in a format that has its features in rows


class Head:
    """The first rows that have any content."""

    def __init__(self, sheet: Sheet, options: ReadOptions):
        self.rows: list[list[str]] = []
        self.lines: list[int] = []
        self._options, n_cells = options, 0
        for line, row in sheet.rows():
            if any(cell.strip(" `") for cell in row):
                self.rows.append(row)
                self.lines.append(line)
                n_cells += len(row)
            if len(self.rows) >= (_HEAD_ROWS if n_cells < _HEAD_CELLS else _FEWEST_HEAD_ROWS + (options.header or 0)):
                if any(len(row) == len(other) and other[0][:1] != "#" for other in self.rows[-4:-3]):
                    break
                if len(self.rows) >= _HEAD_ROWS:
                    break
        if not self.rows:
            raise InputError("It is empty.")
        self.width = Counter(map(len, reversed(self.rows))).most_common(1)[0][0]
        cells = pa.array(chain.from_iterable((row + [""] * (self.width - len(row)))[: self.width] for row in self.rows))
        self.kinds = cell_kinds(cells, options.missing).reshape(len(self.rows), self.width)
        self._fits = np.array([len(row) == self.width for row in self.rows])
        body = self.kinds[self._fits][min(1, self._fits.sum() - 1) :]
        body = body[-max(len(body) // 2, 3) :]
        self._numeric = (body == NUMBER).sum(axis=0) > (body == TEXT).sum(axis=0)
        self._is_text = ~self._numeric & (body == TEXT).any(axis=0)
        numbers, texts = ((self.kinds[:, self._numeric] == kind).sum(axis=1) for kind in (NUMBER, TEXT))
        self._is_data = self._fits & (2 * texts <= self._numeric.sum()) & ((numbers > 0) | ~self._numeric.any())

    def layout(self, others: Sequence[Head] = ()) -> Layout:
        """`others` are the heads of the other tables of the same data."""
        header, n_descriptions, n_skipped = self._options.header, 0, 0
        if self.rows[0][0].strip() in ("#1.2", "#1.3") and len(self.rows) > 3:  # GCT counts its descriptions
            n_descriptions, n_skipped = map(int, [*filter(None, self.rows[1][2:]), "1", "0"][:2])
            top, n_descriptions = 2, n_descriptions + 1
        elif header is None:
            top = self._find_header(others)
        else:
            top = next((at for at, line in enumerate(self.lines) if line >= header > 0), -1)
        below = top + 1 + n_skipped
        if not self._is_data[below:].any():
            raise InputError("It has no rows of data.")
        first = below + int(self._is_data[below:].argmax())
        if top >= 0 and (header is None or self._numeric.sum() < 2):
            first = below
        rows = [row for row in self.rows[first:] if len(row) == self.width]
        names = [""] * self.width if top < 0 else self._names(self.rows[top], rows)
        # A row of bare separators right under the header may be a sample that lacks this view.
        skipped = self.lines[first - 1] if first else 0
        has_text = (self.kinds[first:][self._fits[first:]] == TEXT).mean(axis=0) > _MANY_WORDS
        return Layout(names, top >= 0, skipped, rows, self._is_text, has_text, n_descriptions)

    def _names(self, header: list[str], rows: list[list[str]]) -> list[str]:
        names: list[str] = to_names(pa.array(header)).to_pylist()
        while names and not names[-1]:
            names.pop()
        used = max(len(row) - next(at for at, cell in enumerate(reversed(row)) if cell.strip()) for row in rows)
        # R leaves out the name of the id column, and some programs end each line with a separator.
        unnamed_last = len(header) == self.width and (
            not self._is_text[0] or not names[0] or ID_NAME.fullmatch(names[0])
        )
        if len(names) == used - 1 and not unnamed_last:
            names.insert(0, "")
        if len(names) > self.width or max(len(names), len(header)) < used:
            raise InputError(f"The header has {len(header)} cells, but the rows have {self.width}.")
        return [name.strip('"') for name in names] + [""] * (self.width - len(names))

    def _find_header(self, others: Sequence[Head]) -> int:
        """The full row just above the data, or -1. Titles and export details are narrower, or set apart."""
        filled = np.array([sum(map(bool, map(str.strip, row))) for row in self.rows])
        most = int(filled.max())
        full = filled >= max(most - 1, min(most, 2))
        if not self._numeric.any():
            return next((int(at) for at in np.flatnonzero(full) if self.rows[at][0][:1] != "#"), int(full.argmax()))
        starts = self._is_data & (full | np.r_[False, full[:-1]] | np.r_[self._is_data[1:], False])
        first = int(starts.argmax()) if starts.any() else len(self.rows)
        top = first - 1
        while top > 0 and not full[top] and self._fits[top] and (self.kinds[top, self._numeric] == GAP).all():
            top -= 1  # a first sample that has an id and no values
        if top >= 0 and (full[top] or (self._fits[top] and filled[top] > 1)):
            step = min(np.diff(self.lines), default=1)  # 2 if the file is double-spaced
            above, line = self.lines[top - 1], self.lines[top]
            if line - above == step and full[top] and full[top - 1] and self.rows[top - 1][0][:1] != "#":
                raise InputError(
                    f"Lines {above} and {line} could both be the header. Name the right one with --header."
                )
            if self.rows[top][0][:2] != "# " or not self._numbers_are_names(first, others):
                return top
        return first if self._numbers_are_names(first, others) else -1

    @cached_property
    def _first_column(self) -> set[str]:
        return {row[0].strip() for row in self.rows[1:]}

    def _numbers_are_names(self, first: int, others: Sequence[Head]) -> bool:
        """Whether a first row of numbers is a header, such as years, wavelengths or the numbers of samples."""
        later = [
            row for row, is_data in zip(self.rows[first + 1 :], self._is_data[first + 1 :], strict=True) if is_data
        ]
        if not later:
            return False
        row, columns = self.rows[first], np.flatnonzero(self._numeric)[: 8 * _TELLING]
        corner, keys = row[0].strip(), [other[0].strip() for other in later]
        if ID_NAME.fullmatch(corner) or FEATURE_NAME.fullmatch(corner) or (not corner and all(keys)):
            return True
        if self.kinds[first, 0] == TEXT and (
            self._numeric[0]
            or (len(keys) >= _TELLING and not re.search(r"\d", corner) and all(re.search(r"\d", key) for key in keys))
            or any(other.rows[0][0].strip() == corner and not other._is_data[0] for other in others)
        ):
            return True
        if any(len(ids := other._first_column) > 3 and len(ids & set(row)) > 0.8 * len(ids) for other in others):
            return True
        cells = pd.Series([one[at].replace(",", ".") for one in (row, *later) for at in columns])
        values = pd.to_numeric(cells, errors="coerce").to_numpy(float).reshape(-1, len(columns))
        regular, whole = _are_regular(values), values == np.round(values)
        no_marks = len(columns) > 2 and all(row[at].strip().isdigit() for at in columns)
        fractions = len(later) >= _TELLING and whole[1:].mean() < 0.2 and len(set(values[0])) == len(columns)
        return bool((regular[0] and not regular[1:].any()) or (no_marks and fractions))


def _are_regular(values: Floats) -> Bools:
    """The rows that count up from 0 or 1, go through years, or are in order over many columns."""
    steps = np.diff(values, axis=1)
    ordered = ((steps > 0).all(axis=1) | (steps < 0).all(axis=1)) & (values.shape[1] > 1)
    counting = (steps == 1).all(axis=1) & np.isin(values[:, 0], (0, 1))
    years = ((values % 1 == 0) & (abs(values - 2000) < 200)).all(axis=1)
    return np.asarray(ordered & (counting | years | (values.shape[1] >= _TELLING)))
