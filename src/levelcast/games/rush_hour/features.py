"""Small numbers that describe each legal move. None names a level, a car or a cell."""

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.capabilities import MoveFeature
from levelcast.games.rush_hour.board import RED, STOPS
from levelcast.games.rush_hour.graph import MEMORY, NEVER, Graph, edge_of
from levelcast.games.rush_hour.planning import (
    DEEPEST,
    UNINVOLVED,
    UNPLANNED,
    cars_in_the_way,
    sweep,
    trace_blocking,
    trace_plan,
)

# Small numbers that describe each legal move. None names a level, a car or a cell.


_CHANGES = 3

# In the order of the four functions below, which each return one group.
MOVE_FEATURES = (
    MoveFeature("distance_change", _CHANGES),  # closer to the goal, no nearer, further
    MoveFeature("distance", 10),  # 1 to 6, 7-8, 9-10, 11-13, more
    MoveFeature("change_by_distance", 10 * _CHANGES),
    MoveFeature("change_by_streak", 6 * _CHANGES),  # closer moves in a row, as a bit length
    MoveFeature("change_by_waste", 6 * _CHANGES),  # moves lost so far, as a bit length
    #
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
    MoveFeature("revisits", 4),  # no, undoes the last move, a state up to 4 moves old, up to 16
    MoveFeature("newly_possible", 4),  # no, or since 1, 2 or 3 moves
)


@entry_point
def describe(
    graph: Graph, attempts: np.ndarray, codes: np.ndarray, offsets: np.ndarray, table: np.ndarray
) -> None:
    """Fill `table`, which has a row for each move and a column for each of `MOVE_FEATURES`."""
    cars = len(graph.covers)
    depths, wanted, paths, before, after = np.empty((5, cars), np.int64)
    for row, attempt in enumerate(attempts):
        state = attempt["state"]
        trace_blocking(graph, state, depths, wanted, paths)
        _open_stops(graph, state, before)
        for move in range(offsets[row], offsets[row + 1]):
            car, stop = codes[move] // STOPS, codes[move] % STOPS
            target = graph.targets[edge_of(graph, state, codes[move])]
            _open_stops(graph, target, after)
            values = (
                _progress(graph, attempt, target)
                + _slide(graph, state, car, stop, before, after)
                + _blocking(graph, state, target, car, depths, wanted, paths)
                + _history(graph, attempt, target, car, stop)
            )
            for column, value in enumerate(values):
                table[move, column] = value


@helper
def _open_stops(graph: Graph, state: int, stops: np.ndarray) -> None:
    """One bit for each stop that each car can move to."""
    stops[:] = 0
    for edge in range(graph.first[state], graph.first[state + 1]):
        stops[graph.codes[edge] // STOPS] |= 1 << graph.codes[edge] % STOPS


@helper
def band(value: int, thresholds: tuple[int, ...]) -> int:
    band = 0
    for threshold in thresholds:
        band += value >= threshold
    return band


@helper
def _progress(graph: Graph, attempt: np.void, target: int) -> tuple[int, ...]:
    distance = graph.distances[attempt["state"]]
    change = graph.distances[target] - distance + 1
    far = band(distance, (2, 3, 4, 5, 6, 7, 9, 11, 14))
    streak = band(attempt["streak"], (1, 2, 4, 8, 16))
    waste = band(attempt["made"] + distance - graph.distances[0], (1, 2, 4, 8, 16))
    crossed = far * _CHANGES + change, streak * _CHANGES + change, waste * _CHANGES + change
    return change, far, crossed[0], crossed[1], crossed[2]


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
    old, new = (
        graph.covers[car, graph.stops[state, car]],
        graph.covers[car, graph.stops[target, car]],
    )
    obstructs = 0
    for other in range(len(depths)):
        if other != car and new & paths[other] and not old & paths[other]:
            obstructs = min(depths[other] + 1, obstructs or 5)
    return (
        0 if car == RED else (old & paths[RED] != 0) + 2 * (new & paths[RED] != 0),
        cars_in_the_way(graph, target),
        6 if depths[car] == UNINVOLVED else min(depths[car], 5),
        min(depths[car], 5) if wanted[car] and not new & wanted[car] else 0,
        obstructs,
    )


@helper
def _history(graph: Graph, attempt: np.void, target: int, car: int, stop: int) -> tuple[int, ...]:
    made, here = attempt["made"], graph.stops[attempt["state"], car]
    last_moved = car_history = revisits = newly_possible = 0
    if attempt["moved_at"][car] != NEVER:
        last_moved = min(made - attempt["moved_at"][car], 6)
        origin = attempt["came_from"][car]
        car_history = 1 + ((stop > here) == (origin > here)) + (stop == origin)
    for age in range(min(made, MEMORY), 0, -1):
        earlier = attempt["recent"][(made - age) % MEMORY]
        if earlier == target:
            revisits = band(age, (1, 2, 5))
        if age <= 3:
            was_there = graph.stops[earlier, car] == stop
            if not was_there and edge_of(graph, earlier, car * STOPS + stop) < 0:
                newly_possible = age
    return last_moved, car_history, revisits, newly_possible


# The move features that say how a move fits a plan to free the red car.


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
