"""Giving up work whose answer nobody wants any more."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
Stop = Callable[[], bool] | None


class Stopped(Exception):  # noqa: N818 (it was asked for, so it is no error)
    """The caller's `stop` came true."""


def until_stopped(batches: Iterable[T], stop: Stop) -> Iterator[T]:
    for batch in batches:
        if stop is not None and stop():
            raise Stopped
        yield batch
