"""The fast network's tokens, which training and play share. A token is a row of one of two tables.

State table: counter × log2 bucket; then, without `MoveCells`, board cell × cell token.
Move table: direction × (distance, row, column), or without `MoveCells` the move's code; then the
move features; then direction × place in the window × cell token.
Cell tokens: off the board; then each layer's non-zero values, or for an interchangeable layer
"same as the first cell" and "same as the second cell".

Loops here write a token and then decide whether to keep it, since a branch on what a cell holds
would be mispredicted all the time. Values beyond their declared range count as the largest.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64 as signed
from numpy import uint64 as at

from levelcast.core.compiled import helper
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


class Workspace(NamedTuple):
    """One state's board with a margin, flat, and room for that state's tokens.

    shape: the board's rows and columns. inside: where each of its cells lies within the margin.
    steps: the window, as distances in cells.
    cell_tokens: (depth, cells), of which each cell has `cell_counts`.
    labels: (layers, cells), the interchangeable layers, whose first tokens are `label_starts`.
    move_ends: where each move's tokens end in `move_tokens`.
    """

    shape: np.ndarray
    inside: np.ndarray
    steps: np.ndarray
    cell_tokens: np.ndarray
    cell_counts: np.ndarray
    labels: np.ndarray
    label_starts: np.ndarray
    state_tokens: np.ndarray
    move_tokens: np.ndarray
    move_ends: np.ndarray


@helper
def workspace_for(vocab: Vocabulary, states: States, picks: np.ndarray) -> Workspace:
    """Large enough for any one of the picked states."""
    cells = moves = 0
    for state in picks:
        rows, columns = states.shapes[state, 0], states.shapes[state, 1]
        cells = max(cells, (rows + 2 * vocab.margin) * (columns + 2 * vocab.margin))
        moves = max(moves, states.move_offsets[state + 1] - states.move_offsets[state])
    layers, steps = len(vocab.layer_sizes), vocab.window.shape[1]
    per_move = 3 + len(vocab.feature_sizes) + steps // DIRECTIONS * layers
    return Workspace(
        np.zeros(2, np.int64),
        np.empty(cells, np.uint32),
        np.empty(steps, np.int64),
        np.zeros((layers + 1, cells), np.int32),
        np.empty(cells, np.uint32),
        np.empty((layers, cells), np.uint8),
        np.empty(layers, np.int64),
        np.empty(states.counters.shape[1] + layers * cells, np.int32),
        np.empty(moves * per_move + 2, np.int32),  # two for tokens that are written but not kept
        np.empty(moves, np.int64),
    )


@helper
def write_state_tokens(vocab: Vocabulary, states: States, state: int, tokens: np.ndarray) -> int:
    """Write what all of a state's moves share; returns how many tokens that is."""
    count = 0
    for counter in range(states.counters.shape[1]):
        value = states.counters[at(state), counter]
        if value > 0:
            bucket = 0
            while value >> (bucket + 1):
                bucket += 1
            tokens[at(count)] = counter * BUCKETS + bucket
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


