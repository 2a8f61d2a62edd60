"""A coconut wheel rolls along a line, and turns the candies that it crosses into stripes."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import is_plain, put, queue_blast, roll, wide
from levelcast.games.match3.engine.state import DOWN, RIGHT, Blast, State

STRIPES = 3


@helper
def launch(state: State, cell: int, step: int, whole_line: bool) -> None:
    """Roll from the cell, which is the first one crossed."""
    queue_blast(state, Blast.LONG_WHEEL if whole_line else Blast.WHEEL, cell, cell + step)


@helper
def launch_anywhere(state: State, cell: int) -> None:
    launch(state, cell, (-DOWN, -RIGHT, RIGHT, DOWN)[roll(state, 4)], False)


@helper
def stripe(state: State, cell: int, step: int) -> bool:
    """Stripe a plain candy across the wheel's path; says whether there was one."""
    if not is_plain(state, cell):
        return False
    kind = Kind.STRIPED_COLUMN if abs(step) == RIGHT else Kind.STRIPED_ROW
    put(state, cell, kind.value, wide(state.colour[cell]), wide(0))
    return True
