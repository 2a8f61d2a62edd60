"""Into and out of the engine's records: a level laid out, and a state observed or restored."""

import functools
import itertools
from enum import IntEnum
from typing import Any, cast

import numpy as np
from numpy import uint64 as at  # an unsigned index needs no check for counting from the end

from levelcast.core.compiled import entry_point, inlined
from levelcast.games.interface import Counter, Layer, Observation
from levelcast.games.match3.elements import (
    CANNONS,
    COLOURS,
    ELEMENTS,
    MIXER_OUTPUTS,
    Cover,
    Goal,
    Kind,
)
from levelcast.games.match3.engine.cells import BORDER, DOWN, FIRST, GRID, LAST, cell_at, copy_row
from levelcast.games.match3.engine.matches import has
from levelcast.games.match3.engine.state import (
    CANNON_ONLY,
    COLOUR_BIT,
    SPAWNS_CANDY,
    STATE,
    TRAITS,
    Refill,
    State,
    wanted_colours,
)
from levelcast.games.match3.level import (
    Match3Level,
    ScoreAttackLevel,
    cake_corners,
    chutes,
    closed_slopes,
    exit_distances,
    feeders,
)

LONGEST_SHOWN_FUSE = 10
_DIRECTIONS = {(-1, 0): 1, (0, 1): 2, (1, 0): 3, (0, -1): 4}
_JUMP = 5

LAYERS = (
    Layer("colour", len(COLOURS) + 1, interchangeable=True),
    Layer("kind", len(Kind)),
    Layer("layers", 6),
    Layer("cover", len(Cover)),
    Layer("jelly", 3),
    Layer("fuse", LONGEST_SHOWN_FUSE + 1),
    Layer("wanted", 2, logged=False),  # of a colour that an order still needs
    Layer("cannon", 2, logged=False),
    Layer("exit", 2, logged=False),
    Layer("portal", 4, logged=False),  # 1 for an entry, plus 2 for an exit
    Layer("conveyor", _JUMP + 1, logged=False),
)
COUNTERS = (
    Counter("moves_left"),
    *(Counter(f"{goal.name.lower()}_needed", is_goal=True) for goal in Goal),
)

_LAYERED = np.array([kind for kind in Kind if ELEMENTS[kind].layers], np.uint8)
Shown = cast(Any, IntEnum)("Shown", [layer.name.upper() for layer in LAYERS], start=0)
"""The number of each layer. Play cannot change those from `CANNON` on."""


@functools.lru_cache(maxsize=64)
def blank_state(level: Match3Level) -> np.ndarray:
    """The level laid out as a read-only batch of one, ready to be dealt."""
    states = np.zeros(1, STATE)
    for lay in (_lay_cells, _lay_chutes, _lay_routes, _lay_settings):
        lay(states[0], level)
    states.flags.writeable = False
    return states


def _lay_cells(state: State, level: Match3Level) -> None:
    state["kind"] = Kind.HOLE
    for index, (place, cell) in enumerate(level.cells()):
        at = state["cells"][index] = cell_at(*place)
        for field in ("kind", "cover", "jelly", "exit"):
            state[field][at] = getattr(cell, field)
        state["spawner"][at] = SPAWNS_CANDY if cell.spawner else CANNON_ONLY * bool(cell.cannons)
        state["count"][at] = cell.layers or (level.fuse if cell.kind == Kind.BOMB else 0)
        state["colour"][at] = COLOUR_BIT[cell.colour]
        state["cell_count"] += 1
    state["traits"] = TRAITS[state["cover"], state["kind"]]
    for quarter, corner in cake_corners(level).items():
        state["cake_corner"][cell_at(*quarter)] = cell_at(*corner)


def _lay_chutes(state: State, level: Match3Level) -> None:
    feeder, start = feeders(level), 0
    for number, run in enumerate(chutes(level)):
        members = [cell_at(*place) for place in run]
        state["chute_cells"][start : start + len(run)] = members
        state["chute_of"][members] = number
        upright = all(lower - upper == DOWN for lower, upper in itertools.pairwise(members))
        spawners = state["spawner"][members]
        state["depth"][members] = range(len(run), 0, -1)
        if feeder.get(run[-1]) == run[0]:
            state["loop_bottom"][number], state["depth"][members] = members[0], len(run)
        elif upright and spawners[-1] == SPAWNS_CANDY and not spawners[:-1].any():
            state["straight_top"][number] = members[-1]
        start += len(run)
        state["chute_start"][number + 1] = start
        state["chute_count"] += 1
    for source, gap in closed_slopes(level):
        state["closed_left" if source[1] < gap[1] else "closed_right"][cell_at(*gap)] = True


