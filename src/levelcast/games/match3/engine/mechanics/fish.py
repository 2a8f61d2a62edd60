"""Fish swim to a cell that matters and hit it. A fish candy or a bobber releases them."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import BRITTLE, IMMUNE, STOPS_BEAM, Kind
from levelcast.games.match3.engine.board import pick_listed, queue_blast, wide
from levelcast.games.match3.engine.state import NOWHERE, Blast, State

SCHOOL = 3


@helper
def release(state: State, cell: int, count: int, carried: int) -> None:
    """`carried` is the kind of special whose effect each fish brings along."""
    for _ in range(count):
        queue_blast(state, Blast.FISH, cell, carried)


@helper
def target(state: State) -> int:
    """A random cell with jelly; failing that, a blocker, or else any piece."""
    size, top = 0, 0
    for index in range(state.cell_count):
        cell = wide(state.cells[index])
        rank = _rank(state, cell)
        if rank > top:
            size, top = 0, rank
        if rank == top:
            state.choices[size] = cell
            size += 1
    return pick_listed(state, size) if top else NOWHERE


@helper
def _rank(state: State, cell: int) -> int:
    kind = state.kind[cell]
    spent = kind == Kind.CAKE and not state.count[cell]
    if state.traits[cell] & IMMUNE or kind == Kind.BOBBER or spent:
        return 0
    if state.jelly[cell] and not state.vacated[cell]:
        return 3
    if kind == Kind.EMPTY:
        return 0
    return 2 if state.cover[cell] or state.traits[cell] & (BRITTLE | STOPS_BEAM) else 1
