"""Users' tables of moves, checked and sorted into one file for each level.

A first pass checks every value and sorts the rows by level on disk; a second puts each level's
moves through the game. Memory never holds more than a chunk of a file, or one level.
"""

import tempfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import MoveCells, Restorable
from levelcast.games.interface import Game, Level
from levelcast.telemetry.replay import ILLEGAL, move_columns, turns
from levelcast.telemetry.rows import Rows
from levelcast.telemetry.sources import read_chunks
from levelcast.telemetry.states import board_shape, has_states, parse_states
from levelcast.telemetry.tables import write_arrow


@dataclass(frozen=True)
class _Piece:
    """Rows of one level from one chunk of `origin`, set aside in `spool`."""

    origin: Path
    spool: Path


def write_moves(
    game: Game, levels: Mapping[str, Level], files: list[Path], attempts: pd.DataFrame, target: Path
) -> None:
    """Write `target/<level>.parquet` with the moves of the usable among the judged `attempts`."""
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        pieces = _sort_by_level(game, levels, files, attempts, Path(scratch))
        for name, of_level in pieces.items():
            write_arrow(_checked_level(game, levels[name], of_level), target / f"{name}.parquet")


def _sort_by_level(
    game: Game,
    levels: Mapping[str, Level],
    files: list[Path],
    attempts: pd.DataFrame,
    scratch: Path,
) -> dict[str, list[_Piece]]:
    keyed = attempts[attempts["attempt"] != ""]
    ids = pd.Index(keyed["attempt"], dtype=object)
    level_numbers, names = pd.factorize(keyed["level"].where(keyed["usable"]))
    shapes = [board_shape(game, levels[name]) for name in names]
    columns = ("attempt", "step", *move_columns(game))
    pieces: dict[str, list[_Piece]] = defaultdict(list)
    for file in files:
        for chunk in read_chunks(file, columns):
            chunk.require(*columns, remedy=f"A table of moves needs {', '.join(columns)}")
            found = ids.get_indexer(pd.Index(chunk.ids("attempt", required=True), dtype=object))
            chunk.refuse(
                found < 0,
                "attempt",
                "is not in the attempt column of the table of attempts",
                "Export both tables for the same players and days",
            )
            numbers = level_numbers[found]
            for number in np.unique(numbers[numbers >= 0]):
                rows = chunk.take(np.flatnonzero(numbers == number))
                table = _parse(game, rows, shapes[number])
                spool = scratch / f"{number}-{len(pieces[names[number]])}"
                options = pa.ipc.IpcWriteOptions(compression="lz4")
                with pa.ipc.new_stream(str(spool), table.schema, options=options) as writer:
                    writer.write_table(table)
                pieces[names[number]].append(_Piece(file, spool))
    return pieces


def _parse(game: Game, rows: Rows, shape: tuple[int, ...]) -> pa.Table:
    if has_states(rows.table) and not isinstance(game, Restorable):
        raise LevelcastError(
            f"has states, but {game.name} lacks the Restorable capability",
            file=rows.path,
            remedy="Remove the layer_ and counter_ columns, so that the moves are replayed",
        )
    numbers = {name: rows.counts(name) for name in ("step", *move_columns(game))}
    if isinstance(game, MoveCells):
        for name in move_columns(game):
            rows.refuse(numbers[name] > 255, name, "is off the board", "Count cells from 0")
    return pa.table(
        {
            "row": rows.numbers,
            "attempt": pa.array(rows.ids("attempt", required=True), pa.string()),
            **{name: values.astype(np.int32) for name, values in numbers.items()},
            **parse_states(game, rows, shape),
        }
    )


def _checked_level(game: Game, level: Level, pieces: list[_Piece]) -> pa.Table:
    parts = []
    for number, piece in enumerate(pieces):
        with pa.OSFile(str(piece.spool)) as file:
            part = pa.ipc.open_stream(file).read_all()
        parts.append(part.append_column("piece", pa.array(np.full(len(part), number))))
        if has_states(part) != has_states(parts[0]):
            raise LevelcastError(
                f"of this file and {pieces[0].origin.name}, only one has states for {level.id!r}",
                file=piece.origin,
                remedy="Log the states of all of a level's moves, or of none",
            )
    table = pa.concat_tables(parts, promote_options="default")
    table = table.sort_by([("attempt", "ascending"), ("step", "ascending")])

    def refuse(bad: np.ndarray, problem: str, remedy: str) -> None:
        if len(bad):
            move = table.slice(bad[0], 1).to_pylist()[0]
            played = ", ".join(f"{name} {move[name]}" for name in move_columns(game))
            raise LevelcastError(
                f"step {move['step']} of attempt {move['attempt']!r} ({played}) {problem}",
                file=pieces[move["piece"]].origin,
                place=f"row {move['row']}",
                remedy=remedy,
            )

    steps = table["step"].to_numpy()
    attempt = table["attempt"].combine_chunks().dictionary_encode().indices.to_numpy()
    previous = np.where(np.diff(attempt, prepend=-1) == 0, np.roll(steps, 1), -1)
    refuse(np.flatnonzero(steps == previous), "appears twice", "Remove one of the two rows")
    if has_states(table):
        remedy = "Log the whole state before the move, counters included"
    else:
        refuse(
            np.flatnonzero(steps != previous + 1),
            "comes after a missing step",
            "Moves without states are replayed, so give every step, counting from 0",
        )
        remedy = "Moves without states are replayed from the start, which luck must not affect"
    for turn in turns(game, level, table):
        refuse(
            turn.rows[turn.chosen == ILLEGAL],
            f"is not legal on level {level.id!r}",
            f"{remedy}. Count rows and columns from 0. If the level was edited, give level_version",
        )
    return table.drop_columns(["row", "piece"])
