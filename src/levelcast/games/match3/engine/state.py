"""One attempt, as a record. A batch is an array of them.

The board lies in a 16×16 grid, so that two cells of border surround the largest level and
a cell's neighbours can be read without a bounds check. A cell is its index in that grid.
"""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from levelcast.games.match3.elements import (
    CANNONS,
    FALLS,
    MAX_SIDE,
    MIXER_OUTPUTS,
    ORDERED_AS,
    Cover,
    Goal,
    Kind,
    traits_of,
)

State: TypeAlias = Any

BORDER = 2
DOWN = MAX_SIDE + 2 * BORDER
RIGHT = 1
GRID = DOWN * DOWN
MAX_CELLS = MAX_SIDE * MAX_SIDE
NOWHERE = 0  # a corner of the border

# Passes over this constant range compile to a few vector instructions.
FIRST, LAST = BORDER * DOWN, GRID - BORDER * DOWN

CACHE_LINE = 64
MAX_BLASTS = 384
GOALS = len(Goal)
NO_GOAL = GOALS  # a spare slot, of which nothing is ever needed

TRAITS = np.array([[traits_of(kind, cover) for kind in Kind] for cover in Cover], np.uint8)
# One more trait, for gravity's sake: a gap, or a piece that falls as far as it can.
FLOWS = 128
TRAITS[TRAITS & FALLS != 0] |= FLOWS
TRAITS[Cover.NONE, Kind.EMPTY] |= FLOWS
TRAITS[Cover.NONE, Kind.INGREDIENT] ^= FLOWS
GOAL_OF_KIND = np.array([ORDERED_AS.get(kind, NO_GOAL) for kind in Kind], np.uint8)

# In the engine a colour is one bit, so that `a & b & c` tests for a line.
COLOUR_BIT = np.array([0, 1, 2, 4, 8, 16, 32], np.uint8)
COLOUR_NUMBER = np.array([bit.bit_length() for bit in range(33)], np.uint8)


class Blast(IntEnum):
    ROW = 0
    COLUMN = 1
    SQUARE = 2  # its argument is the radius
    COLOUR = 3  # its argument is the colour, or 0 for the commonest
    BOARD = 4
    FISH = 5  # its argument is the kind of special that it carries
    WHEEL = 6  # its argument is the next cell on its way
    LONG_WHEEL = 7


class Refill(IntEnum):
    RANDOM = 0
    CALM = 1  # avoids making lines, to end a runaway cascade
    TABLE = 2  # the n-th piece of each column follows from `table` alone
    EASED = 3  # a piece has the `favoured` colour with a chance of `favour` per cent


def _layers(*names: str) -> list[tuple]:
    return [(name, np.uint8, GRID) for name in names]


def _numbers(*names: str) -> list[tuple]:
    return [(name, np.int64) for name in names]


def _record(fields: list[tuple]) -> np.dtype:
    """Each layer starts a cache line, as does the next record, which vector instructions like."""
    fields = sorted(fields, key=lambda field: np.dtype([field]).itemsize % CACHE_LINE != 0)
    size = np.dtype(fields, align=True).itemsize
    return np.dtype([*fields, ("padding", np.uint8, CACHE_LINE - size % CACHE_LINE)], align=True)


STATE = _record(
    [
        # The piece in each cell: these four move together. `count` holds a blocker's layers,
        # a bomb's fuse or a chameleon's other colour.
        *_layers("kind", "colour", "count", "traits"),
        *_layers("cover", "jelly", "mixer_timer"),
        # Progress.
        ("random", np.uint64),
        *_numbers("ending", "moves_left", "moves_made", "score", "shuffles", "refill"),
        *_numbers("usual_refill", "removed"),
        *_numbers("chocolate_removed", "chocolate_paused", "cannons_ready"),
        *[(name, np.uint8, len(CANNONS)) for name in ("cannon_loaded", "cannon_due")],
        ("needed", np.int32, GOALS + 1),
        ("table", np.uint64),
        ("drawn", np.int32, DOWN),  # from each column's table
        # The legal moves, kept up to date.
        *_numbers("legal_count"),
        ("legal", np.uint16, 2 * MAX_CELLS),
        *_layers("swaps"),
        # The level, which play never changes.
        *_numbers("score_attack", "no_specials"),
        *_numbers("colours", "first_star", "only_score", "cell_count", "chute_count", "armed"),
        *_numbers("kinds", "fuse", "mixer_amount", "mixer_every", "mixer_choices", "belt_count"),
        ("boosters", np.uint8, len(Kind)),
        ("mixer_makes", np.uint8, (len(MIXER_OUTPUTS), 3)),
        ("supplies", np.int32, (len(CANNONS), 3)),
        ("belt_swaps", np.uint8, (MAX_CELLS, 2)),
        ("loop_bottom", np.uint8, MAX_CELLS),
        ("cannons", np.uint16, GRID),
        ("asked", np.int32, GOALS),
        ("cells", np.uint8, MAX_CELLS),
        ("chute_cells", np.uint8, MAX_CELLS),
        ("chute_start", np.uint8, MAX_CELLS + 1),
        # The ends of each chute that is one upright run under its only spawner, or NOWHERE.
        *[(name, np.uint8, MAX_CELLS) for name in ("straight_top", "straight_bottom")],
        *_layers("chute_of", "closed_left", "closed_right"),
        *_layers("spawner", "exit", "exit_nearness", "on_belt", "cake_corner"),
        # Working space within one move.
        *_numbers("depth", "primed", "blast_count", "made_count", "match_number", "touched_count"),
        ("matchable", np.uint8, GRID + CACHE_LINE),  # the search for swaps reads past the end
        *_layers("in_line", "vacated", "nudged_by"),
        *_layers("unsettled"),  # by chute, not by cell
        *[(name, np.uint8, MAX_CELLS) for name in ("group", "held", "hand", "choices")],
        ("tally", np.uint8, 32),
        ("made", np.uint8, (MAX_CELLS, 4)),
        ("blasts", np.uint8, (MAX_BLASTS, 3)),
        *[(name, np.uint8) for name in ("favoured", "favour")],
    ]
)

# What nearly every move reads or writes.
BUSIEST = (
    *("kind", "colour", "count", "traits", "jelly", "random", "refill", "needed", "swaps"),
    *("colours", "armed", "kinds", "asked", "chute_of", "straight_top", "straight_bottom"),
    *("depth", "match_number", "matchable", "in_line", "vacated", "nudged_by", "unsettled"),
    *("group", "removed", "score_attack"),
)


def cell_at(row: Any, column: Any) -> Any:
    return (row + BORDER) * DOWN + column + BORDER


def board_view(states: np.ndarray, layer: str, shape: tuple[int, int]) -> np.ndarray:
    """A layer without its border, (n, rows, columns). It aliases the states."""
    grid = states[layer].reshape(len(states), DOWN, DOWN)
    return grid[:, BORDER : BORDER + shape[0], BORDER : BORDER + shape[1]]
