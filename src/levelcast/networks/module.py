"""What training needs of a torch network, and a network that is told who is playing."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

from levelcast.networks.states import States, moves_of


class Network(torch.nn.Module, ABC):
    """Called on the inputs that `encode` gives, it returns scores (n, classes) for a softmax."""

    @abstractmethod
    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The inputs for n picked states, and the class of each of their m legal moves (m,)."""

    def check(self, states: States) -> None:
        """Raises `LevelcastError` for states that the architecture cannot read."""

    def shared_rows(self) -> torch.Tensor:
        """A view (groups, rows, ...) of weights, of which each move uses exactly one row.

        The keyword `shift` (n, ...) of a call acts as if added to every row, for each state alone.
        """
        raise NotImplementedError

    def last_weights(self) -> Iterable[torch.Tensor]:
        """Those of the linear layer that gives the scores."""
        raise NotImplementedError

    @torch.no_grad()
    def scale(self, factor: float) -> None:
        """Multiplies every score by `factor`."""
        for weight in self.last_weights():
            weight.mul_(factor)

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}


class Conditioned(Network):
    """Its last input is each state's player's traits, float32 (n, traits).

    It starts out as `plain`, whatever the traits.
    """

    def __init__(self, plain: Network, traits: int) -> None:
        super().__init__()
        self.plain = plain
        self.effects = torch.nn.Parameter(torch.zeros(traits, *plain.shared_rows().shape[2:]))

    def check(self, states: States) -> None:
        self.plain.check(states)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        return self.plain.encode(states, picks)

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        *seen, traits = inputs
        return self.plain(*seen, shift=self._shift(traits))

    @torch.no_grad()
    def fixed(self, traits: np.ndarray) -> Network:
        """The ordinary network that plays as this one does for a player with these traits."""
        network = copy.deepcopy(self.plain)
        network.shared_rows().add_(self._shift(self.effects.new_tensor(traits)))
        return network

    def _shift(self, traits: torch.Tensor) -> torch.Tensor:
        return torch.tensordot(traits, self.effects, dims=1)


class Encoded(NamedTuple):
    """n states as a network's inputs, and the state, place and class of each legal move (m,)."""

    inputs: list[torch.Tensor]
    owners: torch.Tensor
    places: torch.Tensor
    classes: torch.Tensor

    def legal_scores(self, network: Network) -> torch.Tensor:
        """(n, most moves): each state's legal moves in order, then minus infinity.

        Some architectures score illegal moves too, which must never be played or count as best.
        """
        scores = network(*self.inputs)
        return by_state(scores[self.owners, self.classes], self.owners, self.places, len(scores))


def encoded(network: Network, states: States, picks: np.ndarray) -> Encoded:
    """The picked states, on the network's device."""
    inputs, classes = network.encode(states, picks)
    device, arrays = next(network.parameters()).device, [*inputs, *moves_of(states, picks), classes]
    *tensors, owners, places, of_moves = (torch.as_tensor(each, device=device) for each in arrays)
    return Encoded(tensors, owners, places, of_moves)


def by_state(
    logits: torch.Tensor, owners: torch.Tensor, places: torch.Tensor, states: int
) -> torch.Tensor:
    """From (m,) to (states, most moves), padded with minus infinity."""
    scores = logits.new_full((states, int(places.max()) + 1), -torch.inf)
    return scores.index_put((owners, places), logits)


@contextmanager
def one_thread() -> Iterator[None]:
    """Torch's sums vary with its number of threads."""
    previous = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(previous)


def disable_tf32() -> None:
    """A GPU's default rounds 32-bit inputs to 10 bits of mantissa, which changes the moves played.

    The flags belong to the whole process and several threads may play, so they are not restored.
    """
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
