"""What each legal move leads to, and what a player remembers of an attempt."""

from typing import NamedTuple

import numpy as np

from levelcast.core.compiled import entry_point, inlined
from levelcast.games.capabilities import MoveFeature
from levelcast.games.interface import WAIT, Ending
from levelcast.games.state_graph import DEAD, LONGEST_CHAIN, UNKNOWN, Graph
from levelcast.games.states import CHANGED, ENTERS, LEAVES

REMEMBERED = 16  # states
_NEWLY = 3  # moves
NOWHERE = -1  # the state of an attempt that the search did not reach, and any other absent number

MEMORY = np.dtype(
    [
        ("state", np.int32),
        ("made", np.int32),
        ("streak", np.int32),  # moves in a row that came closer to a win
        ("recent", np.int32, (REMEMBERED,)),  # the state before move i is at i % REMEMBERED
        ("cells", np.int32, (REMEMBERED,)),  # where that move put its piece
    ],
    align=True,
)


class Outlook(NamedTuple):
    """m moves. Each array is (m,), and holds zeros or `UNKNOWN` where nothing is known."""

    distance: np.ndarray  # to a win before the move: a number of moves, `DEAD` or `UNKNOWN`
    distance_after: np.ndarray
    loses: np.ndarray  # at once
    progress: np.ndarray  # the fall in the share of the goals left
    changed: np.ndarray  # values on the board
    choices: np.ndarray  # legal moves before it
    choices_after: np.ndarray
    opens: np.ndarray  # moves that it makes legal
    closes: np.ndarray  # moves that it rules out
    opens_way: np.ndarray  # it makes legal a move that comes closer to a win
    chain: np.ndarray  # of moves that each make the next legal, and end in progress; or 0
    promise: np.ndarray  # the change in `Graph.promise`
    amounts: np.ndarray  # (m, amounts): the change in `Sight.amounts`

    @property
    def closer(self) -> np.ndarray:
        nearer = (self.distance_after < self.distance) | (self.distance_after == 0)
        return nearer & (self.distance_after >= 0)

    @property
    def further(self) -> np.ndarray:
        return (self.distance >= 0) & (self.distance_after > self.distance)


class Recall(NamedTuple):
    """What the attempt so far says of m moves."""

    revisits: np.ndarray  # how many moves ago it was in the state that the move leads to, or 0
    piece_moved: np.ndarray  # how many moves ago, or 0
    newly_legal: np.ndarray  # since how many moves, up to `_NEWLY`, or 0
    streak: np.ndarray
    waste: np.ndarray  # moves that have brought it no closer to a win


def along_edges(graph: Graph, sources: np.ndarray, edges: np.ndarray) -> Outlook:
    targets, (opens, closes, opens_way, chain) = graph.targets[edges], graph.openings[edges].T
    return Outlook(
        graph.distances[sources],
        graph.distances[targets],
        graph.endings[targets] > Ending.WON,
        graph.goals_left[sources] - graph.goals_left[targets],
        graph.changes[edges, CHANGED],
        graph.choices[sources],
        graph.choices[targets],
        opens,
        closes,
        opens_way,
        chain,
        (graph.promise[targets] - graph.promise[sources]).clip(-3, 3),
        graph.amounts[targets] - graph.amounts[sources],
    )


def unknown(moves: int, amounts: int) -> Outlook:
    nothing = Outlook._make(np.zeros((len(Outlook._fields), moves), int))
    return nothing._replace(
        distance=np.full(moves, UNKNOWN),
        distance_after=np.full(moves, UNKNOWN),
        progress=np.zeros(moves),
        promise=np.zeros(moves),
        amounts=np.zeros((moves, amounts)),
    )


# Memory.


def blank_memories(count: int, state: int) -> np.ndarray:
    memories = np.zeros(count, MEMORY)
    memories["state"], memories["cells"], memories["recent"] = state, NOWHERE, NOWHERE
    return memories


@inlined
def remember(graph: Graph, memory: np.void, edge: int) -> None:
    """Notes a move along the edge, or one that leads `NOWHERE`."""
    state, target = memory["state"], NOWHERE if edge == NOWHERE else graph.targets[edge]
    closer = edge != NOWHERE and 0 <= graph.distances[target] < graph.distances[state]
    memory["streak"] = memory["streak"] + 1 if closer else 0
    cell = NOWHERE if edge == NOWHERE else np.int32(graph.changes[edge, ENTERS])
    memory["recent"][memory["made"] % REMEMBERED] = state
    memory["cells"][memory["made"] % REMEMBERED] = cell
    memory["state"] = target
    memory["made"] += 1


@inlined
def age_of(value: int, ring: np.ndarray, made: int) -> int:
    """How many moves ago one of a memory's rings last took the value, or 0."""
    for age in range(1, min(made, REMEMBERED) + 1):
        if ring[(made - age) % REMEMBERED] == value:
            return age
    return 0


