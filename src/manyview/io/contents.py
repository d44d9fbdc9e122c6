"""What readers are told, and what they return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class ReadOptions:
    """The options of `manyview.read`, which documents them."""

    views: Sequence[str] = ()
    labels: str | None = None
    part: Literal["train", "test"] | None = None
    samples: Literal["rows", "columns"] | None = None
    id_column: str | None = None
    header: int | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    split_prefix: str | None = None
    text: Sequence[str] = ()
    categorical: Sequence[str] = ()
    drop: Sequence[str] = ()
    layer: str | None = None
    for_model: bool = False  # new data may lack some of the columns that options name


@dataclass
class Contents:
    """The views of one file, with samples in rows."""

    views: dict[str, Any]
    labels: Any = None
    parts: Any = None  # "train" or "test" for each sample
    notes: list[str] = field(default_factory=list)
