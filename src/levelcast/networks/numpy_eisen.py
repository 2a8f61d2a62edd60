"""The play of Eisen's networks where torch is not installed. eisen.py is the original."""

from pathlib import Path

import numpy as np

from levelcast.games.interface import Game
from levelcast.games.positions import Positions
from levelcast.networks import numpy_layers as layers
from levelcast.networks import planes
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.planes import SIDE, SWAPS
from levelcast.networks.states import moves_of, pack
from levelcast.networks.stored import read_weights

DEPTH = 11  # the head's convolution is the twelfth
DENSE_UNITS = 512  # the thesis gives no figure


class NumpyEisenPolicy:
    def __init__(self, game: Game, params: ArchitectureParams, folder: Path) -> None:
        self._game, self._params = game, params
        self._depth = 1 + 2 * params.residual_blocks if params.residual_blocks else DEPTH
        self._activate = layers.elu if params.activation == "elu" else layers.relu
        self._weights = read_weights(folder, self._body_shapes() | self._head_shapes())

    def logits(self, positions: Positions) -> np.ndarray:
        states = pack(self._game, positions)
        planes.require_swaps_on_nine_by_nine(states)
        live = np.flatnonzero(positions.moves.counts)
        if not len(live):
            return np.zeros(0, np.float32)
        maps, swaps = planes.planes_and_swaps(self._game, states, live)
        if self._params.planes == "anghileri":
            maps = planes.with_moves_left(self._game, maps, states.counters[live])
        return self._head(self._body(maps.astype(np.float32)))[moves_of(states, live)[0], swaps]

    def _body(self, maps: np.ndarray) -> np.ndarray:
        blocks, maps = self._params.residual_blocks, self._activate(self._layer(0, maps))
        for index in range(1, self._depth, 2):
            branch = self._layer(index + 1, self._activate(self._layer(index, maps)))
            maps = self._activate(maps + branch * blocks**-0.5 if blocks else branch)
        return maps

    def _layer(self, index: int, maps: np.ndarray) -> np.ndarray:
        maps = layers.convolve(self._weights, f"body.{index}", maps)
        return layers.normalise(self._weights, f"norms.{index}", maps)

    def _head(self, maps: np.ndarray) -> np.ndarray:
        weights, head = self._weights, self._params.head
        maps = layers.convolve(weights, "head", maps)
        if head != "dense":
            pooled = maps.mean(axis=(1, 2))
            return pooled if head == "pooling" else layers.dense(weights, "tail.1", pooled)
        maps = self._activate(layers.normalise(weights, "tail.0", maps))
        flat = maps.transpose(0, 3, 1, 2).reshape(len(maps), -1)  # torch has the channels first
        hidden = self._activate(layers.dense(weights, "tail.4", flat))
        return layers.dense(weights, "tail.7", hidden)

    def _body_shapes(self) -> layers.Shapes:
        filters, side = self._params.filters, self._params.first_kernel
        shapes = layers.layer_shapes("body.0", filters, planes.plane_count(self._game), side, side)
        for index in range(1, self._depth):
            shapes |= layers.layer_shapes(f"body.{index}", filters, filters, 3, 3)
        for index in range(self._depth if self._params.batch_norm else 0):
            shapes |= layers.norm_shapes(f"norms.{index}", filters)
        return shapes

    def _head_shapes(self) -> layers.Shapes:
        filters, head = self._params.filters, self._params.head
        if head != "dense":
            tail = {} if head == "pooling" else layers.layer_shapes("tail.1", SWAPS, SWAPS)
            return layers.layer_shapes("head", SWAPS, filters, 3, 3) | tail
        return (
            layers.layer_shapes("head", filters, filters, 3, 3)
            | (layers.norm_shapes("tail.0", filters) if self._params.batch_norm else {})
            | layers.layer_shapes("tail.4", DENSE_UNITS, filters * SIDE * SIDE)
            | layers.layer_shapes("tail.7", SWAPS, DENSE_UNITS)
        )
