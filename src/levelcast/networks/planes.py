"""The input planes and the numbering of moves of Eisen's network."""

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Game
from levelcast.networks.states import States, layer_values, moves_of
from levelcast.networks.vocabulary import Schema

SIDE = 9
SWAPS = 2 * SIDE * (SIDE - 1)

_REMEDY = "Use the fast architecture, which takes any board and any move"


def plane_count(game: Game | Schema) -> int:
    items = sum(layer.size - 1 for layer in game.layers)
    return items + sum(counter.is_goal for counter in game.counters) + 2


def require_swaps_on_nine_by_nine(states: States) -> None:
    misfits = states.shapes[(states.shapes != SIDE).any(axis=1)]
    if len(misfits):
        rows, columns = misfits[0]
        problem = f"the eisen architecture takes only {SIDE}×{SIDE} boards, not {rows}×{columns}"
        raise LevelcastError(problem, remedy=_REMEDY)
    require_neighbours(states, "eisen")


def require_neighbours(states: States, architecture: str) -> None:
    cells = states.cells.astype(np.int16)
    if (np.abs(cells[:, 2:] - cells[:, :2]).sum(axis=1) != 1).any():
        problem = f"the {architecture} architecture takes only moves between neighbouring cells"
        raise LevelcastError(problem, remedy=_REMEDY)


def swap_numbers(cells: np.ndarray, side: int = SIDE) -> np.ndarray:
    """The horizontal swaps row by row, then the vertical ones."""
    row, column = np.minimum(cells[:, :2], cells[:, 2:]).astype(np.int64).T
    horizontal = cells[:, 0] == cells[:, 2]
    return np.where(horizontal, row * (side - 1) + column, (side - 1 + row) * side + column)


def planes_and_swaps(
    game: Game | Schema, states: States, picks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """uint8 (n, 9, 9, planes) of items, objectives, legal moves and ones; each move's number."""
    planes: np.ndarray = np.zeros((len(picks), SIDE, SIDE, plane_count(game)), np.uint8)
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
