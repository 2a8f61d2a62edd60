"""`levelcast check`, `convert` and `check-game`, and going through the files that they name."""

import json
import re
import tempfile
import threading
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from levelcast.agents.simulation import spread
from levelcast.cli.output import Row, complain, exit_on, print_table, print_wrapped
from levelcast.core.errors import LevelcastError, is_disk_full
from levelcast.core.files import read_text, write_text
from levelcast.games.capabilities import (
    USES,
    Boosters,
    Checkable,
    Findings,
    Generative,
    lacking,
    require,
    unsupported,
)
from levelcast.games.conformance import Verdict, check_game
from levelcast.games.interface import Game, Level
from levelcast.games.registry import (
    GAMES,
    folder_game,
    game_of,
    holds_rush_hour_notation,
    level_files,
    load_game,
    thread_safe,
    usual_game,
)

# Going through the level files named on a command line.


_BOOSTER = "--booster"
_MOST_OF_A_BOOSTER = 1000  # a game may allow fewer


def for_each_level(
    paths: list[Path],
    work: Callable[[Game, Level, Path], Row],
    boosters: dict[str, int] | None = None,
    expected: Game | None = None,
    *,
    threads: int = 1,
) -> list[Row]:
    """A row per level. A bad file does not stop the others: its row has an `error`."""
    usual, one_at_a_time = folder_game(expected), threading.Lock()

    def row_of(file: Path) -> Row:
        try:
            game = game_of(file, expected)
            with nullcontext() if thread_safe(game) else one_at_a_time:
                level = boosted(game, game.load_level(file), boosters)
                return {"level": file.stem} | work(game, level, file)
        except LevelcastError as error:
            if error.place == _BOOSTER:  # no file's fault, so it is said once
                raise
            return {"level": file.stem, "error": str(error.in_file(file))}

    return spread(row_of, files_among(paths, usual), threads if thread_safe(usual) else 1)


def files_among(paths: list[Path], game: Game) -> list[Path]:
    """The files that are named, and the game's level files in the folders that are."""
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise LevelcastError("no such file or folder", file=path, remedy="Check the path")
        files += _folder_levels(path, game) if path.is_dir() else [path]
    return files


def _folder_levels(folder: Path, game: Game) -> list[Path]:
    files = level_files(folder, game.level_suffixes)
    return _without_notes(files) if game.name in GAMES else files


def _without_notes(files: list[Path]) -> list[Path]:
    """Prose in a .txt file is a note, except among .txt levels, where it may be a damaged one."""
    texts = [file for file in files if file.suffix.lower() == ".txt"]
    if len(texts) == len(files) or any(map(_may_be_level, texts)):
        return files
    for note in texts:
        complain("warning", f"{note}: skipped, as it is plain text and not a level")
    return [file for file in files if file not in texts]


def _may_be_level(file: Path) -> bool:
    try:
        return holds_rush_hour_notation(file) or read_text(file).lstrip().startswith(("{", "[{"))
    except LevelcastError:
        return True  # loading it will report why it cannot be read


def read_boosters(options: list[str] | None) -> dict[str, int]:
    """Counts from `NAME` and `NAME=N`. A repeated name adds up."""
    counts: dict[str, int] = {}
    for option in options or []:
        if not (parts := re.fullmatch(r"([\w-]+)(?:=([0-9]{1,9}))?", option)):
            remedy = "Write NAME or NAME=N, such as extra_moves=5"
            raise LevelcastError(f"cannot read {option!r}", place=_BOOSTER, remedy=remedy)
        name = parts[1].replace("-", "_")
        counts[name] = counts.get(name, 0) + int(parts[2] or 1)
        if counts[name] > _MOST_OF_A_BOOSTER:
            problem = f"{counts[name]:,} of {name} is over the limit of {_MOST_OF_A_BOOSTER:,}"
            raise LevelcastError(problem, place=_BOOSTER, remedy="Ask for fewer")
    return counts


