"""Putting logged moves back into the game, and the columns in which their states are stored."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import streams
from levelcast.games.capabilities import ExtraMoves, MoveCells, Restorable, Searchable
from levelcast.games.interface import (
    CELL_COLUMNS,
    WAIT,
    Batch,
    Ending,
    Game,
    Layer,
    Level,
    Moves,
    Observation,
    moves_allowed,
)
from levelcast.telemetry.params import plain_name

if TYPE_CHECKING:
    from levelcast.telemetry.raw_table import Table

ILLEGAL = -1

_LAYER, _COUNTER = "layer_", "counter_"
_RESEEDS = 32  # of a stored state, whose random seed is unknown

Refuse = Callable[[np.ndarray, str, str, str], None]
"""Raises for the first of the rows that are bad, given the column, the problem and the remedy."""


@dataclass(frozen=True)
class Turn:
    """A batch just before some logged moves. It is valid until the next turn is asked for.

    The table's row `rows[i]` was played in the batch's attempt `members[i]`, and is the
    `chosen[i]`-th of that attempt's legal moves, or `ILLEGAL`.
    """

    batch: Batch
    moves: Moves
    rows: np.ndarray
    members: np.ndarray
    chosen: np.ndarray

    @property
    def codes(self) -> np.ndarray:
        """What each attempt of the batch played. One whose move was illegal waits."""
        codes = np.full(len(self.moves.counts), WAIT, np.int32)
        legal = self.chosen != ILLEGAL
        members = self.members[legal]
        codes[members] = self.moves.codes[self.moves.offsets[members] + self.chosen[legal]]
        return codes


def turns(game: Game, level: Level, table: pa.Table, batch_size: int = 1024) -> Iterator[Turn]:
    """Puts a level's logged moves back into the game, from their stored states or their seeds.

    Args:
        table: Moves in order of attempt and step. Those without states have no step missing,
            and an illegal one ends its attempt's replay.
        batch_size: How many stored states are restored at once.
    """
    logged = np.column_stack([table[name].to_numpy() for name in move_columns(game)])
    if has_states(table):
        return _restored(game, level, table, logged, batch_size)
    return _replayed(game, level, table, logged)


def move_columns(game: Game) -> tuple[str, ...]:
    return CELL_COLUMNS if isinstance(game, MoveCells) else ("move",)


def could_go_on(game: Game, level: Level, table: pa.Table) -> np.ndarray:
    """For each attempt, whether the game was still on after the last of its moves in `table`.

    The random draws after a stored state are unknown, so the move must end nothing in many tries.
    """
    if not has_states(table):
        *_, last = turns(game, level, table)  # by now its batch has played every move
        return game.outcome(last.batch).ending == Ending.PLAYING
    attempts = table["attempt"].to_numpy()
    last_moves = table.filter(np.append(attempts[1:] != attempts[:-1], True))
    return np.concatenate([_survives(game, turn) for turn in turns(game, level, last_moves)])


def _survives(game: Game, turn: Turn) -> np.ndarray:
    batch, rows = turn.batch, turn.members
    if isinstance(game, Searchable):
        rows = np.repeat(rows, _RESEEDS)
        batch = game.copy(batch, rows, streams(0, "last move", "", np.arange(len(rows))))
    game.step(batch, turn.codes[rows])
    return (game.outcome(batch).ending == Ending.PLAYING).reshape(len(turn.members), -1).all(axis=1)


def _restored(
    game: Game, level: Level, table: pa.Table, logged: np.ndarray, batch_size: int
) -> Iterator[Turn]:
    assert isinstance(game, Restorable)  # or ingest would have refused the states
    stored, steps = observation_of(table, board_shape(game, level)), table["step"].to_numpy()
    for start in range(0, len(table), batch_size):
        own = slice(start, start + batch_size)
        layers, counters = (
            {name: values[own].copy() for name, values in part.items()}
            for part in (stored.layers, stored.counters)
        )
        batch = game.restore(level, Observation(layers, counters))
        # Before the limit, a state with no moves left is a fault of the log.
        _grant_move(game, batch, steps[own] >= moves_allowed(level))
        members = np.arange(len(steps[own]))
        yield _turn(game, batch, members + start, members, logged)


def _replayed(game: Game, level: Level, table: pa.Table, logged: np.ndarray) -> Iterator[Turn]:
    steps = table["step"].to_numpy()
    starts = np.flatnonzero(steps == 0)
    lengths = np.diff(starts, append=len(steps))
    seeds = np.zeros(len(starts), np.uint64)
    if "seed" in table.column_names:
        seeds[:] = table["seed"].to_numpy()[starts]
    batch = game.reset(level, seeds)
    for step in range(lengths.max()):
        if not (playing := lengths > step).any():
            return
        _grant_move(game, batch, playing)
        members = np.flatnonzero(playing)
        turn = _turn(game, batch, starts[members] + step, members, logged)
        yield turn
        game.step(batch, turn.codes)
        lengths[members[turn.chosen == ILLEGAL]] = 0


def _grant_move(game: Game, batch: Batch, wanted: np.ndarray) -> None:
    """One at a time, or the moves left would tell a network how long the attempt went on."""
    if wanted.any() and isinstance(game, ExtraMoves):
        stalled = wanted & (game.outcome(batch).ending == Ending.OUT_OF_MOVES)
        game.add_moves(batch, stalled.astype(np.int32))


def _turn(
    game: Game, batch: Batch, rows: np.ndarray, members: np.ndarray, logged: np.ndarray
) -> Turn:
    moves = game.legal_moves(batch)
    if isinstance(game, MoveCells):
        legal = np.ascontiguousarray(game.move_cells(batch, moves), np.uint8).view(np.uint32)[:, 0]
        cells = logged[rows].clip(max=255).astype(np.uint8)  # off any board, rather than wrapped
        forwards = cells.view(np.uint32)[:, 0]
        backwards = forwards << 16 | forwards >> 16
        readings = [backwards, forwards]  # the last prevails where both directions are legal
    else:
        legal, readings = moves.codes, [logged[rows, 0]]
    owners = moves.owners
    chosen = np.full(len(moves.counts), ILLEGAL)
    for reading in readings:
        wanted = np.full(len(moves.counts), -1, np.int64)
        wanted[members] = reading
        matches = np.flatnonzero(legal == wanted[owners])
        chosen[owners[matches]] = matches - moves.offsets[owners[matches]]
    return Turn(batch, moves, rows, members, chosen[members])


# States as table columns: `layer_<name>` (a byte a cell, row by row) and `counter_<name>`.


def state_columns(game: Game, observation: Observation) -> dict[str, pa.Array]:
    """The logged layers and the counters of an observation."""
    columns = {
        _LAYER + layer.name: _as_binary(observation.layers[layer.name])
        for layer in game.layers
        if layer.logged and layer.name in observation.layers
    }
    for name, values in observation.counters.items():
        columns[_COUNTER + name] = pa.array(values, pa.int32())
    return columns


def observation_of(table: pa.Table, shape: tuple[int, ...]) -> Observation:
    """The inverse of `state_columns`. Nulls are zeros, and the boards are read-only."""
    layers, counters = {}, {}
    cells = int(np.prod(shape))
    for name in table.column_names:
        if name.startswith(_LAYER):
            column = _contiguous(table[name])
            column = column.fill_null(bytes(cells)) if column.null_count else column
            data = np.frombuffer(
                column.buffers()[1], np.uint8, len(column) * cells, column.offset * cells
            )
            layers[name.removeprefix(_LAYER)] = data.reshape(-1, *shape)
        elif name.startswith(_COUNTER):
            counters[name.removeprefix(_COUNTER)] = table[name].fill_null(0).to_numpy()
    return Observation(layers, counters)


def has_states(table: pa.Table) -> bool:
    return any(name.startswith((_LAYER, _COUNTER)) for name in table.column_names)


def board_shape(game: Game, level: Level) -> tuple[int, ...]:
    layers = game.observe(game.reset(level, np.zeros(1, np.uint64))).layers
    return next(iter(layers.values())).shape[1:]


def state_fields(game: Game, table: "Table") -> dict[str, list[str]]:
    """Each logged layer and counter that the table has, with the fields that hold it."""
    layers = {_LAYER + layer.name: layer.logged for layer in game.layers}
    known = layers | {_COUNTER + counter.name: True for counter in game.counters}
    found: dict[str, list[str]] = {name: [] for name in known}
    for field in table.names:
        if not (name := plain_name(field)).startswith((_LAYER, _COUNTER)):
            continue
        file = next(part.path for part in table.parts.values() if field in part.fields)
        if not isinstance(game, Restorable):
            raise LevelcastError(
                f"has states, but {game.name} lacks the Restorable capability",
                file=file,
                remedy="Remove the layer_ and counter_ columns, so that the moves are replayed "
                "from each attempt's seed",
            )
        if name not in known:
            problem = f"{game.name} has nothing to match the column {name!r}"
            remedy = suggest(name, list(known))
            raise LevelcastError(problem, file=file, place="header", remedy=remedy)
        found[name].append(field)
    return {name: fields for name, fields in found.items() if fields and known[name]}


def parse_states(game: Game, level: Level, moves: pa.Table, refuse: Refuse) -> pa.Table:
    """One level's moves, with their states checked and in the form that `state_columns` gives."""
    names = [name for name in moves.column_names if name.startswith((_LAYER, _COUNTER))]
    if unused := [name for name in names if moves[name].null_count == len(moves)]:
        return parse_states(game, level, moves.drop_columns(unused), refuse)
    if not names:
        return moves
    refuse(
        np.logical_and.reduce([moves[name].is_null().to_numpy() for name in names]),
        names[0],
        f"has no state, although other moves on level {level.id!r} have",
        "Log the states of all of a level's moves, or of none",
    )
    shape = board_shape(game, level)
    for layer in (layer for layer in game.layers if _LAYER + layer.name in names):
        name = _LAYER + layer.name
        boards = _parse_layer(_contiguous(moves[name]), layer, shape, refuse)
        moves = moves.set_column(moves.column_names.index(name), name, boards)
    return moves


