"""Putting logged moves back into the game, from their stored states or from their seeds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from levelcast.core.seeds import streams
from levelcast.games.capabilities import ExtraMoves, MoveCells, Restorable, Searchable
from levelcast.games.cells import CELL_COLUMNS
from levelcast.games.interface import WAIT, Batch, Ending, Game, Level, Moves, Observation
from levelcast.telemetry.states import board_shape, has_states, observation_of

ILLEGAL = -1

_STATES_AT_ONCE = 1024  # few enough to stay in the processor's cache
_TRIES_OF_LUCK = 32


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


def move_columns(game: Game) -> tuple[str, ...]:
    return CELL_COLUMNS if isinstance(game, MoveCells) else ("move",)


def turns(game: Game, level: Level, table: pa.Table) -> Iterator[Turn]:
    """Go through a level's moves, which are sorted by attempt and step.

    Moves without states have no step missing, and an illegal one ends its attempt's replay.
    """
    logged = np.column_stack([table[name].to_numpy() for name in move_columns(game)])
    if has_states(table):
        return _restored(game, level, table, logged)
    return _replayed(game, level, table, logged)


def could_go_on(game: Game, level: Level, table: pa.Table) -> np.ndarray:
    """For each attempt, whether the game was still on after the last of its moves in `table`.

    The luck that followed a stored state is unknown, so the move must end nothing in many tries.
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
        rows = np.repeat(rows, _TRIES_OF_LUCK)
        batch = game.copy(batch, rows, streams(0, "last move", "", np.arange(len(rows))))
    game.step(batch, turn.codes[rows])
    return (game.outcome(batch).ending == Ending.PLAYING).reshape(len(turn.members), -1).all(axis=1)


def _restored(game: Game, level: Level, table: pa.Table, logged: np.ndarray) -> Iterator[Turn]:
    assert isinstance(game, Restorable)  # or ingest would have refused the states
    stored, steps = observation_of(table, board_shape(game, level)), table["step"].to_numpy()
    for start in range(0, len(table), _STATES_AT_ONCE):
        own = slice(start, start + _STATES_AT_ONCE)
        layers, counters = (
            {name: values[own].copy() for name, values in part.items()}
            for part in (stored.layers, stored.counters)
        )
        batch = game.restore(level, Observation(layers, counters))
        # Before the limit, a state with no moves left is a fault of the log.
        _grant_move(game, batch, steps[own] >= level.move_limit)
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
        # The move as logged comes last, so that it prevails where both directions are legal.
        readings = [np.roll(cells, 2, axis=1).view(np.uint32)[:, 0], cells.view(np.uint32)[:, 0]]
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
