"""Levels as they travel between the page and their files."""

from pathlib import Path
from typing import Any, NamedTuple

import yaml

from levelcast.core.documents import parse_yaml
from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import Checkable, Findings, LevelText, require, unsupported
from levelcast.games.interface import Game, Level
from levelcast.games.registry import load_game, usual_game
from levelcast.studio.guards import ForbiddenError

MOST_MOVES = 200


class Draft(NamedTuple):
    """A level as it travels: the `text` of its YAML file, or the same as a JSON `document`."""

    game: Game
    level: Level

    @property
    def text(self) -> str:
        return require(self.game, LevelText, "the studio").level_text(self.level)

    @property
    def document(self) -> dict[str, Any]:
        return dict(yaml.safe_load(self.text))

    def findings(self) -> Findings:
        return self.game.check(self.level) if isinstance(self.game, Checkable) else Findings()

    def playable(self) -> "Draft":
        """Itself, unless playing it would tie the server up."""
        if (self.level.move_limit or 0) > MOST_MOVES:
            raise LevelcastError(
                f"the studio plays at most {MOST_MOVES} moves",
                place="moves",
                remedy="Lower the limit, or use the command line",
            )
        return self


class _Dumper(yaml.SafeDumper):
    """Writes grids as blocks, as level files do."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        if "\n" in value:  # a block cannot hold trailing spaces
            value, style = "".join(f"{line.rstrip()}\n" for line in value.splitlines()), "|"
        return super().represent_scalar(tag, value, style)


def why_not_editable(game: Game) -> str | None:
    use = "editing, watching and playing in the studio"
    if reasons := unsupported(game, use):
        return reasons[0]
    return None if ".yaml" in game.level_suffixes else f"{use} (needs level files in YAML)"


def read_draft(name: str, source: dict[str, Any] | str) -> Draft:
    try:
        text = (
            source if isinstance(source, str) else yaml.dump(source, None, _Dumper, sort_keys=False)
        )
    except RecursionError:
        raise LevelcastError("is nested too deeply", place="document") from None
    named = _game_named_in(text)
    game = load_game(str(named)) if named else usual_game()
    return Draft(game, require(game, LevelText, "the studio").parse_level(name, text))


def _game_named_in(text: str) -> object:
    try:
        # A few aliases can stand for gigabytes, which would defeat the limit on a request's size.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader)):
            raise LevelcastError("has a YAML alias", place="text", remedy="Write the value out")
    except (yaml.YAMLError, RecursionError, ValueError):
        return None  # the game's reader will say what is wrong, and where
    return parse_yaml(text).get("game")


def inside(path: Path, folder: Path) -> Path:
    """Where `path` really is, if no link takes it out of `folder`."""
    try:
        if (real := path.resolve()).is_relative_to(folder.resolve()):
            return real
    except RuntimeError:  # links that form a loop lead nowhere
        pass
    raise ForbiddenError(
        "leads out of the studio's folder", file=path.name, remedy="Copy it there instead"
    )
