"""Users' tables of moves, sorted by level and checked.

A first pass checks every value and sorts the rows by level on disk; a second puts each level's
moves through the game. Memory never holds more than a chunk of a file, or one level.
"""

import functools
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.games.capabilities import Restorable
from levelcast.games.interface import Game, Level
from levelcast.telemetry.quality.elements import Rejections
from levelcast.telemetry.quality.move_checks import LevelCheck
from levelcast.telemetry.quality.tally import Tally
from levelcast.telemetry.replay import move_columns
from levelcast.telemetry.rows import Rows
from levelcast.telemetry.states import board_shape, has_states, parse_states


@dataclass(frozen=True)
class _Piece:
    """Rows of one level from one chunk of `origin`, set aside in `spool`."""

    origin: Path
    spool: Path


def key_columns(game: Game) -> tuple[str, ...]:
    """What every table of moves has."""
    return "attempt", "step", *move_columns(game)


def sound_moves(
    game: Game,
    levels: Mapping[str, Level],
    chunks: Iterable[Rows],
    attempts: pd.DataFrame,
    scratch: Path,
    tally: Tally,
    rejections: Rejections,
) -> Iterator[tuple[str, pa.Table]]:
    """Each level's moves by the usable among the judged `attempts`, which moves name by `key`."""
    attempts = attempts[attempts["key"] != ""]
    ids, seeds = attempts["attempt"].to_numpy(), attempts["seed"].to_numpy()
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        pieces = _sort_by_level(game, levels, chunks, attempts, Path(folder), tally)
        for name in sorted(pieces, key=natural_order):
            origins = [piece.origin for piece in pieces[name]]
            check = LevelCheck(game, levels[name], attempts, origins, tally, rejections)
            table = _joined(name, pieces[name])
            if not has_states(table):
                table = table.append_column("seed", pa.array(seeds[table["owner"].to_numpy()]))
            if len(table := check.sound_moves(table)):
                owners = pa.array(ids[table["owner"].to_numpy()], pa.string())
                table = table.drop_columns(["owner", "piece", "row"])
                table = table.add_column(0, "attempt", owners)
                # By id, so that exporting the same rows in another order changes nothing.
                yield name, table.sort_by([("attempt", "ascending"), ("step", "ascending")])


def _sort_by_level(
    game: Game,
    levels: Mapping[str, Level],
    chunks: Iterable[Rows],
    attempts: pd.DataFrame,
    scratch: Path,
    tally: Tally,
) -> dict[str, list[_Piece]]:
    keys = pd.Index(attempts["key"], dtype=object)
    level_numbers, names = pd.factorize(attempts["level"].where(attempts["usable"]))
    # A move of no attempt has the owner -1, which picks the last of each of these.
    level_numbers, played = np.append(level_numbers, -1), np.append(attempts["level"], "")
    shapes = {name: functools.cache(lambda n=name: board_shape(game, levels[n])) for name in names}
    columns = key_columns(game)
    pieces: dict[str, list[_Piece]] = defaultdict(list)
    for chunk in chunks:
        chunk.require(*columns, remedy=f"A table of moves needs {', '.join(columns)}")
        owners = keys.get_indexer(pd.Index(chunk.ids("attempt"), dtype=object))
        numbers = level_numbers[owners]
        tally.add("orphan_moves", owners < 0, lambda _: "no such attempt", locate=chunk.locate)
        tally.add(
            "unused_moves",
            (owners >= 0) & (numbers < 0),
            lambda _: "its attempt is left out",
            levels=played[owners],
            locate=chunk.locate,
        )
        for number, indices in pd.Series(numbers).groupby(numbers).indices.items():
            if number >= 0:
                name = names[number]
                table = _parse(game, chunk.take(indices), shapes[name])
                spool = scratch / f"{number}-{len(pieces[name])}"
                _set_aside(table.append_column("owner", pa.array(owners[indices])), spool)
                pieces[name].append(_Piece(chunk.path, spool))
    return pieces


def _parse(game: Game, rows: Rows, shape: Callable[[], tuple[int, ...]]) -> pa.Table:
    if has_states(rows.table) and not isinstance(game, Restorable):
        raise LevelcastError(
            f"has states, but {game.name} lacks the Restorable capability",
            file=rows.path,
            remedy="Remove the layer_ and counter_ columns, so that the moves are replayed "
            "from each attempt's seed",
        )
    numbers = {name: rows.counts(name).astype(np.int32) for name in key_columns(game)[1:]}
    states = parse_states(game, rows, shape()) if has_states(rows.table) else {}
    return pa.table({"row": rows.numbers, **numbers, **states})


def _set_aside(table: pa.Table, spool: Path) -> None:
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_stream(str(spool), table.schema, options=options) as writer:
        writer.write_table(table)


def _joined(level: str, pieces: list[_Piece]) -> pa.Table:
    parts = []
    for number, piece in enumerate(pieces):
        with pa.OSFile(str(piece.spool)) as file:
            part = pa.ipc.open_stream(file).read_all()
        parts.append(part.append_column("piece", pa.array(np.full(len(part), number))))
        if has_states(part) != has_states(parts[0]):
            raise LevelcastError(
                f"of this file and {pieces[0].origin.name}, only one has states for {level!r}",
                file=piece.origin,
                remedy="Log the states of all of a level's moves, or of none",
            )
    return pa.concat_tables(parts, promote_options="default")
