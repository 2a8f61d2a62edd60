"""Who blocks whom, plans that free the red car, and the shape of the shortest solutions."""

from collections.abc import Callable

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.rush_hour.board import EXIT_STOP, RED, STOPS
from levelcast.games.rush_hour.graph import Graph

# Who stands in whose way: what a player can work out by looking, without a solver.


UNINVOLVED = -1


@helper
def way_out(graph: Graph, state: int) -> int:
    """The cells between the red car and the exit."""
    here, cells = graph.stops[state, RED], 0
    for stop in range(here, STOPS):
        cells |= graph.covers[RED, stop]
    return cells ^ graph.covers[RED, here]


@helper
def cars_in_the_way(graph: Graph, state: int) -> int:
    way, count = way_out(graph, state), 0
    for car in range(len(graph.covers)):
        count += graph.covers[car, graph.stops[state, car]] & way != 0
    return count


@entry_point
def work_left(graph: Graph, states: np.ndarray) -> np.ndarray:
    """The cells still to drive plus the cars in the way, as a share of the most there can be."""
    shares = np.empty(len(states))
    for row, state in enumerate(states):
        to_drive = EXIT_STOP - graph.stops[state, RED]
        shares[row] = (to_drive + cars_in_the_way(graph, state)) / (2 * EXIT_STOP)
    return shares


@helper
def _escape(graph: Graph, car: int, here: int, direction: int, wanted: int) -> int:
    """The cells that a car sweeps to get off `wanted` one way; none if the wall comes first."""
    swept, stop = 0, here + direction
    while 0 <= stop < STOPS and graph.covers[car, stop]:
        swept |= graph.covers[car, stop]
        if not graph.covers[car, stop] & wanted:
            return swept
        stop += direction
    return 0


@helper
def trace_blocking(
    graph: Graph, state: int, depths: np.ndarray, wanted: np.ndarray, paths: np.ndarray
) -> None:
    """Fill in the blocking graph, car by car.

    depths: 0 for the red car, 1 for cars in its way, 2 for cars in theirs, and so on, or
    `UNINVOLVED`. wanted: the cells that shallower cars need it off. paths: the cells that it needs.
    """
    stops, cars = graph.stops[state], len(graph.covers)
    for car in range(cars):
        depths[car], wanted[car], paths[car] = UNINVOLVED, 0, 0
    depths[RED], paths[RED] = 0, way_out(graph, state)
    needed, depth = paths[RED], 0
    while needed:
        depth += 1
        needed_next = 0
        for car in range(cars):
            if depths[car] == UNINVOLVED and graph.covers[car, stops[car]] & needed:
                depths[car], wanted[car] = depth, needed
                for direction in (-1, 1):
                    paths[car] |= _escape(graph, car, stops[car], direction, needed)
                needed_next |= paths[car]
        needed = needed_next


# Reasoning backward from the exit, as players do: to make this move, that car must go there.
#
# Attention starts on the red car's drive to the exit. A blocked move hands it on in equal shares to
# the cars in its way, and each of those to the stops that would clear the way. A legal move keeps it.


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


# What makes a level hard besides its length: the shape of its shortest solutions.


SLIP = 0.25
_DEEP = 4  # steps of reasoning back from the exit
_MOST_STEPS = 100
_LEAST_CHANCE = 1e-6  # so that the chance has a logarithm


def shortest_solutions(graph: Graph) -> float:
    count = (graph.distances == 0).astype(float)
    for sources, edges in _closer_moves(graph):
        np.add.at(count, sources, count[graph.targets[edges]])
    return float(count[0])


def fewest_setbacks(graph: Graph) -> int:
    """The fewest moves of a shortest solution that seem to leave more to do than before."""
    work = work_left(graph, np.arange(len(graph.stops), dtype=np.int32))
    return _fewest(graph, lambda sources, edges: work[graph.targets[edges]] > work[sources])


def fewest_deep_moves(graph: Graph) -> int:
    """The fewest moves of a shortest solution that lie deep in the plan, or outside it."""
    return _fewest(
        graph, lambda sources, edges: plan_depths(graph, sources, graph.codes[edges]) >= _DEEP
    )


def slipping_win_chance(graph: Graph, limit: int) -> float:
    """Of a solver who plays any best move, but with chance `SLIP` any legal one."""
    sources, closer = _edges(graph)
    size = len(graph.stops)
    odds = SLIP / np.diff(graph.first)[sources]
    odds[closer] += (1 - SLIP) / np.bincount(sources[closer])[sources[closer]]
    chance = won = (graph.distances == 0).astype(float)
    for _ in range(min(limit, _MOST_STEPS)):
        chance = won + np.bincount(sources, odds * chance[graph.targets], size)
    return max(float(chance[0]), _LEAST_CHANCE)


def _fewest(graph: Graph, counts: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> int:
    fewest = np.zeros(len(graph.stops), np.int64)
    for sources, edges in _closer_moves(graph):
        states, starts = np.unique(sources, return_index=True)
        totals = fewest[graph.targets[edges]] + counts(sources, edges)
        fewest[states] = np.minimum.reduceat(totals, starts)
    return int(fewest[0])


def _edges(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """The state that each move leaves, and whether it comes closer to the goal."""
    sources = np.repeat(np.arange(len(graph.stops)), np.diff(graph.first))
    return sources, graph.distances[graph.targets] < graph.distances[sources]


def _closer_moves(graph: Graph) -> list[tuple[np.ndarray, np.ndarray]]:
    """The states and edges of the best moves at each distance, from the goal outward."""
    sources, closer = _edges(graph)
    edges = np.flatnonzero(closer)
    distances = graph.distances[sources[edges]]
    rings = [edges[distances == distance] for distance in np.unique(distances)]
    return [(sources[ring], ring) for ring in rings]