def _lay_routes(state: State, level: Match3Level) -> None:
    distances = exit_distances(level)
    farthest = max(distances.values(), default=0) + 1
    for place, distance in distances.items():
        state["exit_nearness"][cell_at(*place)] = 200 * (farthest - distance) // farthest
    for loop in level.conveyors:
        members = [cell_at(*place) for place in loop]
        state["on_belt"][members] = True
        for pair in itertools.pairwise(reversed(members)):
            state["belt_swaps"][state["belt_count"]] = pair
            state["belt_count"] += 1


def _lay_settings(state: State, level: Match3Level) -> None:
    for supply in level.supplies:
        cannon = list(CANNONS.values()).index(supply.kind)
        state["supplies"][cannon] = supply.every, supply.keep, supply.most
        state["armed"] |= 1 << cannon
        for place in level.sources_of(supply.kind):
            state["cannons"][cell_at(*place)] |= 1 << cannon
    for goal, amount in level.goals:
        state["asked"][goal] = state["needed"][goal] = amount
    state["only_score"] = [goal for goal, _ in level.goals] == [Goal.SCORE]
    state["colours"], state["moves_left"] = level.colours, level.move_limit
    state["first_star"], state["fuse"] = level.stars[0], level.fuse
    state["kinds"] = sum(1 << kind for kind in level.kinds)
    state["boosters"] = [level.boosters.count(kind) for kind in Kind]
    makes = [MIXER_OUTPUTS[name] for name in level.mixers.makes]
    state["mixer_makes"][: len(makes)], state["mixer_choices"] = makes, len(makes)
    state["mixer_amount"], state["mixer_every"] = level.mixers.amount, level.mixers.every
    if isinstance(level, ScoreAttackLevel):
        state["score_attack"], state["no_specials"] = True, not level.specials
        state["refill"] = state["usual_refill"] = Refill.TABLE


def observe(states: np.ndarray, level: Match3Level) -> Observation:
    """The layers and counters that a player sees, without those that the level never has."""
    names, numbers, fixed = layers_of(level)
    layers = dict(zip(names, _read_layers(states, numbers, fixed, *level.shape), strict=True))
    counters = {"moves_left": states["moves_left"].astype(np.int32)}
    for goal, _ in level.goals:
        counters[f"{goal.name.lower()}_needed"] = states["needed"][:, goal].copy()
    return Observation(layers, counters)


@entry_point
def _read_layers(
    states: np.ndarray, layers: np.ndarray, fixed: np.ndarray, rows: int, columns: int
) -> np.ndarray:
    """uint8 (layers, n, rows, columns). Compiled, since NumPy would hold up the other threads."""
    size, grid = len(layers) * len(states) * rows * columns, np.empty(GRID, np.uint8)
    values, start = np.empty(size + DOWN, np.uint8), 0
    for layer in layers:
        for attempt in range(len(states)):
            start = read_layer(states[attempt], layer, fixed, rows, columns, grid, values, start)
    return values[:size].reshape(len(layers), len(states), rows, columns)


@inlined
def read_layer(
    state: State,
    layer: int,
    fixed: np.ndarray,
    rows: int,
    columns: int,
    grid: np.ndarray,
    values: np.ndarray,
    start: int,
) -> int:
    """Write it into the flat `values`, and return where it ends. The next `DOWN` bytes are spoilt.

    `fixed` is from `layers_of`, and `grid` is working space.
    """
    source, first = grid, BORDER * DOWN + BORDER
    if layer >= Shown.CANNON:
        source, first = fixed, first + (layer - Shown.CANNON.value) * GRID
    else:
        _show(state, layer, grid)
    for row in range(rows):
        copy_row(source, first + row * DOWN, values, start + row * columns)
    return start + rows * columns


