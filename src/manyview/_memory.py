"""Refuse work that memory cannot hold, before any of it is allocated."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from manyview.errors import InputError

_CGROUP_FILES = {"": ("", "memory.max", "anon"), "memory": ("memory", "memory.limit_in_bytes", "total_rss")}


def free_in_cgroups(root: Path = Path("/")) -> Iterator[int]:
    """What is left under each limit that Docker, Slurm or the like has set. File caches give way, so they are free."""
    with suppress(OSError):
        for _, controllers, group in (
            line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()
        ):
            mount, limit, used = _CGROUP_FILES.get(controllers, ("", "", ""))
            for folder in (Path(group), *Path(group).parents) if limit else ():
                with suppress(OSError, ValueError):  # "max" stands for no limit
                    folder = root / "sys/fs/cgroup" / mount / folder.relative_to("/")
                    usage = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                    yield int((folder / limit).read_text()) - int(usage.get(used, 0))


def _free_bytes() -> int:
    """What the system has free, or less where this process has a limit on its memory or its address space."""
    free, process = min([psutil.virtual_memory().available, *free_in_cgroups()]), psutil.Process()
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        return int(min(free, limit - process.memory_info().vms))
    return free


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    free = _free_bytes()
    if n_bytes > free:
        raise InputError(
            f"{what} needs about {n_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free. {advice}"
        )
