"""The networks of Eisen's thesis, in torch for training and play alike."""

import numpy as np
import torch
from torch import nn

from levelcast.games.interface import Game
from levelcast.networks import device_planes
from levelcast.networks.device_states import Picked
from levelcast.networks.layers import GAINS, as_maps, convolution, linear
from levelcast.networks.module import Network
from levelcast.networks.numpy_eisen import DENSE_UNITS, DEPTH
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.planes import (
    SIDE,
    SWAPS,
    plane_count,
    planes_and_swaps,
    require_swaps_on_nine_by_nine,
    with_moves_left,
)
from levelcast.networks.states import States
from levelcast.networks.vocabulary import schema_of

_ACTIVATIONS = {"elu": nn.ELU, "relu": nn.ReLU}


class EisenNetwork(Network):
    def __init__(self, game: Game, params: ArchitectureParams) -> None:
        super().__init__()
        self.game, self.blocks, self.planes = schema_of(game), params.residual_blocks, params.planes
        filters, gain = params.filters, GAINS[params.activation]
        depth = 1 + 2 * self.blocks if self.blocks else DEPTH
        self.activation = _ACTIVATIONS[params.activation]()
        self.body = nn.ModuleList(
            [convolution(plane_count(game), filters, gain, params.first_kernel)]
            + [convolution(filters, filters, gain) for _ in range(depth - 1)]
        )
        self.norms = nn.ModuleList(_norm(params) for _ in range(depth))
        self.head = convolution(filters, filters if params.head == "dense" else SWAPS, gain)
        self.tail = _tail(params)

    def check(self, states: States) -> None:
        require_swaps_on_nine_by_nine(states)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        planes, swaps = planes_and_swaps(self.game, states, picks)
        if self.planes == "anghileri":
            planes = with_moves_left(self.game, planes, states.counters[picks])
        return [planes], swaps

    def expand(self, picked: Picked) -> tuple[list[torch.Tensor], torch.Tensor]:
        planes = device_planes.eisen_planes(
            self.game, picked, moves_left=self.planes == "anghileri"
        )
        return [planes], device_planes.swap_numbers(picked.cells)

    def steady_weights(self) -> torch.Tensor:
        """The kernels of the plane of ones."""
        return self.get_parameter("body.0.weight")[None, None, :, -1]

    def last_weights(self) -> list[torch.Tensor]:
        last = self.tail[-1] if isinstance(self.tail, nn.Sequential) else self.head
        return list(last.parameters())

    def forward(self, planes: torch.Tensor, shift: torch.Tensor | None = None) -> torch.Tensor:
        maps = self.body[0](as_maps(planes))
        if shift is not None:
            kernels, ones = shift.flatten(0, 1)[:, None], shift.new_ones(1, 1, SIDE, SIDE)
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
        linear(params.filters * SIDE * SIDE, DENSE_UNITS, GAINS[params.activation] * kept),
        activation(),
        nn.Dropout(params.dropout),
        linear(DENSE_UNITS, SWAPS, kept),
    )
