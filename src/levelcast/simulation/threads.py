"""Work spread over threads. Compiled code releases the GIL, so they run side by side."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from levelcast.core.errors import LevelcastError

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS_VARIABLE = "LEVELCAST_THREADS"
_MOST_BY_DEFAULT = 8  # more would mostly queue for the GIL


class _Pool(NamedTuple):
    workers: int
    abandoned: threading.Event


_pools_above: ContextVar[tuple[_Pool, ...]] = ContextVar("pools_above", default=())


def usual_threads() -> int:
    """As many as the user asks for, or else one for each core that this process may use."""
    if not (asked := os.environ.get(THREADS_VARIABLE, "").strip()):
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, _MOST_BY_DEFAULT)
    if not (asked.isdecimal() and len(asked) <= 3 and int(asked)):
        remedy = "Set it to a number from 1 to 999, or unset it"
        raise LevelcastError(f"cannot use {asked!r}", place=THREADS_VARIABLE, remedy=remedy)
    return int(asked)


def spread(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """What a loop over the items would return, or the error that it would raise.

    A call from within another's work takes only that worker's share of the threads.
    """
    above = _pools_above.get()
    for outer in above:
        threads //= outer.workers
    pool = _Pool(min(threads, len(items)), threading.Event())
    if pool.workers <= 1:
        return [work(item) for item in items]
    executor = ThreadPoolExecutor(pool.workers, "levelcast", _pools_above.set, ((*above, pool),))
    try:
        return list(executor.map(work, items))
    finally:
        pool.abandoned.set()
        executor.shutdown(cancel_futures=True)


def checkpoint() -> None:
    """End a worker whose result nobody awaits, so that Ctrl-C need not wait for a whole batch."""
    for pool in _pools_above.get():
        if pool.abandoned.is_set():
            raise CancelledError
