"""What an agent is, and the ways in which agents pick among scored moves."""

from typing import Protocol, runtime_checkable

import numpy as np

from levelcast.core.compiled import entry_point
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.interface import WAIT, Batch, Moves


class Agent(Protocol):
    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        """A move for each attempt, int32 (n,), or `WAIT` where there is none.

        `seeds` are fresh for this step, and the agent's only source of chance.
        """


@runtime_checkable
class Quitter(Agent, Protocol):
    def choose_and_quit(
        self, batch: Batch, moves: Moves, seeds: Seeds, made: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The moves of `choose`, and whether the agent abandons each attempt after its move.

        made: the moves that each attempt has made so far, (n,).
        """


def move_seeds(moves: Moves, seeds: Seeds) -> Seeds:
    """A seed for each legal move, (m,)."""
    return derive(seeds[moves.owners], moves.codes)


def codes_at(moves: Moves, picks: np.ndarray) -> np.ndarray:
    """The codes at indices into the flat list, where -1 stands for `WAIT`."""
    return np.append(moves.codes, np.int32(WAIT))[picks]


@entry_point
def best(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The index of each attempt's highest score in the flat list, or -1 if it has no move."""
    picks = np.full(len(offsets) - 1, -1)
    for row in range(len(picks)):
        for move in range(offsets[row], offsets[row + 1]):
            if picks[row] < 0 or scores[move] > scores[picks[row]]:
                picks[row] = move
    return picks


def sample(logits: np.ndarray, moves: Moves, seeds: Seeds) -> np.ndarray:
    """Like `best`, but drawn from the softmax of the logits (the Gumbel-max trick)."""
    return best(logits - np.log(-np.log(uniform(move_seeds(moves, seeds)))), moves.offsets)
