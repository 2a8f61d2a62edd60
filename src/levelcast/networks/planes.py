"""The inputs of the convolutional networks: Eisen's, the per-edge one and Deng's."""

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Game, Layer
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.states import (
    DIRECTIONS,
    DOWN,
    LEFT,
    RIGHT,
    UP,
    Schema,
    States,
    layer_values,
    move_features,
    moves_of,
)

# The input planes and the numbering of moves of Eisen's network.


EISEN_SIDE = 9
SWAPS = 2 * EISEN_SIDE * (EISEN_SIDE - 1)

_REMEDY = "Use the fast architecture, which takes any board and any move"


def eisen_plane_count(game: Game | Schema) -> int:
    items = sum(layer.size - 1 for layer in game.layers)
    return items + sum(counter.is_goal for counter in game.counters) + 2


def require_swaps_on_nine_by_nine(states: States) -> None:
    misfits = states.shapes[(states.shapes != EISEN_SIDE).any(axis=1)]
    if len(misfits):
        rows, columns = misfits[0]
        problem = f"the eisen architecture takes only {EISEN_SIDE}×{EISEN_SIDE} boards, not {rows}×{columns}"
        raise LevelcastError(problem, remedy=_REMEDY)
    require_neighbours(states, "eisen")


def require_neighbours(states: States, architecture: str) -> None:
    cells = states.cells.astype(np.int16)
    if (np.abs(cells[:, 2:] - cells[:, :2]).sum(axis=1) != 1).any():
        problem = f"the {architecture} architecture takes only moves between neighbouring cells"
        raise LevelcastError(problem, remedy=_REMEDY)


def swap_numbers(cells: np.ndarray, side: int = EISEN_SIDE) -> np.ndarray:
    """The horizontal swaps row by row, then the vertical ones."""
    row, column = np.minimum(cells[:, :2], cells[:, 2:]).astype(np.int64).T
    horizontal = cells[:, 0] == cells[:, 2]
    return np.where(horizontal, row * (side - 1) + column, (side - 1 + row) * side + column)