def boosted(game: Game, level: Level, boosters: dict[str, int] | None) -> Level:
    if not boosters:
        return level
    able = require(game, Boosters, _BOOSTER)
    try:
        return able.with_boosters(level, boosters)
    except LevelcastError as error:
        raise LevelcastError(error.problem, place=_BOOSTER, remedy=error.remedy) from None


def check_levels(paths: list[Path]) -> list[Row]:
    def check(game: Game, level: Level, file: Path) -> Row:
        found = game.check(level) if isinstance(game, Checkable) else Findings()
        errors = [f"{file}, {error}" for error in found.errors]
        return {"ok": not errors, "errors": errors, "warnings": found.warnings}

    return [
        row | {"ok": False, "errors": [row["error"]], "warnings": []} if "error" in row else row
        for row in for_each_level(paths, check)
    ]


# Writing levels in our own format.


def convert_levels(paths: list[Path], out: Path, *, force: bool) -> list[Row]:
    if out.exists() and not out.is_dir():
        raise LevelcastError("is not a folder", file=out, remedy="Give --out a folder")
    sources: dict[Path, Path] = {}

    def convert(game: Game, level: Level, file: Path) -> Row:
        name, text = _verified_text(game, level)
        target = out / name
        if not sources.setdefault(target, file).samefile(file):
            raise LevelcastError(f"has the same name as {sources[target]}", remedy="Rename one")
        status = "replaced" if target.exists() else "written"
        if target.exists() and _holds(game, target, level):
            return {"file": str(target), "status": "unchanged"}
        if target.exists() and not force:
            raise LevelcastError(f"{target} exists and differs", remedy="Replace it with --force")
        try:
            write_text(target, text)
        except OSError as error:
            if is_disk_full(error):  # no level's fault, so it is said once
                raise
            problem = f"{target} cannot be written ({error.strerror})"
            raise LevelcastError(problem, remedy="Give --out another folder") from None
        return {"file": str(target), "status": status}

    return for_each_level(paths, convert)


def _verified_text(game: Game, level: Level) -> tuple[str, str]:
    """The name and the text of the level's file, which has been read back as the same level."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = require(game, Generative, "convert").save_level(level, Path(scratch))
        if not _holds(game, draft, level):
            raise LevelcastError("would change on being converted", remedy="Use the file as it is")
        return draft.name, read_text(draft)


def _holds(game: Game, file: Path, level: Level) -> bool:
    try:
        return game.load_level(file).version == level.version
    except LevelcastError:
        return False


# `levelcast check-game`.


def check_own_game(paths: list[Path], name: str | None, *, levels: int, as_json: bool) -> None:
    named = load_game(name) if name else None
    files = files_among(paths, named or usual_game())
    game = named or game_of(files[0])
    # Spread over the list, since later levels have mechanics that early ones lack.
    places = np.linspace(0, len(files) - 1, min(levels, len(files))).round().astype(int)
    played = [files[place] for place in places]
    verdicts = check_game(game, played)
    if as_json:
        print(json.dumps(_document(game, played, verdicts), indent=2))
    else:
        lines = [[each.promise, "FAILS" if each.fault else "holds"] for each in verdicts]
        print(f"{game.name}, on {len(played)} of {len(files)} levels\n")
        print_table(("check", "result"), lines, words=("check", "result"))
        _print_unsupported(game)
    exit_on([f"{each.file}, {each.check}: {each.fault}" for each in verdicts if each.fault])


def _document(game: Game, files: list[Path], verdicts: list[Verdict]) -> dict[str, object]:
    checks = [
        {
            "check": each.check,
            "ok": not each.fault,
            "level": each.file and each.file.stem,
            "error": each.fault,
        }
        for each in verdicts
    ]
    return {
        "game": game.name,
        "ok": not any(each.fault for each in verdicts),
        "levels": [file.stem for file in files],
        "checks": checks,
        "unsupported": {use: names for use in USES if (names := lacking(game, use))},
    }


def _print_unsupported(game: Game) -> None:
    if uses := unsupported(game, *USES):
        print(f"\nNot available for {game.name}:")
        for use in uses:
            print_wrapped(f"  {use}", indent="    ")
