"""Play with the fast network, on Numba alone.

Each state is scored by itself and in a fixed order, so its logits are the same bits in any batch.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as at

from levelcast.core.compiled import entry_point
from levelcast.games.interface import Game
from levelcast.games.positions import Positions
from levelcast.networks import lanes
from levelcast.networks.params import LANES, ArchitectureParams
from levelcast.networks.states import States, pack
from levelcast.networks.tokens import write_move_tokens, write_state_tokens
from levelcast.networks.vocabulary import Vocabulary, build_vocabulary
from levelcast.networks.workspace import workspace_for

_CACHE_LINE = 64


class Weights(NamedTuple):
    """float32 matrices, shaped as `weight_shapes` says."""

    state_table: np.ndarray
    move_table: np.ndarray
    dense: np.ndarray
    dense_bias: np.ndarray
    head: np.ndarray


def weight_shapes(game: Game, params: ArchitectureParams) -> dict[str, tuple[int, ...]]:
    words = build_vocabulary(game, params.reach)
    return {
        "state_table": (words.state_tokens, params.width),
        "move_table": (words.move_tokens, params.width),
        "dense": (params.width, params.hidden),
        "dense_bias": (1, params.hidden),
        "head": (1, params.hidden),
    }


class FastPolicy:
    def __init__(
        self, game: Game, params: ArchitectureParams, weights: dict[str, np.ndarray]
    ) -> None:
        self._game = game
        self._words = build_vocabulary(game, params.reach)
        self._weights = Weights(**{name: _aligned(matrix) for name, matrix in weights.items()})

    def logits(self, positions: Positions) -> np.ndarray:
        return _logits(self._words, self._weights, pack(self._game, positions))


def _aligned(matrix: np.ndarray) -> np.ndarray:
    """A copy whose rows start on cache lines, so that reading one touches no more than it must."""
    room = np.empty(matrix.size + _CACHE_LINE, np.float32)
    skip = -room.ctypes.data % _CACHE_LINE // room.itemsize
    copy = room[skip : skip + matrix.size].reshape(matrix.shape)
    copy[:] = matrix
    return copy


@entry_point
def _logits(words: Vocabulary, weights: Weights, states: States) -> np.ndarray:
    state_table, move_table, dense, dense_bias, head = weights
    width, hidden = dense.shape
    offsets = states.move_offsets
    live: np.ndarray = np.flatnonzero(offsets[1:] > offsets[:-1])
    space = workspace_for(words, states, live)
    tokens, ends = space.move_tokens, space.move_ends
    first_layer = np.empty((len(ends), width), np.float32)
    logits = np.zeros(offsets[-1], np.float32)

    for state in live:
        moves = offsets[state + 1] - offsets[state]
        count = write_state_tokens(words, states, state, space.state_tokens)
        write_move_tokens(words, states, state, space)
        for lane in range(0, width, LANES):
            shared = lanes.repeat(0.0)
            for index in range(count):
                shared = lanes.add(shared, lanes.load(state_table, space.state_tokens[index], lane))
            start = 0
            for move in range(moves):
                sums = shared
                for index in range(start, ends[move]):
                    sums = lanes.add(sums, lanes.load(move_table, tokens[at(index)], lane))
                lanes.store(first_layer, move, lane, lanes.relu(sums))
                start = ends[move]
        for move in range(moves):
            for lane in range(0, hidden, LANES):
                sums = lanes.load(dense_bias, 0, lane)
                for unit in range(width):
                    activation = lanes.repeat(first_layer[move, unit])
                    sums = lanes.add(
                        sums, lanes.multiply(activation, lanes.load(dense, unit, lane))
                    )
                votes = lanes.multiply(lanes.relu(sums), lanes.load(head, 0, lane))
                logits[at(offsets[state] + move)] += lanes.total(votes)
    return logits
