"""Going through the level files named on a command line."""

from collections.abc import Callable
from pathlib import Path

from levelcast.cli.output import Row
from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import Checkable, Findings
from levelcast.games.interface import Game, Level
from levelcast.games.registry import DEFAULT_GAME, game_of, level_files, load_game


def for_each_level(paths: list[Path], work: Callable[[Game, Level, Path], Row]) -> list[Row]:
    """A row per level. A bad file does not stop the others: its row has an `error`."""
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise LevelcastError("no such file or folder", file=path, remedy="Check the path")
        suffixes = load_game(DEFAULT_GAME).level_suffixes
        files += level_files(path, suffixes) if path.is_dir() else [path]
    rows = []
    for file in files:
        try:
            game = game_of(file)
            rows.append({"level": file.stem} | work(game, game.load_level(file), file))
        except LevelcastError as error:
            rows.append({"level": file.stem, "error": str(error.in_file(file))})
    return rows


def check_levels(paths: list[Path]) -> list[Row]:
    def check(game: Game, level: Level, file: Path) -> Row:
        found = game.check(level) if isinstance(game, Checkable) else Findings()
        errors = [f"{file}, {error}" for error in found.errors]
        return {"ok": not errors, "errors": errors, "warnings": found.warnings}

    return [
        row | {"ok": False, "errors": [row["error"]], "warnings": []} if "error" in row else row
        for row in for_each_level(paths, check)
    ]
