"""The one exception that stands for a user's mistake."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """The data, a file or an option cannot be used. The message says where and what to do."""


def some(items: Iterable[object], limit: int = 6) -> str:
    """List the first few items for a message."""
    shown = [repr(str(item)) for item in islice(items, limit + 1)]
    return ", ".join(shown[:limit]) + (", ..." if len(shown) > limit else "")
