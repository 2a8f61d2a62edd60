"""Loading a game by its name, and a level by its path."""

import functools
import importlib
import os
import re
import sysconfig
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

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
from levelcast.games.own import ENTRY_POINTS, GameDefinition, build_game, installed_games

# Where the user says which games are theirs. A forecaster or a level never can.


VARIABLE = "LEVELCAST_SETTINGS"


class Settings(BaseModel):
    """The two keys of a settings file. Others are left to the study, whose file it may be."""

    game: str | None = None
    games: dict[Name, GameDefinition | None] | None = None


@dataclass(frozen=True)
class Defined:
    """Paths in a definition start from the folder of the file that holds it."""

    definition: GameDefinition
    file: Path


def defined_games() -> dict[str, Defined]:
    """Of two definitions of one name, the one from the earlier file counts."""
    games: dict[str, Defined] = {}
    for file in _settings_files():
        for name, definition in (_read(file).games or {}).items():
            if definition is not None:
                games.setdefault(name, Defined(definition, file))
    return games


def usual_game_name() -> str | None:
    """The game of level files that do not name theirs."""
    return next(filter(None, (_read(file).game for file in _settings_files())), None)


def user_file() -> Path:
    base = os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA")
    return Path(base or Path.home() / ".config", "levelcast", "settings.yaml")


def _settings_files() -> list[Path]:
    named = [Path(os.environ[VARIABLE])] if os.environ.get(VARIABLE) else []
    study = [] if _inside_forecaster() else [Path("params.yaml")]
    return named + [file for file in (*study, user_file()) if file.is_file()]


def _inside_forecaster() -> bool:
    """Whoever sent a forecaster could have put a params.yaml in it."""
    here = Path.cwd()
    return any(_is_manifest(folder / "manifest.json") for folder in (here, *here.parents))


def _is_manifest(file: Path) -> bool:
    try:
        return file.is_file() and "rules_version" in read_json(file)
    except LevelcastError:
        return False  # no forecaster would load from it


def _read(file: Path) -> Settings:
    return _parse(read_text(file), file)


@functools.lru_cache(maxsize=8)  # asked for once per level file
def _parse(text: str, file: Path) -> Settings:
    return validate(Settings, parse_yaml(text, file), file=file)


# Games by their registered names, and level files by their paths.


# Imported on demand, so that a job loads, and depends on, only the game that it plays.
GAMES = {
    "match3": ("levelcast.games.match3.game", "Match3"),
    "rush_hour": ("levelcast.games.rush_hour.game", "RushHour"),
}
DEFAULT_GAME = "match3"

_YAML = (".yaml", ".yml")
# Where an installed game counts as defined. The current folder, which may be anyone's, must not
# be searched for its modules.
INSTALLED = Path(sysconfig.get_path("purelib"))

_own_games: dict[tuple[str, str, Path], Game] = {}
_building = threading.Lock()  # so that the studio's threads start one engine between them


def load_game(name: str, definition: GameDefinition | None = None) -> Game:
    """A built-in game, else the one defined here, in the user's settings or by an entry point."""
    if name in GAMES:
        return _built_in(name)
    found = definition_of(name, definition)
    key = name, found.definition.model_dump_json(), found.file.parent.resolve()
    with _building:
        if key not in _own_games:
            _own_games[key] = _build(name, found)
        return _own_games[key]


def definition_of(name: str, given: GameDefinition | None = None) -> Defined:
    if given is not None:
        return Defined(given, Path("params.yaml"))
    if name in (defined := defined_games()):
        return defined[name]
    if name in (installed := installed_games()):
        return Defined(installed[name], INSTALLED / ENTRY_POINTS)
    remedy = (
        f"{suggest(name, [*GAMES, *defined, *installed])} To add a game of your own, define it "
        f"under `games` in params.yaml or {user_file()}"
    )
    raise LevelcastError(f"there is no game {name!r}", remedy=remedy)


def usual_game() -> Game:
    """The user's own game if their settings choose one, and otherwise match-3."""
    name = usual_game_name()
    return load_game(DEFAULT_GAME if name is None or name in GAMES else name)


@functools.cache
def _built_in(name: str) -> Game:
    module, attribute = GAMES[name]
    game: Game = getattr(importlib.import_module(module), attribute)()
    return game


def _build(name: str, found: Defined) -> Game:
    try:
        return build_game(name, found.definition, found.file.parent)
    except LevelcastError as error:
        if error.file:
            raise
        place = error.place or f"games.{name}"
        raise LevelcastError(
            error.problem, file=found.file, place=place, remedy=error.remedy
        ) from None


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


def game_of(path: Path, expected: Game | None = None) -> Game:
    """The game that a level file names or is written for, else the one that `folder_game` gives."""
    game = folder_game(expected)
    if game.name in GAMES and holds_rush_hour_notation(path):
        return load_game("rush_hour")
    try:
        name = read_yaml(path).get("game") if path.suffix.lower() in _YAML else None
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


# Which games may be played in several threads at once.


def thread_safe(game: Game) -> bool:
    """A studio's own class may keep state outside its batches, so it has to say that it is."""
    return game.name in GAMES or getattr(game, "thread_safe", False) is True
