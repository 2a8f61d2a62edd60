"""Games by their registered names, and level files by their paths."""

import functools
import importlib
from collections.abc import Iterable
from pathlib import Path

from levelcast.core.documents import read_yaml, suggest
from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.games.interface import Game, Level

# Imported on demand, so that a job loads, and depends on, only the game that it plays.
GAMES = {
    "match3": ("levelcast.games.match3.game", "Match3"),
    "rush_hour": ("levelcast.games.rush_hour.game", "RushHour"),
}
DEFAULT_GAME = "match3"


@functools.cache
def load_game(name: str) -> Game:
    if name not in GAMES:
        raise LevelcastError(f"there is no game {name!r}", remedy=suggest(name, list(GAMES)))
    module, attribute = GAMES[name]
    game: Game = getattr(importlib.import_module(module), attribute)()
    return game


def level_files(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    """The level files directly in a folder, in natural order."""
    if not folder.is_dir():
        raise LevelcastError("no such folder", file=folder, remedy="Put the level files there")
    wanted = sorted(set(suffixes))
    files = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in wanted and not path.name.startswith(".")
    ]
    if not files:
        raise LevelcastError(
            "holds no level", file=folder, remedy=f"Add files that end in {' or '.join(wanted)}"
        )
    return sorted(files, key=lambda path: natural_order(path.stem))


def study_files(game: Game, folder: Path) -> dict[str, Path]:
    """A folder's level files by their ids, which a study needs to be distinct."""
    files: dict[str, Path] = {}
    for path in level_files(folder, game.level_suffixes):
        if files.setdefault(path.stem, path) != path:
            raise LevelcastError(
                "two files have this name", file=path, remedy="Rename or remove one"
            )
    return files


def load_levels(game: Game, folder: Path) -> dict[str, Level]:
    """Every level of a folder by its id, in natural order."""
    return {name: game.load_level(path) for name, path in study_files(game, folder).items()}


def game_of(path: Path) -> Game:
    """The game that a level file names under `game`; match-3 if it names none."""
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    name = read_yaml(path).get("game", DEFAULT_GAME) if is_yaml else DEFAULT_GAME
    try:
        return load_game(str(name))
    except LevelcastError as error:
        raise error.in_file(path) from None
