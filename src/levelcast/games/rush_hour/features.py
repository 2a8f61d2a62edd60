"""Numbers that describe each legal move, and each level. None names a car or a cell.

Look-ahead adds the features that any game has. These use two things that a player can work out by
looking.

The blocking graph says who stands in whose way: the red car has depth 0, the cars in its way depth
1, those in theirs depth 2, and so on.

The plan reasons backward from the exit. Attention starts on the red car's drive to the exit. A
blocked move hands it on in equal shares to the cars in its way, and each of those to the stops that
would clear the way. A legal move keeps it.
"""

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.capabilities import MoveFeature
from levelcast.games.rush_hour.board import EXIT_STOP, RED, STOPS
from levelcast.games.rush_hour.graph import MEMORY, NEVER, Graph, edge_of
from levelcast.games.state_graph import DEAD

UNINVOLVED = -1  # the depth of a car outside the blocking graph
DEEPEST = 7  # step of a plan
UNPLANNED = DEEPEST + 1
SLIP = 0.25  # the probability that the solver of `slipping_win` plays at random
_DEEP = 4  # steps of reasoning back from the exit
_MOST_STEPS = 100
_LEAST_PROBABILITY = 1e-6  # so that it has a logarithm

# In the groups that `_slide`, `_blocking`, `_history` and `_plan` return.
MOVE_FEATURES = (
    MoveFeature("red", 3),  # another car, red towards the exit, red away from it
    MoveFeature("long_car", 2),
    MoveFeature("direction", 4),  # left, right, up, down
    MoveFeature("slide", 4),  # cells moved, less one
    MoveFeature("stopped_by", 3),  # nothing, a car, the wall
    MoveFeature("choices", 4),  # the car's other moves
    MoveFeature("frees", 4),  # other cars that gain a move
    MoveFeature("blocks", 4),  # other cars that lose one
    MoveFeature("unsticks", 2),  # a car that could not move now can
    #
    MoveFeature("red_way", 4),  # stays off it, clears it, blocks it, stays on it
    MoveFeature("cars_in_the_way", 5),  # after the move
    MoveFeature("depth", 7),  # in the blocking graph: 0 to 5 or more, uninvolved
    MoveFeature("gives_way", 6),  # no, or the car's depth if it gets off the cells wanted of it
    MoveFeature("obstructs", 6),  # no, or 1 + the least depth whose path it enters
    #
    MoveFeature("last_moved", 7),  # this car: never, 1 to 5 moves ago, earlier
    MoveFeature("car_history", 4),  # first move, onward, back, back to the very stop
    MoveFeature("newly_possible", 4),  # no, or since 1, 2 or 3 moves
    #
    MoveFeature("plan_depth", UNPLANNED + 1),  # steps back from the exit, or unplanned
    MoveFeature("plan_share", 8),  # of the attention: none, under 1/64, 1/32, ... 1/2, more
    MoveFeature("opens_plan", UNPLANNED + 1),  # the least depth of a planned move that it frees
    MoveFeature("earlier_plan_depth", UNPLANNED + 1),  # before the last move
    MoveFeature("follows", 4),  # into cells left 1, 2 or 3 moves ago by another car, or 0
)
_FEATURES = len(MOVE_FEATURES)


