"""Every state that a level can reach, found once so that play is table lookups."""

import functools
from typing import NamedTuple

import numpy as np

from levelcast.core.compiled import GAMMA, entry_point, helper, splitmix_below
from levelcast.core.errors import LevelcastError
from levelcast.games.interface import WAIT
from levelcast.games.rush_hour.board import EXIT_STOP, MOST_CARS, RED, SIDE, STOPS, Car, Walls
from levelcast.games.state_graph import distances_to

MOST_STATES = 250_000
_STOP_BITS = 3


class Graph(NamedTuple):
    """State 0 is the start. State s has the edges `first[s]:first[s + 1]`, and a won one none."""

    vertical: np.ndarray  # (cars,)
    lengths: np.ndarray  # (cars,)
    covers: np.ndarray  # (cars, STOPS): the car's cells there, or 0 off the board or past a wall
    stops: np.ndarray  # (states, cars)
    first: np.ndarray  # (states + 1,)
    codes: np.ndarray  # (edges,): the move
    targets: np.ndarray  # (edges,): the state that it leads to
    distances: np.ndarray  # (states,): the fewest moves to a win, or `DEAD`


@functools.lru_cache(maxsize=128)
def graph_of(cars: tuple[Car, ...], walls: Walls) -> Graph:
    covers = np.zeros((len(cars), STOPS), np.int64)
    for index, car in enumerate(cars):
        for stop in car.stops_within(walls):
            covers[index, stop] = sum(1 << row * SIDE + column for row, column in car.cells(stop))
    shifts = _STOP_BITS * np.arange(len(cars))
    start = int(np.sum(np.array([car.start for car in cars]) << shifts))
    keys, first, codes, targets = _explore(covers, start, MOST_STATES)
    if len(keys) > MOST_STATES:
        raise LevelcastError(
            f"the cars can be arranged in more than {MOST_STATES:,} ways, too many to solve",
            place="board",
            remedy="Remove a car that has room to roam, or hem it in",
        )
    stops = (keys[:, None] >> shifts & (1 << _STOP_BITS) - 1).astype(np.int8)
    return Graph(
        vertical=np.array([car.vertical for car in cars], np.int64),
        lengths=np.array([car.length for car in cars], np.int64),
        covers=covers,
        stops=stops,
        first=first,
        codes=codes,
        targets=targets,
        distances=distances_to(stops[:, RED] == EXIT_STOP, first, targets),
    )


@entry_point
def _explore(
    covers: np.ndarray, start: int, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Breadth-first search over keys that pack the cars' stops; it gives up beyond `most`."""
    keys, numbers = [start], {start: 0}
    first, codes, targets = [0], [], []
    while len(first) <= len(keys) <= most:
        key = keys[len(first) - 1]
        taken = 0
        for car in range(len(covers)):
            taken |= covers[car, _stop_in(key, car)]
        for car in range(0 if _stop_in(key, RED) == EXIT_STOP else len(covers)):
            here = low = high = _stop_in(key, car)
            others = taken ^ covers[car, here]
            while low > 0 and covers[car, low - 1] and not covers[car, low - 1] & others:
                low -= 1
            while high < STOPS - 1 and covers[car, high + 1] and not covers[car, high + 1] & others:
                high += 1
            for stop in range(low, high + 1):
                if stop != here:
                    target = key + (stop - here) * (1 << _STOP_BITS * car)
                    if target not in numbers:
                        numbers[target] = len(keys)
                        keys.append(target)
                    codes.append(np.int32(car * STOPS + stop))
                    targets.append(np.int32(numbers[target]))
        first.append(len(codes))
    return np.array(keys), np.array(first), np.array(codes), np.array(targets)


@helper
def _stop_in(key: int, car: int) -> int:
    return key >> _STOP_BITS * car & (1 << _STOP_BITS) - 1


# Attempts as walks over a level's graph.


MEMORY = 3
NEVER = -1

# Only the first four fields affect the rules. The rest is what a player remembers of the attempt.
ATTEMPT = np.dtype(
    [
        ("random", np.uint64),  # for playouts: the game itself has none
        ("state", np.int32),
        ("made", np.int32),
        ("limit", np.int32),
        ("recent", np.int32, (MEMORY,)),  # the state before move i is at i % MEMORY
        ("moved_at", np.int32, (MOST_CARS,)),  # the number of each car's last move
        ("came_from", np.int8, (MOST_CARS,)),  # the stop that it left then
    ],
    align=True,
)


@entry_point
def play(graph: Graph, attempts: np.ndarray, codes: np.ndarray) -> int:
    """Returns -1, or the first attempt whose move is illegal, in which case nothing is played."""
    edges = np.full(len(attempts), -1)
    for row, attempt in enumerate(attempts):
        if codes[row] != WAIT:
            edges[row] = edge_of(graph, attempt["state"], codes[row])
            if edges[row] < 0 or attempt["made"] >= attempt["limit"]:
                return row
    for row, attempt in enumerate(attempts):
        if edges[row] >= 0:
            _take(graph, attempt, edges[row])
    return -1


@entry_point
def play_out(graph: Graph, attempts: np.ndarray) -> int:
    played = 0
    for attempt in attempts:
        while attempt["made"] < attempt["limit"]:
            first, end = graph.first[attempt["state"]], graph.first[attempt["state"] + 1]
            if first == end:
                break
            attempt["random"] += GAMMA
            _take(graph, attempt, first + splitmix_below(attempt["random"], end - first))
            played += 1
    return played


@entry_point
def paint_cars(graph: Graph, states: np.ndarray) -> np.ndarray:
    """uint8 (n, cells): each cell's car, counting from 1."""
    cars = np.zeros((len(states), SIDE * SIDE), np.uint8)
    for car in range(len(graph.covers)):
        step, corner = SIDE if graph.vertical[car] else 1, 0
        stop = np.flatnonzero(graph.covers[car])[0]
        while not graph.covers[car, stop] >> corner & 1:
            corner += 1
        for row, state in enumerate(states):
            for along in range(graph.lengths[car]):
                cars[row, corner + (graph.stops[state, car] - stop + along) * step] = car + 1
    return cars


@helper
def edge_of(graph: Graph, state: int, code: int) -> int:
    """The edge that a move takes from a state, or -1 if the move is illegal there."""
    for edge in range(graph.first[state], graph.first[state + 1]):
        if graph.codes[edge] == code:
            return edge
    return -1


@helper
def _take(graph: Graph, attempt: np.void, edge: int) -> None:
    state, target, car = attempt["state"], graph.targets[edge], graph.codes[edge] // STOPS
    attempt["recent"][attempt["made"] % MEMORY] = state
    attempt["moved_at"][car] = attempt["made"]
    attempt["came_from"][car] = graph.stops[state, car]
    attempt["state"] = target
    attempt["made"] += 1
