"""Players' moves in memory, in a compact form."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from levelcast.games.interface import Game
from levelcast.games.positions import Positions
from levelcast.networks.states import States, join, pack

LevelExamples = tuple[Positions, np.ndarray] | tuple[Positions, np.ndarray, np.ndarray]
"""A level's states, the moves chosen in them, and for a conditioned network who chose them."""

Order = Callable[[int], np.ndarray]
"""Puts the numbers below a count in some order."""


class Source(Protocol):
    """Examples, of which memory may hold only a window at a time."""

    def __len__(self) -> int: ...

    def digest(self) -> str:
        """A hash of the examples."""

    def windows(self, batch: int, order: Order) -> Iterator["Dataset"]:
        """Every example once. Each window but the last holds whole batches."""


@dataclass(frozen=True)
class Dataset:
    """chosen: int64 (n,), the played move's place among each state's legal moves.

    traits: float32 (n, traits), of each state's player.
    """

    states: States
    chosen: np.ndarray
    traits: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.chosen)

    def arrays(self) -> dict[str, np.ndarray]:
        traits = {} if self.traits is None else {"traits": self.traits}
        return {**self.states._asdict(), "chosen": self.chosen, **traits}

    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def digest(self) -> str:
        digest = hashlib.sha256()
        for array in self.arrays().values():
            digest.update(array.reshape(-1).data)
        return digest.hexdigest()

    def windows(self, batch: int, order: Order) -> Iterator["Dataset"]:
        yield self


def dataset_of(game: Game, level: LevelExamples) -> Dataset:
    positions, chosen, *traits = level
    counts = positions.moves.counts
    if len(chosen) != len(counts) or ((chosen < 0) | (chosen >= counts)).any():
        raise ValueError("each state needs the place of one of its legal moves")
    players = np.ascontiguousarray(traits[0], np.float32) if traits else None
    return Dataset(pack(game, positions), chosen.astype(np.int64), players)


def concatenate(parts: Sequence[Dataset]) -> Dataset:
    traits = [part.traits for part in parts if part.traits is not None]
    return Dataset(
        join([part.states for part in parts]),
        np.concatenate([part.chosen for part in parts]),
        np.concatenate(traits) if traits else None,
    )
