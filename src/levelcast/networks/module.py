"""What training needs of an architecture."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from levelcast.networks.device_states import Picked
from levelcast.networks.states import States


class Network(torch.nn.Module, ABC):
    """Called on the inputs that `encode` gives, it returns scores (n, classes) for a softmax."""

    @abstractmethod
    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The inputs for the picked states, and the class of each of their legal moves (m,)."""

    @abstractmethod
    def expand(self, picked: Picked) -> tuple[list[torch.Tensor], torch.Tensor]:
        """What `encode` gives, made on the device that holds the states."""

    def check(self, states: States) -> None:
        """Raise `LevelcastError` for states that the architecture cannot read."""

    def steady_weights(self) -> torch.Tensor:
        """A view (groups, rows, ...) of weights, of which each move meets exactly one row.

        The keyword `shift` (n, ...) of a call acts as if added to every row, for each state alone.
        """
        raise NotImplementedError

    def last_weights(self) -> Iterable[torch.Tensor]:
        """Those of the linear layer that gives the scores."""
        raise NotImplementedError

    @torch.no_grad()
    def scale(self, factor: float) -> None:
        """Multiply every score by `factor`."""
        for weight in self.last_weights():
            weight.mul_(factor)

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}


def by_state(
    logits: torch.Tensor, owners: torch.Tensor, classes: torch.Tensor, states: int
) -> torch.Tensor:
    """Scores whose classes are each state's legal moves, padded with minus infinity."""
    scores = logits.new_full((states, int(classes.max()) + 1), -torch.inf)
    return scores.index_put((owners, classes), logits)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    previous = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(previous)
