"""What each column of a mixed table holds."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from manyview._arrays import Floats
from manyview.data.cells import UNDETECTED, find_decimal, to_numbers, to_words
from manyview.data.dates import DATE, is_day_first, to_days
from manyview.data.vocabulary import IMAGE_FILE, LABEL_NAME
from manyview.errors import InputError

Kind = Literal["numbers", "dates", "categories", "text", "pictures", "names", "one value", "annotations"]

_PROBED = 2000  # distinct cells
_USUAL_WORD = 0.25  # of the cells; a word that fills so many stands for "no value", and is no slip
_STRAY_WORDS, _STRAY_SHARE = 3, 0.1  # with more kinds of word, in more cells, a column holds codes
_SENTENCE, _VARIED = 2.5, 0.1  # words per cell, and distinct cells; fewer are the names of categories
_SHARED = 0.2  # of the cells; where fewer have a value that recurs, the values name the rows
_MOST_CLASSES_SHARE = 0.5  # with more distinct values than this, a column is a measurement
_UNIT = re.compile(r"^(.*\d) ?([^\W\d_][^\d\s]{0,7}|°\w?)$")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\s\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")


@dataclass
class Column:
    kind: Kind
    values: Floats | None = None  # of numbers and dates
    gap_words: list[str] = field(default_factory=list)
    day_first: bool | None = None


def read_column(cells: pd.Series[Any], known: Column | None = None) -> Column:
    """`known` says that a model has this column as numbers or dates, and how they were written."""
    if cells.dtype.kind in "biuf":
        return Column("numbers", cells.to_numpy(float, na_value=np.nan))
    if cells.dtype.kind in "mM":
        days = to_days(cells) if cells.dtype.kind == "M" else cells.to_numpy() / np.timedelta64(1, "D")
        return Column("dates", days)
    if cells.dtype == "category" and cells.cat.categories.dtype.kind in "biuf" and not known:
        return Column("categories")
    with suppress(ValueError, TypeError):  # most columns of objects need no closer look
        return Column("numbers", pd.to_numeric(cells).to_numpy(float, na_value=np.nan))
    codes, distinct = pd.factorize(cells.astype(object).map(str, na_action="ignore"))
    words = pd.Series(to_words(pa.array(distinct, pa.string()), known.gap_words if known else ()), dtype=object)
    counts = np.bincount(codes + 1, minlength=len(words) + 1)[1:] * words.notna().to_numpy()
    if _share(words, counts, DATE) > 0.5:
        day_first = is_day_first(words.fillna(""), known.day_first if known else None)
        found = Column("dates", to_days(words, day_first), day_first=day_first)
        wrong = np.flatnonzero(np.isnan(np.asarray(found.values)) & (counts > 0))
    else:
        found, wrong = _as_numbers(words, counts)
    role = words_among_numbers(counts[wrong], int(counts.sum()), len(words) - len(wrong))
    if len(wrong) and (role == "stray" or known):
        row = cells.index[int(np.isin(codes, wrong).argmax())]
        raise InputError(
            f"row {row!r}, column {cells.name!r}: {words[wrong[0]][:40]!r} is not a {found.kind[:-1]}. "
            "Correct the cell, remove the column, or name it as `categorical` or `text`."
        )
    if len(wrong) and role == "text":
        return Column(kind_of_words(words, counts, len(cells)))
    found.gap_words, found.values = list(words[wrong]), np.append(np.asarray(found.values), np.nan)[codes]
    return found


def _as_numbers(words: pd.Series[Any], counts: Any) -> tuple[Column, Any]:
    if _share(words, counts, _UNIT) > 0.5 and (parts := words.str.extract(_UNIT))[1].nunique() == 1:
        words = parts[0].fillna(words)
    cells = pa.array(words, pa.string(), from_pandas=True)
    values, wrong = to_numbers(cells, find_decimal(cells.drop_null()[:_PROBED], ","), ())
    low = values == UNDETECTED
    return Column("numbers", np.where(low, np.fmin.reduce(values[~low], initial=np.nan), values)), wrong


def words_among_numbers(counts: Any, n_cells: int, n_numbers: int) -> Literal["gap", "stray", "text"]:
    """From how often each distinct word occurs, how many cells are filled, and how many distinct numbers there are."""
    share = counts.sum() / max(n_cells, 1)
    if len(counts) == 1 and share >= _USUAL_WORD and min(counts[0], n_numbers) >= _STRAY_WORDS:
        return "gap"
    return "stray" if share < _STRAY_SHARE or (share <= 0.5 and len(counts) <= _STRAY_WORDS) else "text"


def kind_of_words(words: pd.Series[Any], counts: Any, n_rows: int) -> Kind:
    """From the distinct cells, and how often each occurs."""
    if _share(words, counts, IMAGE_FILE) > 0.5:
        return "pictures"
    if are_sentences(words.dropna()) and np.count_nonzero(counts) > _VARIED * min(n_rows, 10_000):
        return "text"
    if np.count_nonzero(counts) < 2:
        return "one value"
    return "categories" if counts[counts > 1].sum() >= _SHARED * counts.sum() else "names"


def are_sentences(words: Any) -> bool:
    probed = np.asarray(words)[:: 1 + len(words) // _PROBED]
    return sum(len(_UNSPACED.findall(cell)) for cell in probed) >= _SENTENCE * max(len(probed), 1)


def _share(words: pd.Series[Any], counts: Any, pattern: re.Pattern[str]) -> float:
    step = 1 + len(words) // _PROBED
    fits = words[::step].str.fullmatch(pattern, na=False).to_numpy(bool)
    return float(counts[::step][fits].sum() / max(counts[::step].sum(), 1))


def label_problems(name: str, frame: pd.DataFrame, is_alone: bool = False) -> list[str]:
    """A column of classes would otherwise give away the answer. It is named like one, or alone in its table."""
    problems = []
    for at, column in enumerate(frame.columns):
        if is_alone or (isinstance(column, str) and LABEL_NAME.fullmatch(column)):
            cells = frame.iloc[:, at].dropna()
            whole = cells.dtype.kind != "f" or not (cells % 1).any()
            if whole and 1 < cells.nunique() <= _MOST_CLASSES_SHARE * len(cells):
                problems.append(
                    f"Column {column!r} of {name} looks like class labels. Score against it with --labels {column}, "
                    f"leave it out with --drop {column}, or cluster on it with --categorical {column}."
                )
    return problems