@inlined
def _show(state: State, layer: int, grid: np.ndarray) -> None:
    """Each loop is a few vector instructions, which a look in a table would prevent."""
    if layer == Shown.COLOUR:
        for cell in range(FIRST, LAST):
            bit = state.colour[cell]  # these masks spell its number in binary
            grid[cell] = has(bit, 0b010101) + 2 * has(bit, 0b100110) + 4 * has(bit, 0b111000)
    elif layer == Shown.KIND:
        for cell in range(FIRST, LAST):
            grid[cell] = state.kind[cell]
    elif layer == Shown.LAYERS:
        for cell in range(FIRST, LAST):
            is_layered = False
            for index in range(len(_LAYERED)):
                is_layered |= state.kind[cell] == _LAYERED[index]
            grid[cell] = state.count[cell] * is_layered
    elif layer == Shown.COVER:
        for cell in range(FIRST, LAST):
            grid[cell] = state.cover[cell]
    elif layer == Shown.JELLY:
        for cell in range(FIRST, LAST):
            grid[cell] = state.jelly[cell]
    elif layer == Shown.FUSE:
        for cell in range(FIRST, LAST):
            fuse = min(state.count[cell], np.uint8(LONGEST_SHOWN_FUSE))
            grid[cell] = fuse * (state.kind[cell] == Kind.BOMB)
    else:
        wanted = wanted_colours(state)
        for cell in range(FIRST, LAST):
            grid[cell] = has(state.colour[cell], wanted)


@functools.lru_cache(maxsize=64)
def layers_of(level: Match3Level) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The names and the numbers of those that the level can have, and the fixed ones' grids."""
    cannon, exit_, portal, conveyor = fixed = np.zeros((4, GRID), np.uint8)
    for place, cell in level.cells():
        cannon[cell_at(*place)], exit_[cell_at(*place)] = bool(cell.cannons), cell.exit
    for entry, arrival in level.portals:
        portal[cell_at(*entry)] += 1
        portal[cell_at(*arrival)] += 2
    for place, onward in level.conveyor_links:
        step = onward[0] - place[0], onward[1] - place[1]
        conveyor[cell_at(*place)] = _DIRECTIONS.get(step, _JUMP)
    possible = {
        Shown.KIND: True,
        Shown.LAYERS: any(ELEMENTS[kind].layers for kind in level.kinds),
        Shown.COVER: Kind.MIXER in level.kinds or any(cell.cover for _, cell in level.cells()),
        Shown.JELLY: level.jelly,
        Shown.FUSE: Kind.BOMB in level.kinds,
        Shown.WANTED: any(Goal.BLUE <= goal <= Goal.YELLOW for goal, _ in level.goals),
        Shown.COLOUR: True,
        **{Shown(Shown.CANNON + index): grid.any() for index, grid in enumerate(fixed)},
    }
    layers = [layer for layer, can_occur in possible.items() if can_occur]
    return [layer.name.lower() for layer in layers], np.array(layers, np.int64), fixed.ravel()


def overwrite(states: np.ndarray, level: Match3Level, stored: Observation) -> None:
    """Put stored states into records that hold the level."""
    nothing = np.zeros((len(states), *level.shape), np.uint8)
    logged = [stored.layers.get(layer.name, nothing) for layer in LAYERS if layer.logged]
    _write_layers(states, np.stack(logged, dtype=np.uint8, casting="unsafe"))
    # A move was made from each state, so at least one was left.
    states["moves_left"] = np.maximum(1, stored.counters.get("moves_left", 0))
    for goal, _ in level.goals:
        states["needed"][:, goal] = stored.counters.get(f"{goal.name.lower()}_needed", 0)


@entry_point
def _write_layers(states: np.ndarray, logged: np.ndarray) -> None:
    """`logged` is uint8 (6, n, rows, columns), in the order of `LAYERS`."""
    for attempt in range(len(states)):
        state, layers = states[attempt], logged[:, attempt]
        for row in range(logged.shape[2]):
            for column in range(logged.shape[3]):
                cell = at((row + BORDER) * DOWN + BORDER + column)
                if state.kind[cell] == Kind.HOLE:  # the level, not the log, says where cells are
                    continue
                colour, kind = COLOUR_BIT[layers[0, row, column]], layers[1, row, column]
                count = layers[2, row, column] + layers[5, row, column]
                state.colour[cell], state.kind[cell] = colour, kind
                state.count[cell] = colour if kind == Kind.CHAMELEON else count
                state.cover[cell] = layers[3, row, column]
                state.jelly[cell] = layers[4, row, column]
                state.traits[cell] = TRAITS[state.cover[cell], kind]
