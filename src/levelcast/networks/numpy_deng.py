"""The play of Deng's network where torch is not installed. deng.py is the original."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from levelcast.games.interface import Game
from levelcast.games.positions import Positions
from levelcast.networks import deng_inputs
from levelcast.networks.deng_inputs import FILTERS
from levelcast.networks.numpy_layers import convolve, dense, layer_shapes, relu
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.states import moves_of, pack
from levelcast.networks.stored import read_weights


class NumpyDengPolicy:
    def __init__(self, game: Game, params: ArchitectureParams, folder: Path) -> None:
        self._game, self._params, side = game, params, params.side
        shapes = layer_shapes("head", deng_inputs.swap_count(side), side**2 * FILTERS[-1])
        widths = pairwise([deng_inputs.plane_count(game, params), *FILTERS])
        for index, (inputs, filters) in enumerate(widths):
            shapes |= layer_shapes(f"body.{index}", filters, inputs, 3, 3)
        self._weights = read_weights(folder, shapes)

    def logits(self, positions: Positions) -> np.ndarray:
        states = pack(self._game, positions)
        deng_inputs.require_swaps_within(self._params.side, states)
        live = np.flatnonzero(positions.moves.counts)
        if not len(live):
            return np.zeros(0, np.float32)
        planes, swaps = deng_inputs.planes_and_swaps(self._game, self._params, states, live)
        maps = planes.astype(np.float32)
        for index in range(len(FILTERS)):
            maps = relu(convolve(self._weights, f"body.{index}", maps))
        scores = dense(self._weights, "head", maps.reshape(len(maps), -1))
        return scores[moves_of(states, live)[0], swaps]
