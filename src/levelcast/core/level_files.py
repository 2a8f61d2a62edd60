"""What the readers of every game's level files share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text
from levelcast.core.formats import LEVEL_FORMAT, require_format
from levelcast.core.limits import MOST_LEVEL_BYTES

T = TypeVar("T")


def read_level_file(path: Path, parse: Callable[[str, str], T]) -> T:
    """`parse` is given the level's name and the file's text. Its errors get the file's name."""
    try:
        return parse(path.stem, read_text(path, MOST_LEVEL_BYTES))
    except LevelcastError as error:
        raise error.in_file(path) from None


def require_level_format(document: Mapping[str, Any]) -> None:
    """Before any other key is judged, since a later format may have new ones."""
    found = document.get("format", LEVEL_FORMAT)
    if str(found) != str(LEVEL_FORMAT):  # quoted or not
        require_format(found if isinstance(found, int) else f"{found!s:.60}", LEVEL_FORMAT, None)