@helper
def write_move_tokens(vocab: Vocabulary, states: States, state: int, space: Workspace) -> None:
    """Write the tokens of each of a state's moves into the workspace."""
    tokens, steps, labels, cells = space.move_tokens, space.steps, space.labels, states.cells
    cell_tokens, cell_counts, span = space.cell_tokens, space.cell_counts, vocab.cell_tokens
    places = len(steps) // DIRECTIONS
    relative = _lay_out_board(vocab, states, state, space) if places else 0
    rows, columns = states.shapes[state, 0], states.shapes[state, 1]
    stride = columns + 2 * vocab.margin
    corner = vocab.margin * (stride + 1)

    count, first_move = 0, states.move_offsets[state]
    for index in range(states.move_offsets[state + 1] - first_move):
        move = at(first_move + index)
        for feature in range(len(vocab.feature_sizes)):
            value = min(signed(states.features[move, feature]), vocab.feature_sizes[feature] - 1)
            tokens[at(count)] = vocab.feature_starts[feature] + value
            count += 1
        if not vocab.has_cells:
            tokens[at(count)] = states.codes[move] % CODES
            count += 1
            space.move_ends[index] = count
            continue

        row, column = (
            min(signed(cells[move, 0]), rows - 1),
            min(signed(cells[move, 1]), columns - 1),
        )
        down = min(signed(cells[move, 2]), rows - 1) - row
        right = min(signed(cells[move, 3]), columns - 1) - column
        direction = _direction(int(down), int(right))
        tokens[at(count)] = 3 * direction * SIDE + (abs(down) + abs(right)) % SIDE
        tokens[at(count + 1)] = (3 * direction + 1) * SIDE + row % SIDE
        tokens[at(count + 2)] = (3 * direction + 2) * SIDE + column % SIDE
        count += 3

        anchor = corner + row * stride + column
        for place in range(direction * places, (direction + 1) * places):
            here, base = at(anchor + steps[at(place)]), vocab.window_start + place * span
            held = cell_counts[here]
            tokens[at(count)] = base + cell_tokens[0, here]
            tokens[at(count + 1)] = base + cell_tokens[1, here]
            if held > 2:
                for depth in range(2, held):
                    tokens[at(count + depth)] = base + cell_tokens[at(depth), here]
            count += held
        for layer in range(relative):
            # An empty cell is the same as nothing, not as other empty cells.
            first = signed(labels[layer, at(anchor)]) or -1
            second = signed(labels[layer, at(anchor + down * stride + right)]) or -1
            base = vocab.window_start + space.label_starts[layer]
            for place in range(direction * places, (direction + 1) * places):
                label = signed(labels[layer, at(anchor + steps[at(place)])])
                tokens[at(count)] = base + place * span + (label != first)
                count += (label == first) | (label == second)
        space.move_ends[index] = count


@helper
def _reshape(vocab: Vocabulary, space: Workspace, rows: int, columns: int) -> None:
    """Draw the margin, which then lasts until a board of another shape comes."""
    space.shape[0], space.shape[1] = rows, columns
    stride = columns + 2 * vocab.margin
    for step in range(len(space.steps)):
        space.steps[step] = vocab.window[0, step] * stride + vocab.window[1, step]
    for cell in range(len(space.cell_counts)):
        space.cell_tokens[0, cell] = OFF_BOARD
        space.cell_counts[cell] = 1
        for layer in range(len(space.labels)):
            space.labels[layer, cell] = 0
    for row in range(rows):
        for column in range(columns):
            here = (row + vocab.margin) * stride + column + vocab.margin
            space.inside[row * columns + column] = here


@helper
def _lay_out_board(vocab: Vocabulary, states: States, state: int, space: Workspace) -> int:
    """Fill in the workspace's board; returns how many interchangeable layers it has."""
    boards, inside, labels = states.boards, space.inside, space.labels
    tokens, counts = space.cell_tokens, space.cell_counts
    rows, columns = states.shapes[state, 0], states.shapes[state, 1]
    if rows != space.shape[0] or columns != space.shape[1]:
        _reshape(vocab, space, rows, columns)
    area = rows * columns
    for cell in range(area):
        counts[inside[at(cell)]] = 0

    relative, source = 0, states.board_offsets[state]
    for layer in range(len(vocab.layer_sizes)):
        if not states.has_layer[state, layer]:
            continue
        start, largest = vocab.layer_starts[layer], vocab.layer_sizes[layer] - 1
        if vocab.layer_is_relative[layer]:
            for cell in range(area):
                labels[at(relative), inside[at(cell)]] = boards[at(source + cell)]
            space.label_starts[relative] = start
            relative += 1
        else:
            for cell in range(area):
                value, here = min(signed(boards[at(source + cell)]), largest), inside[at(cell)]
                count = counts[here]
                tokens[count, here] = start + value - 1
                counts[here] = count + (value != 0)
        source += area
    return relative


@helper
def _direction(down: int, right: int) -> int:
    """Along the longer side of a slanting move; a move that stays put points right."""
    if abs(down) > abs(right):
        return DOWN if down > 0 else UP
    return RIGHT if right >= 0 else LEFT
