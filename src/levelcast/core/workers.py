"""Work spread over the cores, in threads or processes. Neither changes a result."""

import functools
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from levelcast.core.errors import LevelcastError
from levelcast.core.progress import progress, show_no_bars

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS_VARIABLE = "LEVELCAST_THREADS"
CAN_FORK = sys.platform == "linux"  # macOS's libraries do not survive it
_MOST_BY_DEFAULT = 8  # more would mostly queue for the GIL
_ITEMS_A_PROCESS = 8  # with fewer, threads end sooner, since they can share an item


class _Pool(NamedTuple):
    workers: int
    abandoned: threading.Event


_pools_above: ContextVar[tuple[_Pool, ...]] = ContextVar("pools_above", default=())
_inherited: ContextVar[Callable[[Any], Any]] = ContextVar("inherited")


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

    Compiled code releases the GIL, so the threads run side by side. A call from within another's
    work takes only that worker's share of them.
    """
    above, pool = _pools_above.get(), _Pool(min(share_of(threads), len(items)), threading.Event())
    if pool.workers <= 1:
        return [work(item) for item in items]
    executor = ThreadPoolExecutor(pool.workers, "levelcast", _pools_above.set, ((*above, pool),))
    try:
        return list(executor.map(work, items))
    finally:
        pool.abandoned.set()
        executor.shutdown(cancel_futures=True)


def share_of(threads: int) -> int:
    """Those that are the calling worker's to use."""
    for outer in _pools_above.get():
        threads //= outer.workers
    return max(threads, 1)


def stop_if_abandoned() -> None:
    """End a worker whose result nobody awaits, so that Ctrl-C need not wait for a whole batch."""
    for pool in _pools_above.get():
        if pool.abandoned.is_set():
            raise CancelledError


def spread_with_bar(
    what: str, work: Callable[[Item], Result], items: Sequence[Item], threads: int, *, fork: bool
) -> list[Result]:
    """As `spread`. With `fork`, many items go to processes, which do not queue for one GIL.

    `work` must then change nothing in memory that is needed later, and its results must pickle.
    """
    if len(items) == 1:
        return [work(items[0])]
    if not (fork and CAN_FORK and 1 < threads <= len(items) / _ITEMS_A_PROCESS):

        def counted(item: Item) -> Result:
            result = work(item)
            advance(1)
            return result

        with progress(what, len(items)) as advance:
            return spread(counted, items, threads)
    with progress(what, len(items)):
        results = [work(items[0])]  # so that the processes inherit its compiled code
    with processes(work, threads) as start:
        rest = start(items[1:])
        with progress(what, len(items)) as advance:
            advance(1)
            for result in rest:
                results.append(result)
                advance(1)
    return results


@contextmanager
def processes(
    work: Callable[[Item], Result], count: int
) -> Iterator[Callable[[Sequence[Item]], Iterator[Result]]]:
    """Yields a `map` of `work`, which forks. Call it while no bar or other thread holds a lock."""
    context = multiprocessing.get_context("fork")
    executor = ProcessPoolExecutor(count, context, _become_worker, (work, count))
    try:
        yield functools.partial(executor.map, _work_on)
    finally:
        executor.shutdown(cancel_futures=True)


def _become_worker(work: Callable[[Any], Any], workers: int) -> None:
    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback
    show_no_bars()
    _pools_above.set((_Pool(workers, threading.Event()),))
    _inherited.set(work)


def _work_on(item: Any) -> Any:
    return _inherited.get()(item)
