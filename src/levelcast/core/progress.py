"""Bars for work that keeps someone waiting. Only a terminal gets them, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

COMPILING = "Compiling, for this first time only"
_QUIET_SECONDS = 1.0  # shorter work shows nothing


@dataclass(eq=False)
class _Task:
    what: str
    total: int | None
    done: int = 0
    started: float = field(default_factory=time.monotonic)


class _Display:
    """The tasks of all threads. It leaves nothing behind once the last has ended."""

    def __init__(self) -> None:
        self.lock, self.is_on = threading.Lock(), True
        self._tasks: list[_Task] = []
        self._timer: threading.Timer | None = None
        self._live: Any = None

    @property
    def is_wanted(self) -> bool:
        """While a bar shows, standard error is Rich's stand-in, which may deny being a terminal."""
        return self.is_on and bool(self._live or (sys.stderr and sys.stderr.isatty()))

    def add(self, task: _Task) -> None:
        with self.lock:
            self._tasks.append(task)
            if self._timer is None:
                self._timer = threading.Timer(_QUIET_SECONDS, self._show)
                self._timer.daemon = True
                self._timer.start()

    def remove(self, task: _Task) -> None:
        with self.lock:
            self._tasks.remove(task)
            if not self._tasks and self._timer:
                self._timer.cancel()
                if self._live:
                    self._live.stop()
                self._timer = self._live = None

    def _show(self) -> None:
        from rich.console import Console
        from rich.live import Live

        with self.lock:
            if self._timer is threading.current_thread():
                console, draw = Console(stderr=True), self._bars
                self._live = Live(
                    console=console, get_renderable=draw, transient=True, redirect_stdout=False
                )
                self._live.start(refresh=True)
                console.show_cursor()  # or a killed command would leave it hidden

    def _bars(self) -> Any:
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        table, now = Table.grid(padding=(0, 1)), time.monotonic()
        for task in {task.what: task for task in reversed(self._tasks[:])}.values():
            if now - task.started >= _QUIET_SECONDS:
                count = f"{task.done:,} of {task.total:,}, " if task.total else ""
                bar = ProgressBar(task.total, task.done, width=24)
                table.add_row(task.what, bar, f"{count}{now - task.started:.0f} s")
        return table


_display = _Display()


def show_no_bars() -> None:
    """For a process that shares another's terminal."""
    _display.is_on = False


@contextmanager
def progress(what: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function that counts work as done. Print no result within the block.

    Without a `total` the bar only pulses. It also serves as a decorator.
    """
    task = _Task(what, total)

    def advance(count: int) -> None:
        with _display.lock:
            task.done += count

    if not _display.is_wanted:
        yield advance
        return
    _display.add(task)
    try:
        yield advance
    finally:
        _display.remove(task)
