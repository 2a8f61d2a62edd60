"""The convolutional architectures: the per-edge one, Eisen's and Deng's. None imports torch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Game, Layer
from levelcast.networks.layers import Array, LayerSpec, Ops, convolution, dense
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.states import (
    DIRECTIONS,
    DOWN,
    LEFT,
    RIGHT,
    UP,
    States,
    move_features,
    moves_of,
    padded_layers,
)

_GAINS = {"elu": 1.55, "relu": 2.0}  # these restore the variance that an activation takes away
_USE_FAST = "Use the fast architecture, which takes any board and any move"


class Architecture(ABC):
    """A network's inputs, layers and forward pass, without its weights.

    It keeps the game's description and not the game, so that it can be sent to another process.
    """

    def __init__(self, game: Game, params: ArchitectureParams) -> None:
        self.params, self.board_layers, self.counters = params, game.layers, game.counters
        self.move_features = move_features(game)

    @abstractmethod
    def layers(self) -> dict[str, LayerSpec]:
        """By their names in stored weights. The last one gives the scores."""

    @abstractmethod
    def check(self, states: States) -> None:
        """Raises `LevelcastError` for states that it cannot read."""

    @abstractmethod
    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The inputs for n picked states, and the class of each of their m legal moves (m,)."""

    @abstractmethod
    def forward(self, ops: Ops, inputs: Sequence[Array], shift: Array = None) -> Array:
        """Scores (n, classes). `shift` is each state's addition to the layer of `shared_rows`."""

    @abstractmethod
    def shared_rows(self, weights: dict[str, Array]) -> Array:
        """See `Network.shared_rows`."""


class Edge(Architecture):
    """A CNN over the whole board, blind to colours' names. A move's logit comes from its two cells.

    Its planes are "on the board", then each layer's items. An interchangeable layer has "not
    zero" and "the same as the cell at this offset" instead.
    """

    _LONGEST = 8  # longer moves count as this long
    # Three steps reach the cells that complete a line of three after a swap.
    OFFSETS = tuple(
        step for step in product(range(-3, 4), repeat=2) if 0 < sum(map(abs, step)) <= 3
    )

    def layers(self) -> dict[str, LayerSpec]:
        filters, gain = self.params.filters, _GAINS["relu"]
        planes = 1 + sum(
            1 + len(self.OFFSETS) if layer.interchangeable else layer.size - 1
            for layer in self.board_layers
        )
        return _body([planes] + [filters] * self.params.depth, gain) | {
            "pair": dense(2 * filters, DIRECTIONS * filters, gain),
            "traits": LayerSpec("table", (int(self._trait_sizes().sum()), filters)),
            "counters": LayerSpec("table", (len(self.counters), filters)),
            "head": LayerSpec("projection", (1, filters)),
        }

    def check(self, states: States) -> None:
        """It takes any board and any move."""

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        shapes = states.shapes[picks]
        rows, columns = shapes.max(axis=0)
        cell_places = np.moveaxis(np.indices((rows, columns)), 0, -1)
        planes = [(cell_places < shapes[:, None, None]).all(axis=-1, keepdims=True)]
        boards = padded_layers(states, picks, rows, columns)
        for layer, values in zip(self.board_layers, boards, strict=True):
            if layer.interchangeable:
                planes.append(np.stack([values != 0, *_alike(values, self.OFFSETS)], axis=-1))
            else:
                planes.append(_items(layer, values))

        owners, places, moves = _legal_moves(states, picks)
        cells, sizes = states.cells[moves].astype(np.int64), self._trait_sizes()
        traits = np.column_stack([_lengths(cells), states.features[moves]])
        inputs = [
            np.concatenate(planes, axis=-1),
            np.log1p(states.counters[picks]).astype(np.float32),
            (owners[:, None] * rows + cells[:, ::2]) * columns + cells[:, 1::2],
            np.arange(len(moves)) * DIRECTIONS + _directions(cells),
            np.minimum(traits, sizes - 1) + np.cumsum(sizes) - sizes,
        ]
        return [*inputs, owners, places], places

    def forward(self, ops: Ops, inputs: Sequence[Array], shift: Array = None) -> Array:
        planes, counters, ends, directions, traits, owners, places = inputs
        maps, filters = ops.maps(planes), self.params.filters
        on_board, is_padded = maps[:, :1], not planes[..., 0].all()
        for index in range(self.params.depth):
            maps = ops.activate("relu", ops.layer(f"body.{index}", maps))
            if is_padded:  # so that a small board scores the same beside a larger one
                maps = maps * on_board
        pairs = ops.rows(_channels_last(maps).reshape(-1, filters), ends).reshape(len(ends), -1)
        hidden = (
            ops.rows(ops.layer("pair", pairs).reshape(-1, filters), directions)
            + ops.rows(ops.table("traits"), traits).sum(1)
            + ops.rows(counters @ ops.table("counters"), owners)
        )
        if shift is not None:
            hidden = hidden + ops.rows(shift, owners)
        logits = ops.layer("head", ops.activate("relu", hidden))[:, 0]
        return ops.by_state(logits, owners, places, len(planes))

    def shared_rows(self, weights: dict[str, Array]) -> Array:
        """The tokens of a move's length."""
        return weights["traits"][None, : self._LONGEST + 1]

    def _trait_sizes(self) -> np.ndarray:
        """How many values a move's length can take, then each of its features."""
        return np.array([self._LONGEST + 1, *(feature.size for feature in self.move_features)])


