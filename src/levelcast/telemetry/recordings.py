"""Designers' attempts in the studio: a folder for each, with its attempt and its moves."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from levelcast.core.files import atomic
from levelcast.games.capabilities import MoveCells, Restorable
from levelcast.games.interface import Batch, Ending, Game, Level, Moves, Outcome
from levelcast.telemetry.attempts import COLUMNS, parse_attempts
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.rates import judge, some_levels
from levelcast.telemetry.replay import move_columns
from levelcast.telemetry.sources import read_rows
from levelcast.telemetry.states import state_columns
from levelcast.telemetry.study import Assign
from levelcast.telemetry.tables import write_arrow, write_table

_ATTEMPTS, _MOVES = "attempts.parquet", "moves.parquet"


def logged_move(game: Game, batch: Batch, code: int) -> pa.Table:
    """The row for a move that a batch of one attempt is about to make."""
    move = Moves(np.array([code], np.int32), np.arange(2))
    values = game.move_cells(batch, move).T if isinstance(game, MoveCells) else [move.codes]
    # A game that cannot restore a state has its moves replayed instead.
    state = state_columns(game, game.observe(batch)) if isinstance(game, Restorable) else {}
    return pa.table(dict(zip(move_columns(game), values, strict=True)) | state)


def write_recording(
    folder: Path, level: Level, outcome: Outcome, moves: list[pa.Table], *, seed: int = 0
) -> None:
    """The folder's name is the attempt's id. Moves without states are replayed from `seed`."""
    attempt = {
        "attempt": folder.name,
        "level": level.id,
        "level_version": level.version,
        "source": "designer",
        "time": pd.Timestamp.now(tz="UTC"),
        "won": outcome.ending[0] == Ending.WON,
        "seed": np.uint64(seed),
        "moves_used": len(moves),
        "score": int(outcome.score[0]),
    }
    table = pa.concat_tables(moves, promote_options="default")
    table = table.add_column(0, "step", pa.array(range(len(moves))))
    table = table.add_column(0, "attempt", pa.array([folder.name] * len(moves)))
    with atomic(folder) as draft:
        write_table(pd.DataFrame([attempt]), draft / _ATTEMPTS)
        write_arrow(table, draft / _MOVES)


def read_recordings(
    folder: Path,
    levels: Mapping[str, Level],
    params: TelemetryParams,
    assign: Assign | None,
) -> tuple[list[pd.DataFrame], list[Path], list[str]]:
    """The judged attempts on versions that the study holds, their moves, and warnings.

    Their moves are usable whether or not they count towards the rate, and whatever their day.
    """
    versions = {name: level.version for name, level in levels.items()}
    lenient = TelemetryParams(count_designers=True)
    kept, moves, strays = [], [], []
    for path in sorted(folder.glob(f"[!.]*/{_ATTEMPTS}")):
        attempts, _ = parse_attempts(read_rows(path, COLUMNS), params)
        attempts = assign(attempts) if assign else attempts
        judged = judge(attempts, params, versions=versions, move_limits={})
        if judged["current"].all():
            usable = judge(attempts, lenient, versions=versions, move_limits={})["usable"]
            kept.append(judged.assign(usable=usable))
            moves.append(path.with_name(_MOVES))
        else:
            strays += list(judged["level"])
    warnings = []
    if strays:
        warnings.append(
            f"{len(strays)} attempts in the studio are left out because they were played on "
            f"drafts, or on levels that are not in the study ({some_levels(set(strays))})."
        )
    elif not kept:
        warnings.append("No attempt has been recorded in the studio.")
    return kept, moves, warnings
