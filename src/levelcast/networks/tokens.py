"""The fast network's tokeniser, which training and play share."""

from typing import NamedTuple

import numpy as np
from numpy import int64 as signed
from numpy import uint64 as at

from levelcast.core.compiled import helper
from levelcast.networks.states import (
    BUCKETS,
    CODES,
    DIRECTIONS,
    DOWN,
    LEFT,
    OFF_BOARD,
    RIGHT,
    SIDE,
    UP,
    States,
    Vocabulary,
)

# The tokeniser's scratch memory: a board as a list of tokens per cell, made once per state.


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
def workspace_for(words: Vocabulary, states: States, picks: np.ndarray) -> Workspace:
    """Large enough for any one of the picked states."""
    cells = moves = 0
    for state in picks:
        rows, columns = states.shapes[state, 0], states.shapes[state, 1]
        cells = max(cells, (rows + 2 * words.margin) * (columns + 2 * words.margin))
        moves = max(moves, states.move_offsets[state + 1] - states.move_offsets[state])
    layers, steps = len(words.layer_sizes), words.window.shape[1]
    per_move = 3 + len(words.feature_sizes) + steps // DIRECTIONS * layers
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
def _reshape(words: Vocabulary, space: Workspace, rows: int, columns: int) -> None:
    """Draw the margin, which then lasts until a board of another shape comes."""
    space.shape[0], space.shape[1] = rows, columns
    stride = columns + 2 * words.margin
    for step in range(len(space.steps)):
        space.steps[step] = words.window[0, step] * stride + words.window[1, step]
    for cell in range(len(space.cell_counts)):
        space.cell_tokens[0, cell] = OFF_BOARD
        space.cell_counts[cell] = 1
        for layer in range(len(space.labels)):
            space.labels[layer, cell] = 0
    for row in range(rows):
        for column in range(columns):
            here = (row + words.margin) * stride + column + words.margin
            space.inside[row * columns + column] = here


@helper
def lay_out_board(words: Vocabulary, states: States, state: int, space: Workspace) -> int:
    """Fill in the workspace's board; returns how many interchangeable layers it has."""
    boards, inside, labels = states.boards, space.inside, space.labels
    tokens, counts = space.cell_tokens, space.cell_counts
    rows, columns = states.shapes[state, 0], states.shapes[state, 1]
    if rows != space.shape[0] or columns != space.shape[1]:
        _reshape(words, space, rows, columns)
    area = rows * columns
    for cell in range(area):
        counts[inside[at(cell)]] = 0

    relative, source = 0, states.board_offsets[state]
    for layer in range(len(words.layer_sizes)):
        if not states.has_layer[state, layer]:
            continue
        start, largest = words.layer_starts[layer], words.layer_sizes[layer] - 1
        if words.layer_is_relative[layer]:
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


# The fast network's tokeniser, which training and play share.
#
# Loops here write a token and then decide whether to keep it, since a branch on what a cell holds
# would be mispredicted all the time. Values beyond their declared range count as the largest.


@helper
def write_state_tokens(words: Vocabulary, states: States, state: int, tokens: np.ndarray) -> int:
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
    if words.has_cells:
        return count
    source = states.board_offsets[state]
    for layer in range(len(words.layer_sizes)):
        for row in range(states.shapes[state, 0] if states.has_layer[state, layer] else 0):
            for column in range(states.shapes[state, 1]):
                value = min(signed(states.boards[at(source)]), words.layer_sizes[layer] - 1)
                first = words.board_start + (row % SIDE * SIDE + column % SIDE) * words.cell_tokens
                tokens[at(count)] = first + words.layer_starts[layer] + value - 1
                count += value != 0
                source += 1
    return count


@helper
def _direction(down: int, right: int) -> int:
    """Along the longer side of a slanting move; a move that stays put points right."""
    if abs(down) > abs(right):
        return DOWN if down > 0 else UP
    return RIGHT if right >= 0 else LEFT


@helper
def write_move_tokens(words: Vocabulary, states: States, state: int, space: Workspace) -> None:
    """Write the tokens of each of a state's moves into the workspace."""
    tokens, steps, labels, cells = space.move_tokens, space.steps, space.labels, states.cells
    cell_tokens, cell_counts, span = space.cell_tokens, space.cell_counts, words.cell_tokens
    places = len(steps) // DIRECTIONS
    relative = lay_out_board(words, states, state, space) if places else 0
    rows, columns = states.shapes[state, 0], states.shapes[state, 1]
    stride = columns + 2 * words.margin
    corner = words.margin * (stride + 1)

    count, first_move = 0, states.move_offsets[state]
    for index in range(states.move_offsets[state + 1] - first_move):
        move = at(first_move + index)
        for feature in range(len(words.feature_sizes)):
            value = min(signed(states.features[move, feature]), words.feature_sizes[feature] - 1)
            tokens[at(count)] = words.feature_starts[feature] + value
            count += 1
        if not words.has_cells:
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
            here, base = at(anchor + steps[at(place)]), words.window_start + place * span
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
            base = words.window_start + space.label_starts[layer]
            for place in range(direction * places, (direction + 1) * places):
                label = signed(labels[layer, at(anchor + steps[at(place)])])
                tokens[at(count)] = base + place * span + (label != first)
                count += (label == first) | (label == second)
        space.move_ends[index] = count
