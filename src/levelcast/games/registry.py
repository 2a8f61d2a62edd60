"""Loading a game by its name, and a level by its path.

A game of the user's own comes from their settings or an installed entry point. A forecaster or a
level file can only name a game, never define one, since a definition runs code.
"""

import functools
import importlib
import os
import re
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from levelcast.core.documents import (
    Name,
    folded,
    parse_yaml,
    read_json,
    read_yaml,
    suggest,
    validate,
)
from levelcast.core.errors import LevelcastError
from levelcast.core.files import MOST_LEVEL_BYTES, natural_order, read_text
from levelcast.games.interface import Game, Level
from levelcast.games.own import ClassDefinition, GameDefinition, build_game

VARIABLE = "LEVELCAST_SETTINGS"
DEFAULT_GAME = "match3"
# Imported on demand, so that a job loads, and depends on, only the game that it plays.
GAMES = {
    "match3": ("levelcast.games.match3.game", "Match3"),
    "rush_hour": ("levelcast.games.rush_hour.game", "RushHour"),
    "sokoban": ("levelcast.games.sokoban.game", "Sokoban"),
}
SOKOBAN_SUFFIXES = (".xsb", ".sok")
ENTRY_POINTS = "levelcast.games"
# Where an installed game counts as defined. The current folder, which may be anyone's, must not
# be searched for its modules.
_INSTALLED = Path(sysconfig.get_path("purelib")) / ENTRY_POINTS

_own_games: dict[tuple[str, str, Path], Game] = {}
_building = threading.Lock()  # so that the studio's threads start one engine between them


class Defined(NamedTuple):
    definition: GameDefinition
    file: Path  # paths in the definition start from its folder


def load_game(name: str, definition: GameDefinition | None = None) -> Game:
    """A built-in game, else the one in `definition`, the user's settings or an entry point.

    Each game is built once in a process.
    """
    if name in GAMES:
        return _built_in(name)
    definition, file = definition_of(name, definition)
    key = name, definition.model_dump_json(), file.parent.resolve()
    with _building:
        try:
            if key not in _own_games:
                _own_games[key] = _with_look_ahead(build_game(name, definition, file.parent))
        except LevelcastError as error:
            if error.file:
                raise
            place = error.place or f"games.{name}"
            raise LevelcastError(
                error.problem, file=file, place=place, remedy=error.remedy
            ) from None
        return _own_games[key]


@functools.cache
def _built_in(name: str) -> Game:
    module, attribute = GAMES[name]
    game: Game = getattr(importlib.import_module(module), attribute)()
    # Match-3's own features say what a move does, and no search gets past its luck.
    return game if name == "match3" else _with_look_ahead(game)


def _with_look_ahead(game: Game) -> Game:
    from levelcast.games.look_ahead import with_look_ahead  # Numba is slow to import

    return with_look_ahead(game)


def definition_of(name: str, given: GameDefinition | None = None) -> Defined:
    if given is not None:
        return Defined(given, Path("params.yaml"))
    known: dict[str, Defined] = {}
    for file, settings in _settings():
        for each, definition in (settings.games or {}).items():
            if definition is not None:
                known.setdefault(each, Defined(definition, file))
    for point in metadata.entry_points(group=ENTRY_POINTS) if name not in known else ():
        definition = ClassDefinition(kind="class", source=f"{point.module}:{point.attr}")
        known.setdefault(point.name, Defined(definition, _INSTALLED))
    if name not in known:
        remedy = (
            f"{suggest(name, [*GAMES, *known])} To add a game of your own, define it "
            f"under `games` in params.yaml or {_user_file()}"
        )
        raise LevelcastError(f"there is no game {name!r}", remedy=remedy)
    return known[name]


def usual_game() -> Game:
    """The user's own game if their settings choose one, and otherwise match-3."""
    name = next((settings.game for _, settings in _settings() if settings.game), DEFAULT_GAME)
    return load_game(DEFAULT_GAME if name in GAMES else name)


def thread_safe(game: Game) -> bool:
    """A studio's own class may keep state outside its batches, so it has to say that it is."""
    return game.name in GAMES or getattr(game, "thread_safe", False) is True


# Level files.


def load_levels(game: Game, folder: Path) -> dict[str, Level]:
    """Every level of a folder by its id, in natural order."""
    return {name: game.load_level(path) for name, path in study_files(game, folder).items()}


def study_files(game: Game, folder: Path) -> dict[str, Path]:
    """A folder's level files by their ids, which a study needs to be distinct."""
    files: dict[str, Path] = {}
    for path in level_files(folder, game.level_suffixes):
        if files.setdefault(path.stem, path) != path:
            raise LevelcastError(
                "two files have this name", file=path, remedy="Rename or remove one"
            )
    return files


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


def game_of(path: Path, expected: Game | None = None) -> Game:
    """The game that a level file names or is written for, else the one that `folder_game` gives."""
    game = folder_game(expected)
    if game.name in GAMES and path.suffix.lower() in SOKOBAN_SUFFIXES:
        return load_game("sokoban")
    if game.name in GAMES and holds_rush_hour_notation(path):
        return load_game("rush_hour")
    try:
        name = read_yaml(path).get("game") if path.suffix.lower() in (".yaml", ".yml") else None
    except LevelcastError:
        if game.name in GAMES:
            raise
        return game  # whose files need not be YAML of our kind
    if name is None or (game.name not in GAMES and str(name) not in GAMES):
        return game
    try:
        return load_game(folded(name) if folded(name) in GAMES else str(name))
    except LevelcastError as error:
        raise error.in_file(path) from None


def holds_rush_hour_notation(path: Path) -> bool:
    """Judged loosely, so that Rush Hour's own reader says what is wrong with a damaged board."""
    if path.suffix.lower() != ".txt":
        return False
    cells = re.sub(r"#[^\r\n]*|[\s,;0-9]", "", read_text(path, MOST_LEVEL_BYTES))
    return "AA" in cells and re.fullmatch("[A-Zox.]{16,}", cells) is not None


def folder_game(expected: Game | None = None) -> Game:
    """The game of the files that name none. `expected` is a forecaster's, if there is one."""
    if expected is None:
        return usual_game()
    return load_game(DEFAULT_GAME) if expected.name in GAMES else expected


# The user's settings.


class _Settings(BaseModel):
    """The two keys of a settings file. Others are left to the study, whose file it may be."""

    game: str | None = None
    games: dict[Name, GameDefinition | None] | None = None


def _settings() -> Iterator[tuple[Path, _Settings]]:
    """Each settings file with its content. An earlier one overrides a later one."""
    # Whoever sent a forecaster could have put a params.yaml in it.
    in_forecaster = any(map(_is_forecaster, (Path.cwd(), *Path.cwd().parents)))
    named = [Path(os.environ[VARIABLE])] if os.environ.get(VARIABLE) else []
    usual = [_user_file()] if in_forecaster else [Path("params.yaml"), _user_file()]
    for file in (*named, *filter(Path.is_file, usual)):
        yield file, _parse(read_text(file), file)


def _user_file() -> Path:
    base = os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA")
    return Path(base or Path.home() / ".config", "levelcast", "settings.yaml")


def _is_forecaster(folder: Path) -> bool:
    manifest = folder / "manifest.json"
    try:
        return manifest.is_file() and "rules_version" in read_json(manifest)
    except LevelcastError:
        return False  # no forecaster would load from it


@functools.lru_cache(maxsize=8)  # asked for once per level file
def _parse(text: str, file: Path) -> _Settings:
    return validate(_Settings, parse_yaml(text, file), file=file)
