"""The network of Eisen's thesis, in torch for training and play alike."""

import numpy as np
import torch
from torch import nn

from levelcast.games.interface import Game
from levelcast.games.positions import Positions
from levelcast.networks.module import Network, torch_threads
from levelcast.networks.planes import (
    SWAPS,
    plane_count,
    planes_and_swaps,
    require_swaps_on_nine_by_nine,
)
from levelcast.networks.states import States, moves_of, pack

_DEPTH = 11
_FILTERS = 35
_ELU_GAIN = 1.55  # keeps the variance from layer to layer, as 2 does for ReLU


class EisenNetwork(Network):
    def __init__(self, game: Game) -> None:
        super().__init__()
        self.game = game
        inputs = [plane_count(game)] + [_FILTERS] * (_DEPTH - 1)
        self.body = nn.ModuleList(_convolution(count, _FILTERS) for count in inputs)
        self.head = _convolution(_FILTERS, SWAPS)

    def check(self, states: States) -> None:
        require_swaps_on_nine_by_nine(states)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        planes, swaps = planes_and_swaps(self.game, states, picks)
        return [planes], swaps

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        maps = planes.permute(0, 3, 1, 2).float()
        for convolution in self.body:
            maps = nn.functional.elu(convolution(maps))
        return self.head(maps).mean(dim=(2, 3))


def _convolution(inputs: int, filters: int) -> nn.Conv2d:
    """Torch's default weights shrink the signal at each layer, until the board has no say."""
    convolution = nn.Conv2d(inputs, filters, kernel_size=3, padding=1)
    nn.init.normal_(convolution.weight, std=(_ELU_GAIN / (9 * inputs)) ** 0.5)
    convolution.bias = nn.Parameter(torch.zeros(filters))
    return convolution


def weight_shapes(game: Game) -> dict[str, tuple[int, ...]]:
    return {name: weight.shape for name, weight in EisenNetwork(game).weights().items()}


class EisenPolicy:
    def __init__(self, game: Game, weights: dict[str, np.ndarray]) -> None:
        self._network = EisenNetwork(game)
        self._network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})

    def logits(self, positions: Positions) -> np.ndarray:
        states = pack(self._network.game, positions)
        self._network.check(states)
        live = np.flatnonzero(positions.moves.counts)
        (planes,), swaps = self._network.encode(states, live)
        with torch_threads(1), torch.inference_mode():  # sums vary with the number of threads
            scores = self._network(torch.from_numpy(planes)).numpy()
        return scores[moves_of(states, live)[0], swaps]
