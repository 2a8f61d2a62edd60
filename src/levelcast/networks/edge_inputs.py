"""What the per-edge network sees of the boards and of their legal moves."""

import numpy as np

from levelcast.games.interface import Game, Layer
from levelcast.networks.states import States, layer_values
from levelcast.networks.vocabulary import DOWN, LEFT, RIGHT, UP, Schema, move_features

REACH = 3  # as far as the cells that complete a line of three after a swap
_LENGTHS = 8  # longer moves count as this long

OFFSETS = [
    (down, right)
    for down in range(-REACH, REACH + 1)
    for right in range(-REACH, REACH + 1)
    if 0 < abs(down) + abs(right) <= REACH
]


def plane_count(game: Game | Schema) -> int:
    return 1 + sum(map(_planes_in, game.layers))


def _planes_in(layer: Layer) -> int:
    return 1 + len(OFFSETS) if layer.interchangeable else layer.size - 1


def board_planes(game: Game | Schema, states: States, picks: np.ndarray) -> np.ndarray:
    """bool (n, rows, columns, planes), as large as the largest board. Plane 0 is "on the board"."""
    shapes = states.shapes[picks]
    planes = np.zeros((len(picks), *shapes.max(axis=0), plane_count(game)), np.bool_)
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
