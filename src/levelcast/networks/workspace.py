"""The tokeniser's scratch memory: a board as a list of tokens per cell, made once per state."""

from typing import NamedTuple

import numpy as np
from numpy import int64 as signed
from numpy import uint64 as at

from levelcast.core.compiled import helper
from levelcast.networks.states import States
from levelcast.networks.vocabulary import DIRECTIONS, OFF_BOARD, Vocabulary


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