@entry_point
def describe_moves(
    graph: Graph, attempts: np.ndarray, codes: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """The features of the moves that `codes` and `offsets` list, uint8 (m, features)."""
    table = np.empty((len(codes), _FEATURES), np.uint8)
    depths, wanted, paths, before, after = np.empty((5, len(graph.covers)), np.int64)
    steps, earlier = np.empty((2, graph.covers.size), np.int64)
    attention = np.empty((DEEPEST + 1, graph.covers.size))
    for row, attempt in enumerate(attempts):
        if offsets[row] == offsets[row + 1]:
            continue
        state, made = attempt["state"], attempt["made"]
        earlier[:] = UNPLANNED
        if made:
            _trace_plan(graph, attempt["recent"][(made - 1) % MEMORY], earlier, attention)
        _trace_plan(graph, state, steps, attention)
        _trace_blocking(graph, state, depths, wanted, paths)
        _open_stops(graph, state, before)
        for move in range(offsets[row], offsets[row + 1]):
            car, stop = codes[move] // STOPS, codes[move] % STOPS
            target = graph.targets[edge_of(graph, state, codes[move])]
            _open_stops(graph, target, after)
            values = (
                _slide(graph, state, car, stop, before, after)
                + _blocking(graph, state, target, car, depths, wanted, paths)
                + _history(graph, attempt, car, stop)
                + _plan(graph, attempt, target, codes[move], steps, earlier, attention)
            )
            for column, value in enumerate(values):
                table[move, column] = value
    return table


@helper
def _open_stops(graph: Graph, state: int, stops: np.ndarray) -> None:
    """One bit for each stop that each car can move to."""
    stops[:] = 0
    for edge in range(graph.first[state], graph.first[state + 1]):
        stops[graph.codes[edge] // STOPS] |= 1 << graph.codes[edge] % STOPS


@helper
def _bin(value: int, thresholds: tuple[int, ...]) -> int:
    passed = 0
    for threshold in thresholds:
        passed += value >= threshold
    return passed


@helper
def _slide(
    graph: Graph, state: int, car: int, stop: int, before: np.ndarray, after: np.ndarray
) -> tuple[int, ...]:
    shift = stop - graph.stops[state, car]
    beyond = stop + 1 if shift > 0 else stop - 1
    if beyond < 0 or beyond == STOPS or not graph.covers[car, beyond]:
        stopped_by = 2
    else:
        stopped_by = 0 if before[car] >> beyond & 1 else 1
    choices = -1
    for other_stop in range(STOPS):
        choices += before[car] >> other_stop & 1
    frees = blocks = unsticks = 0
    if after[car]:  # only a win leaves the car no way back, and then no move matters
        for other in range(len(before)):
            if other != car:
                frees += after[other] & ~before[other] != 0
                blocks += before[other] & ~after[other] != 0
                unsticks |= after[other] != 0 and before[other] == 0
    return (
        (1 if shift > 0 else 2) if car == RED else 0,
        graph.lengths[car] - 2,
        2 * graph.vertical[car] + (shift > 0),
        abs(shift) - 1,
        stopped_by,
        choices,
        min(frees, 3),
        min(blocks, 3),
        unsticks,
    )


@helper
def _blocking(
    graph: Graph,
    state: int,
    target: int,
    car: int,
    depths: np.ndarray,
    wanted: np.ndarray,
    paths: np.ndarray,
) -> tuple[int, ...]:
    old = graph.covers[car, graph.stops[state, car]]
    new = graph.covers[car, graph.stops[target, car]]
    obstructs = 0
    for other in range(len(depths)):
        if other != car and new & paths[other] and not old & paths[other]:
            obstructs = min(depths[other] + 1, obstructs or 5)
    return (
        0 if car == RED else (old & paths[RED] != 0) + 2 * (new & paths[RED] != 0),
        _cars_in_the_way(graph, target),
        6 if depths[car] == UNINVOLVED else min(depths[car], 5),
        min(depths[car], 5) if wanted[car] and not new & wanted[car] else 0,
        obstructs,
    )


@helper
def _history(graph: Graph, attempt: np.void, car: int, stop: int) -> tuple[int, ...]:
    made, here = attempt["made"], graph.stops[attempt["state"], car]
    last_moved = car_history = newly_possible = 0
    if attempt["moved_at"][car] != NEVER:
        last_moved = min(made - attempt["moved_at"][car], 6)
        origin = attempt["came_from"][car]
        car_history = 1 + ((stop > here) == (origin > here)) + (stop == origin)
    for age in range(min(made, MEMORY), 0, -1):
        earlier = attempt["recent"][(made - age) % MEMORY]
        if graph.stops[earlier, car] != stop and edge_of(graph, earlier, car * STOPS + stop) < 0:
            newly_possible = age
    return last_moved, car_history, newly_possible


@helper
def _plan(
    graph: Graph,
    attempt: np.void,
    target: int,
    code: int,
    depths: np.ndarray,
    earlier: np.ndarray,
    attention: np.ndarray,
) -> tuple[int, ...]:
    state, mover = attempt["state"], code // STOPS
    share, opens, follows = 0.0, UNPLANNED, 0
    for depth in range(DEEPEST + 1):
        share += attention[depth, code]
    for edge in range(graph.first[target], graph.first[target + 1]):
        onward = graph.codes[edge]
        sooner = depths[onward] < opens and onward // STOPS != mover
        if sooner and edge_of(graph, state, onward) < 0:
            opens = depths[onward]
    cells = _sweep(graph.covers, mover, graph.stops[state, mover], code % STOPS)
    for car in range(len(graph.covers)):
        age = attempt["made"] - attempt["moved_at"][car]
        recent = car != mover and age <= min(attempt["made"], follows or 3)
        if recent and graph.covers[car, attempt["came_from"][car]] & cells:
            follows = age
    share_bin = (share > 0) + _bin(int(share * 64), (1, 2, 4, 8, 16, 32))
    return depths[code], share_bin, opens, earlier[code], follows


# The blocking graph and the plan.


@entry_point
def work_left(graph: Graph, states: np.ndarray) -> np.ndarray:
    """The cells still to drive plus the cars in the way, as a share of the most there can be."""
    shares = np.empty(len(states))
    for row, state in enumerate(states):
        to_drive = EXIT_STOP - graph.stops[state, RED]
        shares[row] = (to_drive + _cars_in_the_way(graph, state)) / (2 * EXIT_STOP)
    return shares


@helper
def _cars_in_the_way(graph: Graph, state: int) -> int:
    way, count = _way_out(graph, state), 0
    for car in range(len(graph.covers)):
        count += graph.covers[car, graph.stops[state, car]] & way != 0
    return count


@helper
def _way_out(graph: Graph, state: int) -> int:
    """The cells between the red car and the exit."""
    here, cells = graph.stops[state, RED], 0
    for stop in range(here, STOPS):
        cells |= graph.covers[RED, stop]
    return cells ^ graph.covers[RED, here]


@helper
def _trace_blocking(
    graph: Graph, state: int, depths: np.ndarray, wanted: np.ndarray, paths: np.ndarray
) -> None:
    """Fill in the blocking graph. Each array is (cars,).

    depths: each car's, or `UNINVOLVED`. wanted: the cells that shallower cars need it off.
    paths: the cells that it needs.
    """
    stops, cars = graph.stops[state], len(graph.covers)
    for car in range(cars):
        depths[car], wanted[car], paths[car] = UNINVOLVED, 0, 0
    depths[RED], paths[RED] = 0, _way_out(graph, state)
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
def _trace_plan(graph: Graph, state: int, depths: np.ndarray, attention: np.ndarray) -> None:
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
            cells, blockers = _sweep(covers, code // STOPS, stops[code // STOPS], code % STOPS), 0
            for car in range(len(covers)):
                blockers += covers[car, stops[car]] & cells != 0
            for car in range(len(covers) if blockers and depth < DEEPEST else 0):
                if covers[car, stops[car]] & cells:
                    ways = 0
                    for stop in range(STOPS):
                        ways += covers[car, stop] != 0 and covers[car, stop] & cells == 0
                    for stop in range(STOPS):
                        if covers[car, stop] != 0 and covers[car, stop] & cells == 0:
                            share = attention[depth, code] / (blockers * ways)
                            attention[depth + 1, car * STOPS + stop] += share


@helper
def _sweep(covers: np.ndarray, car: int, here: int, stop: int) -> int:
    """The cells that a move must find empty."""
    cells = 0
    for passed in range(min(here, stop), max(here, stop) + 1):
        cells |= covers[car, passed]
    return cells ^ covers[car, here]


@entry_point
def _plan_depths(graph: Graph, states: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The depth of each move in the plan of its state. Equal states should be adjacent."""
    depths = np.empty(graph.covers.size, np.int64)
    attention = np.empty((DEEPEST + 1, graph.covers.size))
    found = np.empty(len(codes), np.int64)
    for row, state in enumerate(states):
        if row == 0 or state != states[row - 1]:
            _trace_plan(graph, state, depths, attention)
        found[row] = depths[codes[row]]
    return found


# Levels.


def level_features(graph: Graph, limit: int) -> dict[str, float]:
    """What makes a level hard: its length, and the shape of its shortest solutions.

    Counts that may be zero start at one, so that every feature has a logarithm.
    """
    size, won = len(graph.stops), (graph.distances == 0).astype(float)
    sources = np.repeat(np.arange(size), np.diff(graph.first))
    closer = graph.distances[graph.targets] < graph.distances[sources]
    work = work_left(graph, np.arange(size, dtype=np.int32))

    # Over each state's shortest solutions: how many there are, their fewest moves that seem to
    # leave more to do than before, and their fewest moves that lie deep in the plan or outside it.
    solutions, (setbacks, deep_moves) = won.copy(), np.zeros((2, size), np.int64)
    best = np.flatnonzero(closer)
    distances = graph.distances[sources[best]]
    for distance in np.unique(distances):
        edges = best[distances == distance]
        here, there = sources[edges], graph.targets[edges]
        states, starts = np.unique(here, return_index=True)
        is_deep = _plan_depths(graph, here, graph.codes[edges]) >= _DEEP
        np.add.at(solutions, here, solutions[there])
        setbacks[states] = np.minimum.reduceat(setbacks[there] + (work[there] > work[here]), starts)
        deep_moves[states] = np.minimum.reduceat(deep_moves[there] + is_deep, starts)

    policy = SLIP / np.diff(graph.first)[sources]
    policy[closer] += (1 - SLIP) / np.bincount(sources[closer])[sources[closer]]
    wins = won
    for _ in range(min(limit, _MOST_STEPS)):
        wins = won + np.bincount(sources, policy * wins[graph.targets], size)
    return {
        # Past the limit if there is no way out, so that the level counts as one that cannot be won.
        "optimal": float(limit + 1 if graph.distances[0] == DEAD else graph.distances[0]),
        "moves": float(limit),
        "cars": float(len(graph.covers)),
        "states": float(size),
        "solutions": max(float(solutions[0]), 1.0),
        "setbacks": 1.0 + int(setbacks[0]),
        "deep_moves": 1.0 + int(deep_moves[0]),
        "slipping_win": max(float(wins[0]), _LEAST_PROBABILITY),
    }
