"""`levelcast tune`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from levelcast.cli.options import (
    ForecasterFolder,
    Json,
    ReferencePlayer,
    Seed,
    compile_on_two_cores,
    load_level_for,
    open_forecaster,
    read_target,
)
from levelcast.cli.orders import tune_folder, write_level, written_suffixes
from levelcast.cli.output import print_json, printable
from levelcast.core.errors import LevelcastError

if TYPE_CHECKING:
    from levelcast.design.tuning import Suggestion, Tuning
    from levelcast.games.interface import Game


def tune(
    path: Annotated[Path, typer.Argument(help="A level file, or a folder of them.")],
    target: Annotated[
        str | None,
        typer.Option(metavar="RATE", help="As 30%. A folder may repeat 60%,30%, or use its band."),
    ] = None,
    lock_cells: Annotated[
        list[str] | None,
        typer.Option("--lock-cell", metavar="CELL", help="Leave a cell, as B3, alone. Repeatable."),
    ] = None,
    lock_goals: Annotated[
        list[str] | None,
        typer.Option("--lock-goal", metavar="NAME", help="Leave a goal alone. Repeatable."),
    ] = None,
    moves: Annotated[
        str | None, typer.Option(metavar="MIN-MAX", help="The move limits to choose from.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="PATH", help="Write the result here.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files.")] = False,
    forecaster: ForecasterFolder = None,
    agent: ReferencePlayer = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find the move limit, stars and small edits that bring a level to a pass rate."""
    from levelcast.design import tuning as search

    rates = [] if target is None else [read_target(part) for part in target.split(",")]
    locks = search.Locks(_names(lock_cells), _names(lock_goals), _read_moves(moves))
    if path.is_dir():
        if locks != search.Locks():
            remedy = "Leave out --lock-cell, --lock-goal and --moves, or tune one level"
            raise LevelcastError("a folder cannot have locks", remedy=remedy)
        loaded = open_forecaster(forecaster, agent, [path])
        tune_folder(loaded, path, rates, out, force=force, seed=seed, as_json=as_json)
        return
    if len(rates) != 1 and path.exists():
        raise LevelcastError(
            "one level needs one rate", place="--target", remedy="Give one, as 30%"
        )
    _require_free(out, force)
    loaded = open_forecaster(forecaster, agent, [path])
    game, level = loaded.game, load_level_for(loaded, path)
    if level.move_limit is None:
        remedy = "Edit it instead, and use `levelcast compare`"
        raise LevelcastError("has no move limit to tune", file=path, remedy=remedy)
    if out is not None:
        _require_level_file(out, game)
    compile_on_two_cores(loaded)
    tuning = search.tune(loaded, level, rates[0], locks=locks, seed=seed)
    if out is not None:
        _require_free(out, force)  # again, since tuning takes a while
        write_level(game, tuning.chosen.level, out, source=path)
    if as_json:
        print_json(tuning.as_json() | {"written": out and str(out)})
        return
    written = [f"Wrote {out}: {_outcome(tuning.chosen)}."] if out else []
    print("\n".join(map(printable, [*_summary(tuning), *written])))


def _read_moves(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    parts = re.fullmatch(r"([0-9]{1,9})(?:(?:-|–|:|\.\.)([0-9]{1,9}))?", text.replace(" ", ""))
    if not parts:
        remedy = "Give a range such as 20-30, or one number"
        raise LevelcastError(f"cannot read {text!r}", place="--moves", remedy=remedy)
    return int(parts[1]), int(parts[2] or parts[1])


def _names(options: list[str] | None) -> tuple[str, ...]:
    return tuple(name for option in options or [] for name in option.replace(",", " ").split())


def _require_level_file(out: Path, game: Game) -> None:
    from levelcast.games.capabilities import LevelText, MoveLimit, require

    for capability in (MoveLimit, LevelText):
        require(game, capability, "--out")
    suffixes = written_suffixes(game)
    if out.is_dir() or out.suffix.lower() not in suffixes:
        remedy = f"Name a file ending in {suffixes[0]}"
        raise LevelcastError("cannot hold a level", file=out, remedy=remedy)


def _require_free(out: Path | None, force: bool) -> None:
    if out is not None and out.is_file() and not force:
        raise LevelcastError("already exists", file=out, remedy="Name another, or add --force")


def _summary(tuning: Tuning) -> Iterator[str]:
    name, before = tuning.level.id, tuning.before.rate
    yield f"{name} passes {before:.1%} at its limit of {tuning.moves_before}."
    target = f"The target of {100 * tuning.target:g}%"
    if tuning.unwinnable:
        yield f"{target} is out of reach at any limit, so nothing was tried."
    elif tuning.limit_reaches:
        yield f"{target} is within reach: {_outcome(tuning)}."
    elif tuning.reachable:
        yield f"{target} needs an edit: {_outcome(tuning.chosen)}."
        yield f"The limit alone gives: {_outcome(tuning)}."
    else:
        yield f"{target} is out of reach. The nearest found: {_outcome(tuning.chosen)}."
    if tuning.stars and not tuning.unwinnable:
        yield f"Stars at a limit of {tuning.moves}: {', '.join(map(str, tuning.stars))}."
    extra = tuning.extra_moves
    gains = "".join(f"; {name} {100 * gain:.1f}" for name, gain in extra.cohorts.items())
    if extra.moves and not tuning.unwinnable:
        yield f"{extra.moves} extra moves add {100 * extra.overall:.1f} points{gains}."
    if tuning.suggestions:
        yield "Edits, the best first:"
    for rank, suggestion in enumerate(tuning.suggestions, 1):
        yield f"  {rank}. {_outcome(suggestion)}"
        yield from (f"     {it}" for it in suggestion.changes if it.startswith("stars "))
    if tuning.unsupported:
        yield f"Not tried in this game: {'; '.join(tuning.unsupported)}."
    yield from (f"warning: {warning}" for warning in tuning.warnings)


def _outcome(option: Tuning | Suggestion) -> str:
    from levelcast.design.tuning import Suggestion

    edit = f"{option.description}, " if isinstance(option, Suggestion) else ""
    moves = f"{option.moves} move{'s' * (option.moves > 1)}"
    return f"{edit}{moves}, {option.rate:.1%} ({option.low:.1%}–{option.high:.1%})"
