"""Players' moves in memory, and batches of them."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from levelcast.games.interface import Game
from levelcast.games.positions import Positions
from levelcast.networks.module import Network
from levelcast.networks.states import States, join, moves_of, pack

LevelExamples = tuple[Positions, np.ndarray] | tuple[Positions, np.ndarray, np.ndarray]
"""A level's states, the moves chosen in them, and for a conditioned network who chose them."""


@dataclass(frozen=True)
class Dataset:
    """chosen: int64 (n,), the played move's place among each state's legal moves.

    traits: float32 (n, traits), of each state's player.
    """

    states: States
    chosen: np.ndarray
    traits: np.ndarray | None = None


def collect(game: Game, levels: Iterable[LevelExamples]) -> Dataset | None:
    """All the levels' examples together, or None if there is not one."""
    parts, choices, players = [], [], []
    for positions, chosen, *own_traits in levels:
        counts = positions.moves.counts
        if len(chosen) != len(counts) or ((chosen < 0) | (chosen >= counts)).any():
            raise ValueError("each state needs the place of one of its legal moves")
        if len(chosen):
            parts.append(pack(game, positions))
            choices.append(chosen)
            players += own_traits
    if not parts:
        return None
    traits = np.concatenate(players).astype(np.float32) if players else None
    return Dataset(join(parts), np.concatenate(choices).astype(np.int64), traits)


class Batch(NamedTuple):
    """owners, classes: the state and the class of each legal move, (m,).

    played: which of the m moves each state's player made, (n,).
    """

    inputs: list[torch.Tensor]
    owners: torch.Tensor
    classes: torch.Tensor
    played: torch.Tensor


class Batches:
    """One pass over a data set, in the order that `order` gives when the pass starts."""

    def __init__(
        self,
        network: Network,
        data: Dataset,
        size: int,
        order: Callable[[int], np.ndarray] = np.arange,
    ) -> None:
        self._network, self._data, self._size, self._order = network, data, size, order

    def __len__(self) -> int:
        return math.ceil(len(self._data.chosen) / self._size)

    def __iter__(self) -> Iterator[Batch]:
        states, chosen = self._data.states, self._data.chosen
        order = self._order(len(chosen))
        for start in range(0, len(order), self._size):
            picks = np.sort(order[start : start + self._size])  # memory is read in one sweep
            inputs, classes = self._network.encode(states, picks)
            if self._data.traits is not None:
                inputs.append(self._data.traits[picks])
            owners, places = moves_of(states, picks)
            played = np.flatnonzero(places == 0) + chosen[picks]
            yield Batch(
                [torch.from_numpy(each) for each in inputs],
                *map(torch.from_numpy, (owners, classes, played)),
            )
