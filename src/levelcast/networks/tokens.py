"""The fast network's tokeniser, which training and play share.

Loops here write a token and then decide whether to keep it, since a branch on what a cell holds
would be mispredicted all the time. Values beyond their declared range count as the largest.
"""

import numpy as np
from numpy import int64 as signed
from numpy import uint64 as at  # an unsigned index needs no check for counting from the end

from levelcast.core.compiled import helper
from levelcast.networks.states import States
from levelcast.networks.vocabulary import (
    BUCKETS,
    CODES,
    DIRECTIONS,
    DOWN,
    LEFT,
    RIGHT,
    SIDE,
    UP,
    Vocabulary,
)
from levelcast.networks.workspace import Workspace, lay_out_board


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
