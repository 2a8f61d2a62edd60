"""Play with the convolutional networks where torch is not installed."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from levelcast.games.interface import Game, Positions
from levelcast.networks import planes
from levelcast.networks import planes as deng_inputs
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.planes import EISEN_SIDE, FILTERS, SWAPS
from levelcast.networks.states import DIRECTIONS, moves_of, pack
from levelcast.networks.stored import read_weights

# Torch's layers in NumPy, for play alone. Maps are float32 (n, rows, columns, channels).


Shapes = dict[str, tuple[int, ...]]
Weights = dict[str, np.ndarray]

_EPSILON = 1e-5  # of torch's batch norm


def layer_shapes(name: str, *weight: int) -> Shapes:
    return {f"{name}.weight": weight, f"{name}.bias": weight[:1]}


def norm_shapes(name: str, channels: int) -> Shapes:
    parts = ("weight", "bias", "running_mean", "running_var")
    return {f"{name}.{part}": (channels,) for part in parts} | {f"{name}.num_batches_tracked": ()}


def convolve(weights: Weights, name: str, maps: np.ndarray) -> np.ndarray:
    kernels = weights[f"{name}.weight"]
    (count, rows, columns, channels), reach = maps.shape, kernels.shape[-1] // 2
    padded = np.pad(maps, [(0, 0), (reach, reach), (reach, reach), (0, 0)])
    total = np.tile(weights[f"{name}.bias"], (count * rows * columns, 1))
    for down, right in np.ndindex(kernels.shape[2:]):
        window = padded[:, down : down + rows, right : right + columns].reshape(-1, channels)
        total += window @ kernels[:, :, down, right].T.copy()
    return total.reshape(count, rows, columns, -1)


def dense(weights: Weights, name: str, values: np.ndarray) -> np.ndarray:
    return values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def normalise(weights: Weights, name: str, maps: np.ndarray) -> np.ndarray:
    """Changes nothing in a network without batch norm."""
    if f"{name}.running_var" not in weights:
        return maps
    scale = weights[f"{name}.weight"] / np.sqrt(weights[f"{name}.running_var"] + _EPSILON)
    return (maps - weights[f"{name}.running_mean"]) * scale + weights[f"{name}.bias"]


def relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0)


def elu(values: np.ndarray) -> np.ndarray:
    return relu(values) + np.expm1(np.minimum(values, 0))


# The play of Eisen's networks where torch is not installed. eisen.py is the original.


DEPTH = 11  # the head's convolution is the twelfth
DENSE_UNITS = 512  # the thesis gives no figure


class NumpyEisenPolicy:
    def __init__(self, game: Game, params: ArchitectureParams, folder: Path) -> None:
        self._game, self._params = game, params
        self._depth = 1 + 2 * params.residual_blocks if params.residual_blocks else DEPTH
        self._activate = elu if params.activation == "elu" else relu
        self._weights = read_weights(folder, self._body_shapes() | self._head_shapes())

    def logits(self, positions: Positions) -> np.ndarray:
        states = pack(self._game, positions)
        planes.require_swaps_on_nine_by_nine(states)
        live = np.flatnonzero(positions.moves.counts)
        if not len(live):
            return np.zeros(0, np.float32)
        maps, swaps = planes.eisen_inputs(self._game, states, live)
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
        maps = convolve(self._weights, f"body.{index}", maps)
        return normalise(self._weights, f"norms.{index}", maps)

    def _head(self, maps: np.ndarray) -> np.ndarray:
        weights, head = self._weights, self._params.head
        maps = convolve(weights, "head", maps)
        if head != "dense":
            pooled = maps.mean(axis=(1, 2))
            return pooled if head == "pooling" else dense(weights, "tail.1", pooled)
        maps = self._activate(normalise(weights, "tail.0", maps))
        flat = maps.transpose(0, 3, 1, 2).reshape(len(maps), -1)  # torch has the channels first
        hidden = self._activate(dense(weights, "tail.4", flat))
        return dense(weights, "tail.7", hidden)

    def _body_shapes(self) -> Shapes:
        filters, side = self._params.filters, self._params.first_kernel
        shapes = layer_shapes("body.0", filters, planes.eisen_plane_count(self._game), side, side)
        for index in range(1, self._depth):
            shapes |= layer_shapes(f"body.{index}", filters, filters, 3, 3)
        for index in range(self._depth if self._params.batch_norm else 0):
            shapes |= norm_shapes(f"norms.{index}", filters)
        return shapes

    def _head_shapes(self) -> Shapes:
        filters, head = self._params.filters, self._params.head
        if head != "dense":
            tail = {} if head == "pooling" else layer_shapes("tail.1", SWAPS, SWAPS)
            return layer_shapes("head", SWAPS, filters, 3, 3) | tail
        return (
            layer_shapes("head", filters, filters, 3, 3)
            | (norm_shapes("tail.0", filters) if self._params.batch_norm else {})
            | layer_shapes("tail.4", DENSE_UNITS, filters * EISEN_SIDE * EISEN_SIDE)
            | layer_shapes("tail.7", SWAPS, DENSE_UNITS)
        )


# The per-edge network's play where torch is not installed. edge.py is the original.


class NumpyEdgePolicy:
    def __init__(self, game: Game, params: ArchitectureParams, folder: Path) -> None:
        self._game, self._depth, filters = game, params.depth, params.filters
        shapes = layer_shapes("pair", DIRECTIONS * filters, 2 * filters) | {
            "traits": (int(planes.trait_sizes(game).sum()), filters),
            "counters": (len(game.counters), filters),
            "head.weight": (1, filters),
        }
        for index in range(params.depth):
            inputs = filters if index else planes.edge_plane_count(game)
            shapes |= layer_shapes(f"body.{index}", filters, inputs, 3, 3)
        self._weights = read_weights(folder, shapes)

    def logits(self, positions: Positions) -> np.ndarray:
        states, weights = pack(self._game, positions), self._weights
        live = np.flatnonzero(positions.moves.counts)
        if not len(live):
            return np.zeros(0, np.float32)
        maps = planes.board_planes(self._game, states, live).astype(np.float32)
        on_board = maps[..., :1]
        for index in range(self._depth):
            maps = relu(convolve(weights, f"body.{index}", maps)) * on_board

        owners, cells = moves_of(states, live)[0], states.cells.astype(np.int64)
        pairs = maps[owners[:, None], cells[:, ::2], cells[:, 1::2]].reshape(len(cells), -1)
        each_way = dense(weights, "pair", pairs).reshape(len(cells), DIRECTIONS, -1)
        traits = planes.trait_tokens(self._game, cells, states.features)
        counters = np.log1p(states.counters[live]).astype(np.float32)
        hidden = (
            each_way[np.arange(len(cells)), planes.directions(cells)]
            + weights["traits"][traits].sum(axis=1)
            + (counters @ weights["counters"])[owners]
        )
        return relu(hidden) @ weights["head.weight"][0]


# The play of Deng's network where torch is not installed. deng.py is the original.


class NumpyDengPolicy:
    def __init__(self, game: Game, params: ArchitectureParams, folder: Path) -> None:
        self._game, self._params, side = game, params, params.side
        shapes = layer_shapes("head", deng_inputs.swap_count(side), side**2 * FILTERS[-1])
        widths = pairwise([deng_inputs.deng_plane_count(game, params), *FILTERS])
        for index, (inputs, filters) in enumerate(widths):
            shapes |= layer_shapes(f"body.{index}", filters, inputs, 3, 3)
        self._weights = read_weights(folder, shapes)

    def logits(self, positions: Positions) -> np.ndarray:
        states = pack(self._game, positions)
        deng_inputs.require_swaps_within(self._params.side, states)
        live = np.flatnonzero(positions.moves.counts)
        if not len(live):
            return np.zeros(0, np.float32)
        planes, swaps = deng_inputs.deng_inputs(self._game, self._params, states, live)
        maps = planes.astype(np.float32)
        for index in range(len(FILTERS)):
            maps = relu(convolve(self._weights, f"body.{index}", maps))
        scores = dense(self._weights, "head", maps.reshape(len(maps), -1))
        return scores[moves_of(states, live)[0], swaps]
