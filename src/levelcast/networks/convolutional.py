"""The convolutional networks in torch: Eisen's, the per-edge one and Deng's."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn

from levelcast.games.interface import Game
from levelcast.networks import module
from levelcast.networks import planes as deng_inputs
from levelcast.networks.module import GAINS, Network, Picked, as_maps, by_state, convolution, linear
from levelcast.networks.numpy_play import DENSE_UNITS, DEPTH
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.planes import (
    EISEN_SIDE,
    FILTERS,
    SWAPS,
    board_planes,
    directions,
    edge_plane_count,
    eisen_inputs,
    eisen_plane_count,
    require_swaps_on_nine_by_nine,
    trait_sizes,
    trait_tokens,
    with_moves_left,
)
from levelcast.networks.states import DIRECTIONS, States, moves_of, schema_of

# The networks of Eisen's thesis, in torch for training and play alike.


_ACTIVATIONS = {"elu": nn.ELU, "relu": nn.ReLU}


class EisenNetwork(Network):
    def __init__(self, game: Game, params: ArchitectureParams) -> None:
        super().__init__()
        self.game, self.blocks, self.planes = schema_of(game), params.residual_blocks, params.planes
        filters, gain = params.filters, GAINS[params.activation]
        depth = 1 + 2 * self.blocks if self.blocks else DEPTH
        self.activation = _ACTIVATIONS[params.activation]()
        self.body = nn.ModuleList(
            [convolution(eisen_plane_count(game), filters, gain, params.first_kernel)]
            + [convolution(filters, filters, gain) for _ in range(depth - 1)]
        )
        self.norms = nn.ModuleList(_norm(params) for _ in range(depth))
        self.head = convolution(filters, filters if params.head == "dense" else SWAPS, gain)
        self.tail = _tail(params)

    def check(self, states: States) -> None:
        require_swaps_on_nine_by_nine(states)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        planes, swaps = eisen_inputs(self.game, states, picks)
        if self.planes == "anghileri":
            planes = with_moves_left(self.game, planes, states.counters[picks])
        return [planes], swaps

    def expand(self, picked: Picked) -> tuple[list[torch.Tensor], torch.Tensor]:
        planes = module.eisen_planes(self.game, picked, moves_left=self.planes == "anghileri")
        return [planes], module.swap_numbers(picked.cells)

    def steady_weights(self) -> torch.Tensor:
        """The kernels of the plane of ones."""
        return self.get_parameter("body.0.weight")[None, None, :, -1]

    def last_weights(self) -> list[torch.Tensor]:
        last = self.tail[-1] if isinstance(self.tail, nn.Sequential) else self.head
        return list(last.parameters())

    def forward(self, planes: torch.Tensor, shift: torch.Tensor | None = None) -> torch.Tensor:
        maps = self.body[0](as_maps(planes))
        if shift is not None:
            kernels, ones = (
                shift.flatten(0, 1)[:, None],
                shift.new_ones(1, 1, EISEN_SIDE, EISEN_SIDE),
            )
            maps = maps + nn.functional.conv2d(ones, kernels, padding="same").reshape_as(maps)
        maps = self.activation(self.norms[0](maps))
        for index in range(1, len(self.body), 2):
            branch = self._layer(index + 1, self.activation(self._layer(index, maps)))
            # Scaled, or each residual block would about double the variance.
            maps = self.activation(maps + branch * self.blocks**-0.5 if self.blocks else branch)
        return self.tail(self.head(maps))

    def _layer(self, index: int, maps: torch.Tensor) -> torch.Tensor:
        return self.norms[index](self.body[index](maps))


class _GlobalAveragePooling(nn.Module):
    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps.mean(dim=(2, 3))


def _norm(params: ArchitectureParams) -> nn.Module:
    return nn.BatchNorm2d(params.filters) if params.batch_norm else nn.Identity()


def _tail(params: ArchitectureParams) -> nn.Module:
    """From the last convolution to a score for each swap."""
    if params.head == "pooling":
        return _GlobalAveragePooling()
    if params.head == "pooling_linear":
        return nn.Sequential(_GlobalAveragePooling(), linear(SWAPS, SWAPS, gain=1))
    activation = _ACTIVATIONS[params.activation]
    kept = 1 - params.dropout  # dropout multiplies the variance by the inverse of this
    return nn.Sequential(
        _norm(params),
        activation(),
        nn.Flatten(),
        nn.Dropout(params.dropout),
        linear(
            params.filters * EISEN_SIDE * EISEN_SIDE, DENSE_UNITS, GAINS[params.activation] * kept
        ),
        activation(),
        nn.Dropout(params.dropout),
        linear(DENSE_UNITS, SWAPS, kept),
    )


# A colour-blind CNN over the whole board, which reads each move's logit from its two cells.


_TABLE_SCALE = 0.02  # small, so that an input which training never meets changes little


class EdgeNetwork(Network):
    def __init__(self, game: Game, params: ArchitectureParams) -> None:
        super().__init__()
        self.game, filters, gain = schema_of(game), params.filters, GAINS["relu"]
        inputs = [edge_plane_count(game)] + [filters] * (params.depth - 1)
        self.body = nn.ModuleList(convolution(count, filters, gain) for count in inputs)
        self.pair = linear(2 * filters, DIRECTIONS * filters, gain)
        self.traits = nn.Parameter(torch.randn(sum(trait_sizes(game)), filters) * _TABLE_SCALE)
        self.counters = nn.Parameter(torch.randn(len(game.counters), filters) * _TABLE_SCALE)
        self.head = nn.Linear(filters, 1, bias=False)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        planes = board_planes(self.game, states, picks)
        owners, classes = moves_of(states, picks)
        moves = states.move_offsets[picks][owners] + classes
        cells = states.cells[moves].astype(np.int64)
        _, rows, columns, _ = planes.shape
        ends = (owners[:, None] * rows + cells[:, ::2]) * columns + cells[:, 1::2]
        traits = trait_tokens(self.game, cells, states.features[moves])
        counters = np.log1p(states.counters[picks]).astype(np.float32)
        return [planes, counters, ends, directions(cells), traits, owners, classes], classes

    def expand(self, picked: Picked) -> tuple[list[torch.Tensor], torch.Tensor]:
        return module.edge_inputs(self.game, picked), picked.places

    def steady_weights(self) -> torch.Tensor:
        """The tokens of a move's length."""
        return self.traits[None, : trait_sizes(self.game)[0]]

    def last_weights(self) -> list[torch.Tensor]:
        return [self.head.weight]

    def forward(self, *inputs: torch.Tensor, shift: torch.Tensor | None = None) -> torch.Tensor:
        planes, counters, ends, ways, traits, owners, classes = inputs
        maps = as_maps(planes)
        on_board, is_padded = maps[:, :1], not planes[..., 0].all()
        for layer in self.body:
            maps = torch.relu_(layer(maps))
            if is_padded:  # so that a small board scores the same beside a larger one
                maps = maps * on_board
        cells = maps.permute(0, 2, 3, 1).flatten(0, 2)
        pairs = nn.functional.embedding(ends, cells).flatten(1)
        each_way = self.pair(pairs).unflatten(1, (DIRECTIONS, -1))
        hidden = (
            each_way.take_along_dim(ways[:, None, None], dim=1)[:, 0]
            + nn.functional.embedding(traits, self.traits).sum(dim=1)
            + (counters @ self.counters).index_select(0, owners)
        )
        if shift is not None:
            hidden = hidden + shift.index_select(0, owners)
        return by_state(self.head(torch.relu(hidden))[:, 0], owners, classes, len(planes))


