"""The tokens of a training batch, in the form that `embedding_bag` takes."""

import numpy as np
from numpy import uint64 as at

from levelcast.core.compiled import entry_point, helper
from levelcast.networks import lanes
from levelcast.networks.params import LANES
from levelcast.networks.states import States
from levelcast.networks.tokens import write_move_tokens, write_state_tokens
from levelcast.networks.vocabulary import Vocabulary
from levelcast.networks.workspace import workspace_for


@helper
def _append(tokens: np.ndarray, used: int, more: np.ndarray, count: int) -> np.ndarray:
    if used + count > len(tokens):
        tokens = np.concatenate((tokens, np.empty(used + count, np.int32)))
    for index in range(count):
        tokens[at(used + index)] = more[index]
    return tokens


@entry_point
def tokenise(
    words: Vocabulary, states: States, picks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The picked states' tokens and offsets (n + 1,), then their moves' and offsets (m + 1,)."""
    space = workspace_for(words, states, picks)
    moves = 0
    for state in picks:
        moves += states.move_offsets[state + 1] - states.move_offsets[state]
    state_tokens, state_offsets = np.empty(0, np.int32), np.zeros(len(picks) + 1, np.int32)
    move_tokens, move_offsets = np.empty(0, np.int32), np.zeros(moves + 1, np.int32)
    move = 0
    for index, state in enumerate(picks):
        count = write_state_tokens(words, states, state, space.state_tokens)
        state_tokens = _append(state_tokens, state_offsets[index], space.state_tokens, count)
        state_offsets[index + 1] = state_offsets[index] + count
        write_move_tokens(words, states, state, space)
        used = move_offsets[move]
        for own in range(states.move_offsets[state + 1] - states.move_offsets[state]):
            move += 1
            move_offsets[move] = used + space.move_ends[own]
        move_tokens = _append(move_tokens, used, space.move_tokens, move_offsets[move] - used)
    return (
        state_tokens[: state_offsets[-1]],
        state_offsets,
        move_tokens[: move_offsets[-1]],
        move_offsets,
    )


@entry_point
def spread(bags: np.ndarray, tokens: np.ndarray, offsets: np.ndarray, table: np.ndarray) -> None:
    """Add each row of `bags` to the rows of `table` that its tokens name."""
    for bag in range(len(bags)):
        for lane in range(0, table.shape[1], LANES):
            share = lanes.load(bags, bag, lane)
            for index in range(offsets[bag], offsets[bag + 1]):
                token = tokens[at(index)]
                lanes.store(table, token, lane, lanes.add(lanes.load(table, token, lane), share))
