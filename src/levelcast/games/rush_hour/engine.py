"""Attempts as walks over a level's graph."""

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.core.seeds import Seeds
from levelcast.games.interface import WAIT, Ending
from levelcast.games.rush_hour.cars import MOST_CARS, STOPS
from levelcast.games.rush_hour.graph import Graph

MEMORY = 16
NEVER = -1

# Only the first four fields affect the rules. The rest is what a player remembers of the attempt.
ATTEMPT = np.dtype(
    [
        ("luck", np.uint64),  # for playouts: the game itself has none
        ("state", np.int32),
        ("made", np.int32),
        ("limit", np.int32),
        ("streak", np.int32),  # moves in a row that came closer to the goal
        ("recent", np.int32, (MEMORY,)),  # the state before move i is at i % MEMORY
        ("moved_at", np.int32, (MOST_CARS,)),  # the number of each car's last move
        ("came_from", np.int8, (MOST_CARS,)),  # the stop that it left then
    ],
    align=True,
)


def new_attempts(limit: int, seeds: Seeds) -> np.ndarray:
    attempts = np.zeros(len(seeds), ATTEMPT)
    attempts["luck"], attempts["limit"] = seeds, limit
    for memory in ("recent", "moved_at", "came_from"):
        attempts[memory] = NEVER
    return attempts


def endings(graph: Graph, attempts: np.ndarray) -> np.ndarray:
    states = attempts["state"]
    ending = np.full(len(attempts), Ending.PLAYING, np.uint8)
    ending[graph.first[states] == graph.first[states + 1]] = Ending.NO_LEGAL_MOVE
    ending[attempts["made"] >= attempts["limit"]] = Ending.OUT_OF_MOVES
    ending[graph.distances[states] == 0] = Ending.WON
    return ending


def open_edges(graph: Graph, attempts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The graph's edges that the attempts may take, as a flat list with offsets."""
    first = graph.first[attempts["state"]]
    counts = (graph.first[attempts["state"] + 1] - first) * (attempts["made"] < attempts["limit"])
    offsets = np.concatenate([[0], np.cumsum(counts)])
    return np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], counts), offsets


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
    closer = graph.distances[target] < graph.distances[state]
    attempt["streak"] = attempt["streak"] + 1 if closer else 0
    attempt["recent"][attempt["made"] % MEMORY] = state
    attempt["moved_at"][car] = attempt["made"]
    attempt["came_from"][car] = graph.stops[state, car]
    attempt["state"] = target
    attempt["made"] += 1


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


@helper
def _random_below(attempt: np.void, count: int) -> int:
    """SplitMix64, as in `core.seeds`."""
    attempt["luck"] += np.uint64(0x9E3779B97F4A7C15)
    mixed = attempt["luck"]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(mixed >> np.uint64(32)) * count >> 32)


@entry_point
def play_out(graph: Graph, attempts: np.ndarray) -> int:
    played = 0
    for attempt in attempts:
        while attempt["made"] < attempt["limit"]:
            first, end = graph.first[attempt["state"]], graph.first[attempt["state"] + 1]
            if first == end:
                break
            _take(graph, attempt, first + _random_below(attempt, end - first))
            played += 1
    return played
