"""Making a game of the user's own from its definition: a class, an environment or an engine."""

import importlib
import importlib.util
import shutil
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue, PositiveFloat, StringConstraints

from levelcast.core.documents import Model, suggest, with_folded_tag
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import stable_hash
from levelcast.games.interface import Game, Level

_OURS = Path(__file__).parents[1]
_METHODS = ("load_level", "reset", "legal_moves", "step", "observe", "outcome")
_ESSENTIALS = ("rules_version", "level_suffixes", "layers", "counters", *_METHODS)

Suffix = Annotated[str, StringConstraints(pattern=r"^\.\w+$", to_lower=True)]


class ClassDefinition(Model):
    kind: Literal["class"]
    source: str  # `package.module:Class` or `path/to/file.py:Class`


class GymnasiumDefinition(Model):
    kind: Literal["gymnasium"]
    source: str  # an environment's class, or a function that makes one
    options: dict[str, JsonValue] = Field(default_factory=dict)  # its keyword arguments
    level_suffixes: Annotated[tuple[Suffix, ...], Field(min_length=1)] = (".json", ".txt")
    rules_version: int = 1
    channels: Literal["first", "last"] | None = None  # in a 3-D grid, where its shape cannot tell


class EngineDefinition(Model):
    kind: Literal["engine"]
    command: Annotated[tuple[str, ...], Field(min_length=1)]  # never passed through a shell
    timeout: PositiveFloat = 60  # seconds, for one answer


GameDefinition = Annotated[
    ClassDefinition | GymnasiumDefinition | EngineDefinition,
    Field(discriminator="kind"),
    BeforeValidator(with_folded_tag),
]


def build_game(name: str, definition: GameDefinition, folder: Path) -> Game:
    """Paths in the definition start from `folder`."""
    if isinstance(definition, EngineDefinition):
        from levelcast.games.external.game import connect

        return connect(name, _anchored(definition, folder))
    module, attribute = _import_module(definition.source, folder)
    if not hasattr(module, attribute):
        known = [each for each, value in vars(module).items() if isinstance(value, type)]
        remedy = suggest(attribute, known) if known else "Define it"
        raise LevelcastError(f"defines no {attribute!r}", file=module.__file__, remedy=remedy)
    if isinstance(definition, ClassDefinition):
        return _instantiate(name, getattr(module, attribute))
    from levelcast.games.gymnasium_game import adapt

    return adapt(name, getattr(module, attribute), definition)


def game_files(definition: GameDefinition, folder: Path) -> list[Path]:
    """The files that decide how the game plays.

    Those are the files in an engine's command, or the Python files of the source's package or
    beside the source's file.
    """
    if isinstance(definition, EngineDefinition):
        program, *arguments = _anchored(definition, folder).command
        return list(filter(_is_file, map(Path, [shutil.which(program) or program, *arguments])))
    module, _ = _import_module(definition.source, folder)
    if roots := getattr(sys.modules[module.__name__.partition(".")[0]], "__path__", ()):
        return sorted(file for root in roots for file in Path(root).rglob("*.py"))
    file = Path(module.__file__ or "")
    return sorted(file.parent.glob("*.py")) if _names_a_file(definition.source) else [file]


@contextmanager
def users_code(doing: str, file: Path | None = None) -> Iterator[None]:
    """Turns what a user's code raises into one message, with the line that raised it."""
    try:
        yield
    except LevelcastError as error:
        raise (error.in_file(file) if file else error) from None
    except Exception as error:
        remedy = "Fix the file, or the game's code" if file else "Fix the game's code"
        raise LevelcastError(
            f"{doing}: {describe_exception(error)}", file=file, remedy=remedy
        ) from error


def describe_exception(error: Exception) -> str:
    """The exception's type and message, with the last line of the user's code in its traceback."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not Path(frame.filename).is_relative_to(_OURS)
        and not frame.filename.startswith(("<", sys.prefix, sys.base_prefix))
    ]
    where = f" at {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{where} ({error!s:.300})"


def _instantiate(name: str, source: Any) -> Game:
    with users_code(f"cannot make {name} with no arguments"):
        game: Game = source()
    if missing := [each for each in _ESSENTIALS if not hasattr(game, each)]:
        raise LevelcastError(
            f"{type(game).__name__} lacks {', '.join(missing)}",
            remedy="Add what docs/own-game.md lists as essential",
        )
    read = game.load_level

    def load_level(path: Path) -> Level:
        with users_code(f"{name} cannot read this level", path):
            return read(path)

    # A forecaster finds its game by this name, so it must be the registered one.
    with users_code(f"cannot give {type(game).__name__} its name"):
        vars(game).update(name=name, load_level=load_level)
    return game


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


def _import_module(source: str, folder: Path) -> tuple[ModuleType, str]:
    """The module and the name in `package.module:Name` or `path/to/file.py:Name`."""
    where, _, attribute = source.rpartition(":")
    if not where or not attribute.isidentifier():
        remedy = "Write path/to/file.py:Name or package.module:Name"
        raise LevelcastError(f"cannot read the source {source!r}", remedy=remedy)
    if _names_a_file(source):
        return _import_file(folder / Path(where).expanduser()), attribute
    _search_last(folder.resolve())
    with users_code(f"cannot import {where}"):
        return importlib.import_module(where), attribute


def _import_file(file: Path) -> ModuleType:
    if not file.is_file():
        remedy = "Give its path from the folder of the settings"
        raise LevelcastError(f"there is no file {file}", remedy=remedy)
    file = file.resolve()
    name = f"game_{stable_hash(file):x}"  # so that a file called random.py hides nothing
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None and spec.loader is not None  # noqa: PT018 (true of any .py file)
    _search_last(file.parent)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        with users_code(f"cannot import {file.name}"):
            spec.loader.exec_module(module)
    except LevelcastError:
        del sys.modules[name]
        raise
    return module


def _names_a_file(source: str) -> bool:
    return source.rpartition(":")[0].lower().endswith(".py")


def _search_last(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
