"""The final network of Deng's paper: five convolutions, and a linear score for every swap."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn

from levelcast.games.interface import Game
from levelcast.networks import deng_inputs, device_planes
from levelcast.networks.deng_inputs import FILTERS
from levelcast.networks.device_states import Picked
from levelcast.networks.layers import GAINS, as_maps, convolution, linear
from levelcast.networks.module import Network
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.states import States
from levelcast.networks.vocabulary import schema_of


class DengNetwork(Network):
    def __init__(self, game: Game, params: ArchitectureParams) -> None:
        super().__init__()
        self.game, self.params = schema_of(game), params
        widths = pairwise([deng_inputs.plane_count(game, params), *FILTERS])
        self.body = nn.ModuleList(convolution(*width, GAINS["relu"]) for width in widths)
        self.head = linear(params.side**2 * FILTERS[-1], deng_inputs.swap_count(params.side), 1)

    def check(self, states: States) -> None:
        deng_inputs.require_swaps_within(self.params.side, states)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        planes, swaps = deng_inputs.planes_and_swaps(self.game, self.params, states, picks)
        return [planes], swaps

    def expand(self, picked: Picked) -> tuple[list[torch.Tensor], torch.Tensor]:
        planes = device_planes.deng_planes(self.game, self.params, picked)
        return [planes], device_planes.swap_numbers(picked.cells, self.params.side)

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
