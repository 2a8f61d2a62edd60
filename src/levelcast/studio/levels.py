"""The folder of levels that the studio opens and saves, and drafts of them."""

import hashlib
import itertools
import re
import threading
from collections.abc import Container
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from levelcast.core.documents import parse_yaml
from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order, read_text, write_text
from levelcast.games.capabilities import Checkable, Findings, LevelText, require, unsupported
from levelcast.games.interface import Game, Level
from levelcast.games.registry import folder_game, game_of, load_game, usual_game
from levelcast.studio.guards import ConflictError, ForbiddenError, NotFoundError

MOST_MOVES = 200
_YAML = (".yaml", ".yml")
_NAME = re.compile(r"[^./\\:\x00-\x1f\ud800-\udfff][^/\\:\x00-\x1f\ud800-\udfff]*")
_MOST_NAME_BYTES = 200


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


class Opened(NamedTuple):
    """A level with the hash of its file, by which a later save notices another's change."""

    draft: Draft
    path: Path
    stamp: str

    @property
    def converted(self) -> bool:
        return self.path.suffix.lower() not in _YAML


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


class LevelStore:
    def __init__(self, study: Path, folder: Path, expected: Game | None = None) -> None:
        """`expected` is the forecaster's game."""
        self._study, self.folder, self._expected = study, folder, expected
        self.game = folder_game(expected)
        self._saving = threading.Lock()

    def files(self) -> dict[str, Path]:
        """By name, in natural order. Of two files with one name, the YAML is the level."""
        inside(self.folder, self._study)
        paths = [
            path
            for path in self.folder.glob("*")
            if path.suffix.lower() in self.game.level_suffixes and _NAME.fullmatch(path.stem)
        ]
        paths.sort(key=lambda path: (natural_order(path.stem), path.suffix.lower() in _YAML))
        return {path.stem: path for path in paths}

    def open(self, name: str) -> Opened:
        if (path := self.files().get(_checked(name))) is None:
            raise NotFoundError(f"there is no level {name!r}", remedy="Reload the list of levels")
        return self.read(path)

    def read(self, path: Path) -> Opened:
        stamp = self._stamp(path)  # first, so that a change made while reading is a conflict
        game = game_of(path, self._expected)
        return Opened(Draft(game, game.load_level(path)), path, stamp)

    def save(self, draft: Draft, stamp: str | None) -> tuple[Opened, list[str]]:
        """The level as saved, and warnings. No stamp means that the name is new."""
        name = _checked(draft.level.id)
        with self._saving:
            files = self.files()
            path = files.get(name)
            if stamp != (now := self._stamp(path) if path else None):
                raise _conflict(name, stamp, now)
            heading, warnings = "", list[str]()
            if path is None:
                path = self.folder / f"{name}.yaml"
            elif path.suffix.lower() in _YAML:
                heading, warnings = _comments_of(read_text(path))
            else:
                source, path = path, self.folder / f"{_name_for_copy(name, files)}.yaml"
                warnings = [f"saved as {path.name}, and {source.name} is unchanged"]
            if stamp is None and path.exists():  # where names ignore case
                raise _conflict(name, None, None)
            write_text(inside(path, self.folder), heading + draft.text)
            return self.read(path), warnings

    def _stamp(self, path: Path) -> str:
        real = inside(path, self.folder)
        if not real.is_file():
            raise LevelcastError("is not a file", file=path.name, remedy="Rename or remove it")
        if why_not_editable(self.game):
            return ""  # nothing will be saved, and the file need not be text
        return hashlib.sha256(read_text(real).encode()).hexdigest()


def _conflict(name: str, expected: str | None, found: str | None) -> ConflictError:
    """Each stamp is None where there is no file."""
    if expected is None:
        conflict = ConflictError(f"the name {name!r} is taken", remedy="Choose another")
    else:
        fate = "removed" if found is None else "changed"
        problem = f"{name!r} was {fate} on disk after it was opened"
        conflict = ConflictError(problem, remedy="Open it again, or overwrite it")
    conflict.stamp = found
    return conflict


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name) or len(name.encode()) > _MOST_NAME_BYTES:
        raise LevelcastError(
            f"{name!r:.60} cannot name a level",
            place="name",
            remedy="Use a short name that has no /, \\ or : and does not start with a dot",
        )
    return name


def _name_for_copy(name: str, taken: Container[str]) -> str:
    """Never the original's, since a study refuses two files of one name."""
    numbered = (f"{name}-edited-{number}" for number in itertools.count(2))
    return next(new for new in itertools.chain([f"{name}-edited"], numbered) if new not in taken)


def _comments_of(text: str) -> tuple[str, list[str]]:
    """The comments that open a file, which are kept, and a warning if it has any others."""
    lines = text.splitlines()
    heading = list(itertools.takewhile(lambda line: line.lstrip()[:1] in ("", "#"), lines))
    rest = "\n".join(lines[len(heading) :])
    try:  # a # inside a value, such as a hole in a grid, is no comment
        values = [token.value for token in yaml.scan(rest) if isinstance(token, yaml.ScalarToken)]
    except yaml.YAMLError:
        values = []
    has_more = rest.count("#") > "".join(values).count("#")
    warnings = ["only the comments at the top of the file were kept"] if has_more else []
    return "".join(f"{line}\n" for line in heading), warnings
