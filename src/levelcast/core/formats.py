"""The version of each stored format. Raise one only together with a migration from the last."""

from pathlib import Path

from levelcast.core.errors import LevelcastError

LEVEL_FORMAT = 1
TABLE_FORMAT = 1
NETWORK_FORMAT = 1
FORECASTER_FORMAT = 1
SKILL_FORMAT = 1
DIRECTOR_FORMAT = 1
ARCADE_RECORD_FORMAT = 1


def require_format(
    found: object, supported: int, file: Path | str | None, *, remedy: str = ""
) -> None:
    """`remedy` is for a file that levelcast writes, whose format nobody should edit."""
    if found != supported:
        newer = isinstance(found, int) and found > supported
        remedy = remedy or f"Write `format: {supported}`, unquoted"
        raise LevelcastError(
            f"has format {found!r}, and this levelcast reads format {supported}",
            file=file,
            remedy="Upgrade levelcast" if newer else remedy,
        )


def refuse_other_format(
    document: object, supported: int, file: Path | None, *, remedy: str
) -> None:
    """Call it before validating, or a later format's new keys would pass for misspellings."""
    if isinstance(document, dict):
        require_format(document.get("format", supported), supported, file, remedy=remedy)
