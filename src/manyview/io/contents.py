"""What readers are told, and what they return."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from manyview.data.ids import Matching
from manyview.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """The options of `manyview.read`, which documents them."""

    views: Sequence[str] = ()
    labels: str | None = None
    samples: Literal["rows", "columns"] | None = None
    id_column: str | None = None
    header: int | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    split_prefix: str | None = None
    text: Sequence[str] = ()
    categorical: Sequence[str] = ()
    encode: Mapping[str, str] = field(default_factory=dict)
    drop: Sequence[str] = ()
    layers: Mapping[str, str] = field(default_factory=dict)  # by view; "" stands for all
    aside: Sequence[str] = ()  # the columns of batches and of known labels
    columns: Sequence[tuple[str, str]] = ()
    missing: Sequence[str] = ()
    match_ids: Matching = "spelling"
    like: Any = None
    has_pictures: bool = False  # in a folder, so a table's file names are only its ids
    model_columns: Sequence[frozenset[str]] | None = None  # of each view, if the data is for a fitted model

    @property
    def for_model(self) -> bool:
        """New data may lack some of the columns that options name."""
        return self.model_columns is not None

    def model_knows(self, column: str) -> bool:
        return any(column in view for view in self.model_columns or ())

    @property
    def word_columns(self) -> set[str]:
        """The columns that become features by their words."""
        return {*self.text, *self.categorical, *self.encode} - {*self.drop}

    @property
    def spelled_columns(self) -> set[str | None]:
        """The columns whose cells are kept as they are spelled."""
        return {*self.text_columns, self.id_column} - {""}

    @property
    def text_columns(self) -> set[str | None]:
        """The columns that are not to be read as numbers."""
        return {*self.text, *self.categorical, *self.encode, *self.drop, self.labels, *self.aside}


@dataclass
class Contents:
    """The views of one file, with samples in rows."""

    views: dict[str, Any]
    labels: Any = None
    parts: Any = None  # "train" or "test" for each sample
    notes: list[str] = field(default_factory=list)
    metadata: list[Any] = field(default_factory=list)  # tables by id

    def absorb(self, other: Contents, path: Path, name: str | None = None) -> None:
        """Take in another file's contents. `name` replaces that of its view, if it has just one."""
        for own, view in other.views.items():
            self.views[free_name(name if name and len(other.views) == 1 else own, path, self.views)] = view
        self.labels = other.labels if self.labels is None else self.labels
        self.parts = other.parts if self.parts is None else self.parts
        self.notes += other.notes
        self.metadata += other.metadata


def free_name(name: str, path: Path, taken: Collection[str]) -> str:
    """`name`, or if that is taken, `name` after that of its file or folder."""
    for free in (name, f"{path.resolve().parent.name if name == path.stem else path.stem}.{name}"):
        if free not in taken:
            return free
    raise InputError(f"Another view is already named {name!r}. Give each its own name, as NAME=FILE.")
