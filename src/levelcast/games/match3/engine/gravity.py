"""Falling. A chute is a run of cells that feed one another, listed from the bottom up."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import count_kind, disturb, exchange, is_loose, roll, wide
from levelcast.games.match3.engine.mechanics import cannons, ingredients, portals
from levelcast.games.match3.engine.refill import refill
from levelcast.games.match3.engine.state import DOWN, NOWHERE, RIGHT, State


@helper
def settle(state: State) -> None:
    """Let pieces fall straight, then slide into gaps that nothing feeds, until all is still."""
    first = 0
    if state.armed:
        cannons.take_stock(state)
        first = roll(state, state.chute_count)  # or the leftmost cannon would always fire first
    for turn in range(first, first + state.chute_count):
        _drain(state, turn if turn < state.chute_count else turn - state.chute_count)
    sliding = True
    while sliding:  # this ends, since the layout closes every slope that would make a circuit
        sliding = count_kind(state, wide(Kind.EMPTY)) > 0 and _slide(state)


@helper
def _drain(state: State, chute: int) -> None:
    while state.unsettled[chute]:
        state.unsettled[chute] = False
        if state.loop_bottom[chute] != NOWHERE:
            portals.cut_loop(state, chute)
        _fall(state, chute)


@helper
def _fall(state: State, chute: int) -> None:
    start, end = wide(state.chute_start[chute]), wide(state.chute_start[chute + 1])
    landing, spawner = start, -1
    for index in range(start, end):
        cell = wide(state.chute_cells[index])
        if is_loose(state, cell):
            if landing != index:
                if state.kind[cell] == Kind.INGREDIENT:
                    landing = ingredients.resting_place(state, index, landing)
                exchange(state, cell, wide(state.chute_cells[landing]))
            landing += 1
        elif state.kind[cell] != Kind.EMPTY:
            _top_up(state, landing, spawner)
            landing = index + 1
        if state.spawner[cell]:
            spawner = index
    _top_up(state, landing, spawner)


@helper
def _top_up(state: State, landing: int, spawner: int) -> None:
    for index in range(landing, spawner + 1):
        source = wide(state.chute_cells[spawner])
        if not refill(state, source, wide(state.chute_cells[index])):
            disturb(state, source)
            return


@helper
def _slide(state: State) -> bool:
    """Slide a piece diagonally into each gap that can take one, from the top down."""
    slid = False
    for index in range(state.cell_count):
        gap = wide(state.cells[index])
        if state.kind[gap] != Kind.EMPTY:
            continue
        left, right = gap - DOWN - RIGHT, gap - DOWN + RIGHT
        from_left = _can_slide(state, left) and not state.closed_left[gap]
        from_right = _can_slide(state, right) and not state.closed_right[gap]
        if from_left or from_right:
            source = left if from_left and not (from_right and roll(state, 2)) else right
            exchange(state, source, gap)
            for cell in (gap, source):
                disturb(state, cell)
                _drain(state, wide(state.chute_of[cell]))
            slid = True
    return slid


@helper
def _can_slide(state: State, source: int) -> bool:
    leaving = state.exit[source] and state.kind[source] == Kind.INGREDIENT
    return is_loose(state, source) and not leaving