@inlined
def edge_of(first: np.ndarray, codes: np.ndarray, state: int, code: int) -> int:
    if state != NOWHERE:
        for edge in range(first[state], first[state + 1]):
            if codes[edge] == code:
                return edge
    return NOWHERE


@entry_point
def remember_all(graph: Graph, memories: np.ndarray, codes: np.ndarray) -> None:
    for row, memory in enumerate(memories):
        if codes[row] != WAIT:
            remember(graph, memory, edge_of(graph.first, graph.codes, memory["state"], codes[row]))


@entry_point
def recall(
    graph: Graph, memories: np.ndarray, codes: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each legal move's edge or `NOWHERE`, (m,), and the fields of its `Recall`, (5, m)."""
    edges, found = np.full(len(codes), NOWHERE), np.zeros((5, len(codes)), np.int32)
    for row, memory in enumerate(memories):
        state, made = memory["state"], memory["made"]
        for move in range(offsets[row], offsets[row + 1]):
            edges[move] = edge = edge_of(graph.first, graph.codes, state, codes[move])
            if edge != NOWHERE:
                found[0, move] = age_of(graph.targets[edge], memory["recent"], made)
                found[1, move] = age_of(graph.changes[edge, LEAVES], memory["cells"], made)
                for age in range(min(made, _NEWLY), 0, -1):
                    earlier = memory["recent"][(made - age) % REMEMBERED]
                    if edge_of(graph.first, graph.codes, earlier, codes[move]) == NOWHERE:
                        found[2, move] = age
                found[3, move] = memory["streak"]
                found[4, move] = made + graph.distances[state] - graph.distances[0]
    return edges, found


# The same, as networks take it.

_CHANGES = 3  # closer to a win, no nearer, further
_DISTANCES = (2, 3, 4, 5, 6, 7, 9, 11, 14)
_DOUBLINGS = (1, 2, 4, 8, 16)
_AGES = (1, 2, 3, 4, 7)
_PROMISES = (-1, -0.3, 0, 0.2, 0.5, 1, 1.5)
_RATIOS = (0.6, 0.85, 1, 1.001, 1.2, 1.7)

FEATURES = (
    MoveFeature("distance_change", _CHANGES),
    MoveFeature("distance", len(_DISTANCES) + 1),
    MoveFeature("change_by_distance", (len(_DISTANCES) + 1) * _CHANGES),
    MoveFeature("change_by_streak", (len(_DOUBLINGS) + 1) * _CHANGES),
    MoveFeature("change_by_waste", (len(_DOUBLINGS) + 1) * _CHANGES),
    MoveFeature("revisits", 4),  # no, undoes the last move, a state up to 4 moves old, older
    MoveFeature("leads_to", 5),  # unknown, a way to win, a win, a dead end, a loss
    MoveFeature("progress", 3),  # none, some, a setback
    MoveFeature("board_change", len(_DOUBLINGS) + 1),
    MoveFeature("choices_change", len(_RATIOS) + 1),
    MoveFeature("change_by_chain", (LONGEST_CHAIN + 1) * _CHANGES),
    MoveFeature("promise", len(_PROMISES) + 1),
    MoveFeature("moves_opened", 5),
    MoveFeature("moves_closed", 5),
    MoveFeature("change_by_opening", 2 * _CHANGES),
    MoveFeature("change_by_piece", (len(_AGES) + 1) * _CHANGES),
    MoveFeature("change_by_novelty", (_NEWLY + 1) * _CHANGES),
)


def as_features(outlook: Outlook, recalled: Recall) -> np.ndarray:
    """uint8 (m, len(FEATURES))."""
    after = outlook.distance_after
    dead_end = (after == DEAD) & (outlook.distance != DEAD)
    change = 1 - outlook.closer + (outlook.further | dead_end)
    far = np.digitize(outlook.distance, _DISTANCES)
    columns = [
        change,
        far,
        far * _CHANGES + change,
        np.digitize(recalled.streak, _DOUBLINGS) * _CHANGES + change,
        np.digitize(recalled.waste, _DOUBLINGS) * _CHANGES + change,
        np.digitize(recalled.revisits, (1, 2, 5)),
        (after > 0) + 2 * (after == 0) + 3 * (after == DEAD) + outlook.loses,
        (outlook.progress > 0) + 2 * (outlook.progress < 0),
        np.digitize(outlook.changed // 2, _DOUBLINGS),
        np.digitize((outlook.choices_after + 1) / (outlook.choices + 1), _RATIOS),
        outlook.chain * _CHANGES + change,
        np.digitize(outlook.promise, _PROMISES),
        np.minimum(outlook.opens, 4),
        np.minimum(outlook.closes, 4),
        outlook.opens_way * _CHANGES + change,
        np.digitize(recalled.piece_moved, _AGES) * _CHANGES + change,
        recalled.newly_legal * _CHANGES + change,
    ]
    return np.column_stack(columns).astype(np.uint8)
