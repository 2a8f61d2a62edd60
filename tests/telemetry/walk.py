"""A game with cells, stored states and extra moves: a token walks along a row of four cells."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from levelcast.games.interface import WAIT, Counter, Ending, Layer, Moves, Observation, Outcome

WIDTH = 4


@dataclass(frozen=True)
class Corridor:
    id: str
    version: str = "v2"
    move_limit: int = 3


class Walk:
    """A batch has a row (column, moves left) for each attempt. A move is the column to go to."""

    name = "walk"
    layers = (Layer("token", 2),)
    counters = (Counter("moves_left"),)

    def reset(self, level, seeds):
        return np.tile([0, level.move_limit], (len(seeds), 1))

    def restore(self, level, state):
        return np.column_stack(
            [state.layers["token"][:, 0].argmax(1), state.counters["moves_left"]]
        )

    def legal_moves(self, batch):
        legal = [[to for to in (at - 1, at + 1) if left and 0 <= to < WIDTH] for at, left in batch]
        codes = np.array([to for moves in legal for to in moves], np.int32)
        return Moves(codes, np.cumsum([0, *map(len, legal)]))

    def move_cells(self, batch, moves):
        cells = np.zeros((len(moves.codes), 4), np.uint8)
        cells[:, 1], cells[:, 3] = batch[moves.owners, 0], moves.codes
        return cells

    def step(self, batch, codes):
        moving = codes != WAIT
        batch[moving, 0] = codes[moving]
        batch[moving, 1] -= 1

    def add_moves(self, batch, counts):
        batch[:, 1] += counts

    def observe(self, batch):
        token = np.eye(WIDTH, dtype=np.uint8)[batch[:, 0]][:, None]
        return Observation({"token": token}, {"moves_left": batch[:, 1].astype(np.int32)})

    def outcome(self, batch):
        nothing = np.zeros(len(batch), int)
        return Outcome(np.where(batch[:, 1], Ending.PLAYING, Ending.OUT_OF_MOVES), nothing, nothing)


def moves_along(attempt, columns, *, states=True):
    """Rows of a table of moves for a token that visits `columns`."""
    rows = []
    for step in range(len(columns) - 1):
        row = {"attempt": attempt, "step": step, "from_row": 0, "to_row": 0}
        row |= {"from_column": columns[step], "to_column": columns[step + 1]}
        if states:
            row["layer_token"] = bytes(cell == columns[step] for cell in range(WIDTH))
            row["counter_moves_left"] = max(3 - step, 1)
        rows.append(row)
    return rows


def write_moves(rows, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path)
