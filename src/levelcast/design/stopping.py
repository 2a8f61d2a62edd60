"""Giving up work whose answer nobody wants any more."""

from collections.abc import Callable

Stop = Callable[[], bool] | None


class Stopped(Exception):  # noqa: N818 (it was asked for, so it is no error)
    """The caller's `stop` came true."""


def raise_if_stopped(stop: Stop) -> None:
    if stop is not None and stop():
        raise Stopped
