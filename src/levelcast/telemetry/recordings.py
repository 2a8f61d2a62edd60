"""Designers' attempts in the studio: a folder for each, with its attempt and its moves."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from levelcast.core.files import atomic
from levelcast.games.capabilities import MoveCells, Restorable
from levelcast.games.interface import Batch, Ending, Game, Level, Moves, Outcome
from levelcast.telemetry.attempts import DEFAULTS
from levelcast.telemetry.database import Database
from levelcast.telemetry.replay import move_columns, state_columns
from levelcast.telemetry.tables import read_table, write_arrow, write_table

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
    db: Database, folder: Path, first_pos: int
) -> tuple[str | None, dict[str, Path]]:
    """Any recorded attempts, in the form of `Attempts.rows`, and each one's file of moves."""
    paths = sorted(folder.glob(f"[!.]*/{_ATTEMPTS}"))
    if not paths:
        return None, {}
    recorded = pd.concat(map(read_table, paths), ignore_index=True)
    db.connection.register("recorded", recorded.assign(pos=recorded.index + first_pos))
    absent = "".join(
        f", {value} AS {name}" for name, value in DEFAULTS.items() if name not in recorded
    )
    rows = db.table(f"""
        SELECT * EXCLUDE won REPLACE (epoch_us(time) AS time), 1 AS attempts, won::INTEGER AS wins,
            false AS is_sum, false AS censored{absent}
        FROM recorded""")
    moves = (path.with_name(_MOVES) for path in paths)
    return rows, dict(zip(recorded["attempt"], moves, strict=True))
