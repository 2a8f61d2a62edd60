"""Positions as flat arrays, which compiled code can read and in which levels can be mixed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from levelcast.games.capabilities import MoveFeature, MoveFeatures
from levelcast.games.interface import Game, Positions

DIRECTIONS = 4
RIGHT, DOWN, LEFT, UP = range(DIRECTIONS)


class States(NamedTuple):
    """n states with their m legal moves.

    boards: uint8, flat: for each state in turn, the layers that it has, in the game's order.
    board_offsets: int64 (n + 1,), into `boards`. shapes: int32 (n, 2), rows and columns.
    has_layer: bool (n, layers). counters: int32 (n, counters).
    move_offsets: int64 (n + 1,). codes: int32 (m,).
    cells: uint8 (m, 4), or (m, 0) without `MoveCells`. features: uint8 (m, features).
    """

    boards: np.ndarray
    board_offsets: np.ndarray
    shapes: np.ndarray
    has_layer: np.ndarray
    counters: np.ndarray
    move_offsets: np.ndarray
    codes: np.ndarray
    cells: np.ndarray
    features: np.ndarray


def pack(game: Game, positions: Positions) -> States:
    seen, moves = positions.observation, positions.moves
    layers = [seen.layers[layer.name] for layer in game.layers if layer.name in seen.layers]
    count, rows, columns = layers[0].shape
    boards = np.empty((count, len(layers), rows, columns), np.uint8)
    for index, values in enumerate(layers):
        boards[:, index] = values
    counters = np.zeros((count, len(game.counters)), np.int32)
    for index, counter in enumerate(game.counters):
        if counter.name in seen.counters:
            counters[:, index] = seen.counters[counter.name]
    has_layer = [layer.name in seen.layers for layer in game.layers]
    cells = np.empty((len(moves.codes), 0)) if positions.cells is None else positions.cells
    return States(
        boards.reshape(-1),
        np.arange(count + 1, dtype=np.int64) * (len(layers) * rows * columns),
        np.full((count, 2), (rows, columns), np.int32),
        np.full((count, len(has_layer)), has_layer, np.bool_),
        counters,
        np.ascontiguousarray(moves.offsets, np.int64),
        np.ascontiguousarray(moves.codes, np.int32),
        np.ascontiguousarray(cells, np.uint8),
        np.ascontiguousarray(positions.features, np.uint8),
    )


def join(parts: Sequence[States]) -> States:
    """The states of all the parts, in order. Their boards may differ in size and layers."""
    joined = {}
    for name, arrays in zip(States._fields, zip(*parts, strict=True), strict=True):
        if name.endswith("_offsets"):
            joined[name] = np.cumsum(np.concatenate([[0], *map(np.diff, arrays)]))
        else:
            joined[name] = np.concatenate(arrays)
    return States(**joined)


def live_states(states: States) -> np.ndarray:
    """The indices of the states that have a legal move."""
    return np.flatnonzero(np.diff(states.move_offsets))


def padded_layers(states: States, picks: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """uint8 (layers, n, rows, columns), zero off the board and in a layer that a state lacks."""
    padded = np.zeros((states.has_layer.shape[1], len(picks), rows, columns), np.uint8)
    kinds = np.column_stack([states.shapes[picks], states.has_layer[picks]])
    pending = np.arange(len(picks))
    while len(pending):  # a pass for each kind of board
        is_alike = (kinds[pending] == kinds[pending[0]]).all(axis=1)
        alike, pending = pending[is_alike], pending[~is_alike]
        height, width, *has_layer = kinds[alike[0]]
        starts = states.board_offsets[picks[alike], None, None]
        cells = starts + np.arange(height * width).reshape(height, width)
        for before, layer in enumerate(np.flatnonzero(has_layer)):
            padded[layer, alike, :height, :width] = states.boards[cells + before * height * width]
    return padded


def moves_of(states: States, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each legal move of the picked states, its state's place in `picks` and its own place
    among that state's moves, both (m,)."""
    counts = states.move_offsets[picks + 1] - states.move_offsets[picks]
    owners = np.repeat(np.arange(len(picks)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def move_features(game: Game) -> tuple[MoveFeature, ...]:
    return game.move_features if isinstance(game, MoveFeatures) else ()
