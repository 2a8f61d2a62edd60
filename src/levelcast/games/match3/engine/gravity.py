"""Falling. A chute is a run of cells that feed one another, listed from the bottom up."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import disturb, exchange, is_loose, roll, wide
from levelcast.games.match3.engine.refill import refill
from levelcast.games.match3.engine.state import DOWN, FIRST, LAST, RIGHT, State


@helper
def settle(state: State) -> None:
    """Let pieces fall straight, then slide into gaps that nothing feeds, until all is still."""
    while True:
        for chute in range(state.chute_count):
            if state.unsettled[chute]:
                state.unsettled[chute] = False
                _fall(state, chute)
        if not _has_gap(state) or not _slide(state):
            return


@helper
def _fall(state: State, chute: int) -> None:
    start, end = wide(state.chute_start[chute]), wide(state.chute_start[chute + 1])
    landing, spawner = start, -1
    for index in range(start, end):
        cell = wide(state.chute_cells[index])
        if is_loose(state, cell):
            if landing != index:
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
        refill(state, wide(state.chute_cells[index]))


@helper
def _has_gap(state: State) -> bool:
    found = False
    for cell in range(FIRST, LAST):
        found |= state.kind[cell] == Kind.EMPTY
    return found


@helper
def _slide(state: State) -> bool:
    """Slide one piece diagonally into the highest gap that can take one."""
    for index in range(state.cell_count):
        gap = wide(state.cells[index])
        if state.kind[gap] != Kind.EMPTY:
            continue
        left, right = gap - DOWN - RIGHT, gap - DOWN + RIGHT
        from_left, from_right = is_loose(state, left), is_loose(state, right)
        if from_left or from_right:
            source = left if from_left and not (from_right and roll(state, 2)) else right
            exchange(state, source, gap)
            disturb(state, source)
            disturb(state, gap)
            return True
    return False
