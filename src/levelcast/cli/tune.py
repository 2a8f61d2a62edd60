"""`levelcast tune`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from levelcast.cli.output import printable, writing
from levelcast.cli.play import forecasters_level, open_forecaster
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_text
from levelcast.design.edits import Suggestion
from levelcast.design.tuning import Locks, Tuning, tune
from levelcast.games.capabilities import LevelText, MoveLimit, require
from levelcast.games.interface import Game


def tune_file(
    path: Path,
    target: str | float,
    *,
    forecaster: Path | None,
    lock_cells: list[str],
    lock_goals: list[str],
    moves: str | None,
    out: Path | None,
    force: bool,
    seed: int,
    as_json: bool,
) -> None:
    rate = _read_target(str(target))
    locks = Locks(_names(lock_cells), _names(lock_goals), _read_moves(moves))
    _require_free(out, force)
    loaded = open_forecaster(forecaster)
    game, level = loaded.game, forecasters_level(path, loaded)
    if out is not None:
        _require_level_file(out, game)
    tuning = tune(loaded, level, rate, locks=locks, seed=seed)
    chosen = tuning if tuning.limit_reaches else tuning.nearest
    if out is not None:
        _require_free(out, force)  # again, since tuning takes a while
        with writing(out):
            write_text(out, require(game, LevelText, "--out").level_text(chosen.level))
    if as_json:
        print(json.dumps(tuning.as_json() | {"written": out and str(out)}, indent=2))
        return
    written = [f"Wrote {out}: {_outcome(chosen)}."] if out else []
    print("\n".join(map(printable, [*_account(tuning), *written])))


def _read_target(text: str) -> float:
    parts = re.fullmatch(r"([0-9]*\.?[0-9]+) *(%?)", text.strip())
    rate = float(parts[1]) / (100 if parts[2] else 1) if parts else 0
    if not 0 < rate < 1:
        remedy = "Give a pass rate above 0 and below 1, such as 0.3 or 30%"
        raise LevelcastError(f"cannot aim at {text!r}", place="--target", remedy=remedy)
    return rate


def _read_moves(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    parts = re.fullmatch(r"([0-9]{1,9})(?:(?:-|–|:|\.\.)([0-9]{1,9}))?", text.replace(" ", ""))
    if not parts:
        remedy = "Give a range such as 20-30, or one number"
        raise LevelcastError(f"cannot read {text!r}", place="--moves", remedy=remedy)
    return int(parts[1]), int(parts[2] or parts[1])


def _names(options: list[str]) -> tuple[str, ...]:
    return tuple(name for option in options for name in option.replace(",", " ").split())


def _require_level_file(out: Path, game: Game) -> None:
    for capability in (MoveLimit, LevelText):
        require(game, capability, "--out")
    suffixes = (".yaml", ".yml") if ".yaml" in game.level_suffixes else game.level_suffixes
    if out.is_dir() or out.suffix.lower() not in suffixes:
        remedy = f"Name a file ending in {suffixes[0]}"
        raise LevelcastError("cannot hold a level", file=out, remedy=remedy)


def _require_free(out: Path | None, force: bool) -> None:
    if out is not None and out.is_file() and not force:
        raise LevelcastError("already exists", file=out, remedy="Name another, or add --force")


def _outcome(option: Tuning | Suggestion) -> str:
    edit = f"{option.description}, " if isinstance(option, Suggestion) else ""
    moves = f"{option.moves} move{'s' * (option.moves > 1)}"
    return f"{edit}{moves}, {option.rate:.1%} ({option.low:.1%}–{option.high:.1%})"


def _account(tuning: Tuning) -> Iterator[str]:
    name, before = tuning.level.id, tuning.before.rate
    yield f"{name} passes {before:.1%} at its limit of {tuning.moves_before}."
    target = f"The target of {100 * tuning.target:g}%"
    if tuning.limit_reaches:
        yield f"{target} is within reach: {_outcome(tuning)}."
    elif tuning.reachable:
        yield f"{target} needs an edit. The limit alone gives: {_outcome(tuning)}."
    else:
        yield f"{target} is out of reach. The nearest found: {_outcome(tuning.nearest)}."
    if tuning.stars:
        yield f"Stars at a limit of {tuning.moves}: {', '.join(map(str, tuning.stars))}."
    worth = tuning.extra_moves
    gains = "".join(f"; {name} {100 * gain:.1f}" for name, gain in worth.cohorts.items())
    if worth.moves:
        yield f"{worth.moves} extra moves add {100 * worth.overall:.1f} points{gains}."
    if tuning.suggestions:
        yield "Edits, the best first:"
    for rank, suggestion in enumerate(tuning.suggestions, 1):
        yield f"  {rank}. {_outcome(suggestion)}"
    if tuning.unsupported:
        yield f"Not tried in this game: {'; '.join(tuning.unsupported)}."
    yield from (f"warning: {warning}" for warning in tuning.warnings)
