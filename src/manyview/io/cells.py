"""Numbers, gaps and names as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from manyview.errors import InputError

GAPS = ("", "na", "n/a", "n.a.", "nan", "null", "none", "missing", "#n/a", "<na>", "-", "--", "?", ".")
FORMULA_START = r"'*[=+\-@\t\r]"
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 reads both ways


def number_pattern(decimal: str) -> str:
    point, other = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{other} '\xa0{chr(0x202F)}][0-9]{{3}})+)"
    return rf"[-+]?(?:(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)"


_NUMBER = {decimal: re.compile(number_pattern(decimal)) for decimal in ".,"}


def _plain(cell: str) -> str:
    return cell.strip().strip('"').lower().replace("\N{MINUS SIGN}", "-")


def is_gap(cell: str) -> bool:
    return _plain(cell) in GAPS


def is_number(cell: str) -> bool:
    cell = _plain(cell)
    return cell in ("true", "false") or any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def find_decimal(cells: Iterable[str], delimiter: str) -> str | None:
    """The decimal mark that the cells prove, or None if none has a mark. Refuses cells that read both ways."""
    unclear = None
    for cell in map(_plain, cells):
        fits = [decimal for decimal, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
        if len(fits) == 1:
            return fits[0]
        if _GROUPED.fullmatch(cell) and ("," in cell or delimiter == ";"):
            unclear = unclear or cell
    if unclear:
        raise InputError(
            f"The mark in {unclear} could be a decimal mark or separate thousands. Say which with --decimal."
        )
    return None


def to_names(cells: Any) -> Any:
    """Text without the spaces around it, in one Unicode form, and without the quote that guards a formula."""
    trimmed = pc.utf8_trim(pc.utf8_trim_whitespace(cells.cast(pa.string())), "\0")
    unguarded = pc.replace_substring_regex(trimmed, f"^'({FORMULA_START})", r"\1")
    if pc.all(pc.string_is_ascii(unguarded)).as_py() is not False:
        return unguarded
    return pa.array([cell and unicodedata.normalize("NFC", cell) for cell in unguarded.to_pylist()], pa.string())


def gaps_to_nulls(cells: Any) -> Any:
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(GAPS)), None, cells)


def to_numbers(cells: Any, decimal: str | None) -> tuple[Any, int]:
    """Text as float64, and the row of the first cell that is not a number, or -1."""
    cells = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), "\N{MINUS SIGN}", "-")
    cells = gaps_to_nulls(cells)
    for word, digit in (("true", "1"), ("false", "0")):
        cells = pc.if_else(pc.equal(cells, word), digit, cells)
    valid = pc.match_substring_regex(cells, f"^{number_pattern(decimal or '.')}$")
    if decimal is None:  # nothing has shown that a comma separates thousands
        valid = pc.and_not(valid, pc.match_substring(cells, ","))
    if (wrong := pc.index(valid, False).as_py()) >= 0:
        return None, wrong
    digits = pc.replace_substring_regex(cells, f"[^-+0-9a-z{decimal or '.'}]", "")
    return pc.replace_substring(digits, ",", ".").cast(pa.float64()), -1
