"""The fast network's tokens, which training and play share. A token is a row of one of two tables.

State table: counter × log2 bucket; then, without `MoveCells`, board cell × cell token.
Move table: direction × (distance, row, column), or without `MoveCells` the move's code; then the
move features; then direction × place in the window × cell token.
Cell tokens: off the board; then each layer's non-zero values, or for an interchangeable layer
"same as the first cell" and "same as the second cell".

Values beyond their declared range count as the largest.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as at

from levelcast.core.compiled import helper, inlined, leading_zeros, signed
from levelcast.games.capabilities import MoveCells
from levelcast.games.interface import Game
from levelcast.networks.states import DIRECTIONS, DOWN, LEFT, RIGHT, UP, States, move_features

BUCKETS = 31  # one for each bit length of a positive int32
SIDE = 16  # rows, columns and distances from here on share tokens with smaller ones
CODES = 4096  # and so do move codes
OFF_BOARD = 0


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


@inlined
def write_state_tokens(vocab: Vocabulary, states: States, state: int, tokens: np.ndarray) -> int:
    """Write what all of a state's moves share; returns how many tokens that is."""
    count = 0
    for counter in range(states.counters.shape[1]):
        value = states.counters[at(state), counter]
        if value > 0:
            tokens[at(count)] = counter * BUCKETS + 63 - leading_zeros(signed(value))
            count += 1
    if vocab.has_cells:
        return count
    source = states.board_offsets[state]
    for layer in range(len(vocab.layer_sizes)):
        for row in range(states.shapes[state, 0] if states.has_layer[state, layer] else 0):
            for column in range(states.shapes[state, 1]):
                value = min(signed(states.boards[at(source)]), vocab.layer_sizes[layer] - 1)
                first = vocab.board_start + (row % SIDE * SIDE + column % SIDE) * vocab.cell_tokens
                tokens[at(count)] = first + vocab.layer_starts[layer] + value - 1
                count += value != 0
                source += 1
    return count


@inlined
def feature_token(vocab: Vocabulary, states: States, move: np.uint64, feature: int) -> int:
    value = min(signed(states.features[move, at(feature)]), vocab.feature_sizes[at(feature)] - 1)
    return vocab.feature_starts[at(feature)] + value


@inlined
def locate(
    vocab: Vocabulary, states: States, move: np.uint64, rows: int, columns: int
) -> tuple[tuple[int, int, int], int, int, int]:
    """The tokens that say which move it is, its direction, and its two cells within the margin."""
    cells, stride = states.cells, columns + 2 * vocab.margin
    row, column = min(signed(cells[move, 0]), rows - 1), min(signed(cells[move, 1]), columns - 1)
    down = min(signed(cells[move, 2]), rows - 1) - row
    right = min(signed(cells[move, 3]), columns - 1) - column
    direction = _direction(down, right)
    tokens = (
        3 * direction * SIDE + (abs(down) + abs(right)) % SIDE,
        (3 * direction + 1) * SIDE + row % SIDE,
        (3 * direction + 2) * SIDE + column % SIDE,
    )
    first = (row + vocab.margin) * stride + column + vocab.margin
    return tokens, direction, first, first + down * stride + right


@helper
def _direction(down: int, right: int) -> int:
    """Along the longer side of a slanting move; a move that stays put points right."""
    if abs(down) > abs(right):
        return DOWN if down > 0 else UP
    return RIGHT if right >= 0 else LEFT
