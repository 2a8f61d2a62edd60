"""Fish swim to a cell that matters and hit it. A fish candy or a bobber releases them."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import BRITTLE, FALLS, IMMUNE, STOPS_BEAM, Kind
from levelcast.games.match3.engine.board import pick, queue_blast
from levelcast.games.match3.engine.cell_sets import ANY, equal, having
from levelcast.games.match3.engine.hints import never_inline, never_unroll
from levelcast.games.match3.engine.state import Blast, State

SCHOOL = 3


@helper
def release(state: State, cell: int, count: int, carried: int) -> None:
    """`carried` is the kind of special whose effect each fish brings along."""
    never_unroll()
    for _ in range(count):
        queue_blast(state, Blast.FISH, cell, carried)


@helper
def target(state: State) -> int:
    """A random cell with jelly; failing that, a blocker, or else any piece."""
    never_inline()
    spent = equal(state.kind, Kind.CAKE) & equal(state.count, 0)
    useless = having(state.traits, IMMUNE) | equal(state.kind, Kind.BOBBER) | spent
    jelly = having(state.jelly, ANY) - having(state.vacated, ANY) - useless
    if jelly:
        return pick(state, jelly)
    blockers = having(state.cover, ANY) | having(state.traits, BRITTLE | STOPS_BEAM)
    if blockers - useless:
        return pick(state, blockers - useless)
    return pick(state, having(state.traits, FALLS) - useless)
