"""Users' tables of moves, sorted by level and checked.

A first pass checks every value and sorts the rows by level on disk; a second puts each level's
moves through the game. Memory never holds more than a lot of rows, or one level.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.games.capabilities import Restorable
from levelcast.games.interface import Game, Level
from levelcast.telemetry.lots import KEY, by_key, in_lots, keyed
from levelcast.telemetry.owners import Owners
from levelcast.telemetry.quality.elements import Rejections
from levelcast.telemetry.quality.move_checks import LevelCheck
from levelcast.telemetry.quality.tally import Tally
from levelcast.telemetry.replay import move_columns
from levelcast.telemetry.rows import Rows
from levelcast.telemetry.states import board_shape, has_states, parse_states


def key_columns(game: Game) -> tuple[str, ...]:
    """What every table of moves has."""
    return "attempt", "step", *move_columns(game)


def sound_moves(
    game: Game,
    levels: Mapping[str, Level],
    chunks: Iterable[Rows],
    owners: Owners,
    scratch: Path,
    tally: Tally,
    rejections: Rejections,
) -> Iterator[tuple[str, pa.Table]]:
    """Each level's moves by usable attempts."""
    names, origins = sorted(levels, key=natural_order), list[Path]()
    parsed = _parsed(game, {name: levels[name] for name in names}, chunks, owners, origins, tally)
    for lot in in_lots(parsed, range(len(names)), scratch):
        for rank, parts in by_key(lot):
            name = names[rank]
            table = _joined(name, parts, origins)
            attempts, rows = owners.attempts(table["owner"].to_numpy())
            table = table.drop_columns([KEY, "owner"]).append_column("owner", pa.array(rows))
            if not has_states(table):
                table = table.append_column("seed", pa.array(attempts["seed"].to_numpy()[rows]))
            check = LevelCheck(game, levels[name], attempts, origins, tally, rejections)
            if len(table := check.sound_moves(table)):
                ids = pa.array(attempts["attempt"].to_numpy(), pa.string()).take(table["owner"])
                table = table.drop_columns(["owner", "piece", "row"]).add_column(0, "attempt", ids)
                # By id, so that exporting the same rows in another order changes nothing.
                yield name, table.sort_by([("attempt", "ascending"), ("step", "ascending")])


def _parsed(
    game: Game,
    levels: Mapping[str, Level],
    chunks: Iterable[Rows],
    owners: Owners,
    origins: list[Path],
    tally: Tally,
) -> Iterator[pa.Table]:
    """Keyed by their level's place in `levels`. A move's `piece` is its file's in `origins`."""
    places = {name: at for at, name in enumerate(levels)}
    ranks = np.array([places.get(name, -1) for name in owners.levels])
    shape = functools.cache(lambda number: board_shape(game, levels[owners.levels[number]]))
    columns, is_restorable = key_columns(game), isinstance(game, Restorable)
    for chunk in chunks:
        chunk.require(*columns, remedy=f"A table of moves needs {', '.join(columns)}")
        if origins[-1:] != [chunk.path]:
            origins.append(chunk.path)
        found, numbers, usable = owners.find(chunk.ids("attempt"))
        tally.add("orphan_moves", found < 0, lambda _: "no such attempt", locate=chunk.locate)
        tally.add(
            "unused_moves",
            (found >= 0) & ~usable,
            lambda _: "its attempt is left out",
            levels=owners.levels[numbers],
            locate=chunk.locate,
        )
        # A day's log has a few moves of every level, so those of one shape are parsed together.
        alike, has_boards = defaultdict(list), has_states(chunk.table) and is_restorable
        for number in np.unique(numbers[usable]).tolist():
            alike[shape(number) if has_boards else ()].append(number)
        for board, own in alike.items():
            indices = np.flatnonzero(usable & np.isin(numbers, own))
            rows = chunk if len(indices) == len(chunk) else chunk.take(indices)
            table = _parse(game, rows, board).append_column("owner", pa.array(found[indices]))
            table = table.append_column("piece", pa.repeat(len(origins) - 1, len(table)))
            yield keyed(table, ranks[numbers[indices]])


def _parse(game: Game, rows: Rows, shape: tuple[int, ...]) -> pa.Table:
    if has_states(rows.table) and not isinstance(game, Restorable):
        raise LevelcastError(
            f"has states, but {game.name} lacks the Restorable capability",
            file=rows.path,
            remedy="Remove the layer_ and counter_ columns, so that the moves are replayed "
            "from each attempt's seed",
        )
    numbers = {name: rows.counts(name).astype(np.int32) for name in key_columns(game)[1:]}
    states = parse_states(game, rows, shape) if has_states(rows.table) else {}
    return pa.table({"row": rows.numbers, **numbers, **states})


def _joined(level: str, parts: list[pa.Table], origins: list[Path]) -> pa.Table:
    def piece(part: pa.Table) -> int:
        return part["piece"][0].as_py()

    first, *others = sorted(parts, key=piece)
    for part in others:
        if has_states(part) != has_states(first):
            earlier = origins[piece(first)].name
            raise LevelcastError(
                f"of this file and {earlier}, only one has states for {level!r}",
                file=origins[piece(part)],
                remedy="Log the states of all of a level's moves, or of none",
            )
    return pa.concat_tables([first, *others], promote_options="default")
