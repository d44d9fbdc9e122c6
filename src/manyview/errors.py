"""The one exception that stands for a user's mistake."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

# How libraries say that the fault is in the bytes, and not in a version, a permission or this program.
_DAMAGE = r"truncated|corrupt|signature|magic|\bcrc\b|decompress|not a \w+ file|zip archive|unknown mat file"
_MOST_PROBLEMS = 20  # a screenful


class InputError(ValueError):
    """The data, a file or an option cannot be used. The message says where and what to do."""


def some(items: Iterable[object], limit: int = 6) -> str:
    """List the first few items for a message."""
    shown = [repr(str(item)) for item in islice(items, limit + 1)]
    return ", ".join(shown[:limit]) + (", ..." if len(shown) > limit else "")


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Name the file or sheet in whatever goes wrong while it is read."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    except ImportError, MemoryError:
        raise
    except Exception as error:  # each library has exceptions of its own
        reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        if isinstance(error, EOFError) or re.search(_DAMAGE, reason, re.IGNORECASE):
            raise InputError(f"{place} cannot be read, and may be damaged or of another kind: {reason}") from error
        raise InputError(f"{place} cannot be read. {type(error).__name__}: {reason}") from error


def raise_all(problems: list[str]) -> None:
    """All that is wrong with an input, in one error."""
    if len(problems) > 1:
        listed = problems[:_MOST_PROBLEMS] + ["..."] * (len(problems) > _MOST_PROBLEMS)
        raise InputError("\n- ".join([f"There are {len(problems):,} problems:", *listed]))
    for problem in problems:
        raise InputError(problem)
