"""Writing levels in our own format."""

import tempfile
from pathlib import Path

from levelcast.cli.levels import for_each_level
from levelcast.cli.output import Row
from levelcast.core.errors import LevelcastError
from levelcast.core.failures import is_disk_full
from levelcast.core.files import read_text, write_text
from levelcast.games.capabilities import Generative, require
from levelcast.games.interface import Game, Level


def convert_levels(paths: list[Path], out: Path, *, force: bool) -> list[Row]:
    if out.exists() and not out.is_dir():
        raise LevelcastError("is not a folder", file=out, remedy="Give --out a folder")
    sources: dict[Path, Path] = {}

    def convert(game: Game, level: Level, file: Path) -> Row:
        name, text = _verified_text(game, level)
        target = out / name
        if not sources.setdefault(target, file).samefile(file):
            raise LevelcastError(f"has the same name as {sources[target]}", remedy="Rename one")
        status = "replaced" if target.exists() else "written"
        if target.exists() and _holds(game, target, level):
            return {"file": str(target), "status": "unchanged"}
        if target.exists() and not force:
            raise LevelcastError(f"{target} exists and differs", remedy="Replace it with --force")
        try:
            write_text(target, text)
        except OSError as error:
            if is_disk_full(error):  # no level's fault, so it is said once
                raise
            problem = f"{target} cannot be written ({error.strerror})"
            raise LevelcastError(problem, remedy="Give --out another folder") from None
        return {"file": str(target), "status": status}

    return for_each_level(paths, convert)


def _verified_text(game: Game, level: Level) -> tuple[str, str]:
    """The name and the text of the level's file, which has been read back as the same level."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = require(game, Generative, "convert").save_level(level, Path(scratch))
        if not _holds(game, draft, level):
            raise LevelcastError("would change on being converted", remedy="Use the file as it is")
        return draft.name, read_text(draft)


def _holds(game: Game, file: Path, level: Level) -> bool:
    try:
        return game.load_level(file).version == level.version
    except LevelcastError:
        return False