class Eisen(Architecture):
    """The networks of Eisen's thesis, which score all 144 swaps of a 9×9 board.

    The planes are each layer's items, the unmet goals, the cells of legal moves, and ones.
    Anghileri's have 1 ÷ moves left, or zeros, in place of the legal moves.
    """

    _SIDE, _SWAPS = 9, 144
    _DEPTH = 11  # the head's convolution is the twelfth
    _DENSE_UNITS = 512  # the thesis gives no figure

    def layers(self) -> dict[str, LayerSpec]:
        params, filters, gain = self.params, self.params.filters, _GAINS[self.params.activation]
        goals = sum(counter.is_goal for counter in self.counters)
        planes = sum(layer.size - 1 for layer in self.board_layers) + goals + 2
        layers = _body([planes] + [filters] * self._depth(), gain)
        layers["body.0"] = convolution(planes, filters, gain, params.first_kernel)
        if params.batch_norm:
            names = [f"norms.{index}" for index in range(self._depth())]
            names += ["tail.0"] * (params.head == "dense")
            layers |= dict.fromkeys(names, LayerSpec("batch_norm", (filters,)))
        layers["head"] = convolution(
            filters, filters if params.head == "dense" else self._SWAPS, gain
        )
        if params.head == "pooling_linear":
            layers["tail.1"] = dense(self._SWAPS, self._SWAPS)
        elif params.head == "dense":
            kept = 1 - params.dropout  # dropout multiplies the variance by the inverse of this
            layers["tail.4"] = dense(filters * self._SIDE**2, self._DENSE_UNITS, gain * kept)
            layers["tail.7"] = dense(self._DENSE_UNITS, self._SWAPS, kept)
        return layers

    def check(self, states: States) -> None:
        for rows, columns in states.shapes[(states.shapes != self._SIDE).any(axis=1)]:
            problem = f"the eisen architecture takes only 9×9 boards, not {rows}×{columns}"
            raise LevelcastError(problem, remedy=_USE_FAST)
        _require_swaps(states, "eisen")

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        owners, _, moves = _legal_moves(states, picks)
        cells, counters = states.cells[moves], states.counters[picks]
        ones = np.ones((len(picks), self._SIDE, self._SIDE, 1), np.bool_)
        goals = counters[:, [counter.is_goal for counter in self.counters]] > 0
        if self.params.planes == "anghileri":
            left = counters[:, [each.name == "moves_left" for each in self.counters]].sum(axis=1)
            extra = ((left > 0) / np.maximum(left, 1)).astype(np.float32)[
                :, None, None, None
            ] * ones
        else:
            extra = np.zeros_like(ones)
            extra[owners[:, None], cells[:, ::2], cells[:, 1::2]] = True
        items = map(_items, self.board_layers, padded_layers(states, picks, self._SIDE, self._SIDE))
        planes = np.concatenate([*items, goals[:, None, None] & ones, extra, ones], axis=-1)
        return [planes], swap_numbers(cells, self._SIDE)

    def forward(self, ops: Ops, inputs: Sequence[Array], shift: Array = None) -> Array:
        params, blocks = self.params, self.params.residual_blocks

        def activate(values: Array) -> Array:
            return ops.activate(params.activation, values)

        def normalise(name: str, maps: Array) -> Array:
            return ops.layer(name, maps) if params.batch_norm else maps

        def convolve(index: int, maps: Array) -> Array:
            return normalise(f"norms.{index}", ops.layer(f"body.{index}", maps))

        maps = ops.layer("body.0", ops.maps(inputs[0]))
        maps = activate(normalise("norms.0", maps if shift is None else maps + shift))
        for index in range(1, self._depth(), 2):
            branch = convolve(index + 1, activate(convolve(index, maps)))
            # Scaled, or each residual block would about double the variance.
            maps = activate(maps + branch * blocks**-0.5 if blocks else branch)
        maps = ops.layer("head", maps)
        if params.head != "dense":
            pooled = maps.mean((2, 3))
            return pooled if params.head == "pooling" else ops.layer("tail.1", pooled)
        flat = activate(normalise("tail.0", maps)).reshape(len(maps), -1)
        hidden = activate(ops.layer("tail.4", ops.dropout(flat, params.dropout)))
        return ops.layer("tail.7", ops.dropout(hidden, params.dropout))

    def shared_rows(self, weights: dict[str, Array]) -> Array:
        """The kernels of the plane of ones."""
        return weights["body.0.weight"][None, None, :, -1]

    def _depth(self) -> int:
        return 1 + 2 * self.params.residual_blocks if self.params.residual_blocks else self._DEPTH


