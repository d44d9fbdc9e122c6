"""The ways in which one table can be read, and what speaks for each."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from manyview._arrays import Bools, Floats
from manyview.data.columns import are_sentences
from manyview.data.dates import DATE
from manyview.data.ids import Ids, as_numbers, counting_from
from manyview.data.vocabulary import (
    DESCRIPTION_NAME,
    FEATURE_NAME,
    ID_NAME,
    IMAGE_FILE,
    INDEX_NAME,
    are_placeholders,
    names_samples,
)
from manyview.io.contents import ReadOptions
from manyview.io.tables import PROBED_ROWS, Table, ends

# How much a column looks like ids, before any other table is seen.
NAMED, WORDS, PADDED, NUMBERING, RISING, REPEATED, UNLIKELY = 6, 5, 4, 3, 2, 1, -1
SURE = 100  # a lean that an option, a format or a fitted model gives
# Any other word over the rows' names says that they are samples. Xena writes "sample" over its genes.
_CORNERS = {"": 0, "unnamed: 0": 0, "sample": -0.5, "id": -1, "name": -1}
FEW = 9  # so few numbers can be in order by chance
_NEARLY_DISTINCT = 0.6  # of a first column; where more repeat, it holds categories, and no ids with slips
_MOST_NUMBER_KEYS = 6  # from each end; a table of counts has distinct whole numbers in any column
_ROW_EFFECT = 0.75  # of the variance; the levels of genes explain more, and those of samples less


@dataclass(eq=False)
class Reading:
    table: Table | None  # None for a view of another kind, such as an AnnData
    ids: Ids | None = None  # None pairs the rows by position
    key: int | None = None  # the column of the ids or, if turned, of the features' names
    merit: int = 0
    turned: bool = False  # samples are in columns
    samples: Bools | None = None  # which columns those are

    @cached_property
    def distinct(self) -> Ids:
        return pd.Index([]) if self.ids is None else self.ids if self.ids.is_unique else self.ids.unique()

    @cached_property
    def numbers(self) -> Floats | None:
        """The ids as numbers, if that is what they are."""
        probe = as_numbers(self.distinct[:PROBED_ROWS].astype(str).str.removeprefix("X"))
        return probe[np.isfinite(probe)] if np.isfinite(probe).sum() > len(probe) / 2 else None

    @cached_property
    def counts_rows(self) -> bool:
        return self.ids is not None and len(self.ids) > 1 and counting_from(self.ids) is not None

    @property
    def key_name(self) -> str:
        return "" if self.table is None or self.key is None or self.turned else self.table.names[self.key]

    @property
    def is_index(self) -> bool:
        """Whether these are the row numbers of a data frame, which may have been sorted or filtered since."""
        return self.merit == NUMBERING and not self.turned and bool(INDEX_NAME.fullmatch(self.key_name))


def list_readings(table: Table, options: ReadOptions) -> list[Reading]:
    """With each possible key, the likeliest first; by position; and turned, if there is a header."""
    if options.id_column and options.id_column in table.names:
        at = table.names.index(options.id_column)
        keyed = [Reading(table, table.words[at], at, NAMED)]
    else:
        keyed = [] if options.id_column == "" else sorted(_keyed(table, options), key=lambda one: -one.merit)
    readings = keyed if keyed and keyed[0].key_name == options.id_column else [*keyed, Reading(table)]
    keys = [(one.key, one) for one in keyed if one.key is not None]
    names = [at for at, one in keys if table.is_text[at] or (at == 0 and FEATURE_NAME.fullmatch(one.key_name))] or [
        at for at, one in keys if one.merit > RISING or one.key_name == options.id_column
    ]
    turned = _turned(table, min(names, default=None), options)
    # The header of a table of distances names the same samples as its key.
    if turned.samples is None or not turned.samples.any() or (keyed and _is_square(turned, keyed[0])):
        return readings
    return [*readings, turned]


def lean(turned: Reading, options: ReadOptions) -> float:
    """How much speaks for samples in columns; below zero, for samples in rows. One point is a hint, and three proof."""
    table, key = turned.table, turned.key
    assert table is not None and turned.ids is not None and turned.samples is not None
    header, rows = turned.ids, pd.Index([]) if key is None else table.words[key]
    by_model = [_share_known(names, options) for names in (header, rows)]
    said = options.samples or table.samples or ("rows" if options.id_column in table.names else None)
    if said or max(by_model) >= 0.5:
        return SURE if said == "columns" or (not said and by_model[1] > by_model[0]) else -SURE
    corner = "?" if key is None else table.names[key].lower()
    names_features = FEATURE_NAME.fullmatch(corner) or (
        not turned.samples[0] and FEATURE_NAME.fullmatch(table.names[0])
    )
    by_corner = 3 if names_features else _CORNERS.get(corner, -1)
    by_names = names_samples(header) - names_samples(rows) - are_placeholders(header)
    names_anything = corner in _CORNERS or (ID_NAME.fullmatch(corner) and names_samples(header) > 0)
    by_values = bool(names_anything) and _rows_differ_in_level(table.values[:PROBED_ROWS, turned.samples])
    return by_corner + by_names + 1.5 * by_values


def _share_known(names: Ids, options: ReadOptions) -> float:
    probed = names[:PROBED_ROWS]
    return sum(map(options.model_knows, probed)) / max(len(probed), 1)


def _keyed(table: Table, options: ReadOptions) -> list[Reading]:
    probed, found = ends(len(table.names)), []
    head = np.sort(table.values[:PROBED_ROWS, probed], axis=0)
    rarely_equal = (np.diff(head, axis=0) == 0).mean(axis=0) < 0.1 if len(head) > 1 else True
    whole = ((head % 1 == 0) | np.isnan(head)).all(axis=0) & (np.isnan(head).mean(axis=0) < 0.1) & rarely_equal
    numbers = [at for at, is_whole in zip(probed, whole, strict=True) if is_whole]
    free = [
        at for at in probed if table.names[at] not in options.text_columns and not options.model_knows(table.names[at])
    ]
    first = next((at for at in free if at in table.words or not np.isnan(table.values[:, at]).all()), None)
    for at in sorted({*table.words, *numbers[:_MOST_NUMBER_KEYS], *numbers[-_MOST_NUMBER_KEYS:]} & set(free)):
        if at not in table.words:
            whole_numbers = pd.Series(table.values[:, at]).map("{:.0f}".format, na_action="ignore")
            table.words[at] = pd.Index(whole_numbers.fillna(""), dtype=object)
        if len(table.names) > 1 and any(table.words[at]):
            found.append(Reading(table, table.words[at], at, _merit(table, at, at == first)))
    return found


def _merit(table: Table, at: int, is_first: bool) -> int:
    name, ids, values = table.names[at], table.words[at], table.values[:, at]
    ids, is_text = ids[ids != ""] if "" in ids else ids, table.is_text[at]
    if not is_text and (values % 1 > 0).any():
        return UNLIKELY
    is_named = ID_NAME.fullmatch(name) or (is_first and FEATURE_NAME.fullmatch(name))
    is_content = is_text and not name.lower().endswith("id") and _is_content(ids, is_first)
    # Beside nothing but numbers, even long names are names.
    if is_content and not (is_first and ids.is_unique and _has_one_text_among_numbers(table)):
        return UNLIKELY
    if not ids.is_unique:
        are_categories = ids.nunique() < _NEARLY_DISTINCT * len(ids) and not is_named
        return (
            (WORDS if is_named else REPEATED) if is_first and (is_text or is_named) and not are_categories else UNLIKELY
        )
    if is_named or is_text:
        return NAMED if is_named else WORDS
    if is_first and any(re.fullmatch(r"0\d+", one) for one in ids[:PROBED_ROWS]):
        return PADDED
    values = values[~np.isnan(values)]
    if (table.has_header and INDEX_NAME.fullmatch(name) and (name or is_first)) or (
        is_first and len(values) > 3 and np.ptp(values) == len(values) - 1
    ):
        return NUMBERING
    return RISING if is_first and len(values) > FEW and (np.diff(values) > 0).all() else UNLIKELY


def _has_one_text_among_numbers(table: Table) -> bool:
    return bool(table.is_text.sum() == 1 and not np.isnan(table.values[:PROBED_ROWS]).all())


def _is_content(cells: Ids, is_first: bool) -> bool:
    """Sentences describe the rows rather than name them, and so do dates and pictures that do not come first."""
    later = not is_first and all(DATE.fullmatch(cell) or IMAGE_FILE.fullmatch(cell) for cell in cells[:FEW])
    return later or are_sentences(cells[:PROBED_ROWS])


def _turned(table: Table, key: int | None, options: ReadOptions) -> Reading:
    """The samples are the columns of numbers, without those that describe the features."""
    names = pd.Index(table.names, dtype=object)
    samples = (
        table.measured & ~table.is_text & ~names.isin(options.text_columns) & ((names != "") | (not table.has_header))
    )
    for at in [*np.flatnonzero(table.is_text), *([] if key is None else [key])]:
        samples[at] = False
        if samples[:at].sum() < samples[at:].sum():  # such as Start and End, before Strand
            samples[:at] = False
    for at in ends(len(names)):
        samples[at] &= not (DESCRIPTION_NAME.fullmatch(names[at]) or FEATURE_NAME.fullmatch(names[at]))
    if not table.has_header:
        may_turn = options.samples or (key is not None and names_samples(table.words[key]) < 0)
        return Reading(table, pd.RangeIndex(int(samples.sum())), key, 0, True, samples if may_turn else None)
    before, after = table.affixes
    ids = pd.Index([name[len(before) : len(name) - len(after)].strip() for name in names[samples]], dtype=object)
    return Reading(table, ids, key, 0, True, samples)


def _is_square(turned: Reading, keyed: Reading) -> bool:
    header, ids = turned.distinct, keyed.distinct
    return len(header) == len(ids) and keyed.numbers is None and bool(header.isin(ids).all())


def _rows_differ_in_level(values: Floats) -> bool:
    """Genes differ by orders of magnitude, and samples hardly, so a table of them has strong effects of its rows."""
    values = values[:, :PROBED_ROWS]
    values = values[np.isfinite(values).all(axis=1) & (values > -1e300).all(axis=1)]
    if len(values) < 10 or values.shape[1] < 3:
        return False
    values = np.arcsinh(values)
    return bool(values.mean(axis=1).var() > _ROW_EFFECT * values.var())
