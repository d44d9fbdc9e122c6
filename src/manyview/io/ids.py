"""Find the column that names a table's samples."""

from collections.abc import Collection

from manyview.errors import InputError, some
from manyview.io.cells import is_gap, is_number
from manyview.io.contents import ReadOptions
from manyview.io.layout import ID_NAME, PROBED_COLUMNS, Layout, mostly_numbers


def find_id_column(layout: Layout, options: ReadOptions, shared_names: Collection[str]) -> int | None:
    """`shared_names` are first columns that other tables of the same data begin with too."""
    names, rows = layout.names, layout.rows
    if options.id_column == "":
        return None
    if options.id_column is not None and options.id_column in names:
        return names.index(options.id_column)
    free = [at for at, name in enumerate(names) if name not in options.text_columns]

    def cells(column: int) -> list[str]:
        return [row[column].strip() for row in rows if row[column].strip()]

    def whole(column: int) -> bool:
        return all(cell.isdigit() for cell in cells(column))

    def distinct(column: int) -> bool:
        return len(set(cells(column))) == len(cells(column)) > 0

    def measured(column: int) -> bool:
        return all(map(is_number, cells(column))) and not whole(column)

    def text(column: int) -> bool:
        return any(not is_gap(cell) for cell in cells(column)) and not mostly_numbers(cells(column))

    ends = [column for column in sorted({*free[:PROBED_COLUMNS], *free[-PROBED_COLUMNS:]}) if cells(column)]
    named = [column for column in ends if ID_NAME.fullmatch(names[column]) and not measured(column)]
    if named and (distinct(named[0]) or named[0] == ends[0] == free[0]):
        return next(
            (column for column in named if names[column].lower() != "unnamed: 0" and distinct(column)), named[0]
        )
    if not ends or len(names) == 1:
        return None
    first = ends[0]
    if layout.has_header and not names[first] and not any(names[:first]) and (text(first) or whole(first)):
        return first
    if words := [column for column in ends if text(column) and (distinct(column) or column == first)]:
        return words[0]
    if whole(first) and distinct(first):
        numbers = list(map(int, cells(first)))
        padded = any(cell.startswith("0") and len(cell) > 1 for cell in cells(first))
        counting = len(numbers) > 3 and max(numbers) - min(numbers) == len(numbers) - 1
        rising = len(numbers) > 9 and numbers == sorted(numbers)
        if padded or counting or rising or names[first] in shared_names:
            return first
    if options.id_column is not None and layout.has_header:
        raise InputError(f"It has no column {options.id_column!r}. Its columns are {some(names)}.")
    return None
