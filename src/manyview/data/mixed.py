"""Decide what becomes of each column of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os.path import isfile
from typing import Any

import numpy as np
import pandas as pd

from manyview._arrays import Ints
from manyview.data.columns import Column, label_problems, read_column
from manyview.data.pretrained import Pretrained
from manyview.data.vocabulary import ID_NAME, IMAGE_FILE, INDEX_NAME
from manyview.errors import InputError, some

_ANNOTATIONS = 0.2  # of the columns; with no more text than that, a table is a matrix of measurements
_LEFT_OUT = {
    "names": "left out, as naming the rows",
    "one value": "left out, as having one value",
    "annotations": "kept out of the fit as annotations (--categorical or --text would use them)",
}


@dataclass
class Expansion:
    """How a view came from a table. Its made columns are matched by name, and count as zero where absent."""

    text: str | None = None  # the column of its words, or of what its encoder reads
    categorical: list[str] = field(default_factory=list)
    dates: dict[str, bool | None] = field(default_factory=dict)  # whether the day comes first
    gap_words: list[str] = field(default_factory=list)
    encoder: Pretrained | None = None
    mixed: bool = False

    @property
    def scaling(self) -> str | None:
        return "mixed" if self.mixed else "tfidf" if self.text and not self.encoder else None

    def made(self, column: str) -> bool:
        return self.scaling == "tfidf" or column.startswith(tuple(f"{name}=" for name in self.categorical))

    def owners(self, columns: pd.Index[Any]) -> Ints:
        """For each column, which of the categorical ones it was made from, or -1."""
        owners = np.full(len(columns), -1)
        for at, name in enumerate(self.categorical):
            owners[columns.astype(str).str.startswith(f"{name}=")] = at
        return owners


@dataclass
class Wishes:
    """The columns that the user has named, or that a fitted model has."""

    text: list[str]
    categorical: list[str]
    encoders: dict[str, Pretrained]
    numeric: dict[str, Column] | None = None  # for a model, which leaves nothing to be inferred
    categories: dict[str, list[str]] = field(default_factory=dict)  # that the model has, by column
    by_position: bool = False  # the model has a view without column names

    @classmethod
    def of(cls, text: Sequence[str], categorical: Sequence[str], encode: Mapping[str, str], model: Any) -> Wishes:
        text, categorical = ([names] if isinstance(names, str) else list(names) for names in (text, categorical))
        wishes = cls(text, categorical, {name: Pretrained(str(source)) for name, source in encode.items()})
        if model is None:
            return wishes
        wishes.numeric = {}
        for view in getattr(model, "model_", model).encoders:
            made = view.expansion or Expansion()
            wishes.categorical += made.categorical
            if made.text and made.encoder:
                wishes.encoders[made.text] = made.encoder.found_at(encode.get(made.text))
            elif made.text:
                wishes.text.append(made.text)
            else:
                wishes.by_position |= view.columns is None
                wishes.numeric |= dict.fromkeys(view.columns or (), Column("numbers", None, made.gap_words))
                wishes.numeric |= {name: Column("dates", day_first=first) for name, first in made.dates.items()}
                for column in made.categorical if made.mixed else ():
                    own = (name for name in view.columns if name.startswith(f"{column}="))
                    wishes.categories[column] = [name.removeprefix(f"{column}=") for name in own]
        return wishes

    @property
    def named(self) -> list[str]:
        return [*self.text, *self.categorical, *self.encoders]


def read_columns(name: str, table: pd.DataFrame, wishes: Wishes) -> tuple[dict[int, Column], list[str]]:
    """By position, the columns that are anything but plain numbers; and all that is wrong with them."""
    columns, problems, is_named = {}, [], table.columns.isin(wishes.named)
    has_words = np.array([dtype.kind not in "biuf" for dtype in table.dtypes])
    for at in np.flatnonzero(has_words | is_named).tolist():
        try:
            columns[at] = _read(table.iloc[:, at], wishes)
        except InputError as error:
            place = "" if str(error).startswith("row") else f" column {table.columns[at]!r}:"
            problems.append(f"View {name!r},{place} {error}")
    inferred = [at for at, column in columns.items() if column.kind != "numbers" and not is_named[at]]
    if wishes.numeric is None and inferred:
        used = [at for at in range(table.shape[1]) if at not in columns or not is_left_out(columns[at])]
        is_alone = len(used) == 1 and used[0] in inferred and columns[used[0]].kind == "categories"
        problems += label_problems(name, table.iloc[:, used] if is_alone else table.loc[:, ~is_named], is_alone)
        _set_aside(table, columns, inferred)
    return columns, problems


def _read(cells: pd.Series[Any], wishes: Wishes) -> Column:
    if cells.name in wishes.categorical:
        return Column("categories")
    if cells.name in wishes.encoders:
        is_picture = cells.dropna().astype(str).str.fullmatch(IMAGE_FILE).mean() > 0.5
        return Column(wishes.encoders[str(cells.name)].reads or ("pictures" if is_picture else "text"))
    if cells.name in wishes.text:
        return Column("text")
    if wishes.numeric is None:
        column = read_column(cells)
        is_absent = column.kind == "pictures" and not any(map(isfile, cells.dropna().astype(str)))
        return Column("names") if is_absent else column
    known = wishes.numeric.get(str(cells.name), Column("numbers") if wishes.by_position else None)
    return read_column(cells, known) if known else Column("annotations")


def _set_aside(table: pd.DataFrame, columns: dict[int, Column], inferred: list[int]) -> None:
    telling = [at for at in inferred if columns[at].kind not in _LEFT_OUT]
    if len(telling) <= _ANNOTATIONS * (table.shape[1] - len(inferred) + len(telling)):
        columns |= {at: Column("annotations") for at in telling}
    for at in range(table.shape[1]):
        name = str(table.columns[at])
        if (
            at not in columns
            and (ID_NAME.fullmatch(name) or INDEX_NAME.fullmatch(name))
            and table.iloc[:, at].is_unique
        ):
            columns[at] = Column("names")


def is_left_out(column: Column) -> bool:
    return column.kind in _LEFT_OUT


def account(name: str, table: pd.DataFrame, columns: dict[int, Column]) -> list[str]:
    """What became of each column."""
    groups: dict[str, list[Any]] = {}
    for at, column in enumerate(table.columns):
        groups.setdefault(columns[at].kind if at in columns else "numbers", []).append(column)
    if set(groups) <= {"numbers", *_LEFT_OUT}:
        groups.pop("numbers", None)
    notes = [f"{name}: {_LEFT_OUT.get(kind, f'read as {kind}')}: {some(own, 30)}." for kind, own in groups.items()]
    gaps = ((table.columns[at], word) for at, column in columns.items() for word in column.gap_words)
    return notes + [f"{name}: {word!r} in column {column!r} counts as a gap." for column, word in gaps]