class Deng(Architecture):
    """The final network of Deng's paper: five convolutions, and a linear score for every swap.

    The planes are each layer's items, with the board at the top left. `extra_features` adds the
    cells that can be swapped in each direction, and the count of like neighbours.
    """

    _FILTERS = (16, 32, 32, 32, 32)
    _AROUND = tuple(filter(any, product((-1, 0, 1), repeat=2)))

    def layers(self) -> dict[str, LayerSpec]:
        side, planes = self.params.side, sum(layer.size - 1 for layer in self.board_layers)
        if self.params.extra_features:
            planes += DIRECTIONS + sum(layer.interchangeable for layer in self.board_layers)
        head = dense(side**2 * self._FILTERS[-1], 2 * side * (side - 1))
        return _body([planes, *self._FILTERS], _GAINS["relu"]) | {"head": head}

    def check(self, states: States) -> None:
        side = self.params.side
        for rows, columns in states.shapes[(states.shapes > side).any(axis=1)]:
            problem = f"this deng network takes boards up to {side}×{side}, not {rows}×{columns}"
            raise LevelcastError(problem, remedy="Train one with a larger `side`")
        _require_swaps(states, "deng")

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        owners, _, moves = _legal_moves(states, picks)
        side, cells = self.params.side, states.cells[moves].astype(np.int64)
        boards = padded_layers(states, picks, side, side)
        planes = list(map(_items, self.board_layers, boards))
        if self.params.extra_features:
            can_swap = np.zeros((len(picks), side, side, DIRECTIONS), np.bool_)
            for ends in (cells, np.roll(cells, 2, axis=1)):
                can_swap[owners, ends[:, 0], ends[:, 1], _directions(ends)] = True
            planes.append(can_swap)
            for layer, values in zip(self.board_layers, boards, strict=True):
                if layer.interchangeable:
                    alike = np.stack(list(_alike(values, self._AROUND)), axis=-1)
                    planes.append(alike.sum(axis=-1, dtype=np.uint8, keepdims=True))
        return [np.concatenate(planes, axis=-1)], swap_numbers(cells, side)

    def forward(self, ops: Ops, inputs: Sequence[Array], shift: Array = None) -> Array:
        maps = ops.layer("body.0", ops.maps(inputs[0]))
        if shift is not None:
            maps = maps + shift[..., None, None]
        for index in range(1, len(self._FILTERS)):
            maps = ops.layer(f"body.{index}", ops.activate("relu", maps))
        return ops.layer("head", _channels_last(ops.activate("relu", maps)).reshape(len(maps), -1))

    def shared_rows(self, weights: dict[str, Array]) -> Array:
        """The biases of the first layer."""
        return weights["body.0.bias"][None, None]


