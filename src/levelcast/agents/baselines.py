"""What an agent is, and the agents that neither search nor learn."""

from typing import Protocol, runtime_checkable

import numpy as np

from levelcast.core.compiled import child_seed, entry_point, fraction
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.capabilities import GoalProgress, Searchable, require, try_moves
from levelcast.games.interface import WAIT, Batch, Game, Moves


class Agent(Protocol):
    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        """A move for each attempt, int32 (n,), or `WAIT` where there is none.

        `seeds` are fresh for this step, and the agent's only source of randomness.
        """


@runtime_checkable
class Quitter(Agent, Protocol):
    def choose_and_quit(
        self, batch: Batch, moves: Moves, seeds: Seeds, made: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The moves of `choose`, and whether the agent abandons each attempt after its move.

        made: the moves that each attempt has made so far, (n,).
        """


class RandomAgent:
    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        return _random_codes(moves.codes, moves.offsets, seeds)


class FirstAgent:
    """Plays the first legal move, in the order that the game lists them."""

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        return codes_at(moves, np.where(moves.counts, moves.offsets[:-1], -1))


class MonteCarloAgent:
    """Tries each move on several sampled refills, and takes the one that scores most at once."""

    def __init__(self, game: Game, *, refills: int) -> None:
        self._game, self._refills = game, refills
        self._search = require(game, Searchable, "the Monte Carlo agent")

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        trial_seeds, owners = move_seeds(moves, seeds), moves.owners
        points = uniform(trial_seeds)  # less than one, so it only breaks ties
        for refill in range(self._refills):
            trials = self._search.copy(batch, owners, derive(trial_seeds, refill))
            self._game.step(trials, moves.codes)
            points += self._game.outcome(trials).score
        return codes_at(moves, best(points, moves.offsets))


class GreedyAgent:
    """Tries each move once, on a reseeded copy, and takes the one that leaves least to do."""

    def __init__(self, game: Game) -> None:
        self._game = game
        require(game, Searchable, "the greedy agent")
        require(game, GoalProgress, "the greedy agent")

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        trial_seeds = move_seeds(moves, seeds)
        trials = try_moves(self._game, batch, moves.owners, moves.codes, trial_seeds)
        # Points break ties in progress, and a random draw breaks ties in points.
        points = trials.score + uniform(derive(trial_seeds, 0))
        values = 1e-6 * np.arcsinh(points) - trials.goals_left
        return codes_at(moves, best(values, moves.offsets))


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
        if offsets[row] < offsets[row + 1]:
            leader, highest = offsets[row], scores[offsets[row]]
            for move in range(leader + 1, offsets[row + 1]):
                is_higher = scores[move] > highest
                leader += is_higher * (move - leader)  # no branch, which would be a coin toss
                highest = max(highest, scores[move])
            picks[row] = leader
    return picks


def sample(logits: np.ndarray, moves: Moves, seeds: Seeds) -> np.ndarray:
    """Like `best`, but drawn from the softmax of the logits (the Gumbel-max trick)."""
    noise = np.log(-np.log(_fractions(moves.codes, moves.offsets, seeds)))
    return best(logits - noise, moves.offsets)


@entry_point
def _fractions(codes: np.ndarray, offsets: np.ndarray, seeds: Seeds) -> np.ndarray:
    """As `uniform` of `move_seeds`."""
    fractions = np.empty(len(codes))
    for row in range(len(seeds)):
        for move in range(offsets[row], offsets[row + 1]):
            fractions[move] = fraction(child_seed(seeds[row], codes[move]))
    return fractions


def pick(logits: np.ndarray, moves: Moves, seeds: Seeds, temperature: float) -> np.ndarray:
    """`sample` at a temperature, or `best` at zero."""
    return (
        sample(logits / temperature, moves, seeds) if temperature else best(logits, moves.offsets)
    )


@entry_point
def _random_codes(codes: np.ndarray, offsets: np.ndarray, seeds: Seeds) -> np.ndarray:
    chosen = np.full(len(offsets) - 1, WAIT, np.int32)
    for row in range(len(chosen)):
        count = offsets[row + 1] - offsets[row]
        if count:
            chosen[row] = codes[offsets[row] + int(fraction(seeds[row]) * count)]
    return chosen