def _parse_layer(
    column: pa.Array, layer: Layer, shape: tuple[int, ...], refuse: Refuse
) -> pa.Array:
    name, cells = _LAYER + layer.name, int(np.prod(shape))
    lengths, values = _flatten(column, name, refuse)
    filled = lengths > 0
    refuse(
        filled & (lengths != cells),
        name,
        f"does not have the {cells} cells of its level's {'×'.join(map(str, shape))} board",
        "Give one value for each cell, row by row, holes included",
    )
    values = values.reshape(-1, cells)
    if values.min(initial=0) < 0 or values.max(initial=0) >= layer.size:
        outside = np.zeros(len(column), bool)
        outside[filled] = ((values < 0) | (values >= layer.size)).any(axis=1)
        remedy = "Number the layer's values as the game does"
        refuse(outside, name, f"has a value outside 0 to {layer.size - 1}", remedy)
    if filled.all():
        return _as_binary(values)
    boards = np.zeros((len(column), cells), np.uint8)
    boards[filled] = values
    return _as_binary(boards, filled)


def _flatten(column: pa.Array, name: str, refuse: Refuse) -> tuple[np.ndarray, np.ndarray]:
    """How many values each row has (none where it is empty), and all of them end to end."""
    if pa.types.is_binary(column.type):
        _, offsets, data = column.buffers()
        bounds = np.frombuffer(offsets, np.int32, len(column) + 1, column.offset * 4)
        return np.diff(bounds), np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]]
    if not pa.types.is_nested(column.type):
        text = pc.replace_substring_regex(column.cast(pa.string()), r"[\[\],\s]+", " ")
        text = pc.utf8_trim_whitespace(text)
        is_board = pc.match_substring_regex(text, r"^((-?\d{1,9}|0x[0-9A-F]{2})( |$))*$")
        remedy = "Write whole numbers with spaces or commas between them"
        refuse(
            ~is_board.fill_null(True).to_numpy(zero_copy_only=False), name, "is not a board", remedy
        )
        column = pc.split_pattern(pc.if_else(pc.equal(text, ""), None, text), " ")
    while pa.types.is_nested(column.type.value_type):  # a board given as a list of rows
        column = pa.ListArray.from_arrays(
            column.values.offsets.take(column.offsets), column.values.values
        )
    try:
        values = pc.list_flatten(column).cast(pa.int64()).fill_null(-1)
    except pa.ArrowException:
        refuse(np.ones(len(column), bool), name, "is not a board", "Store bytes or whole numbers")
        raise
    return pc.list_value_length(column).fill_null(0).to_numpy(), values.to_numpy()


def _as_binary(boards: np.ndarray, filled: np.ndarray | None = None) -> pa.Array:
    data = pa.py_buffer(np.ascontiguousarray(boards, np.uint8))
    valid = None if filled is None or filled.all() else pa.array(filled).buffers()[1]
    cells = int(np.prod(boards.shape[1:]))
    return pa.FixedSizeBinaryArray.from_buffers(pa.binary(cells), len(boards), [valid, data])


def _contiguous(column: pa.ChunkedArray) -> pa.Array:
    """`combine_chunks` would copy even a single chunk."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
