"""`levelcast check`, `convert`, `simulate` and `check-game`, which need only level files."""

from __future__ import annotations

import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from levelcast.cli.options import (
    BOOSTER,
    Boosters,
    Json,
    Levels,
    Seed,
    boosted,
    game_of_agent,
    read_boosters,
)
from levelcast.cli.output import (
    Row,
    complain,
    errors_in,
    exit_on,
    print_json,
    print_rows,
    print_table,
    print_wrapped,
)
from levelcast.core.documents import MOST_ATTEMPTS
from levelcast.core.errors import LevelcastError, is_disk_full
from levelcast.core.files import MOST_LEVEL_BYTES, read_bytes, read_text, write_text
from levelcast.core.progress import progress

if TYPE_CHECKING:
    from levelcast.forecast.cache import ForecastCache
    from levelcast.games.interface import Game, Level


def check(paths: Levels, as_json: Json = False) -> None:
    """Find what is wrong with levels, without simulating them."""
    from levelcast.games.capabilities import Checkable, Findings

    def findings(game: Game, level: Level, file: Path) -> Row:
        found = game.check(level) if isinstance(game, Checkable) else Findings()
        errors = [f"{file}, {error}" for error in found.errors]
        return {"ok": not errors, "errors": errors, "warnings": found.warnings}

    rows = [
        row | {"ok": False, "errors": [row["error"]], "warnings": []} if "error" in row else row
        for row in for_each_level(paths, findings)
    ]
    print_rows(rows, ("level", "ok", "warnings"), as_json=as_json)


def convert(
    paths: Levels,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
    as_json: Json = False,
) -> None:
    """Write Candy Crush files as YAML, or a Sokoban collection as a file for each level."""
    if out.exists() and not out.is_dir():
        raise LevelcastError("is not a folder", file=out, remedy="Give --out a folder")
    sources: dict[Path, Path] = {}

    def write(game: Game, level: Level, file: Path) -> Row:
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

    print_rows(for_each_level(paths, write), ("level", "status", "file"), as_json=as_json)


def _verified_text(game: Game, level: Level) -> tuple[str, str]:
    """The name and the text of the level's file, which has been read back as the same level."""
    from levelcast.games.capabilities import Collections, Generative, require

    with tempfile.TemporaryDirectory() as scratch:
        writer = game if isinstance(game, Collections) else require(game, Generative, "convert")
        draft = writer.save_level(level, Path(scratch))
        if not _holds(game, draft, level):
            raise LevelcastError("would change on being converted", remedy="Use the file as it is")
        return draft.name, read_text(draft)


def _holds(game: Game, file: Path, level: Level) -> bool:
    try:
        return game.load_level(file).version == level.version
    except LevelcastError:
        return False


def simulate(
    paths: Levels,
    agent: Annotated[
        str,
        typer.Option(
            help="random, greedy, mcts, planner, novice, typical, expert, or a forecaster's folder."
        ),
    ] = "random",
    attempts: Annotated[
        int, typer.Option(min=1, max=MOST_ATTEMPTS, help="Attempts at each level.")
    ] = 100,
    seed: Seed = 0,
    boosters: Boosters = None,
    as_json: Json = False,
) -> None:
    """Let an agent play levels, and count its wins."""
    from levelcast.agents import simulation
    from levelcast.core.workers import usual_threads
    from levelcast.design.api import agent_builder

    counts = read_boosters(boosters)
    build, threads = agent_builder(agent), usual_threads()

    def play(game: Game, level: Level, _: Path) -> Row:
        table = simulation.simulate(
            game, level, build(game), attempts=attempts, seed=seed, threads=threads
        )
        wins, moves = int(table["won"].sum()), int(table["moves"].sum())
        return {
            "attempts": attempts,
            "wins": wins,
            "rate": wins / attempts,
            "moves": moves,
            "mean_legal_moves": float(table["legal_moves"].sum() / max(moves, 1)),
            "shuffles": int(table["shuffles"].sum()),
            "endings": table["ending"].value_counts().to_dict(),
        }

    rows = for_each_level(paths, play, counts, game_of_agent(agent), threads=threads)
    columns = ("level", "attempts", "wins", "rate", "moves", "mean_legal_moves", "shuffles")
    print_rows(rows, columns, as_json=as_json)


