"""Portals join chutes when a level is laid out. Only those in a closed loop need a rule here."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import is_loose, wide
from levelcast.games.match3.engine.hints import never_inline, never_unroll
from levelcast.games.match3.engine.state import State


@helper
def cut_loop(state: State, chute: int) -> None:
    """Turn a looped chute so that it starts where pieces come to rest.

    That is on a fixed piece if there is one. Otherwise they would fall forever, and the loop is
    cut at a set place.
    """
    never_inline()
    never_unroll()
    start = wide(state.chute_start[chute])
    size, turn = state.chute_start[chute + 1] - start, 0
    for index in range(size):
        cell = wide(state.chute_cells[start + index])
        if state.kind[cell] != Kind.EMPTY and not is_loose(state, cell):
            turn = index
            break
        if cell == state.loop_bottom[chute]:
            turn = index
    if turn:
        for index in range(size):
            state.choices[index] = state.chute_cells[start + (index + turn) % size]
        for index in range(size):
            state.chute_cells[start + index] = state.choices[index]
