"""Progress bars on standard error, shown only to a person at a terminal or in a notebook."""

import sys
from collections.abc import Iterable, Sequence


def track[Item](items: Sequence[Item], description: str) -> Iterable[Item]:
    if len(items) < 2 or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return items
    from rich import console, progress

    return progress.track(items, description, console=console.Console(stderr=True), transient=True)
