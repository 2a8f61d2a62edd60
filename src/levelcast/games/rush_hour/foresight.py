"""The move features that say how a move fits a plan to free the red car."""

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.capabilities import MoveFeature
from levelcast.games.rush_hour.cars import STOPS
from levelcast.games.rush_hour.engine import MEMORY, edge_of
from levelcast.games.rush_hour.features import band
from levelcast.games.rush_hour.graph import Graph
from levelcast.games.rush_hour.plans import DEEPEST, UNPLANNED, sweep, trace_plan

# In the order of the two functions below, which each return one group.
FORESIGHT_FEATURES = (
    MoveFeature("plan_depth", UNPLANNED + 1),  # steps back from the exit, or unplanned
    MoveFeature("plan_share", 8),  # of the attention: none, under 1/64, 1/32, ... 1/2, more
    MoveFeature("opens_plan", UNPLANNED + 1),  # the least depth of a planned move that it frees
    #
    MoveFeature("earlier_plan_depth", UNPLANNED + 1),  # before the last move
    MoveFeature("follows", 4),  # into cells left 1, 2 or 3 moves ago by another car, or 0
)


@entry_point
def foresee(
    graph: Graph, attempts: np.ndarray, codes: np.ndarray, offsets: np.ndarray, table: np.ndarray
) -> None:
    """Fill `table`, which has a row for each move and a column for each of `FORESIGHT_FEATURES`."""
    depths, earlier = np.empty((2, graph.covers.size), np.int64)
    attention, spare = np.empty((2, DEEPEST + 1, graph.covers.size))
    for row, attempt in enumerate(attempts):
        if offsets[row] == offsets[row + 1]:
            continue
        state = attempt["state"]
        earlier[:] = UNPLANNED
        if attempt["made"]:
            trace_plan(graph, attempt["recent"][(attempt["made"] - 1) % MEMORY], earlier, spare)
        trace_plan(graph, state, depths, attention)
        for move in range(offsets[row], offsets[row + 1]):
            code = codes[move]
            target = graph.targets[edge_of(graph, state, code)]
            values = _plan(graph, state, target, code, depths, attention)
            for column, value in enumerate(values + _chain(graph, attempt, code, earlier)):
                table[move, column] = value


@helper
def _plan(
    graph: Graph, state: int, target: int, code: int, depths: np.ndarray, attention: np.ndarray
) -> tuple[int, ...]:
    share, opens = 0.0, UNPLANNED
    for depth in range(DEEPEST + 1):
        share += attention[depth, code]
    for edge in range(graph.first[target], graph.first[target + 1]):
        onward = graph.codes[edge]
        sooner = depths[onward] < opens and onward // STOPS != code // STOPS
        if sooner and edge_of(graph, state, onward) < 0:
            opens = depths[onward]
    return depths[code], (share > 0) + band(int(share * 64), (1, 2, 4, 8, 16, 32)), opens


@helper
def _chain(graph: Graph, attempt: np.void, code: int, earlier: np.ndarray) -> tuple[int, ...]:
    mover, follows = code // STOPS, 0
    cells = sweep(graph.covers, mover, graph.stops[attempt["state"], mover], code % STOPS)
    for car in range(len(graph.covers)):
        age = attempt["made"] - attempt["moved_at"][car]
        recent = car != mover and age <= min(attempt["made"], follows or 3)
        if recent and graph.covers[car, attempt["came_from"][car]] & cells:
            follows = age
    return earlier[code], follows
