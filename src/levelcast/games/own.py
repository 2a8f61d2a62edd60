"""Making a game of the user's own from its definition."""

import shutil
from importlib import metadata
from pathlib import Path
from typing import Any

from levelcast.core.errors import LevelcastError
from levelcast.games.definitions import ClassDefinition, EngineDefinition, GameDefinition
from levelcast.games.interface import Game, Level
from levelcast.games.sources import import_source, source_files, users_code

ENTRY_POINTS = "levelcast.games"
_METHODS = ("load_level", "reset", "legal_moves", "step", "observe", "outcome")
_ESSENTIALS = ("rules_version", "level_suffixes", "layers", "counters", *_METHODS)


def installed_games() -> dict[str, GameDefinition]:
    return {
        point.name: ClassDefinition(kind="class", source=f"{point.module}:{point.attr}")
        for point in metadata.entry_points(group=ENTRY_POINTS)
    }


def build_game(name: str, definition: GameDefinition, folder: Path) -> Game:
    """Paths in the definition start from `folder`."""
    if isinstance(definition, EngineDefinition):
        from levelcast.games.external.game import connect

        return connect(name, _anchored(definition, folder))
    source = import_source(definition.source, folder)
    if isinstance(definition, ClassDefinition):
        return _instantiate(name, source)
    from levelcast.games.gymnasium_game import adapt

    return adapt(name, source, definition)


def game_files(definition: GameDefinition, folder: Path) -> list[Path]:
    """The files whose content decides how the game plays, as far as its definition shows them."""
    if not isinstance(definition, EngineDefinition):
        return source_files(definition.source, folder)
    program, *arguments = _anchored(definition, folder).command
    parts = map(Path, [shutil.which(program) or program, *arguments])
    return [part for part in parts if _is_file(part)]


def _anchored(definition: EngineDefinition, folder: Path) -> EngineDefinition:
    """With the files that its command names as seen from the current folder."""
    if folder.resolve() == Path.cwd().resolve():
        return definition
    command = [
        str(folder / part) if _is_file(folder / part) else part for part in definition.command
    ]
    return definition.model_copy(update={"command": tuple(command)})


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # an argument too long to be a name
        return False


def _instantiate(name: str, source: Any) -> Game:
    with users_code(f"cannot make {name} with no arguments"):
        game: Game = source()
    if missing := [each for each in _ESSENTIALS if not hasattr(game, each)]:
        raise LevelcastError(
            f"{type(game).__name__} lacks {', '.join(missing)}",
            remedy="Add what docs/own-class.md lists as essential",
        )
    read = game.load_level

    def load_level(path: Path) -> Level:
        with users_code(f"{name} cannot read this level", path):
            return read(path)

    # A forecaster finds its game by this name, so it must be the registered one.
    with users_code(f"cannot give {type(game).__name__} its name"):
        vars(game).update(name=name, load_level=load_level)
    return game