def check_game(
    paths: Levels,
    name: Annotated[
        str | None,
        typer.Option("--game", metavar="NAME", help="By default, the game in your settings."),
    ] = None,
    levels: Annotated[int, typer.Option(min=1, help="How many of the levels to play.")] = 5,
    as_json: Json = False,
) -> None:
    """Test that a game keeps to the interface, and name what it cannot support."""
    import numpy as np

    from levelcast.games import conformance
    from levelcast.games.capabilities import USES, lacking, unsupported
    from levelcast.games.look_ahead import rules_of
    from levelcast.games.registry import game_of, load_game, usual_game

    named = load_game(name) if name else None
    files = files_among(paths, named or usual_game())
    game = rules_of(named or game_of(files[0]))
    # Spread over the list, since later levels have mechanics that early ones lack.
    places = np.linspace(0, len(files) - 1, min(levels, len(files))).round().astype(int)
    played = [files[place] for place in places]
    with progress("Checking the game"):
        verdicts = conformance.check_game(game, played)
    errors = [f"{each.file}, {each.check}: {each.fault}" for each in verdicts if each.fault]
    if as_json:
        checks = [
            {
                "check": it.check,
                "ok": not it.fault,
                "level": it.file and it.file.stem,
                "error": it.fault,
            }
            for it in verdicts
        ]
        summary = {"game": game.name, "ok": not errors, "levels": [file.stem for file in played]}
        missing = {use: names for use in USES if (names := lacking(game, use))}
        print_json(summary | {"checks": checks, "unsupported": missing})
    else:
        lines = [[each.promise, "FAILS" if each.fault else "holds"] for each in verdicts]
        print(f"{game.name}, on {len(played)} of {len(files)} levels\n")
        print_table(("check", "result"), lines, words=("check", "result"))
        if uses := unsupported(game, *USES):
            print(f"\nNot available for {game.name}:")
            for use in uses:
                print_wrapped(f"  {use}", indent="    ")
    exit_on(errors)


def for_each_level(
    paths: list[Path],
    work: Callable[[Game, Level, Path], Row],
    boosters: dict[str, int] | None = None,
    expected: Game | None = None,
    *,
    threads: int = 1,
    cache: tuple[ForecastCache, object] | None = None,
) -> list[Row]:
    """A row per level. A bad file does not stop the others: its row has an `error`.

    `cache` comes with all else that the rows depend on. It knows a file by its name and its bytes,
    so that a second run need not even parse it.
    """
    from levelcast.core.workers import spread_with_bar
    from levelcast.games.capabilities import Collections
    from levelcast.games.registry import GAMES, folder_game, game_of, thread_safe

    usual, one_at_a_time = folder_game(expected), threading.Lock()

    def attempt(name: str, file: Path, rows: Callable[[], list[Row]]) -> list[Row]:
        try:
            return rows()
        except LevelcastError as error:
            if error.place == BOOSTER:  # no file's fault, so it is said once
                raise
            return [{"level": name, "error": str(error.in_file(file))}]

    def level_rows(game: Game, name: str, read: Callable[[], Level], file: Path) -> list[Row]:
        return [{"level": name} | work(game, boosted(game, read(), boosters), file)]

    def file_rows(file: Path) -> list[Row]:
        game = game_of(file, expected)
        with nullcontext() if thread_safe(game) else one_at_a_time:
            readers: Mapping[str, Callable[[], Level]] = {file.stem: partial(game.load_level, file)}
            if isinstance(game, Collections):
                readers = game.load_collection(file)
            return [
                row
                for name, read in readers.items()
                for row in attempt(name, file, partial(level_rows, game, name, read, file))
            ]

    def cached_rows(file: Path) -> list[Row]:
        if cache is None or not file.is_file() or file.stat().st_size > MOST_LEVEL_BYTES:
            return file_rows(file)
        kept, content = cache[0], read_bytes(file, MOST_LEVEL_BYTES)
        if (rows := kept.get(key := (cache[1], boosters, file.name, content))) is None:
            rows = file_rows(file)
            if not errors_in(rows) and read_bytes(file, MOST_LEVEL_BYTES) == content:
                kept.put(key, rows)
        return list(rows)

    def rows_of(file: Path) -> list[Row]:
        return attempt(file.stem, file, partial(cached_rows, file))

    files, threads = files_among(paths, usual), threads if thread_safe(usual) else 1
    found = spread_with_bar("Files", rows_of, files, threads, fork=usual.name in GAMES)
    return [row for rows in found for row in rows]


def files_among(paths: list[Path], game: Game) -> list[Path]:
    """The files that are named, and the game's level files in the folders that are."""
    from levelcast.games.registry import GAMES, SOKOBAN_SUFFIXES, level_files

    files: list[Path] = []
    suffixes = (*game.level_suffixes, *SOKOBAN_SUFFIXES * (game.name in GAMES))
    for path in paths:
        if not path.exists():
            raise LevelcastError("no such file or folder", file=path, remedy="Check the path")
        found = level_files(path, suffixes) if path.is_dir() else [path]
        files += _without_notes(found) if game.name in GAMES else found
    return files


def _without_notes(files: list[Path]) -> list[Path]:
    """Prose in a .txt file is a note, except among .txt levels, where it may be a damaged one."""
    texts = [file for file in files if file.suffix.lower() == ".txt"]
    if len(texts) == len(files) or any(map(_may_be_level, texts)):
        return files
    for note in texts:
        complain("warning", f"{note}: skipped, as it is plain text and not a level")
    return [file for file in files if file not in texts]


def _may_be_level(file: Path) -> bool:
    from levelcast.games.registry import holds_rush_hour_notation

    try:
        return holds_rush_hour_notation(file) or read_text(file).lstrip().startswith(("{", "[{"))
    except LevelcastError:
        return True  # loading it will report why it cannot be read
