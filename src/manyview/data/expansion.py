"""Turn columns of free text into word counts, and categories into columns of 0 and 1."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview.data.validation import CheckedView, check_view
from manyview.errors import InputError, some

_MOST_CATEGORIES = 1000  # each takes a dense column
# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]{2,}")


@dataclass
class Expansion:
    """How a view came from a table. Its made columns are matched by name, and count as zero where absent."""

    text: str | None = None
    categorical: list[str] = field(default_factory=list)

    @property
    def scaling(self) -> str:
        return "tfidf" if self.text else "standard"

    def made(self, column: str) -> bool:
        return bool(self.text) or column.startswith(tuple(f"{name}=" for name in self.categorical))


def expand_views(
    views: dict[str, Any], text: Sequence[str], categorical: Sequence[str]
) -> tuple[list[CheckedView], dict[str, Expansion]]:
    """Check every view, after expanding the named columns wherever they occur."""
    text, categorical = ([names] if isinstance(names, str) else list(names) for names in (text, categorical))
    tables = [view for view in views.values() if isinstance(view, pd.DataFrame)]
    if unknown := [column for column in text + categorical if not any(column in table for table in tables)]:
        raise InputError(f"No table has a column {some(unknown)}.")
    checked, expansions = [], {}
    for name, view in views.items():
        words, classes = (
            [one for one in names if isinstance(view, pd.DataFrame) and one in view] for names in (text, categorical)
        )
        if classes:
            expansions[name] = Expansion(categorical=classes)
        if not words and not classes:
            checked.append(check_view(name, view))
        elif len(words) < view.shape[1]:
            parts = [view.drop(columns=words + classes), *(_indicators(view[column]) for column in classes)]
            checked.append(check_view(name, pd.concat(parts, axis=1)))
        for column in words:
            if any(column == other.name for other in checked) or (column in views and column != name):
                raise InputError(f"The text column {column!r} would share its name with another view. Rename one.")
            checked.append(_word_counts(view[column]))
            expansions[column] = Expansion(text=column)
    return checked, expansions


def _indicators(cells: "pd.Series[Any]") -> pd.DataFrame:
    # pandas reads a column of whole numbers as floats once it has a gap.
    names = cells.astype(object).map(lambda cell: str(cell).strip().removesuffix(".0"), na_action="ignore")
    if names.nunique() > _MOST_CATEGORIES:
        raise InputError(
            f"Column {cells.name!r} has {names.nunique():,} categories, and the limit is {_MOST_CATEGORIES:,}. "
            "Treat it as text, or leave it out."
        )
    indicators = pd.get_dummies(names, prefix=str(cells.name), prefix_sep="=", dtype=float)
    indicators[cells.isna().to_numpy()] = np.nan
    return indicators


def _word_counts(cells: "pd.Series[Any]") -> CheckedView:
    documents = cells.astype(object).fillna("").astype(str).str.normalize("NFC")
    words = [_WORD.findall(document.lower()) for document in documents]
    columns, vocabulary = pd.factorize(np.array(list(chain.from_iterable(words)), dtype=object), sort=True)
    starts = np.cumsum([0, *map(len, words)])
    names = pd.Index(vocabulary if len(vocabulary) else [""])  # a view needs a column, even without any word
    counts = sparse.csr_array((np.ones(len(columns), dtype=np.int64), columns, starts), (len(words), len(names)))
    indexed = check_view(str(cells.name), pd.DataFrame({0: 0}, index=cells.index))
    return replace(
        indexed, values=check_view(indexed.name, counts).values, columns=names, present=cells.notna().to_numpy()
    )
