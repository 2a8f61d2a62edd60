"""Where the user says which games are theirs. A forecaster or a level never can."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from levelcast.core.documents import Name, parse_yaml, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text
from levelcast.games.definitions import GameDefinition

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
