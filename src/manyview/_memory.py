"""Refuse work that memory cannot hold, before any of it is allocated."""

import psutil

from manyview.errors import InputError


def _free_bytes() -> int:
    """What the system has free, or less where this process has a limit on its address space."""
    free, process = psutil.virtual_memory().available, psutil.Process()
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        return int(min(free, limit - process.memory_info().vms))
    return free


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    free = _free_bytes()
    if n_bytes > free:
        raise InputError(
            f"{what} needs about {n_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free. {advice}"
        )
