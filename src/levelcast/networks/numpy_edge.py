"""The per-edge network's play where torch is not installed. edge.py is the original."""

from pathlib import Path

import numpy as np

from levelcast.games.interface import Game
from levelcast.games.positions import Positions
from levelcast.networks import edge_inputs
from levelcast.networks.numpy_layers import convolve, dense, layer_shapes, relu
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.states import moves_of, pack
from levelcast.networks.stored import read_weights
from levelcast.networks.vocabulary import DIRECTIONS


class NumpyEdgePolicy:
    def __init__(self, game: Game, params: ArchitectureParams, folder: Path) -> None:
        self._game, self._depth, filters = game, params.depth, params.filters
        shapes = layer_shapes("pair", DIRECTIONS * filters, 2 * filters) | {
            "traits": (int(edge_inputs.trait_sizes(game).sum()), filters),
            "counters": (len(game.counters), filters),
            "head.weight": (1, filters),
        }
        for index in range(params.depth):
            inputs = filters if index else edge_inputs.plane_count(game)
            shapes |= layer_shapes(f"body.{index}", filters, inputs, 3, 3)
        self._weights = read_weights(folder, shapes)

    def logits(self, positions: Positions) -> np.ndarray:
        states, weights = pack(self._game, positions), self._weights
        live = np.flatnonzero(positions.moves.counts)
        if not len(live):
            return np.zeros(0, np.float32)
        maps = edge_inputs.board_planes(self._game, states, live).astype(np.float32)
        on_board = maps[..., :1]
        for index in range(self._depth):
            maps = relu(convolve(weights, f"body.{index}", maps)) * on_board

        owners, cells = moves_of(states, live)[0], states.cells.astype(np.int64)
        pairs = maps[owners[:, None], cells[:, ::2], cells[:, 1::2]].reshape(len(cells), -1)
        each_way = dense(weights, "pair", pairs).reshape(len(cells), DIRECTIONS, -1)
        traits = edge_inputs.trait_tokens(self._game, cells, states.features)
        counters = np.log1p(states.counters[live]).astype(np.float32)
        hidden = (
            each_way[np.arange(len(cells)), edge_inputs.directions(cells)]
            + weights["traits"][traits].sum(axis=1)
            + (counters @ weights["counters"])[owners]
        )
        return relu(hidden) @ weights["head.weight"][0]
