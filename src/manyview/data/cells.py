"""Numbers, gaps and names as people type them."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from manyview._arrays import Bools, Floats, Ints
from manyview.errors import InputError

GAPS = ("", "na", "n/a", "n.a.", "nan", "null", "none", "missing", "#n/a", "<na>", "-", "--", "?", ".")
GAP_SPELLINGS = sorted({form for gap in GAPS for form in (gap, gap.upper(), gap.title(), "NaN")})
UNDETECTED = float(np.finfo(float).min)  # stands for <LOD until it is known which cells are of the same feature
GAP, NUMBER, TEXT = range(3)
_BELOW_LIMIT = r"^(< ?(l?lo[dq]|[mi]?dl|ql|rl)|bdl|bl[dq]|blo[dq]|bql|lo[dq]|below (lo[dq]|detection( limit)?))$"
_NOT_DETERMINED = ("nd", "n.d.", "n.d", "n/d")  # a gap among numbers, but as a label it may be a class
_AMOUNT = r"\p{Sc}?\d[\d.,' \xa0]*[%\p{Sc}]?"
_ACCOUNTING_MINUS = rf"^(?:(\p{{Sc}})? ?\(({_AMOUNT})\)|({_AMOUNT})-)$"
FORMULA_START = r"'*[=+\-@\t\r]"
_ROUND_THOUSANDS = re.compile(r"[$£¥]\d+,\d{3}|\d+[.,]000\+")  # neither has three decimals
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}(e-2)?")  # 1,234 reads both ways


def number_pattern(decimal: str) -> str:
    point, other = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{other} '\xa0{chr(0x202F)}][0-9]{{3}})+)"
    return rf"[-+]?(?:(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)"


_NUMBER = {decimal: re.compile(number_pattern(decimal)) for decimal in ".,"}


def _plain(cells: Any) -> Any:
    """In lower case, with TRUE as 1, 5% as 5e-2, (5) and 5- as -5, and $5, 5+ or a bound such as <5 as that number."""
    cells = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), "\N{MINUS SIGN}", "-")
    for word, digit in (("true", "1"), ("false", "0")):
        cells = pc.if_else(pc.equal(cells, word), digit, cells)
    cells = pc.replace_substring_regex(cells, _ACCOUNTING_MINUS, r"-\1\2\3")
    cells = pc.replace_substring_regex(cells, r"^(?:[<>]=?|[≤≥]|(-?)[a-z]{0,2}\p{Sc})[ \xa0]?([-.,\d])", r"\1\2")
    cells = pc.replace_substring_regex(cells, r"(\d)[ \xa0]?(?:\p{Sc}|\+)$", r"\1")
    return pc.replace_substring_regex(cells, r"(\d)[ \xa0]?%$", r"\1e-2")


def _among(cells: Any, words: Collection[str]) -> Any:
    return pc.is_in(cells, pa.array([word.strip().lower() for word in words]))


def _flags(mask: Any) -> Bools:
    return np.asarray(mask.fill_null(False).to_numpy(zero_copy_only=False))


def cell_kinds(cells: Any, missing: Collection[str]) -> Ints:
    """GAP, NUMBER or TEXT for each cell, with either decimal mark."""
    cells = _plain(cells.fill_null(""))
    numbers = pc.match_substring_regex(cells, f"^({number_pattern('.')}|{number_pattern(',')})$|{_BELOW_LIMIT}")
    gaps = _flags(_among(cells, (*GAPS, *_NOT_DETERMINED, *missing)))
    return np.where(gaps, GAP, np.where(_flags(numbers), NUMBER, TEXT)).astype(np.int8)


def find_decimal(cells: Any, delimiter: str) -> str | None:
    """The decimal mark that the cells prove, or None if none has a mark. Refuses cells that read both ways."""
    unclear = None
    marked = cells.filter(pc.match_substring_regex(cells, "[.,]"))
    for written, cell in zip(marked.to_pylist(), _plain(marked).to_pylist(), strict=True):
        fits = [decimal for decimal, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
        if len(fits) == 1:
            return fits[0]
        if fits and _ROUND_THOUSANDS.fullmatch(written.strip()):
            return "." if "," in cell else ","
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


def to_words(cells: Any, missing: Collection[str]) -> Any:
    """Names, with None for a gap."""
    names = to_names(cells)
    return pc.if_else(_among(pc.utf8_lower(names), (*GAPS, *missing)), None, names).to_numpy(zero_copy_only=False)


def to_numbers(cells: Any, decimal: str | None, missing: Collection[str], skipped: Any = False) -> tuple[Floats, Ints]:
    """Text as float64, and the places of the cells that are no numbers. `skipped` cells become NaN."""
    cells = pc.if_else(_flags(pc.is_in(cells, pa.array(GAP_SPELLINGS))) | skipped, None, cells)
    if decimal != "," and not missing:
        with suppress(pa.ArrowInvalid):  # most numbers need no closer look
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False), np.zeros(0, dtype=np.intp)
    cells = _plain(cells.fill_null(""))
    gaps, low = (
        _flags(_among(cells, (*GAPS, *_NOT_DETERMINED, *missing))),
        pc.match_substring_regex(cells, _BELOW_LIMIT),
    )
    valid = _flags(pc.match_substring_regex(cells, f"^{number_pattern(decimal or '.')}$")) & ~gaps
    if decimal is None:  # nothing has shown that a comma separates thousands
        valid &= ~_flags(pc.match_substring(cells, ","))
    digits = pc.replace_substring_regex(cells.filter(valid), f"[^-+0-9a-z{decimal or '.'}]", "")
    values = np.where(_flags(low) & ~gaps, UNDETECTED, np.nan)
    values[valid] = pc.replace_substring(digits, ",", ".").cast(pa.float64())
    return values, np.flatnonzero(np.isnan(values) & ~gaps)