def eisen_inputs(
    game: Game | Schema, states: States, picks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """uint8 (n, 9, 9, planes) of items, objectives, legal moves and ones; each move's number."""
    planes: np.ndarray = np.zeros(
        (len(picks), EISEN_SIDE, EISEN_SIDE, eisen_plane_count(game)), np.uint8
    )
    plane = 0
    for index, layer in enumerate(game.layers):
        having = np.flatnonzero(states.has_layer[picks, index])
        if len(having):
            values = layer_values(states, picks[having], index)
            items = values[..., None] == np.arange(1, layer.size)
            planes[having, ..., plane : plane + layer.size - 1] = items
        plane += layer.size - 1
    goals = [index for index, counter in enumerate(game.counters) if counter.is_goal]
    planes[..., plane:-2] = states.counters[picks][:, None, None, goals] > 0
    planes[..., -1] = 1

    owners, places = moves_of(states, picks)
    cells = states.cells[states.move_offsets[picks][owners] + places]
    planes[owners, cells[:, 0], cells[:, 1], -2] = 1
    planes[owners, cells[:, 2], cells[:, 3], -2] = 1
    return planes, swap_numbers(cells)


def with_moves_left(game: Game | Schema, planes: np.ndarray, counters: np.ndarray) -> np.ndarray:
    """Anghileri's planes, float32: 1 ÷ moves left, or zeros, in place of the legal moves."""
    left = counters[:, [counter.name == "moves_left" for counter in game.counters]].sum(axis=1)
    planes = planes.astype(np.float32)
    planes[..., -2] = ((left > 0) / np.maximum(left, 1))[:, None, None]
    return planes


# What the per-edge network sees of the boards and of their legal moves.


REACH = 3  # as far as the cells that complete a line of three after a swap
_LENGTHS = 8  # longer moves count as this long

OFFSETS = [
    (down, right)
    for down in range(-REACH, REACH + 1)
    for right in range(-REACH, REACH + 1)
    if 0 < abs(down) + abs(right) <= REACH
]


def edge_plane_count(game: Game | Schema) -> int:
    return 1 + sum(map(_planes_in, game.layers))


def _planes_in(layer: Layer) -> int:
    return 1 + len(OFFSETS) if layer.interchangeable else layer.size - 1


def board_planes(game: Game | Schema, states: States, picks: np.ndarray) -> np.ndarray:
    """bool (n, rows, columns, planes), as large as the largest board. Plane 0 is "on the board"."""
    shapes = states.shapes[picks]
    planes = np.zeros((len(picks), *shapes.max(axis=0), edge_plane_count(game)), np.bool_)
    for rows, columns in np.unique(shapes, axis=0):
        alike = np.flatnonzero((shapes == (rows, columns)).all(axis=1))
        planes[alike, :rows, :columns, 0] = True
        start = 1
        for index, layer in enumerate(game.layers):
            having = alike[states.has_layer[picks[alike], index]]
            end = start + _planes_in(layer)
            if len(having):
                values = layer_values(states, picks[having], index)
                planes[having, :rows, :columns, start:end] = _planes_of(layer, values)
            start = end
    return planes


def _planes_of(layer: Layer, values: np.ndarray) -> np.ndarray:
    if not layer.interchangeable:
        return np.minimum(values, layer.size - 1)[..., None] == np.arange(1, layer.size)
    _, rows, columns = values.shape
    padded, filled = np.pad(values, [(0, 0), (REACH, REACH), (REACH, REACH)]), values != 0
    others = (padded[:, REACH + down :, REACH + right :] for down, right in OFFSETS)
    same = [filled & (values == other[:, :rows, :columns]) for other in others]
    return np.stack([filled, *same], axis=-1)


def directions(cells: np.ndarray) -> np.ndarray:
    """Along the longer side of a slanting move; a move that stays put points right."""
    down, right = (cells[:, 2:] - cells[:, :2]).T
    vertical, horizontal = np.where(down > 0, DOWN, UP), np.where(right >= 0, RIGHT, LEFT)
    return np.where(abs(down) > abs(right), vertical, horizontal)


def trait_sizes(game: Game | Schema) -> np.ndarray:
    """How many values a move's length can take, then each of its features."""
    return np.array([_LENGTHS + 1, *(feature.size for feature in move_features(game))])


def trait_tokens(game: Game | Schema, cells: np.ndarray, features: np.ndarray) -> np.ndarray:
    """int64 (m, traits): each move's length and features, numbered through all the traits."""
    sizes = trait_sizes(game)
    traits = np.column_stack([abs(cells[:, 2:] - cells[:, :2]).sum(axis=1), features])
    return np.minimum(traits, sizes - 1) + np.cumsum(sizes) - sizes


# The input planes and the numbering of moves of Deng's network.


FILTERS = (16, 32, 32, 32, 32)
AROUND = [(down, right) for down in range(3) for right in range(3) if (down, right) != (1, 1)]
"""A cell's eight neighbours, on a board that has been padded by one."""


def swap_count(side: int) -> int:
    return 2 * side * (side - 1)


def deng_plane_count(game: Game | Schema, params: ArchitectureParams) -> int:
    extra = DIRECTIONS + sum(layer.interchangeable for layer in game.layers)
    return sum(layer.size - 1 for layer in game.layers) + extra * params.extra_features


def require_swaps_within(side: int, states: States) -> None:
    misfits = states.shapes[(states.shapes > side).any(axis=1)]
    if len(misfits):
        rows, columns = misfits[0]
        problem = f"this deng network takes boards up to {side}×{side}, not {rows}×{columns}"
        raise LevelcastError(problem, remedy="Train one with a larger `side`")
    require_neighbours(states, "deng")


def deng_inputs(
    game: Game | Schema, params: ArchitectureParams, states: States, picks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """uint8 (n, side, side, planes), with each board at the top left; each move's number."""
    side, plane, alike = params.side, 0, []
    planes: np.ndarray = np.zeros(
        (len(picks), side, side, deng_plane_count(game, params)), np.uint8
    )
    for index, layer in enumerate(game.layers):
        values = _padded_layer(states, picks, index, side)
        filled = np.nonzero(values)
        planes[*filled, plane + np.minimum(values[filled], layer.size - 1).astype(int) - 1] = 1
        plane += layer.size - 1
        if layer.interchangeable and params.extra_features:
            alike.append(_neighbours_alike(values))

    owners, places = moves_of(states, picks)
    cells = states.cells[states.move_offsets[picks][owners] + places].astype(np.int64)
    if params.extra_features:
        for ends in (cells, np.roll(cells, 2, axis=1)):
            planes[owners, ends[:, 0], ends[:, 1], plane + directions(ends)] = 1
        for index, counts in enumerate(alike):
            planes[..., plane + DIRECTIONS + index] = counts
    return planes, swap_numbers(cells, side)


def _padded_layer(states: States, picks: np.ndarray, layer: int, side: int) -> np.ndarray:
    values = np.zeros((len(picks), side, side), np.uint8)
    left = np.flatnonzero(states.has_layer[picks, layer])
    while len(left):
        rows, columns = shape = states.shapes[picks[left[0]]]
        fits = (states.shapes[picks[left]] == shape).all(axis=1)
        values[left[fits], :rows, :columns] = layer_values(states, picks[left[fits]], layer)
        left = left[~fits]
    return values


def _neighbours_alike(labels: np.ndarray) -> np.ndarray:
    side, padded = labels.shape[1], np.pad(labels, [(0, 0), (1, 1), (1, 1)])
    same = [labels == padded[:, down : down + side, right : right + side] for down, right in AROUND]
    return np.sum(same, axis=0, dtype=np.uint8) * (labels != 0)
