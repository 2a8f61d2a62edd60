"""Importing the Python object that a definition's `source` names."""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import stable_hash

_OURS = Path(__file__).parents[1]


def import_source(source: str, folder: Path) -> Any:
    """`package.module:Name`, or `path/to/file.py:Name` with the path starting from `folder`."""
    module, attribute = _import_module(source, folder), source.rpartition(":")[2]
    if not hasattr(module, attribute):
        known = [name for name, value in vars(module).items() if isinstance(value, type)]
        remedy = suggest(attribute, known) if known else "Define it"
        raise LevelcastError(f"defines no {attribute!r}", file=module.__file__, remedy=remedy)
    return getattr(module, attribute)


def source_files(source: str, folder: Path) -> list[Path]:
    """The Python files that may shape a game: its package's, or those beside its file."""
    module = _import_module(source, folder)
    top = sys.modules[module.__name__.partition(".")[0]]
    roots = [Path(root) for root in getattr(top, "__path__", ())]
    if roots:
        return sorted(file for root in roots for file in root.rglob("*.py"))
    file = Path(module.__file__ or "")
    return sorted(file.parent.glob("*.py")) if _is_file(source) else [file]


@contextmanager
def users_code(doing: str, file: Path | None = None) -> Iterator[None]:
    """Turns what a user's code raises into one message, with the line that raised it."""
    try:
        yield
    except LevelcastError as error:
        raise (error.in_file(file) if file else error) from None
    except Exception as error:
        remedy = "Mend the file, or the game's code" if file else "Mend the game's code"
        raise LevelcastError(f"{doing}: {describe(error)}", file=file, remedy=remedy) from error


def describe(error: Exception) -> str:
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not Path(frame.filename).is_relative_to(_OURS)
        and not frame.filename.startswith(("<", sys.prefix, sys.base_prefix))
    ]
    where = f" at {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{where} ({error!s:.300})"


def _is_file(source: str) -> bool:
    return source.rpartition(":")[0].lower().endswith(".py")


def _import_module(source: str, folder: Path) -> ModuleType:
    where, _, attribute = source.rpartition(":")
    if not where or not attribute.isidentifier():
        remedy = "Write path/to/file.py:Name or package.module:Name"
        raise LevelcastError(f"cannot read the source {source!r}", remedy=remedy)
    if _is_file(source):
        return _import_file(folder / Path(where).expanduser())
    _search_last(folder.resolve())
    with users_code(f"cannot import {where}"):
        return importlib.import_module(where)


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


def _search_last(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
