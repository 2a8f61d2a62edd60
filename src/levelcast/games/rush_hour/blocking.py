"""Who stands in whose way: what a player can work out by looking, without a solver."""

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.rush_hour.cars import EXIT_STOP, RED, STOPS
from levelcast.games.rush_hour.graph import Graph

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
