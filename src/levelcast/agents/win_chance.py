"""The exact chance that a softmax policy with no memory wins a level, and its gradient.

It stays informative where no sampled attempt would ever win.
"""

from typing import NamedTuple

import numpy as np

from levelcast.core.compiled import entry_point
from levelcast.games.state_graph import Graph

_LONGEST = 2000  # moves, at a level with no limit
_PRECISION = 1e-3  # play is followed until what is still in play could add only this share


class Ways(NamedTuple):
    """The states from which a level can be won in time, the start first, and all their moves."""

    first: np.ndarray  # (states + 1,), as in a `Graph`. A state without edges is a win
    targets: np.ndarray  # (edges,), where the number after the last state stands for any other
    distances: np.ndarray  # (states + 1,)
    sources: np.ndarray  # (edges,): the graph's state
    edges: np.ndarray  # (edges,): the graph's edge
    limit: int


def ways_to_win(graph: Graph, limit: int | None) -> Ways | None:
    limit = limit or max(_LONGEST, int(graph.distances[0]))
    states = np.flatnonzero((graph.distances >= 0) & (graph.depths + graph.distances <= limit))
    if not len(states) or states[0]:
        return None
    numbers = np.full(len(graph.keys), len(states), np.int32)
    numbers[states] = np.arange(len(states))
    counts = graph.first[states + 1] - graph.first[states]
    first = np.append(0, np.cumsum(counts))
    edges = np.arange(first[-1]) + np.repeat(graph.first[states] - first[:-1], counts)
    distances = np.append(graph.distances[states], limit + 1)
    targets = numbers[graph.targets[edges]]
    return Ways(first, targets, distances, states.repeat(counts), edges, limit)


@entry_point
def log_chance(
    ways: Ways, logits: np.ndarray, patience: float, with_gradient: bool
) -> tuple[float, np.ndarray, float]:
    """The forward-backward algorithm, over the moves of one attempt.

    Args:
        logits: (edges,).
        patience: The probability of not giving up, at each move.

    Returns:
        The log of the chance, and its derivatives by each logit and by the log of `patience`.
    """
    first, targets, distances = ways.first, ways.targets, ways.distances
    states, policy = len(first) - 1, np.exp(np.clip(logits, -300, 300))
    for state in range(states):
        total = 0.0
        for edge in range(first[state], first[state + 1]):
            total += policy[edge]
        for edge in range(first[state], first[state + 1]):
            policy[edge] *= patience / total

    here, won = np.zeros(states + 1), 1e-300
    here[0], occupancies = 1.0, [here]
    for made in range(ways.limit + 1):
        after, in_play = np.zeros(states + 1), 0.0
        for state in range(states):
            if here[state] and distances[state] == 0:
                won += here[state]
            elif here[state] and distances[state] <= ways.limit - made:
                in_play += here[state]
                for edge in range(first[state], first[state + 1]):
                    after[targets[edge]] += here[state] * policy[edge]
        if in_play <= _PRECISION * won:
            break
        here = after
        if with_gradient:
            occupancies.append(here)

    by_logit, by_patience, later = np.zeros(len(logits)), 0.0, np.zeros(states + 1)
    for made in range(len(occupancies) - 1 if with_gradient else -1, -1, -1):
        here, value = occupancies[made], np.zeros(states + 1)
        for state in range(states):
            if distances[state] == 0:
                value[state] = 1.0
            elif here[state]:
                for edge in range(first[state], first[state + 1]):
                    value[state] += policy[edge] * later[targets[edge]]
                share = here[state] / won
                by_patience += share * value[state]
                for edge in range(first[state], first[state + 1]):
                    gain = later[targets[edge]] - value[state] / patience
                    by_logit[edge] += share * policy[edge] * gain
        later = value
    return np.log(won), by_logit, by_patience