ARCHITECTURES: dict[str, type[Architecture]] = {"edge": Edge, "eisen": Eisen, "deng": Deng}


def swap_numbers(cells: np.ndarray, side: int) -> np.ndarray:
    """Numbers the horizontal swaps row by row, then the vertical ones."""
    row, column = np.minimum(cells[:, :2], cells[:, 2:]).astype(np.int64).T
    horizontal = cells[:, 0] == cells[:, 2]
    return np.where(horizontal, row * (side - 1) + column, (side - 1 + row) * side + column)


def _body(widths: Sequence[int], gain: float) -> dict[str, LayerSpec]:
    return {f"body.{at}": convolution(*pair, gain) for at, pair in enumerate(pairwise(widths))}


def _channels_last(maps: Array) -> Array:
    return maps.swapaxes(1, 2).swapaxes(2, 3)


def _items(layer: Layer, values: np.ndarray) -> np.ndarray:
    """A plane for each non-zero value. A value out of range counts as the largest."""
    if not values.any():  # as in most layers of most levels
        return np.zeros((*values.shape, layer.size - 1), np.bool_)
    return np.eye(layer.size, dtype=np.bool_)[:, 1:].take(values, axis=0, mode="clip")


def _alike(labels: np.ndarray, offsets: Sequence[tuple[int, ...]]) -> Iterator[np.ndarray]:
    """For each offset, the non-zero cells that hold the same as the cell at that offset."""
    (_, rows, columns), reach, filled = labels.shape, np.abs(offsets).max(), labels != 0
    padded = np.pad(labels, [(0, 0), (reach, reach), (reach, reach)])
    for down, right in offsets:
        yield filled & (labels == padded[:, reach + down :, reach + right :][:, :rows, :columns])


def _legal_moves(states: States, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What `moves_of` gives, and each move's index in `states`."""
    owners, places = moves_of(states, picks)
    return owners, places, states.move_offsets[picks][owners] + places


def _lengths(cells: np.ndarray) -> np.ndarray:
    return np.abs(cells[:, 2:] - cells[:, :2]).sum(axis=1)


def _directions(cells: np.ndarray) -> np.ndarray:
    """Along the longer side of a slanting move; a move that stays put points right."""
    down, right = (cells[:, 2:] - cells[:, :2]).T
    vertical, horizontal = np.where(down > 0, DOWN, UP), np.where(right >= 0, RIGHT, LEFT)
    return np.where(abs(down) > abs(right), vertical, horizontal)


def _require_swaps(states: States, architecture: str) -> None:
    if (_lengths(states.cells.astype(np.int16)) != 1).any():
        problem = f"the {architecture} architecture takes only moves between neighbouring cells"
        raise LevelcastError(problem, remedy=_USE_FAST)
