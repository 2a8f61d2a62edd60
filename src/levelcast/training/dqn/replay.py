"""Moves that were played, kept to be learnt from again."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from levelcast.networks.states import States, join

ENDED = -1


@dataclass(frozen=True)
class Transitions:
    """n moves, and the states that they join.

    before, after: int64 (n,), places in `states`; `after` is `ENDED` for an attempt's last move.
    chosen: int64 (n,), the move's place among the legal ones. rewards: float32 (n,).
    """

    states: States
    before: np.ndarray
    chosen: np.ndarray
    rewards: np.ndarray
    after: np.ndarray

    def __len__(self) -> int:
        return len(self.before)


def concatenate(parts: Sequence[Transitions]) -> Transitions:
    starts = np.cumsum([0, *(len(part.states.shapes) for part in parts[:-1])])
    placed = list(zip(parts, starts, strict=True))
    return Transitions(
        join([part.states for part in parts]),
        np.concatenate([part.before + start for part, start in placed]),
        np.concatenate([part.chosen for part in parts]),
        np.concatenate([part.rewards for part in parts]),
        np.concatenate([part.after + start * (part.after != ENDED) for part, start in placed]),
    )


class Memory:
    """The fewest of the latest rounds that hold `size` moves."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._rounds: deque[Transitions] = deque()

    def add(self, played: Transitions) -> None:
        self._rounds.append(played)
        while sum(map(len, self._rounds)) - len(self._rounds[0]) >= self._size:
            self._rounds.popleft()

    def recall(self) -> Transitions:
        return concatenate(list(self._rounds))
