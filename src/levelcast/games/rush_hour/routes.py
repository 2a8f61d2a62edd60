"""What makes a level hard besides its length: the shape of its shortest solutions."""

from collections.abc import Callable

import numpy as np

from levelcast.games.rush_hour.blocking import work_left
from levelcast.games.rush_hour.graph import Graph
from levelcast.games.rush_hour.plans import plan_depths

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
