"""The version of each stored format. Raise one only together with a migration from the last."""

from collections.abc import Mapping
from pathlib import Path

from levelcast.core.errors import LevelcastError

LEVEL_FORMAT = 1
PACK_FORMAT = 1
TABLE_FORMAT = 1
NETWORK_FORMAT = 1
FORECASTER_FORMAT = 1
SKILL_FORMAT = 1
DIRECTOR_FORMAT = 2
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


def require_level_format(document: Mapping[str, object]) -> None:
    """Before any other key is judged, since a later format may have new ones."""
    found = document.get("format", LEVEL_FORMAT)
    if str(found) != str(LEVEL_FORMAT):  # quoted or not
        require_format(found if isinstance(found, int) else f"{found!s:.60}", LEVEL_FORMAT, None)


def refuse_other_format(
    document: object, supported: int, file: Path | None, *, remedy: str
) -> None:
    """Call it before validating, or a later format's new keys would pass for misspellings."""
    if isinstance(document, dict):
        require_format(document.get("format", supported), supported, file, remedy=remedy)
