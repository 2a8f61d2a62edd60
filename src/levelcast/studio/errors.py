"""Errors that have an HTTP status of their own. Any other `LevelcastError` is a 422."""

from levelcast.core.errors import LevelcastError


class ForbiddenError(LevelcastError):
    status = 403


class NotFoundError(LevelcastError):
    status = 404


class ConflictError(LevelcastError):
    status = 409
    stamp: str | None = None  # of the file as it is now, with which a client may overwrite it


class StaleError(LevelcastError):
    status = 410


class TooLargeError(LevelcastError):
    status = 413


class BusyError(LevelcastError):
    status = 429


class NoForecasterError(LevelcastError):
    status = 503
