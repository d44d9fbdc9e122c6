"""Find the header and the numbers in the first rows of a table."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import pyarrow as pa

from manyview.errors import InputError
from manyview.io.cells import find_decimal, is_gap, is_number, to_names
from manyview.io.contents import ReadOptions
from manyview.io.sheets import Sheet

ID_NAME = re.compile(
    r"(.*[_ .])?ids?|(sample|patient|subject|participant|case|cell|row|record)[_ .]?(id|name|no|number)?"
    r"|name|barcode|index|unnamed: 0",
    re.IGNORECASE,
)
PROBED_COLUMNS = 60  # in a wide table, the first and last of these stand for the rest
_PROBED_ROWS = 30  # enough to outvote a few odd rows


@dataclass
class Layout:
    names: list[str]  # "" for a column without one
    has_header: bool
    skipped_lines: int  # above the first row of data
    rows: list[list[str]]  # the first rows of data


def find_layout(sheet: Sheet, options: ReadOptions) -> Layout:
    filled = [at for at, row in enumerate(sheet.head) if any(cell.strip(" `") for cell in row)]
    if not filled:
        raise InputError("It is empty.")
    width = Counter(len(sheet.head[at]) for at in reversed(filled)).most_common(1)[0][0]
    body = [sheet.head[at] for at in filled if len(sheet.head[at]) == width]
    probed = sorted({*range(width)[:PROBED_COLUMNS], *range(width)[-PROBED_COLUMNS:]})
    numeric = [
        column
        for column in probed
        if mostly_numbers([row[column] for row in body[min(1, len(body) - 1) :][-_PROBED_ROWS:]])
    ]
    if options.header is None:
        header = _find_header(sheet, filled, width, numeric)
    else:
        header = next((at for at, end in enumerate(sheet.line_ends) if end >= options.header > 0), None)
    below = [at for at in filled if header is None or at > header]
    first = next((at for at in below if _is_data(sheet.head[at], width, numeric)), None)
    if first is None:
        raise InputError("It has no rows of data.")
    if header is not None and (options.header is None or len(numeric) < 2):
        first = below[0]
    names = [""] * width if header is None else to_names(pa.array(sheet.head[header])).to_pylist()
    if len(names) == width - 1:  # R leaves out the name of the id column; others end each row with a separator
        names = [*names, ""] if not any(row[-1].strip() for row in body) else ["", *names]
    if len(names) < width or any(names[width:]):
        raise InputError(f"The header has {len(names)} cells, but the rows have {width}.")
    rows = [sheet.head[at] for at in below if at >= first and len(sheet.head[at]) == width]
    skipped = sheet.line_ends[first - 1] if first else 0
    if header is not None and first == below[0]:
        skipped = sheet.line_ends[header]  # a row of bare separators may be a sample that lacks this view
    return Layout([name.strip('"') for name in names[:width]], header is not None, skipped, rows)


def mostly_numbers(cells: list[str]) -> bool:
    cells = [cell for cell in cells if not is_gap(cell)]
    return 2 * sum(map(is_number, cells)) > len(cells)


def _is_data(row: list[str], width: int, numeric: list[int]) -> bool:
    if len(row) != width:
        return False
    cells = [row[column] for column in numeric]
    return 2 * sum(is_number(cell) or is_gap(cell) for cell in cells) >= len(cells) and (
        not cells or any(map(is_number, cells))
    )


def _find_header(sheet: Sheet, filled: list[int], width: int, numeric: list[int]) -> int | None:
    """The full row just above the data. Titles and export details are narrower, or set apart by an empty row."""
    head = sheet.head
    used = max(sum(bool(cell.strip()) for cell in head[at]) for at in filled)
    full = [at for at in filled if sum(bool(cell.strip()) for cell in head[at]) >= max(used - 1, min(used, 2))]
    if not numeric:
        return full[0]
    data = [at for at in filled if _is_data(head[at], width, numeric)]
    first = next((at for at in data if at in full or at - 1 in full or at + 1 in data), filled[-1] + 1)
    above = [at for at in filled if at < first]
    while (
        above
        and above[-1] not in full
        and len(head[above[-1]]) == width
        and all(is_gap(head[above[-1]][column]) for column in numeric)
        and any(at in full for at in above)
    ):
        above.pop()  # a first sample that has an id and no values
    if above and above[-1] in full:
        if above[-1] - 1 in full:
            lines = sheet.line_ends[above[-1] - 1], sheet.line_ends[above[-1]]
            raise InputError(
                f"Lines {lines[0]} and {lines[1]} could both be the header. Name the right one with --header."
            )
        return above[-1]
    if above and len(head[above[-1]]) == width and first == above[-1] + 1 and sum(map(bool, head[above[-1]])) > 1:
        return above[-1]
    later = [head[at] for at in data if at > first][:_PROBED_ROWS]
    return first if later and _numbers_are_names(head[first], later, numeric) else None


def _numbers_are_names(row: list[str], later: list[list[str]], numeric: list[int]) -> bool:
    """Whether a first row of numbers is a header, such as 0, 1, 2 or a list of wavelengths."""
    if ID_NAME.fullmatch(row[0].strip()) or (0 in numeric and not is_gap(row[0]) and not is_number(row[0])):
        return True
    if not row[0].strip() and all(other[0].strip() for other in later):
        return True

    def rises(cells: list[str]) -> bool:
        try:
            values = [float(cells[column].replace(",", ".")) for column in numeric]
        except ValueError:
            return False
        counting = all(cells[column].strip().isdigit() for column in numeric) and values[0] in (0, 1)
        steps = {second - first for first, second in pairwise(values)}
        return len(values) > 1 and min(steps) > 0 and ((counting and steps == {1}) or len(values) >= 8)

    return rises(row) and not any(map(rises, later))


def find_decimal_mark(layout: Layout, columns: list[int], delimiter: str) -> str | None:
    return find_decimal((row[column] for row in layout.rows for column in columns[: PROBED_COLUMNS * 4]), delimiter)
