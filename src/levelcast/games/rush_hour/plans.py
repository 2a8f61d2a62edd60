"""Reasoning backward from the exit, as players do: to make this move, that car must go there.

Attention starts on the red car's drive to the exit. A blocked move hands it on in equal shares to
the cars in its way, and each of those to the stops that would clear the way. A legal move keeps it.
"""

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.rush_hour.cars import EXIT_STOP, RED, STOPS
from levelcast.games.rush_hour.graph import Graph

DEEPEST = 7
UNPLANNED = DEEPEST + 1


@helper
def sweep(covers: np.ndarray, car: int, here: int, stop: int) -> int:
    """The cells that a move must find empty."""
    cells = 0
    for passed in range(min(here, stop), max(here, stop) + 1):
        cells |= covers[car, passed]
    return cells ^ covers[car, here]


@helper
def trace_plan(graph: Graph, state: int, depths: np.ndarray, attention: np.ndarray) -> None:
    """Fill in, by move code, the step at which attention first reaches a move, and how much does.

    depths: (codes,), `UNPLANNED` where it never does. attention: (DEEPEST + 1, codes), by step.
    """
    covers, stops = graph.covers, graph.stops[state]  # helpers that take the graph are slow to call
    depths[:] = UNPLANNED
    attention[:] = 0.0
    attention[0, RED * STOPS + EXIT_STOP] = 1.0
    for depth in range(DEEPEST + 1):
        for code in range(len(depths)):
            if not attention[depth, code]:
                continue
            depths[code] = min(depths[code], depth)
            cells, blockers = sweep(covers, code // STOPS, stops[code // STOPS], code % STOPS), 0
            for car in range(len(covers)):
                blockers += covers[car, stops[car]] & cells != 0
            for car in range(len(covers) if blockers and depth < DEEPEST else 0):
                if covers[car, stops[car]] & cells:
                    ways = 0
                    for stop in range(STOPS):
                        ways += _is_clear(covers[car, stop], cells)
                    for stop in range(STOPS):
                        if _is_clear(covers[car, stop], cells):
                            share = attention[depth, code] / (blockers * ways)
                            attention[depth + 1, car * STOPS + stop] += share


@helper
def _is_clear(covered: int, cells: int) -> bool:
    return covered != 0 and covered & cells == 0


@entry_point
def plan_depths(graph: Graph, states: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The depth of each move in the plan of its state. Equal states should be adjacent."""
    depths = np.empty(graph.covers.size, np.int64)
    attention = np.empty((DEEPEST + 1, graph.covers.size))
    found = np.empty(len(codes), np.int64)
    for row, state in enumerate(states):
        if row == 0 or state != states[row - 1]:
            trace_plan(graph, state, depths, attention)
        found[row] = depths[codes[row]]
    return found
