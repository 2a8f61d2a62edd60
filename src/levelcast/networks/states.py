"""Positions as flat arrays, which compiled code can read and in which levels can be mixed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from levelcast.games.interface import Game
from levelcast.games.positions import Positions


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


def layer_values(states: States, picks: np.ndarray, layer: int) -> np.ndarray:
    """uint8 (n, rows, columns), for picked states that all have the layer and the same shape."""
    rows, columns = states.shapes[picks[0]]
    layers_before = states.has_layer[picks, :layer].sum(axis=1)
    starts = states.board_offsets[picks] + layers_before * rows * columns
    return states.boards[starts[:, None] + np.arange(rows * columns)].reshape(-1, rows, columns)


def moves_of(states: States, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each legal move of the picked states: its state's place in `picks`, and its own place
    among that state's moves."""
    counts = states.move_offsets[picks + 1] - states.move_offsets[picks]
    owners = np.repeat(np.arange(len(picks)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
