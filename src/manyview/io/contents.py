"""What readers are told, and what they return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class ReadOptions:
    """The options of `manyview.read` that single readers need."""

    views: Sequence[str] = ()
    labels: str | None = None
    samples: Literal["rows", "columns"] | None = None


@dataclass
class Contents:
    """The views of one file, with samples in rows."""

    views: dict[str, Any]
    labels: Any = None
    parts: Any = None  # "train" or "test" for each sample
    notes: list[str] = field(default_factory=list)
