"""Positions as flat arrays, and the numbering of the tokens that describe them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from levelcast.games.capabilities import MoveCells, MoveFeature, MoveFeatures
from levelcast.games.interface import Counter, Game, Layer, Positions

# Positions as flat arrays, which compiled code can read and in which levels can be mixed.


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


# The numbering of the fast network's tokens. A token is a row of one of two tables.
#
# State table: counter × log2 bucket; then, without `MoveCells`, board cell × cell token.
# Move table: direction × (distance, row, column), or without `MoveCells` the move's code; then the
# move features; then direction × place in the window × cell token.
# Cell tokens: off the board; then each layer's non-zero values, or for an interchangeable layer
# "same as the first cell" and "same as the second cell".


BUCKETS = 31  # one for each bit length of a positive int32
SIDE = 16  # rows, columns and distances from here on share tokens with smaller ones
CODES = 4096  # and so do move codes
OFF_BOARD = 0
DIRECTIONS = 4
RIGHT, DOWN, LEFT, UP = range(DIRECTIONS)


class Vocabulary(NamedTuple):
    """layer_*: (layers,). feature_*: (features,). A start is the first token of its kind.

    window: int64 (2, directions × places), the rows and the columns from a move's first cell.
    margin: how far a window can hang over the board's edge.
    """

    has_cells: bool
    layer_starts: np.ndarray
    layer_sizes: np.ndarray
    layer_is_relative: np.ndarray
    cell_tokens: int
    feature_starts: np.ndarray
    feature_sizes: np.ndarray
    window: np.ndarray
    margin: int
    window_start: int
    board_start: int
    state_tokens: int
    move_tokens: int


class Schema(NamedTuple):
    """What a network reads of a game. Unlike a game, it can always be sent to another process."""

    layers: tuple[Layer, ...]
    counters: tuple[Counter, ...]
    move_features: tuple[MoveFeature, ...]


def schema_of(game: Game) -> Schema:
    return Schema(game.layers, game.counters, move_features(game))


def move_features(game: Game | Schema) -> tuple[MoveFeature, ...]:
    return game.move_features if isinstance(game, Schema | MoveFeatures) else ()


def build_vocabulary(game: Game, reach: int | None) -> Vocabulary:
    has_cells = isinstance(game, MoveCells)
    sizes = np.array([layer.size for layer in game.layers], np.int64)
    is_relative = np.array([has_cells and layer.interchangeable for layer in game.layers])
    layer_starts = np.cumsum([OFF_BOARD + 1, *np.where(is_relative, 2, sizes - 1)])
    cell_tokens = int(layer_starts[-1])
    feature_sizes = np.array([feature.size for feature in move_features(game)], np.int64)
    identities = DIRECTIONS * 3 * SIDE if has_cells else CODES
    feature_starts = np.cumsum([identities, *feature_sizes])
    window = _window(reach) if has_cells and reach is not None else np.zeros((2, 0), np.int64)
    board_start = len(game.counters) * BUCKETS
    return Vocabulary(
        has_cells=has_cells,
        layer_starts=layer_starts[:-1],
        layer_sizes=sizes,
        layer_is_relative=is_relative,
        cell_tokens=cell_tokens,
        feature_starts=feature_starts[:-1],
        feature_sizes=feature_sizes,
        window=window,
        margin=int(np.abs(window).max(initial=0)),
        window_start=int(feature_starts[-1]),
        board_start=board_start,
        state_tokens=max(1, board_start + (0 if has_cells else SIDE * SIDE * cell_tokens)),
        move_tokens=int(feature_starts[-1]) + window.shape[1] * cell_tokens,
    )


def _window(reach: int) -> np.ndarray:
    along, across = np.mgrid[-reach : reach + 2, -reach : reach + 1].reshape(2, -1)
    turned = [(across, along), (along, -across), (-across, -along), (-along, across)]
    return np.concatenate(turned, axis=1, dtype=np.int64)
