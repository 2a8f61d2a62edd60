"""Cannons: spawners that emit another piece in place of a candy whenever one is due."""

import numpy as np

from levelcast.core.compiled import helper, inlined
from levelcast.games.match3.elements import CANNONS, Goal, Kind
from levelcast.games.match3.engine.board import count_kind, roll, wide
from levelcast.games.match3.engine.state import Refill, State

_KINDS = np.array(list(CANNONS.values()), np.int64)
EVERY, KEEP, MOST = range(3)


@helper
def tick(state: State) -> None:
    if state.armed:
        for cannon in range(len(_KINDS)):
            every = state.supplies[cannon, EVERY]
            if every and state.moves_made % every == 0:
                state.cannon_loaded[cannon] = True


@helper
def take_stock(state: State) -> None:
    """Work out how many of each kind are due, before pieces fall."""
    state.cannons_ready = 0
    for cannon in range(len(_KINDS)):
        if not state.armed >> cannon & 1:
            continue
        kind = _KINDS[cannon]
        present = count_kind(state, kind)
        if kind == Kind.STRIPED_ROW:
            present += count_kind(state, kind + 1)
        due = max(state.supplies[cannon, KEEP] - present, wide(state.cannon_loaded[cannon]))
        if state.supplies[cannon, MOST]:
            due = min(due, state.supplies[cannon, MOST] - present)
        if kind == Kind.INGREDIENT:
            due = min(due, state.needed[Goal.INGREDIENTS.value] - present)
        state.cannon_due[cannon] = min(max(0, due), state.cell_count)
        state.cannons_ready |= wide(due > 0) << cannon


@inlined
def is_ready(state: State, spawner: int) -> bool:
    """Whether the spawner may have more than candy to emit in this fall."""
    return state.cannons_ready != 0 and state.cannons[spawner] & state.cannons_ready != 0


@helper
def next_kind(state: State, spawner: int) -> int:
    """What this spawner emits now."""
    if is_ready(state, spawner) and state.refill != Refill.CALM:
        for cannon in range(len(_KINDS)):
            if state.cannons[spawner] >> cannon & 1 and state.cannon_due[cannon]:
                state.cannon_due[cannon] -= 1
                state.cannon_loaded[cannon] = False
                kind = _KINDS[cannon]
                return kind + roll(state, 2) if kind == Kind.STRIPED_ROW else kind
    return Kind.CANDY.value
