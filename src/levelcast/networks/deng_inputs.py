"""The input planes and the numbering of moves of Deng's network."""

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Game
from levelcast.networks.edge_inputs import directions
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.planes import require_neighbours, swap_numbers
from levelcast.networks.states import States, layer_values, moves_of
from levelcast.networks.vocabulary import DIRECTIONS, Schema

FILTERS = (16, 32, 32, 32, 32)
AROUND = [(down, right) for down in range(3) for right in range(3) if (down, right) != (1, 1)]
"""A cell's eight neighbours, on a board that has been padded by one."""


def swap_count(side: int) -> int:
    return 2 * side * (side - 1)


def plane_count(game: Game | Schema, params: ArchitectureParams) -> int:
    extra = DIRECTIONS + sum(layer.interchangeable for layer in game.layers)
    return sum(layer.size - 1 for layer in game.layers) + extra * params.extra_features


def require_swaps_within(side: int, states: States) -> None:
    misfits = states.shapes[(states.shapes > side).any(axis=1)]
    if len(misfits):
        rows, columns = misfits[0]
        problem = f"this deng network takes boards up to {side}×{side}, not {rows}×{columns}"
        raise LevelcastError(problem, remedy="Train one with a larger `side`")
    require_neighbours(states, "deng")


def planes_and_swaps(
    game: Game | Schema, params: ArchitectureParams, states: States, picks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """uint8 (n, side, side, planes), with each board at the top left; each move's number."""
    side, plane, alike = params.side, 0, []
    planes: np.ndarray = np.zeros((len(picks), side, side, plane_count(game, params)), np.uint8)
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
