"""What a move is worth to the learner."""

from dataclasses import dataclass

import numpy as np

from levelcast.core.seeds import Seeds, derive
from levelcast.games.capabilities import GoalProgress, Searchable, require
from levelcast.games.interface import Batch, Ending, Game
from levelcast.training.dqn.params import DqnParams


@dataclass(frozen=True)
class Rewards:
    game: Game
    params: DqnParams

    def step(self, batch: Batch, codes: np.ndarray, seeds: Seeds) -> np.ndarray:
        """Play the moves, and return their rewards (n,). `seeds` give the imagined refills."""
        before = self._earned(batch)
        if self.params.reward == "instant":
            self.game.step(batch, codes)
            return self._earned(batch) - before
        expected = self._mean_earned_after(batch, codes, seeds)
        self.game.step(batch, codes)
        return expected - before

    def _mean_earned_after(self, batch: Batch, codes: np.ndarray, seeds: Seeds) -> np.ndarray:
        rows, refills = np.indices((len(codes), self.params.refills)).reshape(2, -1)
        searchable = require(self.game, Searchable, "the mean_refills reward")
        copies = searchable.copy(batch, rows, derive(seeds[rows], refills))
        self.game.step(copies, codes[rows])
        return self._earned(copies).reshape(len(codes), -1).mean(axis=1)

    def _earned(self, batch: Batch) -> np.ndarray:
        """A move's reward is the rise in this."""
        outcome = self.game.outcome(batch)
        if self.params.objective == "score":
            return outcome.score.astype(np.float64)
        won = outcome.ending == Ending.WON
        if isinstance(self.game, GoalProgress):
            return self.params.win_reward * won - self.game.goals_left(batch)
        return won.astype(np.float64)
