"""One pass over examples, as batches of a network's inputs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from levelcast.networks.device_states import pick, to_device
from levelcast.networks.module import Network
from levelcast.networks.states import moves_of
from levelcast.training.dataset import Dataset, Order, Source


class Batch(NamedTuple):
    """owners, classes: the state and the class of each legal move, (m,).

    played: which of the m moves each state's player made, (n,).
    weight: 1, or 0 for a stand-in on a device that a short last batch does not reach.
    """

    inputs: list[torch.Tensor]
    owners: torch.Tensor
    classes: torch.Tensor
    played: torch.Tensor
    weight: int = 1


Encoder = Callable[[np.ndarray], Batch]


@dataclass
class Batches:
    """They are on the network's device. With `expands`, only compact states travel there.

    order: called as a pass starts, for the order of that pass.
    rank, ranks: every device meets the same batches of `size`, and takes its own share of each.
    """

    network: Network
    data: Source
    size: int
    order: Callable[[], Order] = lambda: np.arange
    expands: bool = False
    rank: int = 0
    ranks: int = 1
    _loaded: tuple[Dataset, Encoder] | None = field(default=None, init=False)

    def __len__(self) -> int:
        return math.ceil(len(self.data) / self.size)

    def __iter__(self) -> Iterator[Batch]:
        order = self.order()
        for window in self.data.windows(self.size, order):
            yield from self._batches_of(window, order(len(window)))
            if window is not self.data:  # or else it stays on the device for the next pass
                self._loaded = None
            del window  # before the next is read

    def _batches_of(self, window: Dataset, order: np.ndarray) -> Iterator[Batch]:
        if self._loaded is None or self._loaded[0] is not window:
            self._loaded = window, (_expander if self.expands else _encoder)(self.network, window)
        _, encode = self._loaded
        for start in range(0, len(order), self.size):
            picks = np.sort(order[start : start + self.size])  # memory is read in one sweep
            if len(own := picks[self.rank :: self.ranks]):
                yield encode(np.ascontiguousarray(own))
            else:
                yield encode(picks[:1])._replace(weight=0)


def _encoder(network: Network, data: Dataset) -> Encoder:
    device = next(network.parameters()).device

    def send(array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, device=device)

    def encode(picks: np.ndarray) -> Batch:
        inputs, classes = network.encode(data.states, picks)
        if data.traits is not None:
            inputs.append(data.traits[picks])
        owners, places = moves_of(data.states, picks)
        played = np.flatnonzero(places == 0) + data.chosen[picks]
        return Batch([*map(send, inputs)], send(owners), send(classes), send(played))

    return encode


def _expander(network: Network, data: Dataset) -> Encoder:
    device = next(network.parameters()).device
    states, chosen = to_device(data.states, device), torch.tensor(data.chosen, device=device)
    traits = None if data.traits is None else torch.tensor(data.traits, device=device)

    def expand(numbers: np.ndarray) -> Batch:
        picks = torch.as_tensor(numbers, device=device)
        picked = pick(states, picks)
        inputs, classes = network.expand(picked)
        if traits is not None:
            inputs.append(traits[picks])
        counts = states.move_offsets[picks + 1] - states.move_offsets[picks]
        return Batch(inputs, picked.owners, classes, counts.cumsum(0) - counts + chosen[picks])

    return expand
