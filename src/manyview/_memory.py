"""Refuse work that memory cannot hold, before any of it is allocated."""

import psutil

from manyview.errors import InputError


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    free = psutil.virtual_memory().available
    if n_bytes > free:
        raise InputError(f"{what} needs about {n_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free. {advice}")
