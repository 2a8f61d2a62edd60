"""A network that also takes the traits of the player who moves."""

import copy

import numpy as np
import torch

from levelcast.networks.device_states import Picked
from levelcast.networks.module import Network
from levelcast.networks.states import States


class Conditioned(Network):
    """Its last input is float32 (n, traits). It starts out as `plain`, whatever the traits."""

    def __init__(self, plain: Network, traits: int) -> None:
        super().__init__()
        self.plain = plain
        self.effects = torch.nn.Parameter(torch.zeros(traits, *plain.steady_weights().shape[2:]))

    def check(self, states: States) -> None:
        self.plain.check(states)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        return self.plain.encode(states, picks)

    def expand(self, picked: Picked) -> tuple[list[torch.Tensor], torch.Tensor]:
        return self.plain.expand(picked)

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        *seen, traits = inputs
        return self.plain(*seen, shift=self._shift(traits))

    def fixed(self, traits: np.ndarray) -> Network:
        """The ordinary network that plays as this one does for a player with these traits."""
        network = copy.deepcopy(self.plain)
        with torch.no_grad():
            network.steady_weights().add_(self._shift(self.effects.new_tensor(traits)))
        return network

    def _shift(self, traits: torch.Tensor) -> torch.Tensor:
        return torch.tensordot(traits, self.effects, dims=1)
