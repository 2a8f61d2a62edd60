"""A game in progress, and what its trace keeps of each piece."""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from levelcast.games.arcade.tetris.board import COLUMNS, ROWS

State: TypeAlias = Any
Whole: TypeAlias = Any  # a constant goes as np.int64, or Numba compiles the callee for each value

TOP_ROWS = 4


class Key(IntEnum):
    """A tick's input is the sum of the keys that are down."""

    LEFT = 1
    RIGHT = 2
    ROTATE = 4  # clockwise
    ROTATE_BACK = 8
    SOFT_DROP = 16
    HARD_DROP = 32


PAPER_NUMBERS = (
    "piece",
    "next_piece",
    "row",
    "column",
    "rotation",
    "points",
    "best_points",  # what the greedy placement would have scored, dropped from the top
    "score",
    "lines",
    "level",
    "height",
)
PLACING_NUMBERS = (
    "merit_lost",  # against the greedy placement
    "holes_made",
    "roughness_made",
    "rows_too_high",  # above the greedy placement
)
TIMING_NUMBERS = (
    "ticks",
    "presses",
    "first_key",  # the tick on which it went down; with no key, the piece's last tick
    "last_key",
    "net_first_key",  # with ticks added for merit lost, as a typist's speed is net of errors
    "net_last_key",
)
NUMBERS = PAPER_NUMBERS + PLACING_NUMBERS + TIMING_NUMBERS
TOP_CELLS = tuple(f"top_{row}_{column}" for row in range(TOP_ROWS) for column in range(COLUMNS))
FEATURES = NUMBERS + TOP_CELLS
"""The columns of a trace. Totals and the height follow the piece; the top cells precede it."""

STEP = np.dtype(
    [(name, np.int64) for name in NUMBERS] + [("top", np.int64, (TOP_ROWS, COLUMNS))],
    align=True,
)

_COUNTERS = (
    *("piece", "next_piece", "rotation", "row", "column"),
    *("score", "lines", "over"),
    "keys",  # those that were down on the last tick
    "shift_in",  # ticks until a held arrow repeats
    *("ticks", "presses", "first_key", "last_key", "drop_points"),  # of this piece
    "hung",  # ticks since it last fell
    "rested",  # ticks that it has lain on something
)
STATE = np.dtype(
    [(name, np.int64) for name in _COUNTERS]
    + [
        ("step", STEP),  # of the last piece that locked
        ("board", np.int64, (ROWS,)),
        ("colours", np.uint8, (ROWS, COLUMNS)),  # a piece's number plus one, only to be drawn
    ],
    align=True,
)
