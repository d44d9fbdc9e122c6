"""Run independent pieces of array work side by side."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_in_use = threading.Lock()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map on as many threads as BLAS is allowed, and share BLAS's threads out among them.

    Sorting, sparse products and element-wise work use one core each, which would leave the rest idle.
    A nested or concurrent call runs in its own thread, since the cores are taken.
    """
    work = list(items)
    if len(work) < 2 or not _in_use.acquire(blocking=False):
        return [function(item) for item in work]
    try:
        cores = min((library["num_threads"] for library in _blas().info()), default=1)
        workers = min(cores, len(work))
        with _blas().limit(limits=cores // workers), ThreadPoolExecutor(workers) as pool:
            return list(pool.map(function, work))
    finally:
        _in_use.release()