# The final network of Deng's paper: five convolutions, and a linear score for every swap.


class DengNetwork(Network):
    def __init__(self, game: Game, params: ArchitectureParams) -> None:
        super().__init__()
        self.game, self.params = schema_of(game), params
        widths = pairwise([deng_inputs.deng_plane_count(game, params), *FILTERS])
        self.body = nn.ModuleList(convolution(*width, GAINS["relu"]) for width in widths)
        self.head = linear(params.side**2 * FILTERS[-1], deng_inputs.swap_count(params.side), 1)

    def check(self, states: States) -> None:
        deng_inputs.require_swaps_within(self.params.side, states)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        planes, swaps = deng_inputs.deng_inputs(self.game, self.params, states, picks)
        return [planes], swaps

    def expand(self, picked: Picked) -> tuple[list[torch.Tensor], torch.Tensor]:
        planes = module.deng_planes(self.game, self.params, picked)
        return [planes], module.swap_numbers(picked.cells, self.params.side)

    def steady_weights(self) -> torch.Tensor:
        """The biases of the first layer."""
        return self.get_parameter("body.0.bias")[None, None]

    def last_weights(self) -> list[torch.Tensor]:
        return list(self.head.parameters())

    def forward(self, planes: torch.Tensor, shift: torch.Tensor | None = None) -> torch.Tensor:
        first, *others = self.body
        maps = first(as_maps(planes))
        if shift is not None:
            maps = maps + shift[..., None, None]
        for layer in others:
            maps = layer(torch.relu_(maps))
        return self.head(torch.relu_(maps).permute(0, 2, 3, 1).flatten(1))
