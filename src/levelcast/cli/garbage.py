"""Imports make many objects and no garbage. Python's collector would search through them again
and again, and once more at exit, which is over a third of a short command's time."""

import atexit
import gc

_USUAL = gc.get_threshold()


def collect_rarely() -> None:
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def collect_as_usual() -> None:
    """For a command that runs on and on, once it has started."""
    gc.freeze()
    gc.set_threshold(*_USUAL)
