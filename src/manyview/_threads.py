"""Run independent pieces of array work side by side."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_in_use = threading.Lock()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _unseen_threads() -> int:
    """threadpoolctl cannot see Apple's Accelerate, which takes its number of threads from this variable."""
    limit = os.environ.get("VECLIB_MAXIMUM_THREADS", "")
    return max(int(limit), 1) if limit.isdecimal() else os.cpu_count() or 1


def thread_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map on as many threads as BLAS is allowed, and share BLAS's threads out among them.

    Sorting, sparse products and element-wise work use one core each, which would leave the rest idle.
    A nested or concurrent call runs in its own thread, since the cores are taken.
    """
    work = list(items)
    if len(work) < 2 or not _in_use.acquire(blocking=False):
        return [function(item) for item in work]
    try:
        cores = min((library["num_threads"] for library in _blas().info()), default=0) or _unseen_threads()
        workers = min(cores, len(work))
        with _blas().limit(limits=cores // workers), ThreadPoolExecutor(workers) as pool:
            return list(pool.map(function, work))
    finally:
        _in_use.release()
